import json
import unicodedata
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from orchestrator.errors import UsageError
from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from preprocess.text.switching import switch_words
from preprocess.text.transliteration import transliterate_lines
from results_store.analysis.overlap import overlaps, shared
from results_store.storage.workspace import Workspace
from tests.support.shared import shared_file
from tests.support.toy import toy_pairs
from trainables.finished.embeddings import analyse
from trainables.training.sampler import subset

IN_GUJARATI = partial(transliterate_lines, source="devanagari", target="gujarati")


def kinds(grid, *overrides):
    return Counter(trial.kind for trial in make_plan(read_grid(str(grid), overrides), lambda source: []).trials)


def test_the_papers_grids_have_the_papers_trials():
    assert kinds("table2") == {"bilingual": 36, "multilingual": 90}
    assert kinds("table4")["fewshot"] == 900
    assert list(kinds("paper").values()) == [36, 90, 900, 36, 3]


def test_the_acceptance_study_has_its_trials():
    assert list(kinds(shared_file("grids/study.yaml")).values()) == [8, 8, 48, 12, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("fewshot.parent=multilingal", 'did you mean "multilingual"'),
        ("fewshot.parent=fewshot", "descends from itself"),
        ("fewshot.where.vocab=5k", "has no vocab 5k; choose from: char, 4k"),
        ("fewshot.model.layers=2", "keeps its parent's model.layers"),
        ("switching.into.hi=devanagari", "reads hi and has another script"),
    ],
)
def test_a_bad_child_is_refused(change, message):
    with pytest.raises(UsageError, match=message):
        kinds("paper", f"experiments.{change}")


def test_subsets_are_seeded_and_nested():
    small, large, other = ({*subset(20_000, size, seed)} for size, seed in ((500, 1), (1000, 1), (500, 2)))
    assert (len(small), len(large)) == (500, 1000)
    assert small < large
    assert len(small & other) < 50


def test_switched_words_are_nested_and_their_share_is_right():
    sentences = [source for source, _ in toy_pairs(1000)]

    def moved(share, seed=1):
        words = " ".join(switch_words(sentences, list, IN_GUJARATI, share, seed)).split()
        return {place for place, word in enumerate(words) if unicodedata.name(word[0]).startswith("GUJARATI")}

    assert set() == moved(0) < moved(0.1) < moved(0.5) != moved(0.5, seed=2)
    assert len(moved(0.1)) / len(moved(1)) == pytest.approx(0.1, abs=0.01)


def test_switching_gives_no_unassigned_code_point():
    every = " ".join(chr(point) for point in range(0x900, 0x980))
    assert "Cn" not in map(unicodedata.category, switch_words([every], list, IN_GUJARATI, 1, 1)[0])


def test_share_zero_is_the_parents_score_and_switching_hurts(studied):
    rows = [row for row in studied.rows() if (row["language"], row["seed"]) == ("gu", 1)]
    none, _, whole = (row["bleu"] for row in rows if row["experiment"] == "switching")
    assert [none] == [r["bleu"] for r in rows if r["trial"].startswith("together/gu+hi/script=original,vocab=120")]
    assert whole < none


def test_a_child_starts_from_its_parents_weights_and_records_unknown_characters(studied):
    rows = {(r["language"], r["script"], r["examples"]): r for r in studied.rows() if r["kind"] == "fewshot"}
    assert (rows["mr", "original", "0"]["updates"], rows["mr", "original", "100"]["updates"]) == (0, 20)
    assert rows["mr", "original", "100"]["bleu"] > 20  # far beyond 20 updates from scratch
    assert rows["bn", "original", "0"]["unknown_characters"] == 1
    assert rows["bn", "devanagari", "0"]["unknown_characters"] < 0.05
    assert len(Path(rows["bn", "original", "0"]["hypotheses"]).read_text().split("\n")) == 41


def test_overlap_is_nil_across_scripts_and_high_within_one(studied):
    found = overlaps(Workspace(studied.workspace).view(), studied.plan.study)
    mass = {each.trial.script: each.shared["gu", "hi"].mass for each in found if each.trial.axes["vocab"] == "120"}
    assert mass["original"] < 0.3 < 0.9 < mass["devanagari"]
    assert vars(shared(np.array([0.5, 0.5, 0, 0]), np.array([0.25, 0, 0.75, 0]))) == {"types": 1 / 3, "mass": 0.25}


def test_cosines_averages_and_twins_of_known_vectors():
    vectors = np.array([[1, 0, 0], [2, 0, 0], [0, 1, 0], [0, 0, 1], [0, 3, 4]], np.float32)
    record, coordinates = analyse(["પ", "प", "મ", "म", "x"], vectors, ("gujarati", "devanagari"), ("प", "મ", "क"))
    assert record.cosines == [[1, 0, None], [0, 0, None], [None] * 3]
    assert record.averages[0][:2] == pytest.approx([1 / 4, 0.6 / 4])
    assert (record.twins[0].tokens, record.twins[0].nearest, coordinates.shape) == (2, 1, (5, 2))


def test_plan_says_what_a_change_restarts_and_what_it_will_cost(studied):
    changed = ["--set", "experiments.together.train.lr=2e-2", "--cpus", "2"]
    plan = json.loads(studied.run("plan", "grid.yaml", "--json", *changed).stdout)
    assert {(trial["kind"], trial["change"]) for trial in plan["trials"]} == {
        ("bilingual", None),
        ("multilingual", "restarts: train.lr changed"),
        *((kind, "restarts, after its parent") for kind in ("fewshot", "script_switch", "embeddings")),
    }
    assert plan["estimate"]["trainings"] == 16
    assert plan["estimate"]["hours"] > 0
    assert plan["estimate"]["guessed"] == 0
    assert "Time: roughly" in studied.run("plan", "table2").stdout
