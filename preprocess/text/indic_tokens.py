"""Words for scoring, split as IndicTrans2 splits them: by IndicNLP's normaliser and then its tokeniser."""

from collections.abc import Iterable

from preprocess.text.languages import script_code
from preprocess.text.scripts import SCRIPTS

_URDU = "ur"
_BY_SCRIPT = {script.code: script.indicnlp for script in SCRIPTS.values()} | {"Mtei": "hi", "Olck": "or"}


def indicnlp_language(language: str) -> str | None:
    """The language by whose rules IndicNLP is to split this one, or None if it is not Indic."""
    if script_code(language) == "Arab":
        return _URDU if language.partition("_")[0] in (_URDU, "ks", "sd", "pa") else None
    return _BY_SCRIPT.get(script_code(language))


def indic_tokenised(lines: Iterable[str], code: str) -> list[str]:
    """Split by the rules of an `indicnlp_language`. Urdu is not normalised, since that would need TensorFlow."""
    from indicnlp.normalize.indic_normalize import IndicNormalizerFactory
    from indicnlp.tokenize.indic_tokenize import trivial_tokenize

    normalised = str if code == _URDU else IndicNormalizerFactory().get_normalizer(code).normalize
    return [" ".join(" ".join(trivial_tokenize(normalised(line.strip()), code)).split()) for line in lines]
