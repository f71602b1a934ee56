"""What a report shows of a kind of experiment, unless the kind says otherwise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from results_store.analysis.seed_groups import SeedGroup
from results_store.report.conclusions.questions import Question, axis_questions


@dataclass(frozen=True)
class Layout:
    """Every axis that is not named here labels the lines."""

    columns: tuple[str, ...]
    sections: tuple[str, ...] = ("script",)
    bold: Literal["column", "row"] | None = "column"
    """Where the best is bold. With None nothing is marked."""


class Presentation:
    layout: ClassVar[Layout] = Layout(columns=("language",))
    """Of its tables of scores."""
    noun: ClassVar[str] = "systems"
    """What a caption calls its trials."""
    own_axis: ClassVar[str | None] = None
    """By this column a results file shows that a row is of this kind."""
    unasked_axes: ClassVar[tuple[str, ...]] = ("vocab", "temperature")
    """Those that raise no question here, as they were a parent's to choose."""
    has_heat_map: ClassVar[bool] = False
    """Of vocabulary against temperature."""
    has_samples: ClassVar[bool] = True
    """Whether it reads the test sentences as they are, so that its translations can stand beside others'."""

    def questions(self, experiment: str, settings: list[SeedGroup]) -> Iterator[Question]:
        """About one experiment of this kind, given its finished settings."""
        return axis_questions(experiment, settings, self.unasked_axes)

    def study_questions(self, own: Sequence[SeedGroup], others: Sequence[SeedGroup]) -> Iterator[Question]:
        """About all experiments of this kind, beside those of other kinds."""
        yield from ()

    def against_overlap(self, settings: Sequence[SeedGroup]) -> tuple[Sequence[SeedGroup], str]:
        """The settings to plot against lexical overlap, and the words that tell the caption which they are."""
        return (), ""
