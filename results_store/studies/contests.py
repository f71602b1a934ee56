"""The rules of `best` and `halving`: which settings compete, and which of them go on."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, Field

from preprocess.text.sizes import PositiveSize
from results_store.merit import Merit, rank

Axes = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
_Setting = TypeVar("_Setting")


class Halving(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    first: PositiveSize = Field(description="The number of updates that every setting runs, before any is stopped.")
    factor: float = Field(
        2, ge=1.1, description="At each rung, one in this many settings goes on, until this many times as many updates."
    )
    keep: int = Field(1, ge=1, description="Stop halving once this many settings remain. They run to their end.")
    per: Axes = Field((), description="Axes whose values each get a halving of their own, such as `[data.pairs]`.")

    def rungs(self, longest: int) -> Iterator[int]:
        """The updates at which settings are judged. At `longest` they have ended, and nothing is left to save."""
        updates = self.first
        while updates < longest:
            yield updates
            updates = math.ceil(updates * self.factor)

    def places(self, settings: int) -> int:
        """How many of these settings go on from a rung."""
        return max(self.keep, int(settings / self.factor))


class Entrant(BaseModel, frozen=True):
    """One setting that competes in a contest."""

    label: str
    judged: tuple[str, ...]
    """The trials by whose dev scores it is judged, one for each seed."""
    at_stake: tuple[str, ...]
    """The trials that are skipped if it loses."""


class Contest(BaseModel, frozen=True):
    """Settings whose dev scores can be compared. It has either `best` or `halving`."""

    experiment: str
    """The experiment that has the key `best` or `halving`."""
    group: str
    """The languages, and the axes' values, that its entrants have in common."""
    entrants: tuple[Entrant, ...]
    metric: str
    best: int | None = None
    halving: Halving | None = None

    @property
    def trials(self) -> set[str]:
        return {name for entrant in self.entrants for name in (*entrant.judged, *entrant.at_stake)}


def setting_rank(seeds: Sequence[Merit | None], sign: int = 1) -> tuple[float, ...] | None:
    """Rank a setting by the seeds that have a score. A seed without one is not a seed with a low one."""
    return rank(known, sign) if (known := [*filter(None, seeds)]) else None


def going_on(merits: Mapping[_Setting, Sequence[Merit | None]], places: int, sign: int) -> list[_Setting]:
    """Pick the best by their mean over seeds, the first in a tie. One with no score goes on, and takes no place."""
    ranks = {setting: found for setting, seeds in merits.items() if (found := setting_rank(seeds, sign))}
    stopped = set(sorted(ranks, key=ranks.__getitem__, reverse=True)[places:])
    return [setting for setting in merits if setting not in stopped]
