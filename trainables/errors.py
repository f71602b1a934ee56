"""Failures of a trial that have a plain reason."""

from preprocess.errors import LexgridError


class TrialError(LexgridError):
    """The trial cannot go on, and would fail again unchanged. The message says why."""


class Stopped(Exception):
    """The launch has asked its trials to end."""
