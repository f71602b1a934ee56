"""Which lines of monolingual text hold a sentence of a dev or test set."""

import pytest

from preprocess.corpus.leaks import HeldOutText
from preprocess.corpus.monolingual import held_out_lines
from tests.support.toy import as_shards

LONG = "The committee met on Tuesday to discuss the new harbour"
PAIRS = [
    ("समिति के बैठक मंगल के होल।", f"{LONG}."),
    ("हाँ।", "Yes."),
    (
        "我们明天去北京。你来吗？",
        "Thank you. It rained  all day. Dr. Rao said that the river would rise by 2.5 metres.",
    ),
    ("", ""),
]


def held_out(folder, likeness="near"):
    return HeldOutText((as_shards(folder, PAIRS),), "en", True, likeness)


@pytest.mark.parametrize(
    ("line", "near", "exact"),
    [
        (f"{LONG}.", True, True),
        (f"{LONG.upper()}!", True, False),
        ("Yes.", True, True),
        ("It rained all day.", True, True),
        ("Dr. Rao said that the river would rise by 2.5 metres.", True, True),
        ("We left. It rained all day. We came back.", True, True),
        ('He said "Go." it rained all day', True, False),
        (f"News {LONG}. More follows", True, True),
        ("ऊ अइलन | समिति के बैठक मंगल के होल | हम गेली", True, False),
        ("ऊ अइलन।समिति के बैठक मंगल के होल।", True, True),
        ("天气很好。我们明天去北京。", True, True),
        ("Thank you.", False, False),
        ("Yes. We came back.", False, False),
        ("It rained all day and all night.", False, False),
        (f"{LONG[:-7]}school.", False, False),
        ("", False, False),
    ],
)
def test_a_held_out_sentence_is_found_among_others_but_a_trivial_one_is_not(tmp_path, line, near, exact):
    found = [held_out_lines(["Other.", line], held_out(tmp_path, each)).tolist() for each in ("near", "exact")]
    assert found == [[False, near], [False, exact]]


def test_a_long_sentence_is_found_at_every_offset(tmp_path):
    shortest = "abcdefgh ijklmnop qrstuvwx yzabcdef"
    sets = HeldOutText((as_shards(tmp_path, [("क", shortest)]),), "en", True, "near")
    assert held_out_lines([f"{'x' * offset} {shortest}" for offset in range(20)], sets).all()


def test_no_lines_give_an_empty_mask(tmp_path):
    assert held_out_lines([], held_out(tmp_path)).tolist() == []
