"""Keys, values and languages in the words of a paper."""

from collections.abc import Iterable, Mapping

from preprocess.text.language_names import Labels
from preprocess.text.sizes import magnitude
from results_store.analysis.results import Result
from results_store.grouping import grouped
from results_store.studies.naming import axis_text

_AXES = {
    "vocab": "vocabulary",
    "share": "share switched",
    "data.pairs": "training pairs",
    "data.without": "data left out",
    "tokeniser.type": "tokeniser",
    "tokeniser.auto_factor": "vocabulary factor",
    "tokeniser.sampling": "subword sampling",
    "tokeniser.extend": "added pieces",
    "model.dim": "model width",
    "model.ffn": "feed-forward width",
    "model.heads": "attention heads",
    "model.share_embeddings": "shared embeddings",
    "model.normalise_before": "pre-normalisation",
    "model.layerdrop": "LayerDrop",
    "train.lr": "learning rate",
    "train.warmup": "warm-up",
    "train.betas": "Adam's betas",
    "train.eps": "Adam's epsilon",
    "train.batch_tokens": "batch size",
    "train.accumulate": "batches per update",
    "train.validate_every": "validation interval",
    "train.max_updates": "update limit",
    "train.clip_norm": "gradient clipping",
    "train.average": "averaged checkpoints",
    "train.stop_on": "stopping metric",
    "decode.beam": "beam size",
    "clean.punctuation": "punctuation normalisation",
    "bleu.tokenize": "BLEU tokeniser",
}
_VALUES = {
    ("script", "uroman"): "uroman's romanisation",
    ("script", "original"): "the original script",
    ("vocab", "char"): "a character vocabulary",
    ("vocab", "bytes"): "a byte vocabulary",
    ("vocab", "auto"): "a vocabulary sized to the data",
    ("examples", "0"): "no examples",
    ("data.without", "none"): "all the data",
    ("tokeniser.type", "bpe"): "BPE",
    ("tokeniser.extend", "0"): "the parent's vocabulary",
    ("direction", "both"): "training both ways",
}
_FORMS = {
    "vocab": "{} vocabulary pieces",
    "examples": "{} examples",
    "data.pairs": "{} training pairs",
    "data.without": "the data without {}",
    "tokeniser.type": "a {} tokeniser",
    "tokeniser.extend": "{} added pieces",
    "direction": "training one way",
}


def axis_words(axis: str) -> str:
    if axis.startswith("parent."):
        return f"parent's {axis_words(axis.removeprefix('parent.'))}"
    section, _, name = axis.rpartition(".")
    return _AXES.get(axis) or ("BLEU " if section == "bleu" else "") + name.replace("_", " ")


def value_words(axis: str, value: object) -> str:
    """A noun phrase, such as `the Devanagari script`."""
    text = axis_text(value)
    if (axis, text) in _VALUES:
        return _VALUES[axis, text]
    if axis == "script":
        return f"the {text.title()} script"
    if axis == "share" and 0 <= magnitude(text) <= 1:
        return f"{magnitude(text):.0%} of words switched"
    if text in ("true", "false"):
        return f"{axis_words(axis)} {'on' if text == 'true' else 'off'}"
    return _FORMS[axis].format(text) if axis in _FORMS else f"{axis_words(axis)} {text}"


def value_label(axis: str, value: str) -> str:
    """For a cell or a tick under the axis's own heading."""
    if axis == "script" and value not in ("original", "uroman"):
        return value.title()
    return {("tokeniser.type", "bpe"): "BPE", ("vocab", "char"): "characters"}.get((axis, value), value)


def quoted(name: str) -> str:
    return f"“{name}”"


def setting_words(axes: Mapping[str, object]) -> str:
    return listed(value_words(axis, value) for axis, value in axes.items())


def pair_words(result: Result) -> str:
    """`Hindi to English`, or just `Hindi` where the other language is not known."""
    return " to ".join(map(result.labels.name, filter(None, result.sides)))


def pair_code(result: Result) -> str:
    """As programs get it."""
    return "→".join(filter(None, result.sides))


def pair_label(result: Result) -> str:
    """In the grid's own spelling."""
    return "→".join(map(result.labels.code, filter(None, result.sides)))


def set_words(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    return "the test set" if names == ["test"] else f"the test set{'s' if len(names) > 1 else ''} {listed(names)}"


def ways_words(results: Iterable[Result]) -> str:
    """`from Hindi (hi) and Nepali (ne) into English (en)`."""
    phrases = []
    for own in grouped(results, lambda each: each.direction_for("")).values():
        sources = listed(_with_code(each.direction.source, each.labels) for each in own)
        targets = listed(_with_code(each.direction.target, each.labels) for each in own)
        phrases.append(f"from {sources or 'another language'}" + (f" into {targets}" if targets else ""))
    return ", and ".join(phrases)


def listed(items: Iterable[str], last: str = "and") -> str:
    """`a, b and c`, with each item once."""
    *others, final = list(dict.fromkeys(items)) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(number: int, noun: str) -> str:
    return f"one {noun}" if number == 1 else f"{number:,} {noun}s"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def opening(unit: str) -> str:
    """A metric's name at the start of a sentence. `chrF` keeps its small letter."""
    return capitalised(unit) if unit.startswith("character ") else unit


def _with_code(language: str, labels: Labels) -> str:
    name, code = labels.name(language), labels.code(language)
    if name.endswith(")"):
        return f"{name[:-1]}; {code})"
    return code if name == code else f"{name} ({code})"
