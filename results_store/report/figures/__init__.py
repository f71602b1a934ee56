"""Figures at the width of a paper's column."""
