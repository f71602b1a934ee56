"""Ensembles, with real tiny models, and without Ray."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from sacrebleu import sentence_chrf

from benchmarks.support import stock
from orchestrator.errors import UsageError
from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from results_store.report.contents import study_report
from results_store.report.methods.citations import with_citations
from results_store.storage.workspace import Workspace
from results_store.studies.launches import last_launch
from results_store.studies.sentences import corpus_tables
from tests.support.once import made_once
from tests.support.project import taught_project
from trainables import model_steps
from trainables.errors import TrialError
from trainables.finished.trained import load_blueprint

STUDY = """\
  base:
    kind: bilingual
    languages: [gu]
    seeds: [1, 2]
    grid: {script: [original, devanagari], vocab: [100], direction: [both]}
    train: {max_updates: 400, validate_every: 400}
  vote: {kind: ensemble, parent: base, where: {script: devanagari}}
"""
VOTE = "vote/gu/script=devanagari,vocab=100,direction=both"
ACROSS = "experiments.vote={where: null, over: [script, seed]}"
QUICK = "experiments.base={train: {max_updates: 4, warmup: 2}, grid: {script: null, direction: null, train.lr: %s}}"


@pytest.fixture
def project(tmp_path, tmp_path_factory):
    def make(folder):
        (trained := taught_project(folder, STUDY, lines=40)).work()
        return trained

    shutil.copytree(made_once("ensemble", tmp_path_factory, make).workspace, tmp_path / "lexgrid-workspace")
    return taught_project(tmp_path, STUDY, lines=40)


@pytest.fixture
def untrained(tmp_path):
    return taught_project(tmp_path, STUDY, lines=40)


def planned(project, *overrides):
    return make_plan(read_grid(str(project.folder / "grid.yaml"), overrides), lambda source: [])


def rows_of(project, experiment, source="gu"):
    return [row for row in project.rows() if (row["experiment"], row["source_language"]) == (experiment, source)]


def text_of(row):
    return Path(row["hypotheses"]).read_text()


def methods_of(project):
    study = last_launch(workspace := Workspace(project.workspace))
    return with_citations(" ".join(study_report(workspace.view(), study).methods.values()), str)


def members_of(project, trial):
    return trial.chosen_members(Workspace(project.workspace).view())


def test_averaging_gives_the_hypotheses_of_fairseq_generate_on_the_exports(project, tmp_path):
    *_, first, second, ensemble = project.work().trials
    for trial in (first, second):
        project.run("export", trial.name, tmp_path / str(trial.seed))
    (row,), vocabulary = (
        rows_of(project, "vote"),
        load_blueprint(Workspace(project.workspace).view(), first.model).vocabulary,
    )
    sources = Path(row["sources"]).read_text().splitlines()
    data = stock.binarise(tmp_path / "stock", vocabulary, "test", sources, sources)
    for side in ("src", "tgt"):
        shutil.copy(tmp_path / "1" / f"dict.{side}.txt", data)
    models = Path(f"{tmp_path}/1/model.pt:{tmp_path}/2/model.pt")
    _, theirs = stock.generate(data, models, ensemble.settings.decode, ["--cpu", "--batch-size", "1"])
    assert text_of(row).splitlines() == theirs
    assert text_of(row) not in map(text_of, rows_of(project, "base")), "one member alone would pass this test"


@pytest.mark.parametrize("overrides", [[], [ACROSS]])
def test_translate_gives_an_ensembles_stored_hypotheses_both_ways(project, overrides):
    project.work(*overrides)
    for source, target in (("gu", "en"), ("en", "gu")):
        (row,), text = rows_of(project, "vote", source), (project.folder / f"test.gu-en.{source}").read_text()
        assert project.run("translate", row["trial"], "--into", target, text=text).stdout == text_of(row)


def test_mbr_across_scripts_keeps_one_of_its_members_own_translations(project):
    ensemble = project.work(ACROSS, "decode.beam=1").trials[-1]
    assert (ensemble.name, ensemble.model.method) == ("vote/gu/vocab=100,direction=both", "mbr")
    for source in ("gu", "en"):
        (row,), members = rows_of(project, "vote", source), rows_of(project, "base", source)
        offered = [*zip(*(text_of(each).splitlines() for each in members), strict=True)]
        for line, own in zip(text_of(row).splitlines(), offered, strict=True):
            assert line in own
            agreement = {one: sum(sentence_chrf(one, [other]).score for other in own) for one in own}
            assert agreement[line] == pytest.approx(max(agreement.values()), abs=0.1)
        assert text_of(row) not in map(text_of, members)


def test_an_ensemble_sweeps_its_own_decoding_and_its_members_translate_nothing_again(project):
    before = project.made("evaluation")
    project.work("experiments.vote.grid={decode.mbr: [0, 4]}", "experiments.base.seeds=[2, 1]")
    assert len(project.made("evaluation") - before) == 4, "the dev and test sets, both ways, with mbr 4"
    assert [row["decode.mbr"] for row in rows_of(project, "vote")] == [0, 4]
    report = methods_of(project)
    assert "In some settings of “vote” we use minimum Bayes risk decoding (Eikema and Aziz, 2020)" in report


@pytest.mark.parametrize("method", ["average", "mbr"])
def test_mbr_length_is_the_dev_sets_in_evaluations_and_in_translate(project, method):
    dev = project.folder / "dev.gu-en"
    read, written = (len(Path(f"{dev}.{language}").read_text().split()) for language in ("gu", "en"))
    lengths = f"{{decode.mbr_length: [0.2, {written / read}, dev, 5]}}"
    project.work(f"experiments.vote={{method: {method}, decode: {{mbr: 4}}, grid: {lengths}}}")
    short, given, by_dev, long = map(text_of, rows := rows_of(project, "vote"))
    assert given == by_dev
    assert len(short.split()) < len(by_dev.split()) < len(long.split())
    text = (project.folder / "test.gu-en.gu").read_text()
    assert project.run("translate", rows[2]["trial"], "--into", "en", "--language", "gu", text=text).stdout == by_dev
    assert "the dev set's number of" in methods_of(project)


def test_the_report_tests_an_ensemble_against_its_members_and_asks_for_no_more_seeds(project):
    project.work()
    report = json.loads(project.run("report", "--format=json").stdout)
    (finding,) = (each for each in report["findings"] if each["question"].startswith("Does the ensemble beat"))
    said = json.dumps(finding)
    members = [row["bleu"] for row in rows_of(project, "base") if row["script"] == "devanagari"]
    assert f"{rows_of(project, 'vote')[0]['bleu']:.2f} against {sum(members) / 2:.2f}" in said
    assert "An ensemble has one score" in said
    assert not re.search("seeds a side|[Oo]ne seed|another seed", said)
    assert "is not known whether the training data" not in json.dumps(report)


def test_best_joins_the_settings_that_are_best_on_dev(project):
    ensemble = project.work("experiments.vote={where: null, best: 1}", "metrics=[chrf]").trials[-1]
    rows = [row for row in project.rows() if row["experiment"] == "base"]
    best = max(("original", "devanagari"), key=lambda s: sum(row["dev_chrf"] for row in rows if row["script"] == s))
    assert members_of(project, ensemble) == [*dict.fromkeys(row["trial"] for row in rows if row["script"] == best)]


def test_an_ensemble_does_without_what_halving_stopped_but_waits_for_it_once_halving_is_gone(untrained):
    base = QUICK % "[0.01, 0.001, 0.0001]"
    vote, halving = (
        "experiments.vote={where: null, over: [seed, train.lr]}",
        "experiments.base.halving",
    )
    ensemble = untrained.work(base, vote, f"{halving}={{first: 2, keep: 2}}").trials[-1]
    finished = [row["trial"] for row in untrained.rows()]
    assert (len(finished), [*members_of(untrained, ensemble), ensemble.name]) == (5, finished)
    untrained.run("bundle", "study.zip")
    assert len(untrained.rows("--workspace", "study.zip")) == 5
    assert untrained.states("--set", base, "--set", vote)[ensemble.name] == "pending"


def test_an_ensemble_takes_a_member_back_once_the_rival_that_beat_it_is_gone(untrained):
    vote = "experiments.vote={where: {script: null, train.lr: [1.0e-7, 1.0e-8]}, over: [seed, train.lr]}"
    search = ("metrics=[chrf]", vote, "experiments.base={train: {max_updates: 80}, halving: {first: 60, keep: 2}}")
    beaten = untrained.work(QUICK % "[0.01, 1.0e-7, 1.0e-8]", *search).trials[-1]
    assert len(members_of(untrained, beaten)) == 2
    whole = untrained.work(QUICK % "[1.0e-7, 1.0e-8]", *search).trials[-1]
    assert len(members_of(untrained, whole)) == 4


def test_an_ensemble_that_halving_leaves_one_model_says_so(untrained):
    base = QUICK % "[0.01, 0.001]"
    untrained.work(
        base, "experiments.base={seeds: [1], halving: {first: 2}}", "experiments.vote={where: null, best: 2}"
    )
    assert "Only one model was left to join in vote/gu/" in untrained.run("report", "--format=markdown").stdout


def test_another_grids_table_shows_an_ensemble_of_a_search(untrained):
    search = "  base: {kind: bilingual, languages: [gu], grid: {vocab: [100, char]}, train: {max_updates: 4}, halving: {first: 2}}\n"  # noqa: E501
    old = taught_project(untrained.folder / "old", f"{search}  vote: {{kind: ensemble, parent: base}}\nseeds: [1, 2]\n")
    old.workspace = untrained.workspace
    old.work()
    table = f'tables.main.rows.Old="{old.folder}/grid.yaml:vote"'
    assert "Old" in untrained.run("report", "grid.yaml", "--set", table, "--out", "report").stdout


def test_a_failed_member_blocks_its_ensemble(untrained, monkeypatch):
    def trainer(step, *rest, real=model_steps.Trainer):
        if step.seed == 2:
            raise TrialError("it diverged")
        return real(step, *rest)

    overrides = QUICK % "[0.01]", "experiments.vote.where=null"
    monkeypatch.setattr(model_steps, "Trainer", trainer)
    with pytest.raises(AssertionError):
        untrained.work(*overrides)
    states = untrained.states(*(f"--set={each}" for each in overrides))
    assert ([*states.values()], untrained.made("ensemble")) == (["done", "failed", "blocked"], set())


@pytest.mark.parametrize(("keep", "left"), [("results", 0), ("best", 2)])
def test_only_the_weights_of_its_members_stay_and_only_while_it_needs_them(untrained, keep, left):
    vote = f"experiments.vote={{where: null, best: 1, keep: {keep}}}"
    untrained.work(QUICK % "[0.01, 0.001]", vote, "keep=results")
    untrained.run("gc")
    assert len([*untrained.workspace.glob("model/*/*/weights.pt")]) == left
    untrained.run("translate", "vote", text="કમ\n", status=0 if left else 2)


@pytest.mark.parametrize(("overrides", "decode"), [([], "greedy"), ([ACROSS], "sample")])
def test_an_ensemble_teaches_a_student_for_each_seed(project, overrides, decode):
    back = f"{{kind: back_translation, parent: vote, seeds: [3, 4], train: {{max_updates: 2}}, synthetic: {{decode: {decode}}}}}"  # noqa: E501
    *_, first, second = project.work(*overrides, f"experiments.back={back}").trials
    assert (first.seed, second.seed, first.model.parent) == (3, 4, None)
    assert len(project.made("synthetic")) == (2 if decode == "sample" else 1)
    (corpus,) = first.synthetic_corpora()
    (table,) = corpus_tables(Workspace(project.workspace).view().get(corpus))
    assert len(table) > 20
    written = " ".join(table["source"].to_pylist())
    assert (bool(re.search("[\u0a80-\u0aff]", written)), re.search("[\u0900-\u097f]", written)) == (True, None)
    assert "an ensemble of “vote” translates" in methods_of(project)
    project.run("translate", first.name, "--into=en", text="કમ\n")


def test_each_seeds_ensemble_may_be_a_member_of_another(project):
    over = "experiments.vote={where: null, over: [script]}"
    *_, first, second, whole = project.work(over, "experiments.all={kind: ensemble, parent: vote}").trials
    assert (first.seed, second.seed, members_of(project, whole)) == (1, 2, [first.name, second.name])
    assert "paired by seed" in " ".join(project.run("compare", "vote", "base,script=original").stdout.split())


def test_export_and_tokens_name_the_members_instead(project):
    project.work()
    for command in (["export", VOTE, "out"], ["translate", VOTE, "--tokens", "--into=en"]):
        assert re.search(r"is an ensemble.* a member: base/\S+=1 base/\S+=2\n", project.run(*command, status=2).stderr)


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ("ensemble, parent: base, over: [script], method: average", "their scripts differ; use method: mbr"),
        ("ensemble, parent: base, seeds: [1]", "would have one member; give it more `seeds`"),
        ("ensemble, parent: base, seeds: [1], best: 1", "one member; .* raise `best`"),
        ("ensemble, parent: base, over: [sead]", 'no axis "sead"; did you mean "seed"'),
        ("ensemble, parent: base, over: [direction]", "must have one direction"),
        ("ensemble, parent: base, train: {lr: 1}", "keeps its parent's train.lr"),
        ("fewshot, parent: vote, languages: [hi]", "is an ensemble; use parent: base"),
        ("embeddings, parent: vote, scripts: [gujarati, devanagari]", "is an ensemble; use parent: base"),
        ("distillation, parent: vote, grid: {start: [parent]}", "use start: scratch"),
    ],
)
def test_planning_refuses(untrained, experiment, message):
    with pytest.raises(UsageError, match=message):
        planned(untrained, f"experiments.bad={{kind: {experiment}}}")


def test_a_member_that_writes_bytes_keeps_its_longer_limit(untrained):
    *_, member, ensemble = planned(
        untrained, "experiments.base.grid.vocab=[100, bytes]", "experiments.vote.over=[seed, vocab]"
    ).trials
    assert ensemble.settings.decode.max_length_ratio == member.settings.decode.max_length_ratio > 3


def test_seeds_with_vocabularies_of_their_own_are_not_averaged(untrained):
    assert planned(untrained).trials[-1].model.method == "average"
    assert planned(untrained, "data.pairs=300").trials[-1].model.method == "mbr"
    with pytest.raises(UsageError, match="their vocabularies differ; use method: mbr"):
        planned(untrained, "data.pairs=300", "experiments.vote.method=average")


def test_the_shared_tasks_grid_runs_on_other_corpora_and_shows_the_published_scores(tmp_path):
    project, shipped = taught_project(tmp_path, lines=40), read_grid("americasnlp-2021").data
    toy = yaml.safe_load((tmp_path / "grid.yaml").read_text())["corpora"]["gu"]
    languages, checked = ["aym", "gn"], {split: each | {"checked": True} for split, each in toy.items()}
    own = {
        "corpora": dict.fromkeys(shipped["corpora"]) | dict.fromkeys(languages, checked),
        "monolingual": dict.fromkeys(shipped["corpora"]) | {"aym": {"file": toy["train"]["source"], "checked": True}},
        "experiments": {"base": {"languages": languages, "grid": {"vocab": [100]}}, "copy": {"languages": languages}},
    }
    (tmp_path / "grid.yaml").write_text(yaml.safe_dump({"extends": "americasnlp-2021", **own}))
    shrunk = ["model={dim: 16, layers: 1}", "train.max_updates=2", "decode={beam: 1, max_length_ratio: 0}"]
    trials = project.work(*shrunk, "experiments.entry.decode.mbr=3").trials
    assert members_of(project, trials[2]) == [each.name for each in trials[:2]]
    assert re.search(r"28\.30 \(.*\| 33\.60 \(", project.run("report", "--format=markdown").stdout)
    project.run("outputs", "entry", "submission")
    assert [each.name for each in sorted(tmp_path.glob("submission/*.txt"))] == ["test.es-aym.txt", "test.es-gn.txt"]
