"""From a grid to its trials, the data that they need, and what they will cost. Needs no Ray."""
