"""The questions that a study's results can answer, each as contrasts between its settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from preprocess.text.sizes import magnitude
from results_store.analysis.seed_groups import SeedGroup, best_of, varying
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Contrast, Side

_FROM_SCRATCH = ("bilingual", "multilingual")
_AXIS_NAMES = {"vocab": "vocabulary"}


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    contrasts: Sequence[Contrast]


def questions(settings: Sequence[SeedGroup]) -> list[Question]:
    """Of finished settings. A question that they cannot answer is left out."""
    experiments = grouped(settings, lambda setting: setting.first.experiment)
    bilingual = [setting for setting in settings if setting.first.kind == "bilingual"]
    asked = [
        Question("multilinguality", "Does multilinguality help?", [*_multilinguality(experiments, bilingual)]),
        *(question for name, own in experiments.items() for question in _within(name, own)),
    ]
    return [question for question in asked if question.contrasts]


def _within(name: str, settings: list[SeedGroup]) -> Iterator[Question]:
    kind, axes = settings[0].first.kind, varying(settings)
    if kind == "script_switch":
        yield Question(f"{name}/switching", f"How far does switching scripts hurt? ({name})", [*_switching(settings)])
        return
    if "script" in axes:
        yield Question(f"{name}/transliteration", f"Does transliteration help? ({name})", [*_scripts(settings)])
    if "examples" in axes:
        yield Question(f"{name}/examples", f"What does each few-shot size buy? ({name})", [*_sizes(settings)])
    for axis in axes:
        if axis not in ("script", "examples") and (kind in _FROM_SCRATCH or axis not in ("vocab", "temperature")):
            text = f"Which {_AXIS_NAMES.get(axis, axis)} suits each language? ({name})"
            yield Question(f"{name}/{axis}", text, [*_choice(settings, axis)])


def _places(settings: Sequence[SeedGroup], apart: Sequence[str] = ()) -> dict[str, list[SeedGroup]]:
    """By language, test set, way of scoring, and these axes."""
    several = len({setting.first.test_set for setting in settings}) > 1
    axes = list(dict.fromkeys([*apart, *(axis for axis in varying(settings) if axis.startswith("bleu."))]))

    def place(setting: SeedGroup) -> str:
        named = (f"{axis} {value}" for axis, value in zip(axes, setting.at(axes), strict=True) if value != "null")
        return ", ".join([setting.first.language + f" ({setting.first.test_set})" * several, *named])

    return grouped(settings, place)


def _by_value(settings: Sequence[SeedGroup], axis: str) -> dict[str, list[SeedGroup]]:
    return grouped(settings, lambda setting: setting.at([axis])[0])


def _multilinguality(experiments: dict[str, list[SeedGroup]], bilingual: list[SeedGroup]) -> Iterator[Contrast]:
    for name, own in experiments.items():
        for place, both in _places(own + bilingual).items() if own[0].first.kind == "multilingual" else ():
            together = [setting for setting in both if setting.first.kind == "multilingual"]
            alone = [setting for setting in both if setting.first.kind == "bilingual"]
            if together and (alone := [each for each in alone if each.first.bleu == together[0].first.bleu]):
                names = "/".join(dict.fromkeys(each.first.experiment for each in alone))
                yield Contrast(place, Side(name, together), Side(names, alone))


def _scripts(settings: list[SeedGroup]) -> Iterator[Contrast]:
    for place, own in _places(settings, ["examples"]).items():
        scripts = _by_value(own, "script")
        base = "original" if "original" in scripts else next(iter(scripts))
        for script, candidates in scripts.items():
            if script != base:
                yield Contrast(place, Side(f"{script} script", candidates), Side(f"{base} script", scripts[base]))


def _choice(settings: list[SeedGroup], axis: str) -> Iterator[Contrast]:
    """The value that is best on dev, against the runner-up."""

    for place, own in _places(settings).items():
        ranked = sorted(_by_value(own, axis).items(), key=lambda item: -best_of(item[1]).merit)
        if len(ranked) > 1:
            (best, first), (next_best, second) = ranked[:2]
            lead = f"{axis} {best}" + ", best on dev," * (first[0].dev_mean is not None)
            yield Contrast(place, Side(lead, first), Side(f"the runner-up, {next_best}", second))


def _sizes(settings: list[SeedGroup]) -> Iterator[Contrast]:
    """Each size against the one before it."""
    for place, own in _places(settings, [axis for axis in varying(settings) if axis == "script"]).items():
        sizes = sorted(_by_value(own, "examples").items(), key=lambda item: magnitude(item[0]))
        for (fewer, before), (more, after) in pairwise(sizes):
            yield Contrast(place, Side(f"{more} examples", after), Side(f"{fewer} examples", before))


def _switching(settings: list[SeedGroup]) -> Iterator[Contrast]:
    """The next share and the largest, against the smallest."""
    for place, own in _places(settings, [axis for axis in varying(settings) if axis != "share"]).items():
        shares = sorted(_by_value(own, "share").items(), key=lambda item: magnitude(item[0]))
        base, *others = (Side(f"share {share}", candidates) for share, candidates in shares)
        for side in others[:1] + others[1:][-1:]:
            yield Contrast(place, side, base)
