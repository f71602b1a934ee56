"""How often the tests cry wolf, and how often they find what is there. Systems are invented down to their sentences."""

from types import SimpleNamespace

import numpy as np
import pytest

from results_store.analysis.results import Result
from results_store.analysis.seed_groups import SeedGroup
from results_store.direction import Direction
from results_store.report.conclusions.comparisons import Alternative, Comparison, correct
from results_store.report.conclusions.effects import effects
from results_store.scoring.imported import Definition
from results_store.scoring.scorer import BleuSettings, Scorer
from results_store.storage.records import ScoreRecord

SCORER, BLEU = Scorer("mean", imported=Definition(name="mean")), BleuSettings()
SENTENCES, RUNS = 30, 400
MOST_FALSE = 0.05 + 2.33 * (0.05 * 0.95 / RUNS) ** 0.5
"""What a true 5% stays under in 99 of 100 simulations."""


def seed_group(by_sentence, language, axes, model):
    def result(seed, scores):
        statistics, record = (
            np.column_stack([scores, np.ones(len(scores))]),
            ScoreRecord(score=scores.mean(), signature=""),
        )
        evidence = SimpleNamespace(
            model=model,
            is_fixed=False,
            origin=f"{model}/{seed}",
            weights=frozenset([f"{axes}/{seed}"]),
            output_checksum=scores.tobytes(),
            reference_checksums=(),
            statistics=lambda _: statistics,
        )
        known = {
            "experiment": "a",
            "kind": "multilingual",
            "test_set": "test",
            "bleu": BLEU,
            "scorers": {"mean": SCORER},
        }
        scored = {"test": {"mean": record}, "dev": {"mean": record}, "evidence": evidence}
        return Result(
            trial=f"{axes}/{seed}", direction=Direction(language, ""), axes=axes, seed=seed, **known, **scored
        )

    return SeedGroup([result(*each) for each in enumerate(by_sentence)], "mean")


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
):
    """Two sides. Each noise is given as the standard deviation that it adds to a score.

    `deviation` is a model's in all its languages, or one for each side.
    `sentences` favours one side, in all settings and languages.
    `spread` is of the effect among settings. `parents` is shared by one side's settings, or with `paired` by both
    sides. `luck` is what one seed has with the sentences.
    """
    hardness, favour = chance.normal(0, 20, SENTENCES), chance.normal(0, sentences * SENTENCES**0.5, SENTENCES)
    inherited, sides = chance.normal(0, parents, (2, seeds, 1)), ([], [])
    for setting in range(settings):
        leads = effect + chance.normal(0, spread) + favour, 0
        for number, (side, lead) in enumerate(zip(sides, leads, strict=True)):
            scores = (
                hardness
                + lead
                + chance.normal(0, np.broadcast_to(deviation, 2)[number], (seeds, 1))
                + inherited[0 if paired else number]
            )
            scores += chance.normal(0, luck * SENTENCES**0.5, scores.shape)
            model = "one" if paired else f"parent {number}" if parents and axis == "side" else f"{number} {setting}"
            side += [seed_group(scores, f"l{n}", {axis: number, "setting": setting}, model) for n in range(languages)]
    return Alternative("A", sides[0]), Alternative("B", sides[1])


def best(first, second):
    correct([test := Comparison((first, second))])
    return test


def pooled(first, second):
    """Over all languages."""
    *_, test = effects((first, second))
    correct([test])
    return test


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
    assert 0.005 < share(lambda *sides: pooled(*sides).is_significant, **study) < MOST_FALSE


def test_pooling_the_papers_fifteen_settings_finds_half_a_point():
    def found(first, second):
        one = (Alternative(side.name, side.candidates[:1]) for side in (first, second))
        effect = pooled(first, second)
        return effect.is_significant, best(*one).is_significant, effect.pool.differs

    together, alone, said_to_differ = share(found, 200, effect=0.5, settings=15)
    assert (together >= 0.9, alone < 0.3, said_to_differ < MOST_FALSE) == (True, True, True)


def test_the_interval_for_just_these_settings_holds_their_own_mean_effect():
    def misses(first, second):
        found = pooled(first, second).pool.within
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
        ({"settings": 3, "spread": 4}, "settings"),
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
