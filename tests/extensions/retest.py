"""A kind with a table and a question of its own: it tests its parent again."""

from typing import ClassVar

from pydantic import BaseModel

from orchestrator.kinds.children.child import Child
from results_store.report.conclusions.comparisons import Alternative
from results_store.report.conclusions.questions import Question
from results_store.report.kinds import Presentation


class RetestAxes(BaseModel, frozen=True):
    round: int = 1


class RetestPresentation(Presentation):
    columns, sections = ("round",), ()

    def questions(self, experiment, settings):
        contrast = Alternative("one", settings[:1]), Alternative("two", settings[1:])
        yield Question("again", "Is it the same?", [contrast])


class Retest(Child, frozen=True):
    Axes: ClassVar = RetestAxes
    presentation: ClassVar = RetestPresentation()

    def children(self, expansion, parent, point):
        yield expansion.trial(point, parent.languages, parent.model, parent.script, parent.corpora, parent=parent)
