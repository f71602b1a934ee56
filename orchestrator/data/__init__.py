"""The data side of a grid: its steps, their plan, and making what is missing."""
