"""Keys, values and languages in the words of a paper."""

from collections.abc import Iterable, Mapping

from preprocess.text.language_names import Labels
from results_store.analysis.results import Result
from results_store.axes.registry import axis_of
from results_store.grouping import grouped
from results_store.studies.naming import axis_text
from results_store.studies.trial import DEV


class Aside(str):
    """A note for the user, which may name keys and commands, or give advice. A paper gets only its `fact`, if any."""

    fact: str

    def __new__(cls, text: str, fact: str = "") -> "Aside":
        note = super().__new__(cls, text)
        note.fact = fact
        return note


def advised(fact: str, advice: str) -> Aside:
    return Aside(f"{fact}; {advice}.", f"{fact}.")


def for_paper(notes: Iterable[str]) -> list[str]:
    return [*filter(None, (note.fact if isinstance(note, Aside) else note for note in notes))]


def quoted(name: str) -> str:
    return f"“{name}”"


def setting_words(axes: Mapping[str, object]) -> str:
    return listed(axis_of(axis).words(axis_text(value)) for axis, value in axes.items())


def pair_words(result: Result) -> str:
    """Return `Hindi to English`, or just `Hindi` where the other language is not known."""
    return " to ".join(map(result.labels.name, _known_languages(result)))


def pair_code(result: Result) -> str:
    """Return `hi→en`, in the codes that programs get."""
    return "→".join(_known_languages(result))


def pair_label(result: Result) -> str:
    """Return `hin→eng`, in the grid's own spelling of the codes."""
    return "→".join(map(result.labels.code, _known_languages(result)))


def _known_languages(result: Result) -> Iterable[str]:
    return filter(None, [result.direction.source, result.direction.target])


def set_words(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    if DEV in names:
        names.remove(DEV)
        return f"{set_words(names)} and the dev set" if names else "the dev set"
    return "the test set" if names == ["test"] else f"the test set{'s' if len(names) > 1 else ''} {listed(names)}"


def ways_words(results: Iterable[Result]) -> str:
    """Return a phrase such as `from Hindi (hi) and Nepali (ne) into English (en)`."""
    phrases = []
    for own in grouped(results, lambda each: each.direction_for("")).values():
        sources = listed(_with_code(each.direction.source, each.labels) for each in own)
        targets = listed(_with_code(each.direction.target, each.labels) for each in own)
        phrases.append(f"from {sources or 'another language'}" + (f" into {targets}" if targets else ""))
    return ", and ".join(phrases)


def listed(items: Iterable[str], last: str = "and") -> str:
    """Return `a, b and c`, with each item once."""
    *others, final = list(dict.fromkeys(items)) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(number: int, noun: str) -> str:
    return f"one {noun}" if number == 1 else f"{number:,} {noun}s"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def opening(unit: str) -> str:
    """Spell a metric's name for the start of a sentence. `chrF` keeps its small letter."""
    return capitalised(unit) if unit.startswith("character ") else unit


def _with_code(language: str, labels: Labels) -> str:
    name, code = labels.name(language), labels.code(language)
    if name.endswith(")"):
        return f"{name[:-1]}; {code})"
    return code if name == code else f"{name} ({code})"


def span(numbers: Iterable[float], form: str = ",") -> str:
    """Give the lowest and the highest, or one number if those read the same."""
    ordered = sorted(numbers)
    return " to ".join(dict.fromkeys(format(each, form) for each in (ordered[0], ordered[-1])))


def duration(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} hours" if seconds >= 360 else f"{seconds:.0f} seconds"
