"""Formats that have rows and columns."""
