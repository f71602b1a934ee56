"""A metric with its settings: all that decides how hypotheses are scored against references."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from preprocess.text.indic_tokens import indic_tokenised, indicnlp_language
from preprocess.text.languages import characters_per_word, script_code
from preprocess.text.normalisation import normalise_fully
from results_store.scoring.imported import NAME_PATTERN, Definition, Imported
from results_store.scoring.metric import Metric, Statistics, Tokeniser
from results_store.scoring.registry import METRIC_BY_NAME, METRICS
from results_store.storage.frozen import FROZEN
from results_store.storage.records import ScoreRecord

RESULT_COLUMNS = {
    *METRICS,
    *("experiment", "kind", "trial", "language", "test_set", "seed", "dev_bleu", "signature", "updates"),
    *("train_tokens", "train_seconds", "stopped_by", "precision", "device", "unknown_characters"),
    *("hypotheses", "references", "sources", "source_language", "target_language"),
}
"""The columns of `lexgrid results`, besides the axes and the variants."""
SIGNATURE = "_signature"
"""The suffix of the column that holds a variant's signature."""
DEV_COLUMN = "dev_"
"""The prefix of the column that holds a metric's dev score."""


class BleuSettings(BaseModel, frozen=True, extra="forbid"):
    tokenize: Tokeniser = Field(
        "13a",
        description="How sacreBLEU splits text into words: `13a`, `intl`, `char`, `zh` or `none`. `indic` splits Indic "
        "languages as IndicTrans2 does, and others by `13a`. For a language written without spaces, the default is "
        "`zh` (Chinese) or `char` instead.",
    )
    lowercase: bool = Field(False, description="Ignore the difference between capital and small letters when scoring.")
    normalise: bool = Field(
        False,
        description="Before scoring, give references and translations the same Unicode form and punctuation as the "
        "training text.",
    )

    def for_language(self, language: str) -> "BleuSettings":
        """Pick a tokeniser for the language, unless one was chosen. `13a` takes a Chinese sentence for one word."""
        if "tokenize" in self.model_fields_set:
            return self
        unspaced = "zh" if script_code(language) in ("Hans", "Hant") else "char"
        suited = self.model_copy(update={"tokenize": unspaced if characters_per_word(language) else "13a"})
        suited.model_fields_set.remove("tokenize")  # it is still not a choice, and another language may get another
        return suited


class MetricVariant(BaseModel, frozen=True, extra="forbid"):
    name: str = Field(
        pattern=NAME_PATTERN, description="The name that the variant has in tables, in `results` and for `--metric`."
    )
    metric: Literal[METRICS] = Field(description="The metric that it is a variant of.")  # type: ignore[valid-type]
    tokenize: Tokeniser | None = Field(
        None, description="The tokeniser. Without it, BLEU follows `bleu.tokenize`. Other metrics take only `indic`."
    )
    lowercase: bool | None = Field(
        None,
        description="Whether to ignore case. Without it, BLEU follows `bleu.lowercase`, TER ignores case, "
        "and chrF keeps it.",
    )
    normalise: bool | None = Field(
        None,
        description="Whether to normalise spelling before scoring. Without it, BLEU follows `bleu.normalise`, and "
        "other metrics do not normalise.",
    )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.name in RESULT_COLUMNS or self.name.endswith(SIGNATURE):
            raise ValueError(f'"{self.name}" is taken by a column of the results; try {self.metric}-mine')
        if self.tokenize not in (None, "indic") and not METRIC_BY_NAME[self.metric].has_tokeniser:
            raise ValueError(f"{self.metric} has no tokeniser; remove `tokenize`")
        return self


