"""Scoring a model in training on its dev sets, by greedy search."""

from statistics import fmean
from typing import NamedTuple

from results_store.grouping import grouped
from results_store.scoring.scorer import Scorer
from results_store.storage.records import ScoreRecord
from results_store.storage.workspace import View
from trainables.decoding.translator import GREEDY, Translator
from trainables.steps import LanguagePair, Training
from trainables.stored import load_sentences


class DevScores(NamedTuple):
    bleu: dict[str, float]
    """By the `names` of the pairs."""
    stop_score: float | None
    """The mean under `train.stop_on`, where that is not BLEU."""
    signature: str

    @property
    def merit(self) -> float:
        return fmean(self.bleu.values()) if self.stop_score is None else self.stop_score


class Validator:
    def __init__(self, step: Training, view: View) -> None:
        self._step = step
        self._dev = {pair: load_sentences(view.get(pair.dev)) for pair in step.pairs}
        self.names = [f"{step.target}→{pair.language}" if pair.output else pair.language for pair in step.pairs]

    def scores(self, translator: Translator) -> DevScores:
        hypotheses, stop_on = self._hypotheses(translator), self._step.train.stop_on

        def measured(metric: str) -> list[ScoreRecord]:
            return [
                self._scorer(metric, pair).measure(hypotheses[pair], dev.references)[0]
                for pair, dev in self._dev.items()
            ]

        bleu = measured("bleu")
        stop_score = None if stop_on == "bleu" else fmean(each.score for each in measured(stop_on))
        return DevScores(
            {name: each.score for name, each in zip(self.names, bleu, strict=True)}, stop_score, bleu[0].signature
        )

    def _hypotheses(self, translator: Translator) -> dict[LanguagePair, list[str]]:
        """All that have one tag in one go, which fills the batches better."""
        found = {}
        for tag, pairs in grouped(self._dev, lambda pair: pair.output.tag if pair.output else 0).items():
            sources = [source for pair in pairs for source in self._dev[pair].sources]
            written = iter(translator.translate(sources, GREEDY, tag).hypotheses)
            for pair in pairs:
                own = [next(written) for _ in self._dev[pair].sources]
                found[pair] = pair.output.restored(own) if pair.output else own
        return found

    def _scorer(self, metric: str, pair: LanguagePair) -> Scorer:
        return Scorer.of(metric, pair.bleu or self._step.bleu, pair.language if pair.output else self._step.target)
