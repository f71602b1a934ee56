"""Launched grids as the workspace records them: their trials, their states, and what they still need."""
