"""Scores against the axes of one experiment and test set: a plot for each axis, and a heat map of two."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.ticker import EngFormatter, NullFormatter

from preprocess.text.sizes import magnitude
from results_store.analysis.seed_groups import SeedGroup, best_of, best_on_dev, by_value, joint_rank, varying
from results_store.axes.registry import EXAMPLES, PAIRS, SCRIPT, WITHOUT, axis_of
from results_store.grouping import grouped
from results_store.report.figures.style import Drawing, add_legend, colour, marker, panels, tick_labels
from results_store.report.kinds import presentation_of
from results_store.report.wording import listed, opening, pair_label, quoted, set_words

_MOST_PANELS = 6


def against_axis(settings: Sequence[SeedGroup], key: str, sizes: Mapping[str, int]) -> Drawing:
    """Plot the score against one axis. `sizes` are the training pairs of each language, where they are known."""
    axis, others = axis_of(key), [each for each in varying(settings) if each != key]
    plot, series_key = axis.plot, axis.plot.lines or "language"
    amounts = [each for each in others if axis_of(each).is_amount]
    if len({each.at(amounts) for each in settings}) > _MOST_PANELS and not axis.is_amount:
        amounts = []
    apart = [each for each in others if each in (*plot.panels, *amounts)]
    chosen_axes = [each for each in others if each not in (*apart, series_key)]
    values, series = list(by_value(settings, key)), list(by_value(settings, series_key))
    is_ordered = bool(axis.order) or sum(math.isfinite(magnitude(value)) for value in values) > 1
    values.sort(key=(axis.order or magnitude) if is_ordered else lambda value: value != axis.plain)
    scale = _as_numbers(settings, key, sizes) if plot.scale else None
    places = scale or {each: values.index(each.value(key)) for each in settings}

    parts = _by_panel(settings, ["language", *apart] if plot.lines else apart)
    figure, drawn = panels(list(parts), axis.label, settings[0].unit)
    for panel, part in zip(drawn, parts.values(), strict=True):
        for name, own in by_value(part, series_key).items():
            if plot.chooses_whole_lines:
                rivals = grouped(own, lambda each: each.at(chosen_axes)).values()
                own = max(rivals, key=lambda each: (len(each), joint_rank(each)))
            line, number = sorted(map(best_of, by_value(own, key).values()), key=places.__getitem__), series.index(name)
            xs, means, spread = np.array([[places[each], each.mean, each.deviation or 0] for each in line]).T
            if plot.is_curve:
                panel.fill_between(xs, means - spread, means + spread, color=colour(number), alpha=0.18, linewidth=0)
            else:
                xs += 0.3 * ((number + 0.5) / len(series) - 0.5)  # so that the bars do not hide each other
                panel.vlines(xs, means - spread, means + spread, color=colour(number), linewidth=0.7)
            label = (name if series[1:] else "_") if plot.lines else pair_label(own[0].first)
            style = "-" if is_ordered else ""
            panel.plot(xs, means, color=colour(number), marker=marker(number), linestyle=style, label=label)
        if scale and plot.scale == "log":
            marks = {scale[each] for each in part if each.value(key) != axis.plain} | {
                max(map(scale.__getitem__, part))
            }
            panel.set_xscale("log")
            panel.set_xticks([*marks], [EngFormatter(sep="")(float(f"{mark:.3g}")) for mark in marks])
            panel.xaxis.set_minor_formatter(NullFormatter())
        elif not scale:
            ticks = [*map(axis.cell, values)]
            is_crowded = len(ticks) * max(map(len, ticks)) > (25 if len(parts) > 1 else 45)
            panel.set_xticks(range(len(values)), tick_labels(ticks), rotation=30 if is_crowded else 0)
            panel.set_xlim(-0.5, len(values) - 0.5)
    low, high = min(each.get_ylim()[0] for each in drawn), max(each.get_ylim()[1] for each in drawn)
    for panel in drawn:
        panel.set_ylim((0, 1.03 * high) if plot.is_curve else (low, high))
    add_legend(figure, axis_of(plot.lines).label if plot.lines else None)

    subject = plot.caption or f"against the {axis.label}"
    caption = f"{caption_start(settings)} {subject}{_choice_note(settings, chosen_axes)}."
    if any(each.deviation is not None for each in settings):
        caption += f" {'Bands' if plot.is_curve else 'Bars'}: one standard deviation over seeds."
    return Drawing(f"{settings[0].first.stem}/{plot.name or f'against/{key}'}", caption, figure)


def _as_numbers(settings: Sequence[SeedGroup], key: str, sizes: Mapping[str, int]) -> dict[SeedGroup, float] | None:
    """Return each setting's value, or None if one is no number. `all` pairs are one if they are a whole corpus."""

    def number(setting: SeedGroup) -> float:
        result = setting.first
        is_whole = result.trains and EXAMPLES not in result.axes and setting.at([key, WITHOUT]) == ("all", "none")
        return sizes.get(result.language, math.inf) if key == PAIRS and is_whole else magnitude(setting.value(key))

    numbers = {each: number(each) for each in settings}
    return numbers if all(map(math.isfinite, numbers.values())) else None


