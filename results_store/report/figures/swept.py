"""The score against each swept axis that has no figure of its own."""

import math
from collections.abc import Iterator, Sequence

from preprocess.text.sizes import magnitude
from results_store.analysis.seed_groups import SeedGroup, best_of, varying
from results_store.grouping import grouped
from results_store.report.conclusions.questions import by_value
from results_store.report.figures.scores import caption_start, choice_note
from results_store.report.figures.style import Drawing, add_legend, bar_note, colour, marker, panels, tick_labels
from results_store.report.wording import axis_words, pair_label, value_label, value_words

_DRAWN_ELSEWHERE = ("examples", "share", "data.pairs", "data.without")
_MOST_PANELS = 6


def against_axes(settings: Sequence[SeedGroup]) -> Iterator[Drawing]:
    """The amounts of data get a panel each, since the best on dev would always be the most."""
    swept = varying(settings)
    for axis in (each for each in swept if each not in _DRAWN_ELSEWHERE):
        apart = [each for each in swept if each in _DRAWN_ELSEWHERE]
        apart = apart if len({each.at(apart) for each in settings}) <= _MOST_PANELS else []
        yield _against(settings, axis, apart, [each for each in swept if each not in (axis, *apart)])


def _against(settings: Sequence[SeedGroup], axis: str, apart: Sequence[str], others: Sequence[str]) -> Drawing:
    values, pairs = list(by_value(settings, axis)), list(grouped(settings, lambda each: pair_label(each.first)))
    if is_ordered := sum(math.isfinite(magnitude(value)) for value in values) > 1:
        values.sort(key=magnitude)
    parts = grouped(settings, lambda each: "\n".join(map(value_words, apart, each.at(apart))))
    figure, drawn = panels(list(parts), axis_words(axis), settings[0].unit)
    for panel, part in zip(drawn, parts.values(), strict=True):
        for pair, own in grouped(part, lambda each: pair_label(each.first)).items():
            number, chosen = (
                pairs.index(pair),
                {values.index(key): best_of(each) for key, each in by_value(own, axis).items()},
            )
            places, line = zip(*sorted(chosen.items()), strict=True)
            panel.errorbar(
                [place + 0.3 * ((number + 0.5) / len(pairs) - 0.5) for place in places],
                [each.mean for each in line],
                [each.deviation or 0 for each in line],
                marker=marker(number),
                color=colour(number),
                linestyle="-" if is_ordered else "",
                elinewidth=0.7,
                label=pair,
            )
        labels = [value_label(axis, value) for value in values]
        is_crowded = len(labels) * max(map(len, labels)) > (20 if len(parts) > 1 else 45)
        panel.set_xticks(range(len(values)), tick_labels(labels), rotation=30 if is_crowded else 0)
        panel.set_xlim(-0.5, len(values) - 0.5)
    low, high = min(each.get_ylim()[0] for each in drawn), max(each.get_ylim()[1] for each in drawn)
    for panel in drawn:
        panel.set_ylim(low, high)
    add_legend(figure)
    caption = (
        f"{caption_start(settings)} against the {axis_words(axis)}{choice_note(settings, others)}.{bar_note(settings)}"
    )
    return Drawing(f"{settings[0].first.stem}/against/{axis}", caption, figure)