@dataclass(frozen=True)
class Scorer:
    """All that decides a score. Scores can be compared if their scorers are equal."""

    metric: str
    tokenize: Tokeniser | None = None
    lowercase: bool = False
    normalise_as: str | None = None
    """The language by whose rules both sides are normalised first."""
    split_as: str | None = None
    """The language by whose rules IndicNLP splits both sides, under the tokeniser `indic`."""
    imported: Definition | None = None

    @classmethod
    def of(cls, metric: str, bleu: BleuSettings, target: str, variant: MetricVariant | None = None) -> "Scorer":
        own = METRIC_BY_NAME[metric]
        chosen: dict[str, Any] = dict(bleu) if own.has_tokeniser else own.defaults(target)
        chosen |= variant.model_dump(exclude_none=True) if variant else {}
        language = target if chosen.get("normalise") else None
        tokenize, split_as = chosen.get("tokenize"), None
        if tokenize == "indic" and not (split_as := indicnlp_language(target)):
            tokenize = "13a" if own.has_tokeniser else own.defaults(target).get("tokenize")
        return cls(metric, tokenize, chosen.get("lowercase", False), language, split_as)

    @property
    def measured_by(self) -> Metric:
        return Imported(self.imported) if self.imported else METRIC_BY_NAME[self.metric]

    @property
    def label(self) -> str:
        return self.measured_by.label(self.tokenize)

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, that makes the better score the higher one."""
        return -1 if self.measured_by.lower_is_better else 1

    @property
    def digits(self) -> int:
        """The number of decimals that show a hundredth of a point."""
        return 2 if self.measured_by.point == 1 else 4

    def identity(self) -> dict[str, Any]:
        """The scorer's part of a score's fingerprint."""
        values = {"tokenize": self.tokenize, "lowercase": self.lowercase, "normalise": self.normalise_as}
        frozen = FROZEN["BleuSettings"]
        chosen = {name: value for name, value in values.items() if value not in (None, frozen[name])}
        return {"metric": self.metric, **chosen, **({"split_as": self.split_as} if self.split_as else {})}

    def measure(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[ScoreRecord, Statistics]:
        """The corpus score, and the per-sentence statistics whose sum gives it. A line without a reference has none."""
        if any(len(reference) != len(hypotheses) for reference in references):  # sacreBLEU would truncate silently
            raise ValueError(f"{len(hypotheses)} hypotheses for {[len(each) for each in references]} references")
        has_reference = [any(map(str.strip, row)) for row in zip(*references, strict=True)]
        if not any(has_reference):  # as in a dev set that its test set has emptied
            width = self.measure(["a"], [["a"]])[1].shape[1]
            return ScoreRecord(score=0, signature=""), np.zeros((len(hypotheses), width), self.measured_by.counts)
        hypotheses, *references = ([*compress(lines, has_reference)] for lines in (hypotheses, *references))
        if self.normalise_as:
            hypotheses, *references = (normalise_fully(lines, self.normalise_as) for lines in (hypotheses, *references))
        if self.split_as:
            hypotheses, *references = (indic_tokenised(lines, self.split_as) for lines in (hypotheses, *references))
        metric = self.measured_by.sacrebleu("none" if self.split_as else self.tokenize, self.lowercase)
        counted = metric._extract_corpus_statistics(hypotheses, _present(references))
        statistics = np.zeros((len(has_reference), len(counted[0])), self.measured_by.counts)
        statistics[has_reference] = counted
        score = metric._compute_score_from_stats(statistics.sum(0).tolist()).score
        signature = metric.get_signature().format() + (f"|normalise:{self.normalise_as}" if self.normalise_as else "")
        signature += f"|indicnlp:{self.split_as}" if self.split_as else ""
        return ScoreRecord(score=score, signature=signature), statistics


def _present(references: Sequence[Sequence[str]]) -> list[Any]:
    """Mark blank references as missing. sacreBLEU would take their length, and so waive the brevity penalty."""
    rows = [[line if line.strip() else None for line in row] for row in zip(*references, strict=True)]
    return [*zip(*(row if any(row) else ["", *row[1:]] for row in rows), strict=True)]
