"""`compare --by` and `--examples`."""

from collections import Counter
from pathlib import Path

import pytest
from sacrebleu.metrics import BLEU

import lexgrid
from results_store.analysis.breakdown import marked
from results_store.analysis.frequencies import words
from results_store.report.formats import markdown

SIDES = "together,gu,script=devanagari,vocab=120,seed=1", "poor"


def lines(path):
    return Path(path).read_text().split("\n")[:-1]


@pytest.fixture(scope="module")
def found(extended):
    return lexgrid.compare(*SIDES, by="length,frequency", examples=3, workspace=extended.workspace)


@pytest.fixture(scope="module")
def texts(studied, extended):
    rows = {row["trial"]: row for row in extended.rows() if row["language"] == "gu"}
    ours, theirs = rows["together/gu+hi/script=devanagari,vocab=120,temperature=1.5/seed=1"], rows["poor/gu"]
    return [
        *map(lines, (studied.folder / "test.gu-en.gu", ours["references"], ours["hypotheses"], theirs["hypotheses"]))
    ]


def test_each_band_of_lengths_has_sacrebleus_score_of_its_sentences(found, texts):
    bands = found.breakdowns[0]["length"]
    assert (len(bands) > 1, sum(band["sentences"] for band in bands)) == (True, 40)
    for band in bands:
        own = [row for row in zip(*texts, strict=True) if band["from"] <= len(row[0].split()) <= band["to"]]
        _, references, *sides = zip(*own, strict=True)
        assert [band["first"], band["second"]] == pytest.approx(
            [BLEU().corpus_score(each, [references]).score for each in sides]
        )


def test_word_f_measure_is_by_how_often_training_had_the_word(found, texts):
    """Training has each of the lexicon's words about 250 times, and none of the markup in the references."""
    unseen, common = found.breakdowns[0]["frequency"]
    assert [(band["from"], band["to"]) for band in (unseen, common)] == [(0, 0), (100, 999)]
    wanted, given = ([Counter(line.split()[:end]) for line in side] for side, end in ((texts[1], -1), (texts[2], None)))
    right, total = (
        sum((a & b).total() for a, b in zip(wanted, given, strict=True)),
        sum(each.total() for each in wanted),
    )
    assert (common["words"], unseen["first"]) == (total, 0)
    assert common["first"] == pytest.approx(200 * right / (total + sum(each.total() for each in given)))


def test_the_examples_are_those_that_differ_most_with_the_source_in_its_own_script(found, texts):
    score = BLEU(smooth_method="add-k", effective_order=True).sentence_score
    gaps = [abs(score(a, [ref]).score - score(b, [ref]).score) for _, ref, a, b in zip(*texts, strict=True)]
    examples = found.breakdowns[0]["examples"]
    assert [gaps[each["line"] - 1] for each in examples] == pytest.approx(sorted(gaps)[:-4:-1])
    for each in examples:
        shown = [each["source"], each["reference"], each["first"]["text"], each["second"]["text"]]
        assert shown == [side[each["line"] - 1] for side in texts]


def test_every_format_marks_the_differences_and_keeps_the_rest_as_text(found):
    assert "⟦no such words⟧" in str(found)
    assert ("**no such words**" in found.as_markdown(), "<script>" in found.as_markdown()) == (True, False)
    assert (r"\textbf{no such words}" in found.as_latex(), "$^{" in found.as_latex()) == (True, False)
    assert ("<mark>no such words</mark>" in found._repr_html_(), "<script>" in found._repr_html_()) == (True, False)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Be[z]a", "Be[j]a"),
        ("猫[坐]着", "猫[站]着"),
        ("New[ ]York", "NewYork"),
        ("Be[z]a[r]", "Be[j]a[s]"),
        ("Pa[lalon]", "Pa[u]"),
        ("in [the Middle East] today", "in [warm countries] today"),
        ("a [big] cat", "a cat"),
        ("caf[e\u0301]", "caf[e]"),
        ("[कि]ताब", "[की]ताब"),
        ("प[क्ष]", "प[क्त]"),
        ("ಅ[ಕ್ಕ]", "ಅ[ಕ್ಷ]"),
        ("அக்[க]", "அக்[ச]"),
        ("[👩\u200d🔬]!", "[👩\u200d🚀]!"),
        ("ا[ير]ان", "ا[يو]ان"),
        ("[كِتَا]ب", "[كُتَا]ب"),
        ("می\u200c[شو]د", "می\u200c[رو]د"),
        ("של[ו]ם", "שלם"),
    ],
)
def test_characters_are_marked_in_whole_clusters_conjuncts_and_joined_runs(first, second):
    sides = marked(*(text.replace("[", "").replace("]", "") for text in (first, second)), by_character=True)
    assert ["".join(f"[{text}]" if differs else text for text, differs in side) for side in sides] == [first, second]


def test_markdown_marks_punctuation_within_a_word_without_asterisks():
    pieces, _ = marked("Beza, too", "Beja too", by_character=True)
    assert markdown._marked(pieces) == "Be**z**a<b>,</b> too"


def test_words_in_text_without_spaces_are_characters():
    assert (words("猫，坐", "zh"), words("Don't, हिन्दी!", "hi")) == (["猫", "坐"], ["don", "t", "हिन्दी"])


def test_an_unknown_breakdown_is_refused(extended):
    assert 'did you mean "length"' in extended.run("compare", *SIDES, "--by=lenght", status=2).stderr


def test_a_workspace_without_its_corpora_lacks_only_the_frequencies(copied, found):
    def breakdown():
        return lexgrid.compare(*SIDES, by=["length", "frequency"], examples=3, workspace=copied.workspace).breakdowns[0]

    for kind, change in (("words", {}), ("corpus", {"frequency": []})):
        for shard in copied.workspace.glob(f"{kind}/*/*/shards/*"):
            shard.unlink()
        assert breakdown() == found.breakdowns[0] | change
    for shard in copied.workspace.glob("staged/*/*/shards/*"):
        shard.unlink()
    assert len(breakdown()["examples"]) == 3
