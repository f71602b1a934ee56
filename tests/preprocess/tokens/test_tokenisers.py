"""Unigram, byte and automatic vocabularies, extending one, and splitting text at random."""

import io
import pickle
import subprocess
import sys
from collections import Counter
from functools import cache
from random import Random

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


@pytest.mark.parametrize(("kind", "strength"), [("bpe", 0.3), ("unigram", 0.1)])
def test_sampling_draws_as_sentencepieces_own_does(learnt, kind, strength):
    vocabulary, word, draws = learnt(600, kind), "Eastern", 8000
    resegment, chance = Resegmenter(vocabulary, strength), Random(0).random
    ours = Counter(tuple(resegment(vocabulary.encode([word])[0], chance)) for _ in range(draws))
    processor = sentencepiece.SentencePieceProcessor(model_proto=vocabulary.model)
    theirs = Counter(map(tuple, processor.encode([word] * draws, enable_sampling=True, alpha=strength, nbest_size=-1)))
    assert max(ours.values()) < 0.7 * draws
    assert (ours - theirs).total() < 0.06 * draws  # two sets of the library's own draws differ by about 0.02


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
@pytest.mark.parametrize("byte_fallback", [False, True])
def test_sampling_keeps_the_text_and_what_is_unknown_in_it(learnt, kind, byte_fallback):
    vocabulary = learnt(600, kind, byte_fallback)
    stored = vocabulary.encode([f"{source} a漢字an <unk> {target}" for source, target in HINDI[:100]])
    resegment, chance = Resegmenter(vocabulary, 0.2), Random(0).random
    sampled = [resegment(ids, chance) for ids in stored]
    assert sampled != stored
    spelt = [["".join(vocabulary.pieces[each] for each in ids) for ids in side] for side in (sampled, stored)]
    assert spelt[0] == spelt[1]
    assert [ids.count(UNK) for ids in sampled] == [ids.count(UNK) for ids in stored]


def test_bpe_with_hardly_any_dropout_is_bpe(learnt):
    stored, resegment = learnt(600).encode([line for pair in HINDI for line in pair]), Resegmenter(learnt(600), 1e-12)
    assert [resegment(ids, Random(0).random) for ids in stored] == stored


def test_sampling_repeats_in_another_process(learnt):
    program = """
import pickle, random, sys
from preprocess.tokens.resegmenting import Resegmenter, Vocabulary
vocabularies = map(Vocabulary, pickle.load(sys.stdin.buffer))
for each in vocabularies:
    print(Resegmenter(each, 0.3)(each.encode(["Eastern Armenia " * 30])[0], random.Random(1).random))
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
