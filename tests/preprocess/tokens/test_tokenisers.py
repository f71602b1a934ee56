"""Unigram, byte and automatic vocabularies, extending one, and splitting text at random."""

import io
import pickle
import subprocess
import sys
from collections import Counter
from functools import cache
from itertools import chain

import numpy as np
import pytest
import sentencepiece
from babel import Locale

from preprocess.text.normalisation import normalise
from preprocess.text.transliteration import transliterate
from preprocess.tokens.extension import extended_model, origins
from preprocess.tokens.resegmenting import Resegmenter
from preprocess.tokens.vocabulary import UNK, Vocabulary
from preprocess.tokens.vocabulary_training import sentencepiece_model
from tests.support.shared import shared_file
from tests.support.toy import counted, learnt_from


def names(language):
    """Real words: those of the world's countries and languages."""
    own, english = ({**Locale(code).territories, **Locale(code).languages} for code in (language, "en"))
    return [(*normalise([own[key], english[key]], "en", punctuation=True),) for key in own if key in english]


HINDI, BENGALI = names("hi"), names("bn")


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    corpus = counted(tmp_path_factory.mktemp("hindi"), HINDI)

    @cache
    def learn(size, kind="bpe", byte_fallback=False, **options):
        return learnt_from(corpus, size, byte_fallback=byte_fallback, unigram=kind == "unigram", **options)

    return learn


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_a_unigram_vocabulary_has_its_size_and_every_character(learnt, byte_fallback):
    vocabulary, lines = learnt(600, "unigram", byte_fallback), [line for pair in HINDI for line in pair]
    assert (len(vocabulary.pieces), vocabulary.is_unigram, learnt(600).is_unigram) == (600, True, False)
    assert vocabulary.decode(vocabulary.encode(lines)) == lines


def test_a_unigram_vocabulary_is_what_sentencepiece_learns_from_the_lines_themselves(tmp_path):
    texts = (shared_file(f"data/flores200/dev/{name}.dev").read_text() for name in ("hin_Deva", "eng_Latn"))
    pairs = [*zip(*(normalise(text.splitlines(), "en", punctuation=True) for text in texts), strict=True)]
    ours = learnt_from(counted(tmp_path, pairs), 1000, unigram=True)
    options = {"vocab_size": 1000, "character_coverage": 1.0, "normalization_rule_name": "identity", "pad_id": 3}
    lines, model = (line for pair in pairs for line in pair), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=lines, model_writer=model, minloglevel=2, **options)
    assert len({*Vocabulary(model.getvalue()).pieces} & {*ours.pieces}) > 980


def test_a_unigram_vocabulary_is_identified_by_its_scores_too():
    def digests(kind):
        scores = ({"▁": -1, "a": -2, "▁a": score} for score in (-1, -9))
        return {Vocabulary(sentencepiece_model(each, kind, byte_fallback=False)).digest for each in scores}

    assert (len(digests("UNIGRAM")), len(digests("BPE"))) == (2, 1)


def test_bytes_spell_anything_with_one_token_a_byte(learnt):
    vocabulary, line = learnt("bytes"), "漢字 é ক"
    assert (len(vocabulary.pieces), len(vocabulary.encode([line])[0])) == (261, 1 + len(line.encode()))
    assert (vocabulary.decode(vocabulary.encode([line])), vocabulary.unknown_share([line])) == ([line], 0)


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_the_automatic_size_follows_the_root_of_the_number_of_words(learnt, kind):
    words = sum(len(line.split()) for pair in HINDI for line in pair)
    assert len(learnt("auto", kind).pieces) == len(learnt("char").pieces) + round(4 * words**0.5)
    assert len(learnt("auto", kind, auto_factor=7).pieces) == len(learnt("char").pieces) + round(7 * words**0.5)


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_the_automatic_size_stops_at_what_the_text_can_give(learnt, kind):
    vocabulary, lines = learnt("auto", kind, auto_factor=1000), [line for pair in HINDI for line in pair]
    assert len(learnt("auto", kind).pieces) < len(vocabulary.pieces) < 32_000
    assert vocabulary.decode(vocabulary.encode(lines)) == lines


def resegmented(vocabulary, strength, stored):
    sentences = [np.array(ids, np.uint16) for ids in stored]
    return [ids.tolist() for ids in Resegmenter(vocabulary, strength)(sentences, np.random.default_rng(0))]


def sampled_by_sentencepiece(vocabulary, strength, lines):
    processor = sentencepiece.SentencePieceProcessor(model_proto=vocabulary.model)
    return processor.encode(lines, enable_sampling=True, alpha=strength, nbest_size=-1, num_threads=1)


@pytest.mark.parametrize(("kind", "strength"), [("bpe", 0.3), ("unigram", 0.1)])
def test_sampling_draws_as_sentencepieces_own_does(learnt, kind, strength):
    vocabulary, lines, draws = learnt(600, kind), ["Eastern", "Islands", "anana", "an an"], 8000
    ours = resegmented(vocabulary, strength, vocabulary.encode(lines) * draws)
    for place, line in enumerate(lines):
        counts = Counter(map(tuple, ours[place :: len(lines)]))
        theirs = Counter(map(tuple, sampled_by_sentencepiece(vocabulary, strength, [line] * draws)))
        assert max(counts.values()) < 0.7 * draws
        assert (counts - theirs).total() < 0.06 * draws  # two sets of the library's own draws differ by about 0.02


