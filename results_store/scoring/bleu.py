"""BLEU, with sacreBLEU's default smoothing."""

import numpy as np

from results_store.scoring.metric import Metric, Sacrebleu, Scores, Tokeniser

_ORDER = 4


class Bleu(Metric):
    has_tokeniser = True
    widest_gap = 100

    def label(self, tokenize: Tokeniser | None) -> str:
        return "character BLEU" if tokenize == "char" else "BLEU"

    def sacrebleu(self, tokenize: Tokeniser | None, lowercase: bool) -> Sacrebleu:
        from sacrebleu.metrics import BLEU

        return BLEU(tokenize=tokenize, lowercase=lowercase, force=True)

    def from_sums(self, sums: Scores) -> Scores:
        length, wanted, correct, total = sums[:, 0], sums[:, 1], sums[:, 2:-_ORDER], sums[:, -_ORDER:]
        smoothed = np.where(correct > 0, correct, 0.5 ** np.cumsum(correct == 0, axis=1))
        brevity = np.minimum(0, 1 - wanted / length)
        return np.exp(brevity + np.log(smoothed / total).mean(1)) * correct.any(1)

    def smoothed(self, statistics: Scores) -> Scores:
        """Apply sacreBLEU's `add-k` smoothing. Without it, a sentence of under four words scores zero."""
        longer = [0, *[1] * (_ORDER - 1)]
        return statistics + np.array([0, 0, *longer, *longer])
