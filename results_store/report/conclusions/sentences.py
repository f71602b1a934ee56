"""Tests as sentences for a paper, worded no more strongly than their intervals allow."""

from collections.abc import Mapping

from results_store.analysis.pooling import MOST_SEEDS
from results_store.analysis.significance import ALPHA
from results_store.report.conclusions.comparisons import Comparison, Tested
from results_store.report.conclusions.effects import Effect
from results_store.report.table import interval_text, signed
from results_store.report.wording import capitalised, counted, listed, pair_words, setting_words

_FEW_SETTINGS, _NOTABLY_NARROWER = 4, 0.7


def p_text(p: float) -> str:
    """Print a p-value rounded down, so that rounding never takes it across the threshold."""
    return "< 0.001" if p < 0.001 else f"{int(p * 1000) / 1000:.3f}"


def comparison_sentence(comparison: Comparison, conditions: Mapping[str, object], test_set: str) -> str:
    """`conditions` are what both sides have here, and not elsewhere. `test_set` is empty if there is just one."""
    under = f" with {setting_words(conditions)}" if conditions else ""
    opening = f"For {pair_words(comparison.setting.first)}{_on(test_set)}{under}"
    parts = [f"{opening}, {_claim(comparison)}." if comparison.estimate else _untested(opening, comparison)]
    chosen, basis, digits = comparison.choices, comparison.chosen_on, comparison.setting.scorer.digits
    if chosen[0] and chosen[0] == chosen[1]:
        parts.append(f"Both sides are best on {basis} with {chosen[0]}.")
    elif any(chosen):
        named = (f"{own} for {side.name}" for own, side in zip(chosen, comparison.sides, strict=True) if own)
        parts.append(f"Best on {basis} is {', and '.join(named)}.")
    if (on_test := signed(comparison.gain_on_test, digits)) != signed(comparison.gain, digits):
        parts.append(f"Best against best on test, the difference is {on_test}.")
    return " ".join([*parts, *_need(comparison)])


def effect_sentence(effect: Effect, test_set: str) -> str:
    result, count = effect.setting.first, len(effect.by_setting)
    over = [f"{count} matched settings"] if count > 1 else []
    if effect.is_overall:
        over += [counted(len(effect.languages), "language") + (" written" if result.direction.is_reversed else "")]
    place = "" if effect.is_overall else f"for {pair_words(result)}"
    opening = " ".join(filter(None, [f"averaged over {listed(over)}" if over else "", place])) + _on(test_set)
    parts = [f"{capitalised(opening)}, {_claim(effect)}."]
    within, digits = effect.pool.within, effect.setting.scorer.digits
    is_narrower = within.high - within.value < _NOTABLY_NARROWER * (effect.estimate.high - within.value)
    if count <= _FEW_SETTINGS and is_narrower and not effect.has_one_seed:
        parts.append(
            f"So few settings say little about others; for just these {count}, the interval is "
            f"{interval_text(within, digits)}."
        )
    if effect.pool.differs:
        low, high = (
            f"{signed(effect.pool.effects[n], digits)} with {setting_words(effect.setting_axes(n))}"
            for n in (int(effect.pool.effects.argmin()), int(effect.pool.effects.argmax()))
        )
        parts.append(f"The effect differs among the settings, from {low} to {high}.")
    return " ".join([*parts, *_need(effect)])


def _on(test_set: str) -> str:
    return f" on {test_set}" if test_set else ""


def _claim(tested: Tested) -> str:
    assert tested.estimate and tested.corrected_p is not None
    (first, second), setting, estimate = (side.name for side in tested.sides), tested.setting, tested.estimate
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
    (first, second), setting = (side.name for side in comparison.sides), comparison.setting
    gap = f"{signed(comparison.gain, setting.scorer.digits)} {setting.unit} for {first} against {second}"
    if comparison.chosen_on == "test":
        return f"{opening}, best against best on test, the difference is {gap} ({_means(comparison)})."
    why = ", as they were scored on different sentences or in different ways" if setting.finished[0].evidence else ""
    return f"{opening}, the difference is {gap} ({_means(comparison)}); it is untested{why}."


def _means(tested: Tested) -> str:
    return " against ".join(map(tested.setting.number, tested.means))


def _need(tested: Tested) -> list[str]:
    if not (need := tested.need):
        return []
    point = tested.setting.scorer.measured_by.point
    size = "one point" if point == 1 else f"one point ({point})"
    has_seeds = any(len(side.scores) > 1 for pair in tested.pairs for side in pair)
    anyway = ", however many seeds are run" if has_seeds else ""
    seeds = f"about {need.seeds}" if need.seeds else f"over {MOST_SEEDS}"
    split = "dev" if tested.setting.first.is_dev else "test"
    sentences = {
        "none": f"A difference of {size} would most likely have been detected.",
        "unknown": f"One seed cannot tell how many would detect {size}.",
        "test set": f"The {split} set is too small to detect {size}{anyway}.",
        "settings": f"Detecting {size} would take more settings or, for just these, {seeds} seeds a side.",
        "seeds": f"Detecting {size} would take {seeds} seeds a side.",
    }
    return [sentences[need.limit]]
