"""sacreBLEU scores, computed from stored text alone."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from results_store.merit import Merit, is_evidence
from results_store.scoring.metric import Statistics
from results_store.scoring.respelling import delivered
from results_store.scoring.scorer import BleuSettings, MetricVariant, Scorer
from results_store.storage.artifact import Artifact
from results_store.storage.evaluations import stored_references, unreferenced_lines
from results_store.storage.records import HYPOTHESES, REFERENCES, ScoreRecord
from results_store.storage.step import Inputs, Step, digest_of
from results_store.storage.workspace import View

STATISTICS = "statistics.npy"
_MOST_REMEMBERED = 512
_MEASURED: dict[tuple[str, Scorer], tuple[ScoreRecord, Statistics]] = {}


def metric_label(metric: str, bleu: BleuSettings) -> str:
    return Scorer.of(metric, bleu, "en").label


@dataclass(frozen=True, eq=False)
class Scoring(Step):
    evaluation: Step
    metric: str
    bleu: BleuSettings
    target: str
    variant: MetricVariant | None
    blank_references: str | None = None
    """How blank references were treated, where a set may have any. `as_stored` fills it in."""

    kind = "score"
    version = 1

    @property
    def scorer(self) -> Scorer:
        return Scorer.of(self.metric, self.bleu, self.target, self.variant)

    def settings(self) -> Mapping[str, Any]:
        return self.scorer.identity() | ({"blank_references": self.blank_references} if self.blank_references else {})

    def inputs(self) -> Inputs:
        return {"evaluation": self.evaluation}

    def as_stored(self, view: View) -> "Scoring":
        """Return the step that the score is stored under: of the delivered text, and marked if references are blank."""
        step, blank = delivered(view, self.evaluation), None
        if evaluation := view.find(step):
            is_several = len(evaluation.names(REFERENCES)) > 1
            blank = "left out" if unreferenced_lines(evaluation) else "missing" if is_several else None
        return replace(self, evaluation=step, blank_references=blank)


def score(view: View, step: Scoring, *, keep: bool) -> ScoreRecord:
    """Read the stored score, or else compute it, and store it if `keep`."""
    if stored := view.find(step := step.as_stored(view)):
        return stored.facts(ScoreRecord)
    record, statistics = _measure_stored(view.get(step.evaluation), step)
    if keep:
        store_score(view, step, record, statistics)
    return record


def store_score(view: View, step: Step, record: ScoreRecord, statistics: Statistics) -> None:
    np.save(content := io.BytesIO(), statistics)
    with view.attempt(step) as attempt:
        attempt.write(STATISTICS, content.getbuffer())
        attempt.commit(digest_of(statistics.tolist()), record)


def stored_statistics(stored: Artifact) -> Statistics:
    return np.load(io.BytesIO(stored.read(STATISTICS)))


def sentence_statistics(view: View, step: Scoring) -> Statistics:
    """Read the stored statistics, or else compute them. A bundle keeps only those that its own report needs."""
    stored = view.find(step := step.as_stored(view))
    if stored and (not view.workspace.is_bundle or stored.folder.has(STATISTICS)):
        return stored_statistics(stored)
    return _measure_stored(view.get(step.evaluation), step)[1]


def dev_merit(view: View, scorings: Sequence[Scoring]) -> Merit:
    """Score one model on its dev sets, by chrF too if its BLEU is no evidence."""
    scores = [score(view, each, keep=False).score for each in scorings]
    if scorings[0].metric != "bleu" or is_evidence(scores, [sentence_statistics(view, each) for each in scorings]):
        return Merit(fmean(scores))
    chrf = (score(view, replace(each, metric="chrf", variant=None), keep=False).score for each in scorings)
    return Merit(fmean(scores), fmean(chrf))


def _measure_stored(evaluation: Artifact, step: Scoring) -> tuple[ScoreRecord, Statistics]:
    """Score a translation, and remember the result: its statistics are usually asked for next, and TER is slow."""
    if (key := (evaluation.folder.path, step.scorer)) not in _MEASURED:
        if len(_MEASURED) == _MOST_REMEMBERED:
            del _MEASURED[next(iter(_MEASURED))]
        _MEASURED[key] = step.scorer.measure(evaluation.lines(HYPOTHESES), stored_references(evaluation))
    return _MEASURED[key]
