"""How often the tests cry wolf, and how often they find what is there. Systems are invented down to their sentences."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from results_store.analysis.results import Result
from results_store.analysis.seed_groups import SeedGroup
from results_store.direction import Direction
from results_store.report.conclusions.comparisons import Alternative, Comparison, correct
from results_store.report.conclusions.effects import effects
from results_store.report.conclusions.headlines import headline, lead
from results_store.report.conclusions.questions import Question, axis_questions
from results_store.report.conclusions.sentences import advice, effect_sentence
from results_store.scoring.imported import Definition
from results_store.scoring.scorer import BleuSettings, Scorer
from results_store.storage.records import ScoreRecord

SCORER, BLEU = Scorer("mean", imported=Definition(name="mean")), BleuSettings()
SENTENCES, RUNS = 30, 400
MOST_FALSE = 0.05 + 2.33 * (0.05 * 0.95 / RUNS) ** 0.5
"""What a true 5% stays under in 99 of 100 simulations."""


def seed_group(by_sentence, language, axes, model, scorer=SCORER):
    """Under chrF, a sentence's score is the share of its n-grams that are right."""
    metric = scorer.metric

    def result(seed, scores):
        ones, record = np.ones(len(scores)), {metric: ScoreRecord(score=scores.mean(), signature="")}
        statistics = np.column_stack([100 * ones, 100 * ones, scores] * 6 if metric == "chrf" else [scores, ones])
        evidence = SimpleNamespace(
            model=model,
            is_fixed=False,
            origin=f"{model}/{seed}",
            weights=frozenset([f"{axes}/{seed}"]),
            leaks={},
            output_checksum=scores.tobytes(),
            reference_checksums=(),
            statistics=lambda _: statistics,
        )
        known = {"experiment": "a", "kind": "multilingual", "test_set": "test", "bleu": BLEU}
        scored = {"test": record, "dev": record, "evidence": evidence, "scorers": {metric: scorer}}
        return Result(
            trial=f"{axes}/{seed}", direction=Direction(language, ""), axes=axes, seed=seed, **known, **scored
        )

    return SeedGroup([result(*each) for each in enumerate(by_sentence)], metric)


def invented(
    chance,
    *,
    effect=0.0,
    settings=1,
    languages=1,
    seeds=3,
    deviation=0.4,
    sentences=0.1,
    spread=0.0,
    parents=0.0,
    paired=False,
    luck=0.0,
    axis="side",
    cancelling=0.0,
    by_language=0.0,
):
    """Two sides. Each noise is given as the standard deviation that it adds to a score.

    `deviation` is a model's in all its languages, or one for each side.
    `sentences` favours one side, in all settings and languages.
    `spread` is of the effect among settings. `parents` is shared by one side's settings, or with `paired` by both
    sides. `luck` is what one seed has with the sentences. `cancelling` is the most by which a setting's effect
    departs from the mean of those that are run. `by_language` is what a seed has in one language alone.
    """
    hardness, favour = chance.normal(0, 20, SENTENCES), chance.normal(0, sentences * SENTENCES**0.5, SENTENCES)
    inherited, sides = chance.normal(0, parents, (2, seeds, 1)), ([], [])
    for setting, departure in enumerate(np.linspace(-cancelling, cancelling, settings)):
        leads = effect + departure + chance.normal(0, spread) + favour, 0
        for number, (side, ahead) in enumerate(zip(sides, leads, strict=True)):
            scores = (
                hardness
                + ahead
                + chance.normal(0, np.broadcast_to(deviation, 2)[number], (seeds, 1))
                + inherited[0 if paired else number]
            )
            scores += chance.normal(0, luck * SENTENCES**0.5, scores.shape)
            model = "one" if paired else f"parent {number}" if parents and axis == "side" else f"{number} {setting}"
            for n in range(languages):
                own = scores + chance.normal(0, by_language, (seeds, 1)) if by_language else scores
                side.append(seed_group(own, f"l{n}", {axis: number, "setting": setting}, model))
    return Alternative("A", sides[0]), Alternative("B", sides[1])


def best(first, second):
    correct([test := Comparison((first, second))])
    return test


def pooled(first, second):
    """Over all languages."""
    *_, test = effects((first, second))
    correct([test])
    return test


def answered(first, second):
    """Every test of a question: for each language at its best settings, pooled for each, and pooled over all."""
    languages = {each.first.language for each in first.candidates}
    contrasts = [
        [
            Alternative(side.name, [each for each in side.candidates if each.first.language == code])
            for side in (first, second)
        ]
        for code in sorted(languages)
    ]
    comparisons, pooled, _ = Question("", "", contrasts).tests()
    return [*comparisons, *pooled]


