from collections import Counter
from itertools import chain
from operator import methodcaller

import pytest
import torch

from preprocess.corpus.leaks import HeldOutText, count_shared, without_shared
from preprocess.corpus.rewriting import rewrite
from preprocess.corpus.shards import PLAIN, Treatment, row_hashes, text_table
from preprocess.tokens.resegmenting import Resegmenter
from preprocess.tokens.token_ids import IDS, OFFSETS, STRETCHES, TokenIds, write_token_ids
from results_store.direction import Direction
from tests.support.stock import ON_CPU, tiny, translator_of
from tests.support.toy import as_shards, finish, folder, toy_pairs
from trainables.engines.choice import open_engine
from trainables.engines.engine import Blueprint
from trainables.settings import MAX_POSITIONS, DecodeSettings
from trainables.training.sampler import ReversedCorpus, Sampler

PAIRS = toy_pairs(400)
MARKS = {"synthetic": 70_000, "web": 70_001}


def shards_of(path, parts):
    """A shard for each list of pairs, with only the columns that its treatment needs."""
    shards = [as_shards(path / str(number), pairs)[0] for number, (pairs, _) in enumerate(parts)]
    for shard, (_, treatment) in zip(shards, parts, strict=True):
        shard.write(treatment.applied(shard.read()))
    return shards


def ids_of(path, vocabulary, *parts):
    finish(write_token_ids(shards_of(path, parts), vocabulary.model, folder(path)))
    stretches = path / STRETCHES
    return TokenIds(path / IDS, path / OFFSETS, stretches.read_bytes() if stretches.exists() else None)


def rounds_of(sampler, count):
    rounds = [[] for _ in range(count + 1)]
    while not rounds[-1]:
        batch = sampler.next_batch()
        rounds[sampler.position.round].append(batch)
    return rounds[:-1]


def targets(vocabulary, batches):
    return Counter(vocabulary.decode([pair[1].tolist() for batch in batches for pair in batch]))


def test_a_pass_sees_a_pair_as_often_as_its_weight_and_fractions_take_turns(tmp_path, vocabulary):
    parts = {1: PAIRS[:100], 3: PAIRS[100:200], 0.25: PAIRS[200:300], 1.5: PAIRS[300:]}
    corpus = ids_of(tmp_path, vocabulary, *((pairs, Treatment(weight)) for weight, pairs in parts.items()))
    passes = [targets(vocabulary, each) for each in rounds_of(Sampler([corpus], 1, 200, 1, None, None), 4)]
    for weight, pairs in parts.items():
        assert {sum(seen[target] for _, target in pairs) for seen in passes} == {100 * weight}
        assert {sum(seen[target] for seen in passes) for _, target in pairs} == {4 * weight}
    assert passes[0] != passes[1]
    assert passes[0] != targets(vocabulary, *rounds_of(Sampler([corpus], 1, 200, 2, None, None), 1))


def test_a_weight_too_small_for_one_pair_a_pass_still_counts(tmp_path, vocabulary):
    corpus = ids_of(tmp_path, vocabulary, (PAIRS[:1], Treatment(0.01)), (PAIRS[1:4], Treatment(0.03)))
    seen = targets(vocabulary, chain(*rounds_of(Sampler([corpus], 1, 200, 1, None, None), 100)))
    assert [seen[target] for _, target in PAIRS[:4]] == [10, 30, 30, 30]


def test_shares_and_epochs_go_by_weight_and_examples_by_distinct_pairs(tmp_path, vocabulary):
    heavy = ids_of(tmp_path / "heavy", vocabulary, (PAIRS[:200], Treatment(4)))
    plain = ids_of(tmp_path / "plain", vocabulary, (PAIRS[:200], PLAIN))
    assert Sampler([heavy, plain], 2, 200, 1, None, None).shares == pytest.approx([2 / 3, 1 / 3])
    assert [Sampler([each], 1, 1, 1, None, None).epoch_batches for each in (heavy, plain)] == [800, 200]
    assert [*targets(vocabulary, *rounds_of(Sampler([heavy], 1, 200, 1, 30, None), 1)).values()] == [4] * 30


