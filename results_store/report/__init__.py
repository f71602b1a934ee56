"""Tables from a study's results, and the formats they are written in."""