def heat_map(settings: Sequence[SeedGroup]) -> Iterator[Drawing]:
    first, scorer, swept = settings[0].first, settings[0].scorer, varying(settings)
    if not (keys := presentation_of(first.kind).heat_map) or not set(keys) <= set(swept):
        return
    rows, columns = (sorted(by_value(settings, key), key=magnitude) for key in keys)
    parts = _by_panel(settings, ["language", SCRIPT] if SCRIPT in swept else ["language"])
    down, across = (axis_of(key).label for key in keys)
    figure, drawn = panels(list(parts), across, down, height=0.55 + 0.17 * len(rows))
    for panel, part in zip(drawn, parts.values(), strict=True):
        scale = [each.mean for each in settings if each.first.language == part[0].first.language]
        low, high, means = min(scale), max(scale), np.full((len(rows), len(columns)), np.nan)
        for (row, column), rivals in grouped(part, lambda each: each.at(keys)).items():
            y, x = rows.index(row), columns.index(column)
            means[y, x] = mean = best_of(rivals).mean
            ink = "black" if scorer.sign * (mean - (low + high) / 2) > 0 else "white"
            panel.text(x, y, f"{mean:.{scorer.digits - 1}f}", ha="center", va="center", color=ink, fontsize=6.5)
        panel.imshow(means, cmap="cividis" if scorer.sign > 0 else "cividis_r", vmin=low, vmax=high, aspect="auto")
        panel.set_xticks(range(len(columns)), tick_labels(columns))
        panel.set_yticks(range(len(rows)), tick_labels(rows))
    others = [key for key in swept if key not in (SCRIPT, *keys)]
    caption = f"{caption_start(settings)} by {down} and {across}{_choice_note(settings, others)}."
    yield Drawing(f"{first.stem}/heat-map", f"{caption} Each language has its own scale.", figure)


def _by_panel(settings: Sequence[SeedGroup], keys: Sequence[str]) -> dict[str, list[SeedGroup]]:
    """Group the settings by the title of their panel, with those of one language together."""

    def words(setting: SeedGroup, key: str) -> str:
        return pair_label(setting.first) if key == "language" else axis_of(key).words(setting.value(key))

    ordered = (each for own in by_value(settings, "language").values() for each in own)
    return grouped(ordered, lambda each: "\n".join(words(each, key) for key in keys))


def caption_start(settings: Sequence[SeedGroup]) -> str:
    first = settings[0].first
    way = f", out of {first.labels.name(first.direction.source)}," if first.direction.is_reversed else ""
    experiment = f"the experiment {quoted(first.experiment)}"
    return f"{opening(settings[0].unit)} of {experiment} on {set_words([first.test_set])}{way}"


def _choice_note(settings: Sequence[SeedGroup], keys: Sequence[str]) -> str:
    basis = "dev" if best_on_dev(settings) else "test"
    return f", at the {listed(axis_of(key).label for key in keys)} best on {basis}" if keys else ""