def test_a_position_gives_the_order_of_weighted_pairs(tmp_path, vocabulary):
    corpus = ids_of(tmp_path, vocabulary, (PAIRS[:33], Treatment(0.7)), (PAIRS[33:50], Treatment(2.1)))
    first, second = (Sampler([corpus], 1, 60, 1, None, None) for _ in range(2))
    rounds_of(first, 5)
    second.seek(first.position)
    for _ in range(30):
        assert targets(vocabulary, [first.next_batch()]) == targets(vocabulary, [second.next_batch()])


@pytest.mark.parametrize("sampling", [0, 0.3])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_mark_stands_before_the_source_and_counts_in_its_length(tmp_path, vocabulary, sampling, is_reversed):
    parts = {"": PAIRS[:100], "web": PAIRS[100:200], "synthetic": PAIRS[200:]}
    corpus = ids_of(tmp_path, vocabulary, *((pairs, Treatment(tag=tag)) for tag, pairs in parts.items()))
    corpus = ReversedCorpus(corpus, 2) if is_reversed else corpus
    sampler = Sampler([corpus], 1, 90, 1, None, Resegmenter(vocabulary, sampling) if sampling else None, MARKS)
    found = {}
    for batch in rounds_of(sampler, 1)[0]:
        assert len(batch) * max(len(source) + 2 for source, *_ in batch) <= 90
        for source, _, *tag in batch:
            assert tag == ([2] if is_reversed else [])
            assert source[1:].max() < len(vocabulary.pieces)
            found[vocabulary.decode([source.tolist()])[0]] = source[0] if source[0] in MARKS.values() else None
    assert found == {pair[is_reversed]: MARKS.get(tag) for tag, pairs in parts.items() for pair in pairs}


def test_a_pair_that_its_mark_makes_too_long_is_left_out(tmp_path, vocabulary):
    longest = [(" ".join(["कम"] * ((MAX_POSITIONS - 2) // len(vocabulary.encode(["कम"])[0]))), "ant")]
    corpus = ids_of(tmp_path, vocabulary, (longest, PLAIN), (longest, Treatment(tag="web")))
    assert Sampler([corpus], 1, 90, 1, None, None, MARKS).overlong_pairs == 1


def test_weights_and_tags_count_in_a_digest_unless_they_change_nothing():
    def hashed(**columns):
        return row_hashes(text_table(source=["a"], target=["b"], **{name: [cell] for name, cell in columns.items()}))

    assert hashed() == hashed(weight="1", tag="")
    assert hashed(weight="2") == hashed(weight="2.0", tag="")
    assert len({hashed(), hashed(weight="2"), hashed(tag="2"), hashed(weight="2", tag="2")}) == 4


def test_weights_and_tags_pass_through_and_are_no_sentences(tmp_path):
    shards = shards_of(tmp_path, [(PAIRS[:3], PLAIN), (PAIRS[3:6], Treatment(0.5, "web"))])
    held_out = HeldOutText((as_shards(tmp_path / "test", [("वन", "web"), PAIRS[3]]),), "en", True, "near")
    assert finish(count_shared(shards, held_out)) == [1]
    rows = finish(without_shared(shards, held_out, into := folder(tmp_path / "apart")))
    assert into.shard(1).read().to_pylist() == [
        {"source": source, "target": target, "weight": "0.5", "tag": "web"} for source, target in PAIRS[4:6]
    ]
    copies = [(into.shard(number), methodcaller("slice", 0)) for number in range(2)]
    assert finish(rewrite(copies, folder(tmp_path / "copy"))).digest == rows.digest


@pytest.mark.parametrize("beam", [1, 3])
def test_a_model_in_training_writes_no_mark_however_likely(vocabulary, beam):
    engine = open_engine(Blueprint(tiny(), vocabulary, marks=["web"]), ON_CPU, 0, print)
    with torch.no_grad():
        decoder = engine.network.decoder
        decoder.layer_norm.bias.fill_(1)
        decoder.output_projection.weight[[-1, 20]] = torch.tensor([[2.0], [1.0]])
    settings = DecodeSettings(beam=beam, max_length_ratio=1, max_length_extra=1)
    (written,) = translator_of(engine).translate(["कम"], Direction("hi", "en"), settings).hypotheses
    assert written.startswith(vocabulary.decode([[20, 20]])[0])
