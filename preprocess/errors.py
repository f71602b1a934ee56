"""Errors that a user's data can cause."""


class DataError(Exception):
    """A corpus cannot be used as it is. The message names the place and the remedy."""


class BrokenFileError(DataError):
    """A file is cut short, or is not the archive that its name says."""
