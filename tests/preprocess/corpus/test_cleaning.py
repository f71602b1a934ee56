from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacremoses import MosesPunctNormalizer

from preprocess.corpus.cleaning import Cleaning, StagedRows, clean
from preprocess.corpus.leaks import HeldOutText
from preprocess.corpus.rewriting import rewrite_sources
from preprocess.settings import CleanSettings
from preprocess.text.normalisation import normalise
from tests.support.toy import as_shards, finish, folder, toy_pairs, written_pairs

PAPER = {"min_words": 2, "max_ratio": 3.33, "drop_identical": True, "drop_braces": True, "min_script_share": 0.5}
GOOD = ("घर जल", "house water")


def cleaned(path, pairs, rows=1000, **options):
    own = HeldOutText((as_shards(path / "test", [("वन तट", "“forest”  shore")]),), "en", True, "near")
    cleaning = Cleaning("hi", "en", CleanSettings(**options), own, HeldOutText((), "en", True, "near"))
    return finish(clean([([StagedRows(as_shards(path / "raw", pairs, rows), cleaning)], None)], None, folder(path)))


@pytest.mark.parametrize(
    ("pair", "reason", "by_default"),
    [
        ((" \u200b", "a b"), "empty", True),
        (("घर " * 101, "a " * 99), "too_long", True),
        (("घर  जल ", "house water"), "duplicate", True),
        (("वन तट", "other words"), "leaked", True),
        (("कम पद", '"forest" shore'), "leaked", True),
        (("कम पद", "FOREST, shore!"), "leaked", True),
        (("कम पद", "&quot; forest &quot; shore"), "leaked", True),
        (("वनतट ।", "other words"), "leaked", True),
        (("घर", "a house"), "too_short", False),
        (("घर जल", "a b c d e f g"), "length_ratio", False),
        (("a b", "a b"), "identical", False),
        (("घर जल {", "a b"), "braces", False),
        (("घर not hindi", "a b"), "wrong_script", False),
    ],
)
def test_a_pair_is_dropped_and_counted_under_its_reason(tmp_path, pair, reason, by_default):
    assert cleaned(tmp_path / "paper", [GOOD, pair], **PAPER).dropped == {reason: 1}
    assert written_pairs(tmp_path / "paper/shards") == [GOOD]
    assert cleaned(tmp_path / "default", [GOOD, pair]).dropped == ({reason: 1} if by_default else {})


def test_rows_and_digest_do_not_depend_on_sharding(tmp_path):
    pairs = toy_pairs(50)
    whole, split = (cleaned(tmp_path / str(rows), pairs + pairs[::-1], rows) for rows in (1000, 7))
    assert whole == split
    assert written_pairs(tmp_path / "7/shards") == pairs
    assert cleaned(tmp_path / "reversed", pairs[::-1]).digest != whole.digest


def test_held_out_sets_lose_no_line_and_keep_their_references(tmp_path):
    pairs = [("", "“a”"), ("“घर”", " b  "), ("“घर”", " b  ")]
    change = partial(normalise, language="hi", punctuation=True)
    finish(rewrite_sources(as_shards(tmp_path / "raw", pairs), change, folder(tmp_path)))
    assert written_pairs(tmp_path / "shards") == [("", "“a”"), ('"घर"', " b  "), ('"घर"', " b  ")]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text("ab1क .,;:!?%()`'\"„“”–—´‘‚’…«»", max_size=12), st.sampled_from(["en", "hi", "fr"]))
def test_punctuation_is_moses(text, language):
    text = " ".join(text.split())
    expected = MosesPunctNormalizer(lang=language).normalize(text)
    assert normalise([text], language, punctuation=True) == [expected]
