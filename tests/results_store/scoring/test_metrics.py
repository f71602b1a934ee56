"""A perfect translation scores 100, or its reader is told why not."""

import json
import re
import shutil
from pathlib import Path

import pytest
from sacrebleu.metrics import BLEU, CHRF

from orchestrator.errors import UsageError
from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from preprocess.text.normalisation import normalise
from results_store.scoring.references import looks_tokenised
from results_store.scoring.scorer import BleuSettings, MetricVariant, Scorer
from results_store.scoring.scores import score
from results_store.storage.records import HYPOTHESES, ModelRecord, ScoreRecord
from results_store.storage.workspace import Workspace
from tests.support.project import CASES, case

VARIANTS = "metrics=[bleu, {name: plain, metric: bleu, normalise: true}, {name: chrf-n, metric: chrf, normalise: true}]"


def lines(name):
    return (CASES / name).read_text().splitlines()


def scored(metric, hypotheses, references, target="en", **bleu):
    return Scorer.of(metric, BleuSettings(**bleu), target).measure(hypotheses, references)[0].score


def planned(name, *overrides):
    return make_plan(read_grid(str(CASES / name / "grid.yaml"), overrides), lambda source: [])


@pytest.fixture(scope="module")
def bengali(tmp_path_factory):
    project = case("target-bn", tmp_path_factory.mktemp("bengali"))
    project.warnings = project.warnings_of()
    project.work()
    return project


def test_chinese_is_scored_with_its_own_tokeniser_in_validation_too(tmp_path):
    project = case("target-zh", tmp_path)
    (trial,) = project.work().trials
    (row,) = project.rows()
    assert (row["bleu"] > 90, row["dev_bleu"] > 90, "tok:zh" in row["signature"]) == (True, True, True)
    record = Workspace(project.workspace).view().get(trial.model).facts(ModelRecord)
    assert max(point.bleu for point in record.curve) > 90
    assert "tok:zh" in record.dev_signature
    wrong = project.tables("grid.yaml", "--set=metrics={name: spaced, metric: bleu, tokenize: 13a}")[-2]
    assert "zh has no spaces" in " ".join(wrong["notes"])
    assert "zh is written without spaces" in project.warnings_of("bleu.tokenize=13a")


@pytest.mark.parametrize(("target", "tokeniser"), [("zh_TW", "zh"), ("ja", "char"), ("th", "char"), ("ko", "13a")])
def test_each_target_has_a_tokeniser_that_finds_its_words(target, tokeniser):
    assert planned("target-zh", f"target={target}").trials[0].bleu.tokenize == tokeniser


def test_translations_get_the_dev_sets_spelling_and_only_a_test_set_in_another_has_a_ceiling(bengali):
    given, _ = bengali.rows()
    as_written = Path(given["hypotheses"]).with_name("as-written.txt").read_text().splitlines()
    # The model errs in a sentence or two on some CPUs. Its spelling costs it nothing.
    assert given["bleu"] == BLEU().corpus_score(as_written, [lines("target-bn/test-nfc.bn")]).score
    assert (given["bleu"] > 95, given["dev_bleu"] > 95, "warning" in bengali.warnings) == (True, True, False)
    notes = {table["name"]: " ".join(table["notes"]) for table in bengali.tables()}
    assert "Ceiling" not in notes["a/given/bleu"]
    assert "Ceiling: a perfect translation scores 47.64" in notes["a/nfc/bleu"]


def test_a_variant_only_rescores_and_works_wherever_a_metric_does(bengali, tmp_path):
    made = bengali.made("model") | bengali.made("evaluation")
    done = bengali.run("launch", "grid.yaml", "--set", VARIANTS)
    assert "BLEU, plain and chrf-n" in done.stdout
    assert ("Ray" in done.stderr, bengali.made("model") | bengali.made("evaluation")) == (False, made)
    given, nfc = bengali.rows()
    assert nfc["bleu"] < 50 < 90 < nfc["plain"] == given["bleu"]
    assert nfc["chrf"] < nfc["chrf-n"] == given["chrf-n"]
    assert list(given)[-10:-5] == ["sources", "plain", "plain_signature", "chrf-n", "chrf-n_signature"]
    assert list(given)[-3:] == ["dev_chrf", "dev_plain", "dev_chrf-n"]
    assert given["plain_signature"].endswith("|normalise:bn")
    compared = json.loads(bengali.run("compare", "a", "a", "--metric=chrf-n", "--json").stdout)["comparisons"]
    assert (compared[0]["first"]["scores"], compared[0]["p"]) == ([given["chrf-n"]], 1)
    assert 'did you mean "plain"' in bengali.run("report", "--metric=plian", status=2).stderr
    bengali.run("report", "--metric=plain", "--out", tmp_path)
    (table, _) = bengali.tables("--from", tmp_path / "results.csv", "--metric=plain")
    assert table["rows"][0]["cells"][0]["mean"] == given["plain"]
    assert "plain" not in table["rows"][0]["labels"]


