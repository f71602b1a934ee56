"""A question as contrasts between a study's settings, and the questions that axes raise. A kind may add its own."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from preprocess.text.sizes import magnitude
from results_store.analysis.seed_groups import SeedGroup, best_of, varying
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Contrast, Side

_AXIS_NAMES = {"vocab": "vocabulary"}


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    contrasts: Sequence[Contrast]


def axis_questions(experiment: str, settings: list[SeedGroup], unasked: Collection[str] = ()) -> Iterator[Question]:
    """One for each axis that varies. A child inherits its parent's axes, so these serve any kind."""
    axes = [axis for axis in varying(settings) if axis not in unasked]
    if "script" in axes:
        text = f"Does transliteration help? ({experiment})"
        yield Question(f"{experiment}/transliteration", text, [*_scripts(settings)])
    if "examples" in axes:
        text = f"What does each few-shot size buy? ({experiment})"
        yield Question(f"{experiment}/examples", text, [*_sizes(settings)])
    for axis in axes:
        if axis not in ("script", "examples"):
            text = f"Which {_AXIS_NAMES.get(axis, axis)} suits each language? ({experiment})"
            yield Question(f"{experiment}/{axis}", text, [*_choice(settings, axis)])


def by_place(settings: Sequence[SeedGroup], apart: Sequence[str] = ()) -> dict[str, list[SeedGroup]]:
    """By language, test set, way of scoring, and these axes."""
    several = len({setting.first.test_set for setting in settings}) > 1
    axes = list(dict.fromkeys([*apart, *(axis for axis in varying(settings) if axis.startswith("bleu."))]))

    def place(setting: SeedGroup) -> str:
        named = (f"{axis} {value}" for axis, value in zip(axes, setting.at(axes), strict=True) if value != "null")
        return ", ".join([setting.first.language + f" ({setting.first.test_set})" * several, *named])

    return grouped(settings, place)


def by_value(settings: Sequence[SeedGroup], axis: str) -> dict[str, list[SeedGroup]]:
    return grouped(settings, lambda setting: setting.at([axis])[0])


def _scripts(settings: list[SeedGroup]) -> Iterator[Contrast]:
    for place, own in by_place(settings, ["examples"]).items():
        scripts = by_value(own, "script")
        base = "original" if "original" in scripts else next(iter(scripts))
        for script, candidates in scripts.items():
            if script != base:
                yield Contrast(place, Side(f"{script} script", candidates), Side(f"{base} script", scripts[base]))


def _choice(settings: list[SeedGroup], axis: str) -> Iterator[Contrast]:
    """The value that is best on dev, against the runner-up."""
    for place, own in by_place(settings).items():
        ranked = sorted(by_value(own, axis).items(), key=lambda item: -best_of(item[1]).merit)
        if len(ranked) > 1:
            (best, first), (next_best, second) = ranked[:2]
            lead = f"{axis} {best}" + ", best on dev," * (first[0].dev_mean is not None)
            yield Contrast(place, Side(lead, first), Side(f"the runner-up, {next_best}", second))


def _sizes(settings: list[SeedGroup]) -> Iterator[Contrast]:
    """Each size against the one before it."""
    for place, own in by_place(settings, [axis for axis in varying(settings) if axis == "script"]).items():
        sizes = sorted(by_value(own, "examples").items(), key=lambda item: magnitude(item[0]))
        for (fewer, before), (more, after) in pairwise(sizes):
            yield Contrast(place, Side(f"{more} examples", after), Side(f"{fewer} examples", before))
