"""Servers on loopback, and a watch on what a command tries to reach."""
