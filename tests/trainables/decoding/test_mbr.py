import pytest
from pydantic import ValidationError

from results_store.direction import Direction
from trainables.decoding.mbr import agreed, with_dev_length
from trainables.settings import DecodeSettings

INTO_ENGLISH = Direction("hi", "en")
CANDIDATES = ["red kites", "red kites fly high", "red kites fly high over the old mill", "blue whales dive"]


@pytest.mark.parametrize(("length", "kept"), [(None, 2), (0.5, 0), (1, 1), (2, 2)])
def test_chrf_alone_keeps_a_long_candidate_and_mbr_length_one_of_the_wanted_length(length, kept):
    assert agreed("a b c d", CANDIDATES, INTO_ENGLISH, DecodeSettings(mbr_length=length)) == kept


def test_the_dev_sets_length_counts_only_whole_pairs():
    sources, references = ["a b", "c d", "", "e f g"], ["u v w", "x y z", "no source", " "]
    assert with_dev_length(DecodeSettings(), sources, references, INTO_ENGLISH).mbr_length == 1.5


def test_a_language_without_spaces_is_measured_by_its_characters():
    into_chinese, candidates = Direction("zh", "en").reversed(), ["红鸢", "红鸢高飞", "红鸢高飞在旧磨坊上"]
    settings = with_dev_length(DecodeSettings(), ["a b"], ["蓝鲸下潜"], into_chinese)
    assert agreed("c d", candidates, into_chinese, settings) == 1


def test_two_samples_are_refused_as_neither_could_agree_better():
    with pytest.raises(ValidationError, match="give 3 or more"):
        DecodeSettings(mbr=2)
