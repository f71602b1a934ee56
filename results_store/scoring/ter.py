"""The translation edit rate, with sacreBLEU's defaults: it ignores case, and splits at spaces."""

from typing import Any

import numpy as np

from preprocess.text.languages import characters_per_word, script_code
from results_store.scoring.metric import Metric, Sacrebleu, Scores, Tokeniser


class Ter(Metric):
    counts = np.float64  # several references have a mean length
    lower_is_better = True

    def defaults(self, language: str) -> dict[str, Any]:
        unspaced = "zh" if script_code(language) in ("Hans", "Hant", "Jpan") else "none"
        return {"lowercase": True, "tokenize": unspaced if characters_per_word(language) else None}

    def label(self, tokenize: Tokeniser | None) -> str:
        return "TER"

    def sacrebleu(self, tokenize: Tokeniser | None, lowercase: bool) -> Sacrebleu:
        from sacrebleu.metrics import TER

        return TER(normalized=tokenize == "zh", asian_support=tokenize == "zh", case_sensitive=not lowercase)

    def from_sums(self, sums: Scores) -> Scores:
        edits, length = sums.T
        return np.where(length > 0, edits / length, edits > 0)
