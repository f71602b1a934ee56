"""A question's answer in one line: the test that leads, and how far the others agree with it."""

from collections.abc import Sequence

from results_store.report.conclusions.comparisons import Comparison, Tested
from results_store.report.conclusions.effects import Effect
from results_store.report.conclusions.sentences import spread_words
from results_store.report.table import interval_text, signed
from results_store.report.wording import capitalised, listed


def lead(tests: Sequence[Tested]) -> Tested:
    """Choose the test that answers a question: the widest that is significant, and of those the largest.

    An average over amounts of data holds for none of them, and so yields to a test at one amount.
    """

    def reach(test: Tested) -> tuple[float, ...]:
        return not test.mixes_amounts, len(test.languages), len(test.pairs) > 1, test.size

    def clarity(test: Tested) -> tuple[float, ...]:
        if not test.estimate:
            return False, test.size
        return True, not test.is_identical, -test.estimate.p

    if found := [each for each in tests if each.is_significant]:
        return max(found, key=reach)
    widest = max(tests, key=lambda each: len(each.pairs))
    is_whole = widest.estimate and all(_covers(widest, each) for each in tests)
    return widest if is_whole and widest.pairs[1:] and not widest.mixes_amounts else max(tests, key=clarity)


def headline(test: Tested, tests: Sequence[Tested], experiment: str) -> str:
    """Word the `lead` of these tests. `experiment` is a phrase that says where it was found, or empty."""
    (first, second), setting, found = test.names, test.setting, test.estimate
    where = " ".join(filter(None, [experiment, test.place.words(brief=True)]))
    gap, is_alone = f"{signed(test.gain, setting.scorer.digits)} {setting.unit}", not _rivals(test, tests)
    if not found:
        return (
            f"Untested: the {'' if is_alone else 'largest '}difference is {gap} for {first} against {second} {where}."
        )
    if test.is_identical:
        who = f"{first} and {second}" if len({each.names for each in tests}) == 1 else "the systems compared"
        return capitalised(f"{who} gave identical translations {where if is_alone else 'throughout'}.")
    if test.is_significant:
        bounds = " to ".join(map(setting.number, sorted([abs(found.low), abs(found.high)])))
        hedge = "with one seed only, " if test.has_one_seed else ""
        return capitalised(
            f"{'with these trained models, ' if test.joins_seeds else hedge}{first} "
            f"{'beat' if test.is_better else 'trailed'} {second} by {setting.number(test.size)} {setting.unit} {where} "
            f"(95% interval {bounds}){_elsewhere(test, tests)}."
        )
    if not any(mean for each in tests for mean in each.means):
        return f"Every system compared scored {setting.number(0)} {setting.unit}, which cannot tell them apart."
    verdict = "No difference is established" if found.low * found.high > 0 else "No detectable difference"
    bounds = f"95% interval {interval_text(found, setting.scorer.digits)}"
    if is_alone or (test.is_overall and all(_covers(test, each) for each in tests)):
        return f"{verdict}: {gap} for {first} against {second} {where} ({bounds})."
    return f"{verdict}; the clearest is {gap} for {first} against {second} {where} ({bounds})."


def _covers(test: Tested, other: Tested) -> bool:
    """Whether the other test is of the same two sides, in some of its languages."""
    return (set(other.names), other.scope) == (set(test.names), test.scope) and {*other.languages} <= {*test.languages}


def _rivals(test: Tested, tests: Sequence[Tested]) -> list[Tested]:
    """Return a test, a significant one if there is any, for each other language, pair of sides and condition."""
    if isinstance(test, Comparison) and test.conditions:
        return [each for each in tests if isinstance(each, Comparison) and each is not test]
    others = (each for each in tests if not each.is_overall and (test.is_overall or not _covers(test, each)))
    ordered = sorted(others, key=lambda each: (each.is_significant, len(each.pairs)))
    return list({(frozenset(each.names), each.scope, *each.languages): each for each in ordered}.values())


def _elsewhere(test: Tested, tests: Sequence[Tested]) -> str:
    """Say whether the other languages, amounts of data and values agree."""
    alike = (each for each in tests if each.is_significant and set(each.names) == set(test.names))
    if contrary := [each for each in alike if (each.is_better == test.is_better) != (each.names == test.names)]:
        where = max(contrary, key=lambda each: each.size).place.words(test.place, brief=True)
        return f", but {'trailed' if test.is_better else 'led'} {where}"
    rivals = _rivals(test, tests)
    # Where it names a condition, such as zero-shot, the other languages under that condition come first.
    peers = [each for each in rivals if (each.names, each.conditions) == (test.names, test.conditions)]
    if peers and test.conditions:
        others = [each for each in rivals if each.names == test.names and each not in peers]
        is_limited = others and not any(each.is_significant for each in others)
        conditions = listed((each.place.conditions for each in others), "or")
        return _agreement(test, peers, "such comparisons") + (f"; not established {conditions}" if is_limited else "")
    if isinstance(test, Effect) and test.pool.differs:
        return f", ranging {spread_words(test)}"
    return _agreement(test, rivals, "comparisons") if rivals else ""


def _agreement(test: Tested, rivals: Sequence[Tested], noun: str) -> str:
    found = [each for each in rivals if each.is_significant]
    if test.is_overall and all(_covers(test, each) for each in rivals):
        if len(found) == len(rivals):
            return ", and in each language"
        names = listed(each.setting.first.labels.name(*each.languages) for each in found)
        return f"; singly, it is established for {names if 0 < len(found) < 3 else len(found) or 'none'}"
    if len(rivals) == 1 and rivals[0].names == test.names:
        where = rivals[0].place.words(test.place, brief=True)
        return f", and by {test.setting.number(found[0].size)} {where}" if found else f"; not established {where}"
    return f"; {len(found) + 1} of {len(rivals) + 1} {noun} {'are' if found else 'is'} significant"
