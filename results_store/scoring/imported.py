"""A metric that is computed elsewhere, such as COMET. A set's score is the mean of its sentences'."""

import difflib
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
from pydantic import BaseModel

from results_store.errors import StoreError
from results_store.scoring.metric import Metric, Scores, Tokeniser
from results_store.scoring.registry import METRICS
from results_store.storage.artifact import FINGERPRINT
from results_store.storage.step import digest_of
from results_store.storage.workspace import Workspace

_FOLDER = "metrics"
NAME_PATTERN = r"^\w[\w+-]*$"
_LOWER, _FRACTION = "better:lower", "point:0.01"


class Definition(BaseModel, frozen=True):
    """What a workspace keeps of an imported metric. Its first import decides."""

    name: str
    lower_is_better: bool = False
    is_fraction: bool = False
    """Whether it runs to about 1, and not to 25 or 100."""
    is_comet: bool = False
    """Whether `comet-score` wrote it."""

    @property
    def signature(self) -> str:
        better = _LOWER if self.lower_is_better else "better:higher"
        return "|".join([f"imported:{self.name}", better, _FRACTION if self.is_fraction else "point:1"])

    @classmethod
    def signed(cls, name: str, signature: str) -> "Definition":
        return cls(name=name, lower_is_better=_LOWER in signature, is_fraction=_FRACTION in signature)

    @property
    def file(self) -> str:
        return f"{_FOLDER}/{digest_of(self.name)}.json"


@dataclass(unsafe_hash=True)
class Imported(Metric):
    definition: Definition

    counts = np.float64

    def __post_init__(self) -> None:
        self.lower_is_better = self.definition.lower_is_better
        self.point = 0.01 if self.definition.is_fraction else 1

    def label(self, tokenize: Tokeniser | None) -> str:
        return "COMET" if self.definition.name == "comet" else self.definition.name

    def sacrebleu(self, tokenize: Tokeniser | None, lowercase: bool) -> NoReturn:
        raise StoreError(f"{self.definition.name} is computed outside lexgrid; see `lexgrid scores export --help`")

    def from_sums(self, sums: Scores) -> Scores:
        return sums[:, 0] / sums[:, 1] / 100


def definitions(workspace: Workspace) -> dict[str, Definition]:
    folder = workspace.root / _FOLDER
    found = filter(None, (folder.read_record(name, Definition) for name in folder.names(f"{FINGERPRINT}[.]json")))
    return {each.name: each for each in sorted(found, key=lambda each: each.name)}


def name_problem(name: str, taken: Collection[str]) -> str:
    """Why an imported score cannot have this name. One that is nearly a built-in metric's is most likely a slip."""
    alike = [each for each in METRICS if len(each) > 3 and abs(len(each) - len(name)) < 2]
    if near := [name.lower()] if name.lower() in METRICS else difflib.get_close_matches(name.lower(), alike, 1, 0.75):
        return f'"{name}" is too like a metric of lexgrid\'s own to name an imported score; did you mean "{near[0]}"?'
    if not re.fullmatch(NAME_PATTERN, name):
        return f'"{name}" cannot name a score; use letters, digits, + and -'
    return f'"{name}" is taken by a column of the results; choose another name' if name in taken else ""
