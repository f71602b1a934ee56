"""Scores against the training data: how much of it there is, and what is left out."""

import math
from collections.abc import Iterator, Mapping, Sequence

from matplotlib.ticker import EngFormatter, NullFormatter

from preprocess.text.sizes import magnitude
from results_store.analysis.seed_groups import SeedGroup, best_of, varying
from results_store.grouping import grouped
from results_store.report.conclusions.questions import ablation_name, by_value
from results_store.report.figures.scores import caption_start, choice_note
from results_store.report.figures.style import (
    Drawing,
    add_legend,
    band_note,
    bar_note,
    colour,
    marker,
    panels,
    seed_band,
    start_at_zero,
    tick_labels,
)
from results_store.report.wording import value_words

_PAIRS, _WITHOUT = "data.pairs", "data.without"
_OWN_PANELS = ("script", "direction", "examples", _PAIRS, _WITHOUT)


def data_curve(settings: Sequence[SeedGroup], sizes: Mapping[str, int]) -> Iterator[Drawing]:
    """`sizes` are the training pairs of each language. Without them, `all` has no place on a scale."""
    if _PAIRS not in varying(settings):
        return
    first, parts, others = settings[0].first, *_parts(settings, _PAIRS)
    languages = list(grouped(settings, lambda each: each.first.pair_text))
    steps = sorted(by_value(settings, _PAIRS), key=magnitude)
    is_scaled = "all" not in steps or all(_is_all_of_its_corpus(each, sizes) for each in settings)

    def place(setting: SeedGroup) -> float:
        (step,) = setting.at([_PAIRS])
        if not is_scaled:
            return steps.index(step)
        return magnitude(step) if math.isfinite(magnitude(step)) else sizes[setting.first.language]

    figure, drawn = panels(list(parts), "training pairs of each language", settings[0].unit)
    for panel, part in zip(drawn, parts.values(), strict=True):
        for language, own in grouped(part, lambda each: each.first.pair_text).items():
            line = sorted(map(best_of, grouped(own, place).values()), key=place)
            seed_band(panel, [*map(place, line)], line, languages.index(language), language)
        if is_scaled:
            panel.set_xscale("log")
            marks = sorted({place(each) for each in part if each.at([_PAIRS]) != ("all",)} | {max(map(place, part))})
            panel.set_xticks(marks, [EngFormatter(sep="")(float(f"{mark:.3g}")) for mark in marks])
            panel.xaxis.set_minor_formatter(NullFormatter())
        else:
            panel.set_xticks(range(len(steps)), tick_labels(steps))
        panel.sharey(drawn[0])
    start_at_zero(drawn[0], settings)
    add_legend(figure)
    caption = f"{caption_start(settings)} against the amount of data{choice_note(settings, others)}."
    yield Drawing(f"{first.stem}/data-pairs", caption + band_note(settings), figure)


def ablation(settings: Sequence[SeedGroup]) -> Iterator[Drawing]:
    if _WITHOUT not in varying(settings):
        return
    first, parts, others = settings[0].first, *_parts(settings, _WITHOUT)
    languages = list(grouped(settings, lambda each: each.first.pair_text))
    rows = sorted(by_value(settings, _WITHOUT), key=lambda row: row != "none")
    figure, drawn = panels(list(parts), settings[0].unit, "", height=0.5 + 0.08 * len(rows) * (len(languages) + 1))
    for number, (panel, part) in enumerate(zip(drawn, parts.values(), strict=True)):
        for language, own in grouped(part, lambda each: each.first.pair_text).items():
            series = languages.index(language)
            chosen = {row: best_of(rivals) for row, rivals in by_value(own, _WITHOUT).items()}
            places = [rows.index(row) + 0.6 * ((series + 0.5) / len(languages) - 0.5) for row in chosen]
            means, spread = [each.mean for each in chosen.values()], [each.deviation or 0 for each in chosen.values()]
            panel.errorbar(means, places, xerr=spread, fmt=marker(series), color=colour(series), label=language)
            if "none" in chosen:
                panel.axvline(chosen["none"].mean, color=colour(series), linewidth=0.5, linestyle=":")
        names = [*map(ablation_name, rows)]
        panel.set_yticks(range(len(rows)), tick_labels([""] * len(rows) if number % 2 else names))
        panel.set_ylim(len(rows) - 0.5, -0.5)
    add_legend(figure)
    caption = f"{caption_start(settings)} with data left out{choice_note(settings, others)}.{bar_note(settings)}"
    yield Drawing(f"{first.stem}/data-without", caption, figure)


def _parts(settings: Sequence[SeedGroup], axis: str) -> tuple[dict[str, list[SeedGroup]], list[str]]:
    """The settings by the title of their panel, and the axes on which the best is shown."""
    axes = [each for each in varying(settings) if each != axis]
    apart = [each for each in axes if each in _OWN_PANELS]
    parts = grouped(settings, lambda each: "\n".join(map(value_words, apart, each.at(apart))))
    return parts, [each for each in axes if each not in apart]


def _is_all_of_its_corpus(setting: SeedGroup, sizes: Mapping[str, int]) -> bool:
    """Whether `all` means, for this setting, as many pairs as `sizes` has for its language."""
    result = setting.finished[0]
    is_a_parents = not result.trains or "examples" in result.axes
    return result.language in sizes and not is_a_parents and setting.at([_WITHOUT])[0] in ("none", "null")
