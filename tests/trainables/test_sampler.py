from collections import Counter
from itertools import chain

import pytest

from preprocess.tokens.resegmenting import Resegmenter
from tests.support.toy import token_ids_of, toy_pairs
from trainables.training.sampler import Position, Sampler


@pytest.fixture(scope="module")
def corpora(tmp_path_factory, vocabulary):
    """Of 1600, 300 and 100 pairs, each with a target of its own length."""
    made = []
    for words, size in enumerate([1600, 300, 100], 1):
        pairs = [(source, " ".join(["ant"] * words)) for source, _ in toy_pairs(size)]
        made.append(token_ids_of(tmp_path_factory.mktemp("corpus"), pairs, vocabulary))
    return made


def sampler_of(corpora, temperature, batch_tokens, seed):
    return Sampler(corpora, temperature, batch_tokens, seed, examples=None, resegmenter=None)


def drawn(sampler, rounds):
    batches = []
    while batch := sampler.next_batch():
        if sampler.position.round == rounds:
            break
        batches.append([(tuple(source), tuple(target)) for source, target in batch])
    return batches


@pytest.mark.parametrize(
    ("temperature", "shares"),
    [(1, [0.8, 0.15, 0.05]), (1.5, [0.6734, 0.2206, 0.1060]), (5, [0.4367, 0.3125, 0.2508])],
)
def test_sampled_shares_match_the_formula(corpora, temperature, shares):
    batches = drawn(sampler_of(corpora, temperature, 512, 1), 3)
    counts = Counter(len(target) for batch in batches for _, target in batch)
    assert [counts[length] / counts.total() for length in sorted(counts)] == pytest.approx(shares, abs=0.001)


def test_no_pair_is_repeated_before_its_language_is_used_up(corpora):
    pairs = Counter(pair for batch in drawn(sampler_of(corpora, 5, 512, 1), 2) for pair in batch)
    of_largest = [count for (_, target), count in pairs.items() if len(target) == len(corpora[0].pair(0)[1])]
    assert (len(of_largest), max(of_largest)) == (1600, 2)


def test_batches_keep_to_their_size(corpora):
    batches = drawn(sampler_of(corpora, 1, 256, 1), 1)
    sizes = [len(batch) * max(len(source) + 2 for source, _ in batch) for batch in batches]
    assert 200 < max(sizes) <= 256


def test_a_position_and_the_seed_give_the_order(corpora):
    first, second = sampler_of(corpora, 1.5, 512, 1), sampler_of(corpora, 1.5, 512, 1)
    drawn(first, 1)
    second.seek(first.position)
    assert drawn(first, 3) == drawn(second, 3)
    assert drawn(sampler_of(corpora, 1.5, 512, 1), 1) != drawn(sampler_of(corpora, 1.5, 512, 2), 1)


def test_pairs_longer_than_the_model_reads_are_left_out_and_counted(tmp_path, vocabulary):
    corpus = token_ids_of(tmp_path, [*toy_pairs(9), ("कम " * 1100 + "कम", "ant")], vocabulary)
    sampler = sampler_of([corpus], 1, 4, 1)
    assert (sampler.overlong_pairs, len(drawn(sampler, 1))) == (1, 9)


def test_sampling_splits_each_pass_anew_and_keeps_batches_and_memory_within_bounds(corpus, vocabulary, monkeypatch):
    monkeypatch.setattr("trainables.training.sampler.RESEGMENTED_PAIRS", 500)
    sampler, passes = Sampler([corpus], 1, 200, 1, None, Resegmenter(vocabulary, 0.3)), [{}, {}]
    for seen in passes:
        while len(seen) < len(corpus):
            batch = sampler.next_batch()
            assert len(batch) * max(max(len(source) + 2, len(target) + 1) for source, target in batch) <= 200
            assert len(sampler._resegmented) == 500
            seen |= {vocabulary.decode([source.tolist()])[0]: source.tolist() for source, _ in batch}
    assert passes[0].keys() == passes[1].keys()
    assert sum(passes[0][text] != passes[1][text] for text in passes[0]) > 0.8 * len(corpus)


def test_a_position_and_the_seed_give_the_sampled_splits(corpus, vocabulary, monkeypatch):
    monkeypatch.setattr("trainables.training.sampler.RESEGMENTED_PAIRS", 300)
    first, second = (Sampler([corpus], 1, 200, 1, None, Resegmenter(vocabulary, 0.3)) for _ in range(2))
    drawn(first, 2)
    second.seek(first.position)
    assert drawn(first, 4) == drawn(second, 4)


@pytest.mark.parametrize("beyond", [0, 1, 9])
def test_a_position_that_an_older_version_saved_beyond_its_round_goes_on_with_the_next(corpus, vocabulary, beyond):
    first, second = (Sampler([corpus], 1, 200, 1, None, Resegmenter(vocabulary, 0.3)) for _ in range(2))
    first.seek(Position(0, first.epoch_batches + beyond))
    second.seek(Position(1, 0))
    assert drawn(first, 2) == drawn(second, 2)


def test_batches_of_mixed_lengths_are_full_hold_every_pair_once_and_resume(corpora):
    first, second = (Sampler(corpora, 1, 256, 1, None, None, mix_lengths=True) for _ in range(2))
    *full, _ = batches = drawn(first, 1)
    sizes = [sum(max(len(source) + 2, len(target) + 1) for source, target in batch) for batch in full]
    assert 230 < min(sizes) <= max(sizes) <= 256
    assert sorted(chain(*batches)) == sorted(chain(*drawn(sampler_of(corpora, 1, 256, 1), 1)))
    assert sum(len({len(target) for _, target in batch}) > 1 for batch in full) > 0.9 * len(full)
    second.seek(first.position)
    assert drawn(first, 2) == drawn(second, 2)
    assert {*map(len, drawn(Sampler(corpora, 1, 2, 1, None, None, mix_lengths=True), 1))} == {1}