@pytest.mark.parametrize(("name", "target"), [("target-bn/test.bn", "bn"), ("target-en/test.en", "en")])
def test_normalising_lifts_a_perfect_translation_to_100(name, target):
    perfect = normalise(lines(name), target, punctuation=True)
    assert scored("bleu", perfect, [lines(name)], target) < 95
    assert scored("bleu", perfect, [lines(name)], target, normalise=True) == pytest.approx(100)


def test_rules_that_change_their_own_output_do_not_cost_a_perfect_translation():
    given = ["He said “the word “yes””, and left"]
    once = normalise(given, "en", punctuation=True)
    assert normalise(once, "en", punctuation=True) != once
    assert Scorer("bleu", "13a", normalise_as="en").measure(once, [given])[0].score == pytest.approx(100)


def test_a_blank_reference_is_a_missing_one():
    hypotheses, long, blank = (lines(f"target-en/{name}.en") for name in ("straight", "long", "blank"))
    for metric in ("bleu", "chrf"):
        alone = scored(metric, hypotheses, [long])
        assert scored(metric, hypotheses, [long, blank]) == alone
        assert scored(metric, hypotheses, [blank, long]) == alone
    assert scored("bleu", ["a b c d", "e"], [["a b c d", ""], ["", " "]]) > 0


def test_a_stored_score_that_counted_a_blank_reference_is_not_believed(tmp_path):
    project = case("target-en", tmp_path)
    (trial,) = project.work("train.max_updates=40").trials
    view = Workspace(project.workspace).view()
    one, two = (trial.scoring(each.test, "bleu") for each in trial.evaluations[2:])
    shutil.rmtree(project.workspace / "score")
    with view.attempt(two) as attempt:
        attempt.commit("released", ScoreRecord(score=84.02, signature=""))
    assert Path(view.get(two.evaluation).folder.path_of(HYPOTHESES)).read_text().strip()
    assert score(view, two, keep=True).score == score(view, one, keep=True).score != 84.02


def test_only_normalised_validation_is_another_model():
    plain, variant, normal = (
        planned("target-bn", each).trials[0].model.settings() for each in ("seeds=1", VARIANTS, "bleu.normalise=true")
    )
    assert plain == variant != normal


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ("{name: seed, metric: bleu}", "is taken by a column"),
        ("{name: vocab, metric: bleu}", "is an axis"),
        ("{name: a, metric: chrf, tokenize: zh}", "chrf has no tokeniser"),
        ("{name: a, metric: bleu}, {name: a, metric: chrf}", "a is listed twice"),
        ("{name: a, metric: bleu, normalize: true}", 'did you mean "normalise"'),
        ("blue", 'did you mean "bleu"'),
        ("TER", 'did you mean "ter"'),
        ("seed", "is taken by a column"),
        ("'a b'", "cannot name a score"),
    ],
)
def test_a_bad_variant_is_refused(metrics, message):
    with pytest.raises(UsageError, match=message):
        planned("target-bn", f"metrics=[{metrics}]")


def test_tokenised_references_are_warned_of(tmp_path):
    project = case("target-en", tmp_path)
    (tmp_path / "long.en").write_text("".join(f"{line[:-1]} .\n" for line in lines("target-en/train.en")[:40]))
    assert project.warnings_of().count("look tokenised") == 2  # the two sets that read it
    assert looks_tokenised(["it &apos;s here", "fine"])
    assert not looks_tokenised(["Bonjour !", "Wait . . .", "One.", "Two.", "यो हो ।"])


HINDI = ["यह एक परीक्षा है।", "क़लम मेज़ पर है, कुर्सी पर नहीं।"]


def test_the_indic_tokeniser_normalises_and_parts_the_danda_before_sacrebleu_counts():
    hypotheses = ["यह एक परीक्षा थी।", "\u0958लम मेज़ पर है , कुर्सी पर नहीं|"]
    by_hand = (
        ["यह एक परीक्षा थी ।", "क़लम मेज़ पर है , कुर्सी पर नहीं ।"],
        [["यह एक परीक्षा है ।", "क़लम मेज़ पर है , कुर्सी पर नहीं ।"]],
    )
    record = Scorer.of("bleu", BleuSettings(tokenize="indic"), "mag").measure(hypotheses, [HINDI])[0]
    assert record.score == BLEU(tokenize="none").corpus_score(*by_hand).score > 70
    assert re.search(r"tok:none\|.*\|indicnlp:hi$", record.signature)
    assert Scorer.of("bleu", BleuSettings(), "mag").measure(hypotheses, [HINDI])[0].score < 60
    variant = MetricVariant(name="indic", metric="chrf++", tokenize="indic")
    chrf = Scorer.of("chrf++", BleuSettings(), "hi", variant).measure(hypotheses, [HINDI])[0]
    assert chrf.score == CHRF(word_order=2).corpus_score(*by_hand).score


def test_the_indic_tokeniser_leaves_other_languages_to_13a_and_knows_urdus_full_stop():
    indic = BleuSettings(tokenize="indic")
    assert Scorer.of("bleu", indic, "en") == Scorer.of("bleu", indic, "ar") == Scorer.of("bleu", BleuSettings(), "en")
    assert Scorer.of("bleu", indic, "ks").measure(["ا ب پ ت۔"], [["ا ب پ ت ۔"]])[0].score == pytest.approx(100)
