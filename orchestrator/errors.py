"""Errors in what the user asked for."""

from preprocess.errors import LexgridError


class UsageError(LexgridError):
    """A bad grid, flag or cluster. The message names the place and the remedy."""
