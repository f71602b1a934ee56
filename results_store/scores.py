"""sacreBLEU scores, computed from stored text alone."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from results_store.artifact import Artifact
from results_store.records import HYPOTHESES, REFERENCES, ScoreRecord
from results_store.step import Inputs, Step, changed, digest_of
from results_store.workspace import View

if TYPE_CHECKING:
    from sacrebleu.metrics.base import Metric

MetricName = Literal["bleu", "chrf", "chrf++"]
STATISTICS = "statistics.npy"


class BleuSettings(BaseModel, frozen=True, extra="forbid"):
    tokenize: Literal["13a", "intl", "char", "zh", "none"] = Field("13a", description="sacreBLEU's tokeniser.")
    lowercase: bool = Field(False, description="Ignore case.")


def metric_label(metric: MetricName, bleu: BleuSettings) -> str:
    if metric == "bleu":
        return "character BLEU" if bleu.tokenize == "char" else "BLEU"
    return metric.replace("chrf", "chrF")


def sacrebleu_metric(metric: MetricName, bleu: BleuSettings) -> "Metric":
    from sacrebleu.metrics import BLEU, CHRF  # slow to import, and stored scores do not need it

    if metric == "bleu":
        return BLEU(tokenize=bleu.tokenize, lowercase=bleu.lowercase, force=True)
    return CHRF(word_order=2 if metric == "chrf++" else 0)


def measure(
    metric: MetricName, bleu: BleuSettings, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
) -> tuple[ScoreRecord, NDArray[np.int32]]:
    """The corpus score, and the per-sentence statistics whose sum gives it."""
    if any(len(reference) != len(hypotheses) for reference in references):  # sacreBLEU would truncate silently
        raise ValueError(f"{len(hypotheses)} hypotheses for {[len(reference) for reference in references]} references")
    scorer = sacrebleu_metric(metric, bleu)
    statistics = np.array(scorer._extract_corpus_statistics(hypotheses, references), dtype=np.int32)
    score = scorer._compute_score_from_stats(statistics.sum(0).tolist()).score
    return ScoreRecord(score=score, signature=scorer.get_signature().format()), statistics


@dataclass(frozen=True, eq=False)
class Scoring(Step):
    evaluation: Step
    metric: MetricName
    bleu: BleuSettings

    kind = "score"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {"metric": self.metric, **(changed(self.bleu) if self.metric == "bleu" else {})}

    def inputs(self) -> Inputs:
        return {"evaluation": self.evaluation}


def score(view: View, step: Scoring, *, keep: bool) -> ScoreRecord:
    """The stored score, else a fresh one, which is stored if `keep`."""
    if stored := view.find(step):
        return stored.facts(ScoreRecord)
    record, statistics = _measure_stored(view.get(step.evaluation), step)
    if keep:
        content = io.BytesIO()
        np.save(content, statistics)
        with view.attempt(step) as attempt:
            attempt.write(STATISTICS, content.getbuffer())
            attempt.commit(digest_of(statistics.tolist()), record)
    return record


def sentence_statistics(view: View, step: Scoring) -> NDArray[np.int32]:
    if stored := view.find(step):
        return np.load(io.BytesIO(stored.read(STATISTICS)))
    return _measure_stored(view.get(step.evaluation), step)[1]


def _measure_stored(evaluation: Artifact, step: Scoring) -> tuple[ScoreRecord, NDArray[np.int32]]:
    references = [evaluation.lines(name) for name in evaluation.names(REFERENCES)]
    return measure(step.metric, step.bleu, evaluation.lines(HYPOTHESES), references)
