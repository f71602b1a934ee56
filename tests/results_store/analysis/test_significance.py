from dataclasses import replace

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest
from scipy import stats

from results_store.analysis.bootstrap import corpus_scores, resampled_by_seed
from results_store.analysis.pooling import Pool
from results_store.analysis.significance import System, difference, holm
from results_store.scoring.registry import METRIC_BY_NAME
from results_store.scoring.scorer import BleuSettings, Scorer
from tests.support.toy import toy_pairs

REFERENCES = [target for _, target in toy_pairs(400)]


def garbled(share, seed):
    chance = np.random.default_rng(seed)
    return [" ".join(word for word in line.split() if chance.random() > share) for line in REFERENCES]


def measured(metric, lines):
    return Scorer.of(metric, BleuSettings(), "en").measure(lines, [REFERENCES])


def resampled(metric, *seeds):
    return resampled_by_seed(METRIC_BY_NAME[metric], seeds)


def system(metric, *outputs):
    records, seeds = zip(*(measured(metric, lines) for lines in outputs), strict=True)
    return System([record.score for record in records], resampled(metric, *seeds).mean(1), len(REFERENCES))


@pytest.mark.parametrize("metric", ["bleu", "chrf", "chrf++"])
def test_array_wide_scores_are_sacrebleus(metric):
    _, statistics = measured(metric, [*garbled(0.4, 0)[:-2], "x y z w", ""])
    sums = np.concatenate([statistics, statistics.cumsum(0)])  # single sentences need every kind of smoothing
    scorer = {"bleu": BLEU(), "chrf": CHRF(), "chrf++": CHRF(word_order=2)}[metric]
    expected = [scorer._compute_score_from_stats(row.tolist()).score for row in sums]
    assert corpus_scores(METRIC_BY_NAME[metric], sums.astype(float)).tolist() == pytest.approx(expected, abs=1e-9)


def test_seeds_resampled_together_give_what_each_gives_alone():
    seeds = [measured("bleu", garbled(0.2 * n, n))[1] for n in (1, 2, 3)]
    assert resampled("bleu", *seeds) == pytest.approx(np.hstack([resampled("bleu", each) for each in seeds]))


def test_sums_too_large_for_single_precision_stay_exact():
    statistics = measured("chrf", garbled(0.4, 0))[1]
    assert resampled("chrf", statistics * 100_003) == pytest.approx(resampled("chrf", statistics), 1e-12)


def test_with_one_seed_the_difference_from_a_perfect_system_has_sacrebleus_bootstrap_interval():
    outputs = [("one", garbled(0.2, 1)), ("other", garbled(0.3, 2))]
    _, found = PairedTest(outputs, {"BLEU": BLEU()}, [REFERENCES], test_type="bs")()
    for (_, lines), theirs in zip(outputs, found["BLEU"], strict=True):
        ours = difference(system("bleu", lines), system("bleu", REFERENCES))
        assert ours.value == pytest.approx(theirs.score - 100)
        assert (ours.high - ours.low) / 2 == pytest.approx(theirs.ci, rel=0.05)


@pytest.mark.parametrize("seeds", [1, 3])
def test_identical_systems_never_differ(seeds):
    same = system("bleu", *(garbled(0.2, seed) for seed in range(seeds)))
    assert (difference(same, same).value, difference(same, same).p) == (0, 1)


def test_without_sentence_noise_it_is_welchs_test():
    first, second, still = [11.2, 12.0, 11.5], [10.1, 10.2, 10.9, 9.7], np.zeros(1000)
    ours = difference(System(first, still, 500), System(second, still, 500))
    theirs = stats.ttest_ind(first, second, equal_var=False)
    assert (ours.p, ours.low, ours.high) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))


@pytest.mark.parametrize("seed_noise", [0, 0.5, 1, 2, 5])
def test_true_ties_are_seldom_significant_and_a_clear_difference_is_found(seed_noise):
    """Noise is in units of what the choice of sentences gives a difference."""
    chance, sentences, runs = np.random.default_rng(0), 100, 1500
    draws = chance.multinomial(sentences, np.full(sentences, 1 / sentences), 300) / sentences

    def side(hardness, lead):
        by_sentence = hardness + chance.normal(0, (sentences / 2) ** 0.5, sentences) + lead
        seeds = chance.normal(0, seed_noise, 3)
        return System((by_sentence.mean() + seeds).tolist(), draws @ by_sentence + seeds.mean(), sentences)

    def significant(lead):
        tests = (chance.normal(0, 30, sentences) for _ in range(runs))
        return np.mean([difference(side(hardness, lead), side(hardness, 0)).p < 0.05 for hardness in tests])

    assert significant(0) < 0.065
    assert significant(6 * (1 + 2 * seed_noise**2 / 3) ** 0.5) > 0.95


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9], [1] * 5) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm([0.02, 0.02, 0.5], [2, 1, 1]) == pytest.approx([0.04, 0.04, 0.5])


def test_members_add_no_seed_variance_against_their_own_ensemble_but_other_seeds_do():
    def of(weights, *outputs):
        return replace(system("chrf", *outputs), weights=[frozenset(each) for each in weights])

    outputs, ensemble = [garbled(share, 1) for share in (0.2, 0.3, 0.4)], of(["abc"], garbled(0.25, 2))
    members, strangers = of("abc", *outputs), of("abd", *outputs)
    own = difference(ensemble, members)
    spread = np.std(ensemble.resampled - members.resampled, ddof=1)
    assert own.high - own.value == pytest.approx(1.96 * spread, rel=0.01)
    assert own.p < 0.05 < difference(ensemble, strangers).p
    assert Pool([[(members, ensemble)]]).within.p == pytest.approx(own.p)
