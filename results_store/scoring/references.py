"""What in a set's references keeps a good translation from scoring well."""

import re
from collections.abc import Sequence

from preprocess.text.languages import characters_per_word
from preprocess.text.normalisation import first_references, normalise
from preprocess.text.typography import Typography, with_typography
from results_store.scoring.scorer import Scorer

_WHOLE = 99.5  # less than half a point is not worth a warning
_ESCAPES = re.compile(r"&apos;|&quot;| @-@ |@@ |▁")


def ceiling(
    references: Sequence[Sequence[str]], scorer: Scorer, target: str, typography: Typography, *, punctuation: bool
) -> float | None:
    """Score the references once they are spelt like a model's translations. Return None if they lose nothing."""
    given = first_references(references)
    if scorer.imported or scorer.normalise_as:
        return None
    written = [with_typography(line, typography) for line in normalise(given, target, punctuation=punctuation)]
    if written == given:
        return None
    best = scorer.measure(written, references)[0].score
    if scorer.sign < 0:
        return best if best > 100 - _WHOLE else None
    return best if 0 < best < _WHOLE else None  # sentences under four words score 0 however they are spelt


def has_no_4_grams(references: Sequence[Sequence[str]], scorer: Scorer) -> bool:
    """Whether this is a BLEU under which even the references score 0."""
    if scorer.metric != "bleu" or any(len(line.split()) > 3 for line in references[0]):
        return False
    return not scorer.measure(first_references(references), references)[0].score


def finds_no_words(tokenize: str | None, target: str) -> bool:
    """Whether this tokeniser of BLEU needs spaces that the language does not write."""
    return bool(characters_per_word(target)) and tokenize not in (None, "zh", "char")


def looks_tokenised(lines: Sequence[str]) -> bool:
    """Whether most full stops stand apart, or many lines have the marks that Moses and subword tools leave."""
    stopped = [line for line in map(str.rstrip, lines) if line.endswith(".")]
    apart = sum(line.endswith(" .") for line in stopped)
    marked = sum(bool(_ESCAPES.search(line)) for line in lines)
    return apart > max(len(stopped) / 2, len(lines) / 20) or marked > len(lines) / 20
