"""Errors in what the user asked for."""


class UsageError(Exception):
    """A bad grid, flag or cluster. The message names the place and the remedy."""
