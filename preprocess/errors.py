"""Errors that a user's data can cause."""


class DataError(Exception):
    """A corpus cannot be used as it is. The message names the place and the remedy."""


class BrokenFileError(DataError):
    """A file is cut short, or is not the archive that its name says."""


class EditedError(DataError):
    """A file is no longer what its digest says."""

    def __str__(self) -> str:
        return f"{self.args[0]} keeps changing while it is read; let it be finished, and launch again"


class ChangedShardError(Exception):
    """A stored shard is not what was written. Its arguments are the shard's path, and how it differs."""