def share(outcome, runs=RUNS, **study):
    chance = np.random.default_rng(0)
    return np.mean([outcome(*invented(chance, **study)) for _ in range(runs)], axis=0)


@pytest.mark.parametrize(
    "study",
    [
        {},
        {"seeds": 2, "sentences": 0.2},
        {"seeds": 2, "deviation": (0.3, 0)},
        {"seeds": 1, "deviation": 0},
        {"paired": True, "parents": 3},
        {"paired": True, "parents": 3, "seeds": 2},
    ],
    ids=str,
)
def test_two_equal_settings_seldom_differ(study):
    assert 0.01 < share(lambda *sides: best(*sides).is_significant, **study) < MOST_FALSE


@pytest.mark.parametrize(
    "study",
    [
        {"settings": 6, "sentences": 1},
        {"settings": 6, "spread": 1},
        {"settings": 2, "spread": 1},
        {"settings": 4, "spread": 0.5, "parents": 0.6},
        {
            "settings": 4,
            "parents": 1,
            "axis": "examples",
        },  # a seed's sample of the data, under models that share nothing
        {"languages": 4},
        {"languages": 3, "settings": 3, "spread": 0.5, "sentences": 0.3},
    ],
    ids=str,
)
def test_no_shared_noise_averages_away_in_a_pooled_test(study):
    """The verdict has nothing to find unless the settings' effects are drawn, as they then seldom sum to zero."""

    def claims(first, second):
        effect = pooled(first, second)
        return effect.pool.beyond.p < 0.05, effect.is_significant

    carries, verdict = share(claims, **study)
    assert 0.005 < carries < MOST_FALSE
    assert "spread" in study or 0.005 < verdict < MOST_FALSE


@pytest.mark.parametrize(
    "study",
    [
        {"settings": 2, "seeds": 2},
        {"settings": 2, "seeds": 2, "deviation": (0.4, 0)},
        {"settings": 4, "parents": 0.6},
        {"settings": 2, "seeds": 2, "parents": 3, "paired": True},
    ],
    ids=str,
)
def test_effects_that_cancel_in_the_settings_that_were_run_are_no_gain(study):
    assert 0.005 < share(lambda *sides: pooled(*sides).is_significant, cancelling=2, **study) < MOST_FALSE


def test_a_headline_that_takes_the_best_of_all_its_questions_tests_is_seldom_wrong():
    study = {"settings": 2, "languages": 2, "deviation": 0, "by_language": 0.4, "sentences": 0.02}

    def claims(*sides):
        tests = answered(*sides)
        return lead(tests).is_significant, any(each.estimate.p < 0.05 for each in tests)

    corrected, uncorrected = share(claims, **study)
    assert 0.005 < corrected < MOST_FALSE < uncorrected


def test_pooling_the_papers_fifteen_settings_finds_half_a_point():
    def found(first, second):
        one = (Alternative(side.name, side.candidates[:1]) for side in (first, second))
        effect = pooled(first, second)
        return effect.is_significant, best(*one).is_significant, effect.pool.differs

    together, alone, said_to_differ = share(found, 200, effect=0.5, settings=15)
    assert (together >= 0.9, alone < 0.3, said_to_differ < MOST_FALSE) == (True, True, True)


def test_the_interval_for_just_these_settings_holds_their_own_mean_effect():
    def misses(first, second):
        found = pooled(first, second).estimate
        return not found.low < 0 < found.high

    assert 0.02 < share(misses, settings=2) < MOST_FALSE


def test_an_effect_that_differs_among_settings_is_said_to():
    assert share(lambda *sides: pooled(*sides).pool.differs, 40, settings=8, spread=1.5) > 0.9


def test_pairing_finds_a_gain_that_every_seed_shows_however_their_parents_differ():
    study = {"effect": 3, "parents": 5, "deviation": 0.2}
    paired, apart = (
        share(lambda *sides: best(*sides).is_significant, 40, paired=each, **study) for each in (True, False)
    )
    assert (paired > 0.9, apart < 0.3) == (True, True)


def test_the_seeds_that_are_said_to_detect_one_point_do():
    """Most of the bootstrap's variance is luck here, which more seeds average away too."""
    study, chance = {"deviation": 0.4, "luck": 0.7}, np.random.default_rng(1)
    needs = [best(*invented(chance, **study)).pool.need(1) for _ in range(60)]
    seeds = int(np.median([need.seeds for need in needs if need.seeds]))
    assert sum(need.limit == "seeds" for need in needs) > 45
    assert 0.7 < share(lambda *sides: best(*sides).is_significant, 100, effect=1, seeds=seeds, **study) < 0.92


