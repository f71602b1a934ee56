"""A metric."""

from results_store.scoring.chrf import Chrf


class ShortChrf(Chrf):
    def label(self, tokenize):
        return "short chrF"

    def sacrebleu(self, tokenize, lowercase):
        from sacrebleu.metrics import CHRF

        return CHRF(char_order=2)
