"""Tests as sentences for a paper, worded no more strongly than their intervals allow."""

from collections.abc import Iterator

from results_store.analysis.pooling import MOST_SEEDS
from results_store.analysis.significance import ALPHA
from results_store.report.conclusions.comparisons import Comparison, Tested
from results_store.report.conclusions.effects import Effect
from results_store.report.table import interval_text, signed
from results_store.report.wording import capitalised, setting_words


def p_text(p: float) -> str:
    """Print a p-value rounded down, so that rounding never takes it across the threshold."""
    return "< 0.001" if p < 0.001 else f"{int(p * 1000) / 1000:.3f}"


def comparison_sentence(comparison: Comparison) -> str:
    opening = capitalised(comparison.place.words())
    parts = [f"{opening}, {_claim(comparison)}." if comparison.estimate else _untested(opening, comparison)]
    chosen, basis, digits = comparison.choices, comparison.chosen_on, comparison.setting.scorer.digits
    if chosen[0] and chosen[0] == chosen[1]:
        parts.append(f"Both sides are best on {basis} with {chosen[0]}.")
    elif any(chosen):
        named = (f"{own} for {side.name}" for own, side in zip(chosen, comparison.sides, strict=True) if own)
        parts.append(f"Best on {basis} is {', and '.join(named)}.")
    if (on_test := signed(comparison.gain_on_test, digits)) != signed(comparison.gain, digits):
        parts.append(f"Best against best on test, the difference is {on_test}.")
    return " ".join(parts)


def effect_sentence(effect: Effect) -> str:
    """The verdict is about the settings that were run. Whether it carries to others is said after it."""
    parts, digits = [f"{capitalised(effect.place.words())}, {_claim(effect)}."], effect.setting.scorer.digits
    if effect.is_significant and len(effect.by_setting) > 1 and not (effect.mixes_amounts or effect.has_one_seed):
        if (beyond := effect.pool.beyond).p < ALPHA:
            parts.append(f"It should carry to settings like these (95% interval {interval_text(beyond, digits)}).")
        else:
            parts.append("These settings do not show whether it carries to others.")
    if effect.pool.differs:
        parts.append(f"The effect differs among the settings, {spread_words(effect)}.")
    return " ".join(parts)


def spread_words(effect: Effect) -> str:
    """Name the settings with the lowest and the highest effect."""
    effects, digits = effect.pool.effects, effect.setting.scorer.digits
    low, high = (
        f"{signed(effects[n], digits)} with {setting_words(effect.setting_axes(n))}"
        for n in (int(effects.argmin()), int(effects.argmax()))
    )
    return f"from {low} to {high}"


def _claim(tested: Tested) -> str:
    assert tested.estimate and tested.corrected_p is not None
    (first, second), setting, estimate = tested.names, tested.setting, tested.estimate
    if tested.is_identical:
        return f"{first} and {second} give identical translations ({setting.number(tested.means[0])} {setting.unit})"
    gain, bounds = signed(tested.gain, setting.scorer.digits), interval_text(estimate, setting.scorer.digits)
    p = p_text(tested.corrected_p)
    test = f"95% interval {bounds}, p {'= ' if p[0].isdigit() else ''}{p}"
    test += ", paired by seed" if tested.is_paired_by_seed else ""
    figures = f"({_means(tested)}: {gain} {setting.unit}, {test})"
    change = f"gain for {first} over {second}" if tested.is_better else f"loss for {first} against {second}"
    if not tested.is_significant:
        if estimate.p < ALPHA:
            return f"a {change} is not established, once corrected for multiple tests {figures}"
        return f"we find no detectable difference between {first} and {second} {figures}"
    if tested.joins_seeds:
        return f"we find a {change} with these trained models {figures}"
    if tested.has_one_seed:
        return f"we find a {change} in these runs, which another seed may undo {figures}"
    return f"we find a significant {change} {figures}"


def _untested(opening: str, comparison: Comparison) -> str:
    (first, second), setting = comparison.names, comparison.setting
    gap = f"{signed(comparison.gain, setting.scorer.digits)} {setting.unit} for {first} against {second}"
    if comparison.chosen_on == "test":
        return f"{opening}, best against best on test, the difference is {gap} ({_means(comparison)})."
    why = ", as they were scored on different sentences or in different ways" if setting.finished[0].evidence else ""
    return f"{opening}, the difference is {gap} ({_means(comparison)}); it is untested{why}."


def _means(tested: Tested) -> str:
    return " against ".join(map(tested.setting.number, tested.means))


def advice(tested: Tested) -> Iterator[str]:
    """Say what it would take to detect one point or, if it is larger, the difference that was seen."""
    if not (need := tested.need):
        return
    setting, point = tested.setting, tested.setting.scorer.measured_by.point
    size = "one point" if point == 1 else f"one point ({point})"
    if is_larger := tested.size > point and not tested.has_one_seed:
        need, size = tested.pool.need(tested.size), f"a true difference of {setting.number(tested.size)} {setting.unit}"
    has_seeds = any(len(side.scores) > 1 for pair in tested.pairs for side in pair)
    anyway = ", however many seeds are run" if has_seeds else ""
    seeds = f"about {need.seeds}" if need.seeds else f"over {MOST_SEEDS}"
    yield {
        "none": f"More {'seeds' if has_seeds else 'sentences'} may establish it."
        if is_larger
        else f"A difference of {size} would most likely have been detected.",
        "unknown": f"One seed cannot tell how many would detect {size}.",
        "test set": f"The {'dev' if setting.first.is_dev else 'test'} set is too small to detect {size}{anyway}.",
        "seeds": f"Detecting {size} would take {seeds} seeds a side.",
    }[need.limit]
