"""What lexgrid knows of each axis of a grid: its words, its order, its question and its plot."""
