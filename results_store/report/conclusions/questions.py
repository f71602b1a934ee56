"""A question as contrasts between a study's settings, and the questions that axes raise. A kind may add its own."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from results_store.analysis.seed_groups import SeedGroup, best_of, by_value, varying
from results_store.axes.axis import AxisQuestion
from results_store.axes.registry import AXES, EXAMPLES, axis_of
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Alternative, Comparison, Contrast, correct
from results_store.report.conclusions.effects import Effect, effects


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    contrasts: Sequence[Contrast]
    heading: str = ""
    """The text for people, where `text` has a key of the grid in it."""
    pooled: Sequence[Contrast] = ()
    """The sides to compare over all matched settings, if they are not those of `contrasts`."""

    @property
    def candidates(self) -> list[SeedGroup]:
        return [each for sides in self.contrasts for side in sides for each in side.candidates]

    def tests(self, *, best: bool = True, pooled: bool = True) -> tuple[list[Comparison], list[Effect], list[Effect]]:
        """Return the comparisons and the effects that repeat none of them, corrected together, and then all effects."""
        comparisons = [*map(Comparison, self.contrasts)] if best else []
        every = [*self.pooled_effects()] if pooled else []
        tested = {frozenset(each.pair) for each in comparisons}
        new = [each for each in every if len(each.pairs) > 1 or frozenset(each.pairs[0]) not in tested]
        correct(tests := [*comparisons, *new])
        axes, has_sets = varying(self.candidates), len({each.first.test_set for each in self.candidates}) > 1
        for each in tests:
            each.axes, each.test_set = axes, each.setting.first.test_set if has_sets else ""
        return comparisons, new, every

    def pooled_effects(self) -> Iterator[Effect]:
        return (effect for sides in self._pooled_contrasts() for effect in effects(sides))

    def _pooled_contrasts(self) -> Sequence[Contrast]:
        """Return each two sides once, with the settings of all languages and test sets."""

        def whole(sides: Sequence[Alternative]) -> Alternative:
            return Alternative(sides[0].name, list(dict.fromkeys(each for side in sides for each in side.candidates)))

        alike = grouped(self.contrasts, lambda sides: (sides[0].name, sides[1].name)).values()
        return self.pooled or [(whole([a for a, _ in own]), whole([b for _, b in own])) for own in alike]


def axis_questions(experiment: str, settings: list[SeedGroup], unasked: Collection[str]) -> Iterator[Question]:
    """Yield a question for each axis that varies. A child inherits its parent's axes, so these serve any kind."""
    swept = [key for key in varying(settings) if key not in unasked]
    paired = {
        key: axis.question for key, axis in AXES.items() if key in swept and axis.question and axis.question.pairs
    }
    for key, question in paired.items():
        yield asked(experiment, settings, key, question)
    for key in swept:
        if key not in paired:
            yield _best_value(experiment, settings, key)


def asked(experiment: str, settings: Sequence[SeedGroup], key: str, question: AxisQuestion) -> Question:
    """Ask a question that names the values to compare."""
    assert question.pairs
    if question.needs_training:
        settings = [each for each in settings if each.first.trains and each.value(EXAMPLES) != "0"]
    contrasts = []
    for own in comparable_groups(settings, question.within, key):
        sides = _alternatives(own, key)
        contrasts += [(sides[first], sides[second]) for first, second in question.pairs(axis_of(key), list(sides))]
    return Question(f"{experiment}/{question.name or key}", f"{question.text} ({experiment})", contrasts)


def comparable_groups(
    settings: Sequence[SeedGroup], within: Sequence[str] = (), asked_about: str = ""
) -> list[list[SeedGroup]]:
    """Group by language pair, test set, way of scoring, training data and the axes of `within`."""
    axes = {key: axis_of(key) for key in varying(settings)}
    apart = [key for key, axis in axes.items() if axis.changes_scoring or (axis.selects_data and key != asked_about)]
    groups = grouped(settings, lambda each: (each.first.pair_text, each.first.test_set, each.at([*within, *apart])))
    return list(groups.values())


def _alternatives(settings: Sequence[SeedGroup], key: str) -> dict[str, Alternative]:
    return {value: Alternative(axis_of(key).words(value), own) for value, own in by_value(settings, key).items()}


def _best_value(experiment: str, settings: Sequence[SeedGroup], key: str) -> Question:
    """Ask which value is best: the best on dev against the runner-up, and, pooled, each against the first."""
    axis, contrasts = axis_of(key), []
    for own in comparable_groups(settings, asked_about=key):
        sides = {best_of(side.candidates): side for side in _alternatives(own, key).values()}
        if len(sides) > 1:
            best = sides.pop(best_of(list(sides)))
            contrasts.append((best, sides[best_of(list(sides))]))
    text, heading = (
        f"{axis.question.text if axis.question else f'Which {name} suits each language?'} ({experiment})"
        for name in (key, axis.label)
    )
    first, *others = _alternatives(settings, key).values()
    return Question(f"{experiment}/{key}", text, contrasts, heading, [(side, first) for side in others])
