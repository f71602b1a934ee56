"""Errors that a user of the store can cause and mend."""


class StoreError(Exception):
    """The workspace cannot give what was asked. The message says what to do."""
