"""chrF, and chrF++, which also counts words and pairs of words."""

import numpy as np

from results_store.scoring.metric import Metric, Sacrebleu, Scores, Tokeniser

_BETA = 2


class Chrf(Metric):
    widest_gap = 100

    def __init__(self, word_order: int = 0) -> None:
        self._word_order = word_order

    def label(self, tokenize: Tokeniser | None) -> str:
        return "chrF" + "+" * self._word_order

    def sacrebleu(self, tokenize: Tokeniser | None, lowercase: bool) -> Sacrebleu:
        from sacrebleu.metrics import CHRF

        return CHRF(word_order=self._word_order, lowercase=lowercase)

    def from_sums(self, sums: Scores) -> Scores:
        given, wanted, correct = sums[:, 0::3], sums[:, 1::3], sums[:, 2::3]
        counted = (given > 0) & (wanted > 0)
        precision, recall = (np.where(counted, correct / total, 0).sum(1) / counted.sum(1) for total in (given, wanted))
        return (1 + _BETA**2) * precision * recall / (_BETA**2 * precision + recall)
