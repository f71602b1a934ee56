"""A question as contrasts between a study's settings, and the questions that axes raise. A kind may add its own."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from preprocess.text.sizes import magnitude
from results_store.analysis.seed_groups import SeedGroup, best_of, varying
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Contrast, Side
from results_store.report.conclusions.effects import PLAIN_DATA
from results_store.report.wording import axis_words, value_words

_AXIS_NAMES = {"vocab": "vocabulary"}


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    contrasts: Sequence[Contrast]
    heading: str = ""
    """For people, where `text` has a key of the grid in it."""
    pooled: Sequence[tuple[Side, Side]] = ()
    """The sides to compare over all matched settings, if they are not those of `contrasts`."""

    def whole_sides(self) -> Sequence[tuple[Side, Side]]:
        """Each with its settings of every place."""

        def whole(sides: Sequence[Side]) -> Side:
            return replace(sides[0], candidates=list(dict.fromkeys(each for side in sides for each in side.candidates)))

        alike = grouped(self.contrasts, lambda each: (each.first.name, each.second.name)).values()
        return self.pooled or [
            (whole([each.first for each in own]), whole([each.second for each in own])) for own in alike
        ]


def axis_questions(experiment: str, settings: list[SeedGroup], unasked: Collection[str] = ()) -> Iterator[Question]:
    """One for each axis that varies. A child inherits its parent's axes, so these serve any kind."""
    axes = [axis for axis in varying(settings) if axis not in unasked]
    for axis, (name, text, contrasts) in _OWN_QUESTIONS.items():
        if axis in axes:
            yield Question(f"{experiment}/{name}", f"{text} ({experiment})", [*contrasts(settings)])
    for axis in axes:
        if axis not in _OWN_QUESTIONS:
            text = f"Which {_AXIS_NAMES.get(axis, axis)} suits each language? ({experiment})"
            heading = f"Which {axis_words(axis)} suits each language? ({experiment})"
            first, *others = (_side(axis, value, own) for value, own in by_value(settings, axis).items())
            pooled = [(side, first) for side in others]
            yield Question(f"{experiment}/{axis}", text, [*_choice(settings, axis)], heading, pooled)


def _side(axis: str, value: str, candidates: Sequence[SeedGroup], name: str = "") -> Side:
    return Side(name or f"{axis} {value}", candidates, value_words(axis, value))


def by_place(settings: Sequence[SeedGroup], apart: Sequence[str] = (), asked: str = "") -> dict[str, list[SeedGroup]]:
    """By language pair, test set, way of scoring, training data and these axes; but never by the axis `asked` about."""
    several = len({setting.first.test_set for setting in settings}) > 1
    fixed = (axis for axis in varying(settings) if axis.startswith("bleu.") or (axis in PLAIN_DATA and axis != asked))
    axes = list(dict.fromkeys([*apart, *fixed]))

    def place(setting: SeedGroup) -> str:
        values = zip(axes, setting.at(axes), strict=True)
        named = (f"{axis} {value}" for axis, value in values if value not in ("null", PLAIN_DATA.get(axis)))
        return ", ".join([setting.first.pair_text + f" ({setting.first.test_set})" * several, *named])

    return grouped(settings, place)


def by_value(settings: Sequence[SeedGroup], axis: str) -> dict[str, list[SeedGroup]]:
    return grouped(settings, lambda setting: setting.at([axis])[0])


def _against_plain(
    settings: list[SeedGroup], axis: str, plain: Collection[str], name: Callable[[str], str], apart: Sequence[str] = ()
) -> Iterator[Contrast]:
    """Each value against the one that is `plain`, or else the first, with as many examples on both sides."""
    for place, own in by_place(settings, ["examples", *apart], axis).items():
        values = by_value(own, axis)
        base = next((value for value in values if value in plain), next(iter(values)))
        for value, candidates in values.items():
            if value != base:
                yield Contrast(
                    place, _side(axis, value, candidates, name(value)), _side(axis, base, values[base], name(base))
                )


def _scripts(settings: list[SeedGroup]) -> Iterator[Contrast]:
    return _against_plain(settings, "script", ["original"], "{} script".format)


def ablation_name(left_out: str) -> str:
    return "all the data" if left_out == "none" else f"without {left_out}"


def _ablations(settings: list[SeedGroup]) -> Iterator[Contrast]:
    return _against_plain(settings, "data.without", ["none"], ablation_name, _script(settings))


def _directions(settings: list[SeedGroup]) -> Iterator[Contrast]:
    one_way = by_value(settings, "direction").keys() - {"both"}
    return _against_plain(settings, "direction", one_way, lambda value: "both ways" if value == "both" else "one way")


def _extensions(settings: list[SeedGroup]) -> Iterator[Contrast]:
    tuned = [each for each in settings if each.first.trains and each.at(["examples"]) != ("0",)]
    return _against_plain(
        tuned,
        "tokeniser.extend",
        ["0"],
        lambda value: "the parent's vocabulary" if value == "0" else f"{value} more pieces",
        _script(settings),
    )


def _sizes(settings: list[SeedGroup], axis: str, unit: str) -> Iterator[Contrast]:
    """Each size against the one before it."""
    for place, own in by_place(settings, _script(settings), axis).items():
        sizes = sorted(by_value(own, axis).items(), key=lambda item: magnitude(item[0]))
        for (fewer, before), (more, after) in pairwise(sizes):
            yield Contrast(
                place, _side(axis, more, after, f"{more} {unit}"), _side(axis, fewer, before, f"{fewer} {unit}")
            )


def _script(settings: list[SeedGroup]) -> list[str]:
    return [axis for axis in varying(settings) if axis == "script"]


def _choice(settings: list[SeedGroup], axis: str) -> Iterator[Contrast]:
    """The value that is best on dev, against the runner-up."""
    for place, own in by_place(settings).items():
        ranked = _ranked(by_value(own, axis))
        if len(ranked) > 1:
            (best, first), (next_best, second) = ranked[:2]
            lead = f"{axis} {best}" + ", best on dev," * (first[0].dev_mean is not None)
            yield Contrast(
                place, _side(axis, best, first, lead), _side(axis, next_best, second, f"the runner-up, {next_best}")
            )


def _ranked(values: dict[str, list[SeedGroup]]) -> list[tuple[str, list[SeedGroup]]]:
    left, ranked = {best_of(own): (value, own) for value, own in values.items()}, []
    while left:
        ranked.append(left.pop(best_of(list(left))))
    return ranked


_OWN_QUESTIONS: dict[str, tuple[str, str, Callable[[list[SeedGroup]], Iterator[Contrast]]]] = {
    "script": ("transliteration", "Does transliteration help?", _scripts),
    "examples": ("examples", "What does each few-shot size buy?", partial(_sizes, axis="examples", unit="examples")),
    "data.pairs": ("data.pairs", "What does more data buy?", partial(_sizes, axis="data.pairs", unit="pairs")),
    "data.without": ("data.without", "What does leaving data out cost?", _ablations),
    "direction": ("direction", "Does training both ways help?", _directions),
    "tokeniser.extend": ("tokeniser.extend", "Does extending the vocabulary help?", _extensions),
}
"""By axis: the question's name, its text, and its contrasts."""
