"""Scores against the axes of one experiment and test set: the paper's Figures 6 and 7, and a heat map."""

from collections.abc import Iterator, Sequence

import numpy as np

from preprocess.text.sizes import magnitude
from results_store.analysis.seed_groups import SeedGroup, best_of, best_on_dev, joint_rank, varying
from results_store.grouping import grouped
from results_store.report.figures.style import (
    Drawing,
    add_legend,
    band_note,
    panels,
    seed_band,
    start_at_zero,
    tick_labels,
)
from results_store.report.kinds.registry import presentation_of
from results_store.report.wording import axis_words, listed, opening, quoted, set_words, value_words

_OWN_PANELS = ("tokeniser.extend",)


def switching(settings: Sequence[SeedGroup]) -> Iterator[Drawing]:
    if "share" not in (axes := varying(settings)):
        return
    first, others = settings[0].first, [axis for axis in axes if axis != "share"]
    parts = grouped(settings, lambda each: "\n".join(map(value_words, others, each.at(others))))
    figure, drawn = panels(list(parts), "% of words switched", settings[0].unit)
    languages = _values(settings, "language")
    for panel, part in zip(drawn, parts.values(), strict=True):
        for language, own in grouped(part, lambda each: each.first.language).items():
            own.sort(key=_share)
            seed_band(
                panel, [100 * _share(each) for each in own], own, languages.index(language), own[0].first.pair_text
            )
    add_legend(figure)
    caption = f"{caption_start(settings)} as a growing share of each sentence is in another script."
    yield Drawing(f"{first.stem}/switching", caption + band_note(settings), figure)


def fewshot(settings: Sequence[SeedGroup]) -> Iterator[Drawing]:
    if "examples" not in (axes := varying(settings)):
        return
    first, apart = settings[0].first, [axis for axis in axes if axis in _OWN_PANELS]
    others = [axis for axis in axes if axis not in ("examples", "script", "vocab", *apart)]
    sizes, vocabularies = (sorted(_values(settings, axis), key=magnitude) for axis in ("examples", "vocab"))
    parts = _by_language_and_script(settings, apart)
    figure, drawn = panels(list(parts), "examples", settings[0].unit)
    for panel, part in zip(drawn, parts.values(), strict=True):
        for (vocabulary,), own in grouped(part, lambda each: each.at(["vocab"])).items():
            rivals = grouped(own, lambda each: each.at(others)).values()
            line = max(rivals, key=lambda each: (len(each), joint_rank(each)))
            line.sort(key=lambda each: sizes.index(each.at(["examples"])[0]))
            places = [sizes.index(each.at(["examples"])[0]) for each in line]
            seed_band(panel, places, line, vocabularies.index(vocabulary), vocabulary if "vocab" in axes else "_")
        panel.set_xticks(range(len(sizes)), tick_labels(sizes))
        panel.sharey(drawn[0])
    start_at_zero(drawn[0], settings)
    add_legend(figure, "vocabulary")
    caption = (
        f"{caption_start(settings)} against the number of examples of a new language{choice_note(settings, others)}."
    )
    yield Drawing(f"{first.stem}/fewshot", caption + band_note(settings), figure)


def heat_map(settings: Sequence[SeedGroup]) -> Iterator[Drawing]:
    first, scorer, axes = settings[0].first, settings[0].scorer, varying(settings)
    if not presentation_of(first.kind).has_heat_map or not {"vocab", "temperature"} <= set(axes):
        return
    rows, columns = (sorted(_values(settings, axis), key=magnitude) for axis in ("vocab", "temperature"))
    parts = _by_language_and_script(settings)
    figure, drawn = panels(list(parts), "temperature", "vocabulary", height=0.45 + 0.17 * len(rows))
    for panel, part in zip(drawn, parts.values(), strict=True):
        scale = [each.mean for each in settings if each.first.language == part[0].first.language]
        low, high, means = min(scale), max(scale), np.full((len(rows), len(columns)), np.nan)
        for (row, column), rivals in grouped(part, lambda each: each.at(["vocab", "temperature"])).items():
            y, x = rows.index(row), columns.index(column)
            means[y, x] = mean = best_of(rivals).mean
            ink = "black" if scorer.sign * (mean - (low + high) / 2) > 0 else "white"
            panel.text(x, y, f"{mean:.{scorer.digits - 1}f}", ha="center", va="center", color=ink, fontsize=6.5)
        panel.imshow(means, cmap="cividis" if scorer.sign > 0 else "cividis_r", vmin=low, vmax=high, aspect="auto")
        panel.set_xticks(range(len(columns)), tick_labels(columns))
        panel.set_yticks(range(len(rows)), tick_labels(rows))
    others = [axis for axis in axes if axis not in ("script", "vocab", "temperature")]
    caption = f"{caption_start(settings)} by vocabulary and temperature{choice_note(settings, others)}."
    yield Drawing(f"{first.stem}/heat-map", f"{caption} Each language has its own scale.", figure)


def _values(settings: Sequence[SeedGroup], axis: str) -> list[str]:
    return list(dict.fromkeys(each.at([axis])[0] for each in settings))


def _by_language_and_script(settings: Sequence[SeedGroup], apart: Sequence[str] = ()) -> dict[str, list[SeedGroup]]:
    languages = _values(settings, "language")
    ordered = sorted(settings, key=lambda each: languages.index(each.first.language))

    def title(setting: SeedGroup) -> str:
        first_line = ", ".join([setting.first.pair_text, *setting.at({"script"} & setting.first.axes.keys())])
        return "\n".join([first_line, *map(value_words, apart, setting.at(apart))])

    return grouped(ordered, title)


def _share(setting: SeedGroup) -> float:
    return magnitude(*setting.at(["share"]))


def caption_start(settings: Sequence[SeedGroup]) -> str:
    first = settings[0].first
    way = f", out of {first.labels.name(first.direction.source)}," if first.direction.is_reversed else ""
    return (
        f"{opening(settings[0].unit)} of the experiment {quoted(first.experiment)} on "
        f"{set_words([first.test_set])}{way}"
    )


def choice_note(settings: Sequence[SeedGroup], axes: Sequence[str]) -> str:
    basis = "dev" if best_on_dev(settings) else "test"
    return f", at the {listed(map(axis_words, axes))} best on {basis}" * bool(axes)
