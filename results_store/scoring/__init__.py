"""Metrics, and the scores that they give stored translations."""
