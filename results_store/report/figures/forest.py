"""Every effect that the study measured, with its interval."""

import textwrap
from collections.abc import Iterator, Sequence
from statistics import median

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from results_store.grouping import grouped
from results_store.report.conclusions.effects import Effect
from results_store.report.conclusions.findings import Finding
from results_store.report.figures.style import COLUMN_INCHES, Drawing, colour
from results_store.report.table import signed
from results_store.report.wording import capitalised, counted, listed

_LINE_INCHES, _FOOT_INCHES, _LEFT, _RIGHT = 0.115, 0.4, 0.2, 0.86
_MOST_LINES, _HEADING_CHARACTERS = 60, 66
_Block = tuple[list[str], list[Effect]]
"""Two sides on one test set: the lines of their heading, and their effects."""


def forest(findings: Sequence[Finding]) -> Iterator[Drawing]:
    """Plot every effect. Where they do not fit on a page, the overall effects stand for their languages."""
    every = [effect for finding in findings for effect in finding.effects]
    has_sets = len({effect.setting.first.test_set for effect in every}) > 1
    blocks = [
        (_heading(own, has_sets), own)
        for finding in findings
        for own in grouped(finding.effects, lambda each: (id(each.sides), each.scope)).values()
    ]
    if sum(map(_height, blocks)) > _MOST_LINES:
        blocks = [(heading, own[-1:]) for heading, own in blocks]
    pages: list[list[_Block]] = []
    for block in blocks:
        if not pages or sum(map(_height, [*pages[-1], block])) > _MOST_LINES:
            pages.append([])
        pages[-1].append(block)
    for number, page in enumerate(pages, 1):
        yield Drawing("effects" if number == 1 else f"effects/{number}", *_drawn(page), is_leading=True)


def _height(block: _Block) -> float:
    return len(block[0]) + len(block[1]) + 0.5


def _heading(own: Sequence[Effect], has_sets: bool) -> list[str]:
    last = own[-1]
    experiments = {setting.first.experiment for pair in last.pairs for setting in pair}
    notes = [*(experiments if len(experiments) == 1 else ()), *([last.setting.first.test_set] if has_sets else ())]
    notes += [counted(len(last.by_setting), "setting")] if len(last.by_setting) > 1 else []
    text = f"{capitalised(last.sides[0].name)} vs. {last.sides[1].name}"
    lines = textwrap.wrap(text, _HEADING_CHARACTERS)
    if notes and len(lines[-1]) + len(note := f"({', '.join(notes)})") < _HEADING_CHARACTERS:
        return [*lines[:-1], f"{lines[-1]} {note}"]
    return lines + (textwrap.wrap(f"({', '.join(notes)})", _HEADING_CHARACTERS) if notes else [])


def _drawn(blocks: Sequence[_Block]) -> tuple[str, Figure]:
    shown, lines = [effect for _, own in blocks for effect in own], sum(map(_height, blocks))
    figure = Figure(figsize=(COLUMN_INCHES, height := _FOOT_INCHES + lines * _LINE_INCHES))
    axes = figure.add_axes((_LEFT, _FOOT_INCHES / height, _RIGHT - _LEFT, 1 - _FOOT_INCHES / height))
    (low, high), setting, place = _limits(shown), shown[0].setting, 0.0
    better = "right" if setting.scorer.sign > 0 else "left"
    unit = listed((effect.setting.unit for effect in shown), "or")
    axes.set(xlim=(low, high), ylim=(lines - 0.25, -0.75), yticks=[], xlabel=f"difference in {unit}")
    axes.spines["left"].set_visible(False)
    beside = axes.get_yaxis_transform()
    for heading, own in blocks:
        for line in heading:
            axes.text((0.005 - _LEFT) / (_RIGHT - _LEFT), place, line, transform=beside, va="center", fontsize=6.3)
            place += 1
        axes.vlines(0, place - 0.5, place + len(own) - 0.3, color="#888", linewidth=0.6)
        for effect in own:
            axes.text(-0.03, place, effect.label, transform=beside, ha="right", va="center", fontsize=6, color="#444")
            value = signed(effect.gain, setting.scorer.digits).replace("-", "−")
            axes.text(
                (0.995 - _LEFT) / (_RIGHT - _LEFT), place, value, transform=beside, ha="right", va="center", fontsize=6
            )
            _interval(axes, effect, place, low, high)
            place += 1
        place += 0.5
    split = listed(("dev" if each.setting.first.is_dev else "test" for _, own in blocks for each in own), "or")
    caption = (
        f"The effect of each choice on {split} {unit}, as the first alternative minus the second, averaged over the "
        f"settings in which both were run. Points to the {better} of zero favour the first. Lines are 95% intervals, "
        "not corrected for multiple tests, and a filled point's interval leaves out zero."
    )
    if any(each.is_overall for each in shown):
        caption += " Diamonds average over languages."
    if any(each.estimate.low < low or each.estimate.high > high for each in shown):
        caption += " An arrow marks an interval that runs on."
    if any(each.has_one_seed for each in shown):
        caption += " Where a side has one seed, seed variance is not covered."
    return caption, figure


def _limits(effects: Sequence[Effect]) -> tuple[float, float]:
    """Return x limits that hold zero, every value, and the intervals as far as that leaves the others legible."""
    values = [0, *(effect.gain for effect in effects)]
    reach = max(
        0.3 * (max(values) - min(values)),
        1.5 * median((each.estimate.high - each.estimate.low) / 2 for each in effects),
    )
    low = max(min(values) - reach, min(0, *(each.estimate.low for each in effects)))
    high = min(max(values) + reach, max(0, *(each.estimate.high for each in effects)))
    room = 0.04 * (high - low) or effects[0].setting.scorer.measured_by.point
    return low - room, high + room


def _interval(axes: Axes, effect: Effect, place: float, low: float, high: float) -> None:
    ink, found = colour(1 if effect.is_overall else 0), effect.estimate
    axes.plot([found.low, found.high], [place, place], color=ink, linewidth=1)
    for edge, arrow, is_cut in ((low, "<", found.low < low), (high, ">", found.high > high)):
        if is_cut:
            axes.plot(edge, place, marker=arrow, color=ink, markersize=2.5, clip_on=False)
    face = ink if found.low * found.high > 0 else "white"
    axes.plot(
        effect.gain, place, marker="D" if effect.is_overall else "o", color=ink, mfc=face, markersize=3.3, mew=0.8
    )
