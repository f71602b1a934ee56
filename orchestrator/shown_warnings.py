"""The warnings that a grid's launches have shown, so that each is spelt out once. No result depends on them."""

import re
from contextlib import suppress

from pydantic import BaseModel

from preprocess.addresses import without_secrets
from results_store.storage.step import digest_of
from results_store.storage.workspace import Workspace

_NODE_ID = re.compile(r"(node \S+) \([0-9a-f]{8}\)")
"""Ray gives a machine a new id at every start."""


class _Record(BaseModel):
    latest: list[str] = []
    earlier: list[str] = []


class ShownWarnings:
    """Each grid has one file, which is written whole. If it is lost or torn, its warnings are shown again."""

    def __init__(self, workspace: Workspace, origin: str | None) -> None:
        self._root, self._name = workspace.root, f"warnings/{digest_of(origin)}.json"
        self._stored = self._root.read_record(self._name, _Record) or _Record()
        self._before = dict.fromkeys([*self._stored.latest, *self._stored.earlier])
        self._now: dict[str, None] = {}

    def note(self, warning: str) -> bool:
        """Record a warning of this launch, and return whether it is new."""
        self._now[text := _NODE_ID.sub(r"\1", without_secrets(warning))] = None
        self.store()
        return text not in self._before

    def store(self) -> None:
        record = _Record(latest=[*self._now], earlier=[each for each in self._before if each not in self._now])
        if record != self._stored:
            with suppress(OSError):
                self._root.write_record(self._name, record)
                self._stored = record

    def __str__(self) -> str:
        latest, earlier = ([f"warning: {each}" for each in own] for own in (self._stored.latest, self._stored.earlier))
        lines = latest or ["No warning is recorded for the last launch."]
        return "\n".join([*lines, *(["Earlier launches also had:", *earlier] if earlier else []), ""])