@pytest.mark.parametrize(
    ("study", "limit"),
    [
        ({"sentences": 1}, "test set"),
        ({"settings": 3, "deviation": 2}, "seeds"),
        ({"seeds": 1}, "unknown"),
        ({"deviation": 0.05}, "none"),
    ],
)
def test_what_stands_in_the_way_of_one_point_is_named(study, limit):
    effect = pooled(*invented(np.random.default_rng(0), **study))
    assert effect.need.limit == limit


def test_a_difference_that_every_seed_and_sentence_shows_alike_is_significant():
    found = best(*invented(np.random.default_rng(0), effect=100, deviation=0, sentences=0))
    assert (found.is_significant, found.estimate.low) == (True, pytest.approx(100))


def by_script(*rows):
    """Ask whether transliteration helps. A row is a language, its other axes, and each script's chrF for each seed."""
    sentences = np.linspace(0.95, 1.05, SENTENCES)
    settings = [
        seed_group(np.outer(seeds, sentences), code, {"script": script, **axes}, f"{script}{axes}", Scorer("chrf"))
        for code, axes, *sides in rows
        for script, seeds in zip(("devanagari", "original"), sides, strict=True)
    ]
    comparisons, pooled, _ = next(axis_questions("a", settings, ())).tests()
    return [*comparisons, *pooled]


def test_70_and_83_against_0_and_0_is_a_gain_in_those_settings_and_says_nothing_of_others():
    tests = by_script(("gu", {"vocab": 1}, (68, 72), (0, 0)), ("gu", {"vocab": 2}, (80, 86), (0, 0)))
    effect = lead(tests)
    assert "significant gain for the Devanagari script" in effect_sentence(effect)
    assert "do not show whether it carries to others" in effect_sentence(effect)
    assert (effect.gain, list(advice(effect))) == (pytest.approx(76.5), [])
    assert effect.pool.beyond.low < 0 < effect.estimate.low < effect.estimate.high < effect.pool.beyond.high == 100
    assert max(each.estimate.high for each in tests) == 100


HIGH, LOW, NEAR = (60, 61, 62), (10, 11, 12), (9, 12, 13)
BEAT = "Devanagari script beat the original script by 50.00 chrF"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("mr", {"examples": 0}, HIGH, LOW)], f"The {BEAT} for Marathi, zero-shot (…)."),
        (
            [("mr", {"examples": 0}, HIGH, LOW), ("mr", {"examples": 500}, NEAR, LOW)],
            f"The {BEAT} for Marathi, zero-shot (…); not established with 500 examples.",
        ),
        (
            [(code, {"examples": n}, NEAR if n else HIGH, LOW) for code in ("mr", "gu") for n in (0, 500)],
            f"The {BEAT} for Marathi, zero-shot (…), and by 50.00 for Gujarati; not established with 500 examples.",
        ),
        (
            [("mr", {"vocab": "4k"}, HIGH, LOW), ("mr", {"vocab": "8k"}, (12, 13, 14), LOW)],
            "The Devanagari script beat the original script by 26.00 chrF for Marathi across 2 settings (…), ranging "
            "from +2.00 with 8k vocabulary pieces to +50.00 with 4k vocabulary pieces.",
        ),
        (
            [("mr", {}, HIGH, LOW), ("gu", {}, (12, 11, 10), (1, 40, 80)), ("hi", {}, (1, 40, 80), LOW)],
            f"The {BEAT} for Marathi (…); 1 of 3 comparisons is significant.",
        ),
        ([("mr", {}, (60,), (10,))], f"With one seed only, the {BEAT} for Marathi (…)."),
        (
            [("mr", {}, HIGH, LOW), ("gu", {}, (10, 12, 11), (58, 60, 62))],
            f"The {BEAT} for Marathi (…), but trailed for Gujarati.",
        ),
        ([("mr", {}, HIGH, LOW), ("gu", {}, HIGH, LOW)], f"The {BEAT} across 2 languages (…), and in each language."),
        (
            [("mr", {}, HIGH, LOW), ("gu", {}, NEAR, LOW)],
            "The Devanagari script beat the original script by 25.17 chrF across 2 languages (…); singly, it is "
            "established for Marathi.",
        ),
        (
            [("mr", {}, NEAR, LOW)],
            "No detectable difference: +0.33 chrF for the Devanagari script against the original script for Marathi "
            "(…).",
        ),
        (
            [("mr", {}, LOW, LOW)],
            "The Devanagari script and the original script gave identical translations for Marathi.",
        ),
    ],
)
def test_a_headline_says_what_was_found_and_where_and_no_more(rows, expected):
    tests = by_script(*rows)
    assert re.sub(r"\(95% interval [^)]*\)", "(…)", headline(lead(tests), tests, "")) == expected
