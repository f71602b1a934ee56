"""Errors that a user of the store can cause and mend."""

from preprocess.errors import LexgridError


class StoreError(LexgridError):
    """The workspace cannot give what was asked. The message says what to do."""


class DamagedError(StoreError):
    """A stored file is not what its manifest says."""

    def __init__(self, what: str, folder: str) -> None:
        super().__init__(what, folder)
        self.what, self.folder = what, folder

    def __str__(self) -> str:
        return f"{self.what}; `lexgrid launch --verify` rebuilds it"