@pytest.mark.parametrize(("kind", "strength"), [("bpe", 0.1), ("unigram", 0.5)])
@pytest.mark.parametrize("space", [" ", ""], ids=["words", "unspaced"])
def test_sampling_uses_each_piece_as_often_as_sentencepieces_own_does(learnt, kind, strength, space):
    vocabulary, words = learnt(600, kind), " ".join(chain(*HINDI)).split()
    lines = [space.join(words[start : start + 50]) for start in range(0, len(words), 50)] * 50
    ours = Counter(chain(*resegmented(vocabulary, strength, vocabulary.encode(lines))))
    theirs = Counter(chain(*sampled_by_sentencepiece(vocabulary, strength, lines)))
    assert max(abs(ours[each] - theirs[each]) / (ours[each] + theirs[each]) ** 0.5 for each in ours | theirs) < 6


def test_of_equal_merges_the_first_is_made():
    vocabulary = Vocabulary(sentencepiece_model({"aa": 0, "▁": -1, "a": -2}, "BPE", byte_fallback=False))
    drawn = resegmented(vocabulary, 0.5, vocabulary.encode(["aaa"]) * 4000)
    shares = {
        " ".join(vocabulary.pieces[each] for each in ids): drawn.count([*ids]) / 4000 for ids in {*map(tuple, drawn)}
    }
    assert shares == pytest.approx({"▁ aa a": 0.5, "▁ a aa": 0.25, "▁ a a a": 0.25}, abs=0.03)


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
@pytest.mark.parametrize("byte_fallback", [False, True])
def test_sampling_keeps_the_text_and_what_is_unknown_in_it(learnt, kind, byte_fallback, monkeypatch):
    monkeypatch.setattr("preprocess.tokens.resegmenting.TOKENS_AT_ONCE", 300)
    vocabulary = learnt(600, kind, byte_fallback)
    stored = vocabulary.encode(["", *(f"{source} a漢字an <unk> {target}" for source, target in HINDI[:100]), ""])
    sampled = resegmented(vocabulary, 0.2, stored)
    assert sampled != stored
    spelt = [["".join(vocabulary.pieces[each] for each in ids) for ids in side] for side in (sampled, stored)]
    assert spelt[0] == spelt[1]
    assert [ids.count(UNK) for ids in sampled] == [ids.count(UNK) for ids in stored]
    assert resegmented(vocabulary, 0.2, [[]]) == [[]]


def test_bpe_with_hardly_any_dropout_is_bpe(learnt):
    stored = learnt(600).encode([line for pair in HINDI for line in pair])
    assert resegmented(learnt(600), 1e-12, stored) == stored


def test_sampling_repeats_in_another_process(learnt):
    program = """
import pickle, sys
import numpy as np
from preprocess.tokens.resegmenting import Resegmenter, Vocabulary
vocabularies = map(Vocabulary, pickle.load(sys.stdin.buffer))
for each in vocabularies:
    print(*Resegmenter(each, 0.3)(np.array(each.encode(["Eastern Armenia " * 30])), np.random.default_rng(1)))
"""
    models = pickle.dumps([learnt(600, kind).model for kind in ("bpe", "unigram")])
    assert len({subprocess.check_output([sys.executable, "-c", program], input=models) for _ in range(2)}) == 1


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_an_extension_adds_the_new_script_and_splits_the_old_text_as_before(learnt, kind, tmp_path):
    parent, (bengali, english) = learnt(600, kind), zip(*BENGALI, strict=True)
    child = Vocabulary(extended_model(parent.model, counted(tmp_path, BENGALI).words, 200))
    assert (child.pieces[:600], len(child.pieces), child.is_unigram) == (parent.pieces, 800, kind == "unigram")
    assert (parent.unknown_share(bengali) > 0.9, child.unknown_share(bengali + english)) == (True, 0)
    assert sum(map(len, child.encode(bengali))) < 0.7 * len("".join(bengali))
    old = [line for pair in HINDI for line in pair]
    assert child.encode(old) == parent.encode(old)
    twins = dict(zip(child.pieces[600:], origins(parent, child), strict=True))
    assert twins["ক"] == [parent.pieces.index("क")]
    spelt = {piece: "".join(parent.pieces[each] for each in ids) for piece, ids in twins.items() if ids}
    assert len(spelt) > 180
    assert [piece for piece, twin in spelt.items() if twin != transliterate(piece, "bengali", "devanagari")] == []


def test_an_extension_has_every_missing_character_however_small_and_a_char_vocabulary_gets_no_more(learnt, tmp_path):
    words, bengali = counted(tmp_path, BENGALI).words, [source for source, _ in BENGALI]
    for parent, pieces in ((learnt(600), 1), (learnt("char"), 200)):
        child = Vocabulary(extended_model(parent.model, words, pieces))
        assert (child.unknown_share(bengali), {*map(len, child.pieces[len(parent.pieces) :])}) == (0, {1})
    assert extended_model(learnt("bytes").model, words, 200) == learnt("bytes").model
