"""Who goes on, by the rules alone."""

import gzip
import json
import random
from itertools import accumulate
from statistics import fmean

import pytest

from results_store.grouping import grouped
from results_store.merit import Merit
from results_store.storage.records import Validation
from results_store.storage.rungs import best_until
from results_store.studies.contests import Halving, going_on
from tests.support.shared import shared_file


@pytest.mark.parametrize(
    ("scores", "places", "sign", "expected"),
    [
        ({"a": [9, 1], "b": [6, 6], "c": [2, 3]}, 1, 1, "b"),
        ({"a": [9, 1], "b": [6, 6], "c": [2, 3]}, 1, -1, "c"),
        ({"a": [7, None], "b": [6, 6]}, 1, 1, "a"),
        ({"a": [None, None], "b": [6, 6], "c": [5, 5]}, 1, 1, "ab"),
        ({"a": [1], "b": [2], "c": [2]}, 1, 1, "b"),
        ({"a": [1], "b": [2]}, 5, 1, "ab"),
    ],
)
def test_settings_go_on_by_their_mean_and_a_missing_score_is_no_low_one(scores, places, sign, expected):
    merits = {name: [each and Merit(each) for each in seeds] for name, seeds in scores.items()}
    assert going_on(merits, places, sign) == list(expected)


def test_a_bleu_without_evidence_is_behind_any_with_some_and_chrf_orders_those():
    merits = {"lucky": [Merit(0.13, 4)], "learning": [Merit(0, 30)], "babbling": [Merit(28, 25)], "good": [Merit(2)]}
    assert [going_on(merits, places, 1) for places in (1, 2)] == [["good"], ["learning", "good"]]


def test_rungs_grow_and_places_shrink_by_the_factor():
    halving = Halving(first="1k", factor=3, keep=2)
    assert list(halving.rungs(27_000)) == [1000, 3000, 9000]
    assert [halving.places(settings) for settings in (30, 10, 4, 2)] == [10, 3, 2, 2]
    assert Halving(first=1, factor=1.5).places(2) == 1


def curve(scores, every=1):
    return [
        Validation(updates=n * every, loss=0, bleu=0, stop_score=score, by_language={})
        for n, score in enumerate(scores, 1)
    ]


def test_a_rungs_score_is_the_best_so_far_and_none_where_there_was_no_validation():
    points = curve([1, 5, 3, 9], every=10)
    assert [best_until(points, updates) for updates in (10, 30, 35, 40, 99)] == [
        Merit(1),
        Merit(5),
        None,
        *[Merit(9)] * 2,
    ]


def replayed(curves, halving):
    """The survivors, and the updates spent on all. Each curve has its best score up to each update."""
    alive, spent = list(range(len(curves))), 0
    for rung in halving.rungs(max(map(len, curves))):
        survivors = going_on({n: curves[n][:rung][-1:] for n in alive}, halving.places(len(alive)), 1)
        spent += sum(min(rung, len(curves[n])) for n in alive if n not in survivors)
        alive = survivors
    return alive, spent + sum(len(curves[n]) for n in alive)


def test_halving_keeps_the_best_of_thirty_real_curves_for_a_third_of_the_updates():
    with gzip.open(shared_file("data/curves/nmtlc.jsonl.gz")) as file:
        tasks = grouped(map(json.loads, file), lambda run: run["task"])
    chance = random.Random(0)
    for task, runs in tasks.items():
        curves = [[Merit(-each) for each in accumulate(run["dev_perplexity"], min)] for run in runs]
        halving, kept, shares = Halving(first=int(fmean(map(len, curves)) / 8), keep=2), [], []
        for _ in range(300):
            drawn = chance.sample(curves, 30)
            alive, spent = replayed(drawn, halving)
            finals = [each[-1].score for each in drawn]
            kept.append(max(finals[n] for n in alive) == max(finals))
            shares.append(spent / sum(map(len, drawn)))
        print(f"{task}: the best was kept in {fmean(kept):.1%} of draws, for {fmean(shares):.1%} of the updates")
        assert fmean(kept) >= 0.95
        assert fmean(shares) <= 0.35
