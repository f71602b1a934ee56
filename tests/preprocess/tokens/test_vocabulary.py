import io

import pytest
import sentencepiece as spm

from preprocess.errors import DataError
from preprocess.tokens.vocabulary import UNK, Vocabulary
from preprocess.tokens.vocabulary_training import weighted_words
from tests.support.toy import counted, learnt_from, token_ids_of, toy_pairs, vocabulary_of

PAIRS = toy_pairs(300)


def test_a_size_cut_from_a_larger_training_is_sentencepieces_own(tmp_path):
    model = io.BytesIO()
    options = {"bos_id": 0, "pad_id": 1, "eos_id": 2, "unk_id": 3, "character_coverage": 1.0, "minloglevel": 2}
    lines = [line for pair in PAIRS for line in pair]
    spm.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, model_type="bpe", vocab_size=70, **options
    )
    ours, theirs = learnt_from(counted(tmp_path, PAIRS), 70, largest=100), Vocabulary(model.getvalue())
    assert ours.pieces == theirs.pieces
    assert ours.encode(lines) == theirs.encode(lines)


def test_words_are_weighted_by_the_temperature_formula(tmp_path):
    corpora = [counted(tmp_path / "large", [("क", "a")] * 900), counted(tmp_path / "small", [("ખ", "b")] * 100)]
    counts = {row["word"]: row["count"] for row in weighted_words(corpora, 2.0).to_pylist()}
    assert counts["क"] / counts["ખ"] == pytest.approx(3)


def test_char_keeps_every_character_and_counts_unknown_ones(tmp_path):
    vocabulary = vocabulary_of(tmp_path, [*PAIRS, ("ऋ\u200cक", "z")], "char")
    assert vocabulary.decode(vocabulary.encode(["ऋ\u200cक z"])) == ["ऋ\u200cक z"]
    assert vocabulary.encode(["বাংলা"])[0].count(UNK) == 1
    assert vocabulary.unknown_share(["বাংলা z"]) == 5 / 6


@pytest.mark.parametrize("size", [10, 5000])
def test_an_impossible_size_names_a_range_that_works(tmp_path, size):
    with pytest.raises(DataError, match="cannot give") as error:
        vocabulary_of(tmp_path, PAIRS, size)
    for bound in map(int, str(error.value).split("from ")[1].split(",")[0].split(" to ")):
        assert len(vocabulary_of(tmp_path, PAIRS, bound).pieces) == bound


def test_token_ids_are_sentencepieces(tmp_path):
    pairs, vocabulary = toy_pairs(2500), vocabulary_of(tmp_path / "vocabulary", PAIRS, 70)
    ids = token_ids_of(tmp_path / "ids", pairs, vocabulary)
    assert [[side.tolist() for side in ids.pair(n)] for n in range(len(ids))] == [*map(vocabulary.encode, pairs)]
