"""Errors that a user's data can cause, and the base of all that lexgrid raises, which every package must reach."""

from preprocess.addresses import without_secrets


class LexgridError(Exception):
    """Something that a user can cause and mend. The message says how, and needs no traceback."""

    def __init__(self, message: str, *details: object) -> None:
        super().__init__(without_secrets(message), *details)


class DataError(LexgridError):
    """A corpus cannot be used as it is. The message names the place and the remedy."""


class BrokenFileError(DataError):
    """A file is cut short, or is not the archive that its name says."""


class EditedError(DataError):
    """A file is no longer what its digest says."""

    def __str__(self) -> str:
        return f"{self.args[0]} keeps changing while it is read; let it be finished, and launch again"


class ChangedShardError(Exception):
    """A stored shard is not what was written. Its arguments are the shard's path, and how it differs."""


class SwappedError(DataError):
    """Each side of a source is in the other's language."""
