"""Scoring a model in training on its dev sets, by greedy search."""

from statistics import fmean

from preprocess.text.normalisation import typography_of
from preprocess.text.typography import with_typography
from results_store.direction import Direction
from results_store.grouping import grouped
from results_store.merit import is_evidence
from results_store.scoring.metric import Statistics
from results_store.scoring.scorer import Scorer
from results_store.storage.records import DevScores, ScoreRecord
from results_store.storage.workspace import View
from trainables.decoding.translator import GREEDY, Translator
from trainables.steps import LanguagePair, Training
from trainables.stored import load_sentences


class Validator:
    def __init__(self, step: Training, view: View) -> None:
        self._step = step
        self._dev = {pair: load_sentences(view.get(pair.dev)) for pair in step.pairs if pair.dev}
        self._typography = {
            pair: typography_of(dev.references, pair.direction.target, punctuation=pair.punctuation)
            for pair, dev in self._dev.items()
        }

    def scores(self, translator: Translator) -> tuple[DevScores, str]:
        """Translate and score the dev sets. The second value is sacreBLEU's signature of their BLEU."""
        hypotheses, step, stop_on = self._hypotheses(translator), self._step, self._step.train.stop_on

        def measured(metric: str) -> list[tuple[ScoreRecord, Statistics]]:
            scorers = {pair: Scorer.of(metric, pair.bleu or step.bleu, pair.direction.target) for pair in self._dev}
            return [scorers[pair].measure(hypotheses[pair], dev.references) for pair, dev in self._dev.items()]

        def mean(metric: str) -> float:
            return fmean(record.score for record, _ in measured(metric))

        records, statistics = zip(*measured("bleu"), strict=True)
        bleu = {pair.name: record.score for pair, record in zip(self._dev, records, strict=True)}
        scores = DevScores(
            bleu=fmean(bleu.values()),
            by_language=bleu,
            stop_score=mean(stop_on) if stop_on != "bleu" else None,
            chrf=mean("chrf") if stop_on == "bleu" and not is_evidence([*bleu.values()], statistics) else None,
        )
        return scores, records[0].signature

    def _hypotheses(self, translator: Translator) -> dict[LanguagePair, list[str]]:
        """Translate the dev sets. Those into the target go together, for fuller batches, unless they must be named."""
        found, into_target = {}, Direction("", self._step.target)

        def direction(pair: LanguagePair) -> Direction:
            return pair.direction if pair.output or self._step.naming(pair.direction) else into_target

        for way, pairs in grouped(self._dev, direction).items():
            sources = [source for pair in pairs for source in self._dev[pair].sources]
            written = iter(translator.translate(sources, way, GREEDY).hypotheses)
            for pair in pairs:
                found[pair] = [with_typography(next(written), self._typography[pair]) for _ in self._dev[pair].sources]
        return found
