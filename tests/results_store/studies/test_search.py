"""Searches with real trials and a real store, and without Ray."""

import json
import shutil
from dataclasses import replace
from statistics import fmean
from unittest.mock import Mock

import pytest

from benchmarks.support.without_ray import assignment_of
from orchestrator.execution.agenda import Agenda
from orchestrator.execution.display import progress_table
from results_store.storage.checkpoints import update_reached
from results_store.storage.records import ModelRecord
from results_store.storage.rungs import Rung, RungRecord
from results_store.storage.workspace import Workspace
from tests.support.in_process import records_of
from tests.support.project import Project
from trainables.errors import TrialError
from trainables.training.updater import Updater
from trainables.trial import run_trial

EXPERIMENTS = """\
seeds: [1, 2]
metrics: [chrf]
experiments:
  sweep:
    kind: bilingual
    languages: [gu]
    grid: {vocab: [100], train.lr: [1e-6, 1e-2, 2e-2, 1e-3]}
    train: {max_updates: 60, warmup: 10, validate_every: 10, stop_on: chrf, optimiser: muon, schedule: cooldown}
    halving: {first: 15, keep: 1}
  tuned: {kind: fewshot, parent: sweep, languages: [hi], grid: {examples: [20]}, train: {max_updates: 2}}
"""
NO_HALVING = "experiments.sweep.halving=null"
BEST = (NO_HALVING, "experiments.tuned.best=2")


def launch(project, *overrides, order=0, turns=999):
    """With as many workers as there are trials to start. `order` is the place of the one that ends next."""
    plan, workspace, running = project.prepared(*overrides), Workspace(project.workspace), []
    agenda = Agenda(workspace, plan.study, Mock(), lambda trial: 3)
    for _ in range(turns):
        agenda.look()
        running += iter(agenda.next_task, None)
        agenda.announce()
        if not running:
            break
        task = running.pop(order)
        for record in records_of(task, workspace, plan.study.stored_metrics):
            agenda.heard(record)
        agenda.returned(task.trial.name, None)
    return plan


@pytest.fixture
def updates(monkeypatch):
    """Each that is made, as its learning rate and seed. Those whose pair is in `failing` fail."""
    made, update = Mock(all=[], failing=[]), Updater.update

    def counted(self, batches, done):
        if (self._settings.lr, self._seed) in made.failing:
            raise TrialError("bad luck")
        made.all.append(done)
        return update(self, batches, done)

    monkeypatch.setattr(Updater, "update", counted)
    return made


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The undisturbed run, without a search."""
    project = Project(tmp_path_factory.mktemp("whole"), EXPERIMENTS)
    project.plan = launch(project, NO_HALVING, "experiments.tuned=null")
    return project


@pytest.fixture(scope="module")
def halved(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("halved"), EXPERIMENTS)
    launch(project)
    return project


def copy_of(project, tmp_path):
    shutil.copytree(project.workspace, (copy := Project(tmp_path, EXPERIMENTS)).workspace)
    copy.staged()
    return copy


def table(project, name, *arguments):
    return next(each for each in project.tables(*arguments) if each["name"] == name)


def rates(states, wanted, experiment="sweep"):
    """The learning rate of each trial in this state."""
    names = (name for name, state in states.items() if state == wanted and name.startswith(experiment))
    return [float(name.split("train.lr=")[1].split("/")[0].split(",")[0]) for name in names]


def test_the_best_at_each_rung_survives_with_all_its_seeds_and_ends_as_if_undisturbed(whole, halved):
    view, at_30 = Workspace(whole.workspace).view(), {}
    for trial in whole.plan.trials:
        curve = view.get(trial.model).facts(ModelRecord).curve
        at_30.setdefault(trial.axes["train.lr"], []).append(max(each.score for each in curve[:3]))
    winner, states = max(at_30, key=lambda rate: fmean(at_30[rate])), halved.states()
    assert rates(states, "done") == rates(states, "done", "tuned") == [winner] * 2
    assert len(rates(states, "skipped")) == len(rates(states, "skipped", "tuned")) == 6
    assert len(set(halved.weights()) & set(whole.weights())) == 2
    assert len({*halved.outcome().items()} & {*whole.outcome().items()}) == 2


def test_neither_the_order_of_finishing_nor_a_kill_changes_anything_or_costs_an_update(halved, tmp_path, updates):
    project = Project(tmp_path, EXPERIMENTS)
    launch(project, order=-1, turns=5)
    cost = json.loads(project.run("plan", "grid.yaml", "--json").stdout)["estimate"]
    assert (cost["most_updates"], cost["hours"] > 0) == (2 * (2 * 15 + 30 + 60 + 2) - 5 * 15, True)
    for turns in (3, 2, 999):
        launch(project, order=-1, turns=turns)
    assert (project.states(), project.weights()) == (halved.states(), halved.weights())
    assert len(updates.all) == 2 * (2 * 15 + 30 + 60 + 2)
    assert len(project.made("decision")) == 2


def test_without_the_key_only_what_is_missing_is_trained_and_gc_has_kept_it(whole, halved, tmp_path, updates):
    project = copy_of(halved, tmp_path)
    project.run("gc")
    assert "(stopped at update 30)" in project.run("plan", "grid.yaml").stdout
    launch(project, NO_HALVING, "experiments.tuned=null")
    assert len(updates.all) == 2 * (2 * 45 + 30)
    assert set(project.weights()) >= set(whole.weights())


def test_gc_abandons_stopped_trials_if_asked_and_the_decisions_stand(halved, tmp_path):
    project = copy_of(halved, tmp_path)
    project.run("gc", "--abandon")
    assert not [*project.workspace.glob("checkpoint/*/*/*/state.pt")]
    assert project.states() == halved.states()


def report_of(project, *arguments):
    """Without the times."""
    rows = [{key: row[key] for key in ("trial", "bleu", "chrf", "updates")} for row in project.rows()]
    return rows, project.run("report", "--format=json", *arguments).stdout, project.states()


def test_finished_models_are_judged_by_their_curves_and_those_that_lose_have_no_results(whole, tmp_path, updates):
    project = copy_of(whole, tmp_path)
    halving = "experiments.sweep.halving={first: 20, factor: 5}"
    launch(project, "experiments.tuned=null", halving, "experiments.sweep.grid.train.lr=[1e-6, 1e-2, 2e-2, 1e-3, 1e-7]")
    assert (len(updates.all), len(project.rows())) == (2 * 20, 2)


def test_a_grid_gives_the_same_report_where_its_stopped_settings_had_finished(whole, halved, tmp_path, updates):
    """No curve has the first rung, update 15, so all run that far again."""
    project = copy_of(whole, tmp_path)
    launch(project)
    assert len(updates.all) == 2 * (4 * 15 + 2)
    assert report_of(project) == report_of(halved)
    assert "fits no trial with a finished" in project.run("compare", "train.lr=1e-6", "sweep", status=2).stderr
    shutil.copy(tmp_path / "grid.yaml", tmp_path / "old.yaml")
    guest = ("grid.yaml", "--set", NO_HALVING, "--set", f'tables.main.rows.Old="{tmp_path}/old.yaml:train.lr=1e-6"')
    assert "main" not in [each["name"] for each in project.tables(*guest)]


def test_a_checkpoint_from_beyond_a_rung_is_not_taken_for_it(halved, tmp_path):
    project = Project(tmp_path, EXPERIMENTS)
    trial, workspace = project.prepared().trials[0], Workspace(project.workspace)
    for rung in (20, 15):
        list(run_trial(replace(assignment_of(trial, workspace, ()), rung=rung)))
    curves = (
        Workspace(each.workspace).view().get(Rung(trial.model, 15)).facts(RungRecord).curve
        for each in (project, halved)
    )
    first, second = ([(point.updates, point.score) for point in curve] for curve in curves)
    assert first == second
    assert update_reached(workspace.view(), trial.model) == 20


def test_the_report_says_who_stopped_where_and_shows_no_halted_score(halved):
    found = table(halved, "sweep/halving")
    outcomes = [line["cells"][-1]["stopped_at"] for line in found["rows"]]
    assert sorted(outcomes, key=str) == [15, 15, 30, None]
    assert "6 of 8 trials were stopped. The search took 240 updates, and saved 240 (50%)" in " ".join(found["notes"])
    scores = table(halved, "sweep/test/chrf")
    assert len(scores["rows"]) == 1
    assert "Not shown: 6 trials" in " ".join(scores["notes"])
    assert len(halved.rows()) == 4
    assert "4 done, 12 skipped" in halved.run("status").stdout.replace("12 skipped, 4 done", "4 done, 12 skipped")


def test_a_bundle_and_the_methods_have_the_search(halved, tmp_path):
    halved.run("bundle", tmp_path / "all.tar.xz")
    assert halved.tables("--workspace", tmp_path / "all.tar.xz") == halved.tables()
    halved.run("report", "--out", tmp_path / "out")
    methods = " ".join(next(tmp_path.glob("out/**/methods.tex")).read_text().split())
    assert "searches 4 settings by successive halving" in methods
    assert "The 6 runs that halving stopped took" in methods
    assert "Muon" in methods
    assert "had not finished" not in methods


def test_another_grids_stopped_trials_are_not_called_unfinished(halved, tmp_path):
    host = copy_of(halved, tmp_path)
    shutil.copy(tmp_path / "grid.yaml", tmp_path / "old.yaml")
    host.run(
        "report",
        tmp_path / "grid.yaml",
        "--set",
        f'tables.main.rows.Old="{tmp_path}/old.yaml:sweep"',
        "--out",
        tmp_path / "out",
    )
    methods = " ".join(next(tmp_path.glob("out/**/methods.tex")).read_text().split())
    assert "leave out 6 runs that another grid had stopped" in methods
    assert "had not finished" not in methods


def test_progress_shows_the_metric_that_halving_goes_by(tmp_path):
    project = Project(tmp_path, EXPERIMENTS)
    trial, workspace = project.prepared().trials[2], Workspace(project.workspace)
    *_, record = run_trial(replace(assignment_of(trial, workspace, ()), rung=20))
    last = workspace.view().get(Rung(trial.model, 20)).facts(RungRecord).curve[-1]
    assert last.stop_score != last.bleu
    assert record.progress.scores().startswith(f"greedy dev chrF {last.stop_score:.2f} (best")
    headings, figures = (line.plain for line in progress_table([record], 200))
    end = headings.index("greedy dev chrF") + len("greedy dev chrF")
    assert figures[:end].endswith(f" {last.stop_score:.2f}")


def test_a_selection_means_the_survivor(halved):
    assert halved.run("translate", "sweep,seed=1", text="કમ\n").stdout.endswith("\n")
    refused = halved.run("translate", "sweep,seed=1,train.lr=1e-6", status=2)
    assert "halving stopped it at update 15" in refused.stderr


def test_best_starts_only_from_the_parents_that_are_best_on_dev(whole, tmp_path):
    project = copy_of(whole, tmp_path)
    launch(project, *BEST, "metrics=[bleu]")
    by_rate = {}
    for row in whole.rows():
        by_rate.setdefault(row["train.lr"], []).append(row["dev_bleu"])
    best = sorted(by_rate, key=lambda rate: -fmean(by_rate[rate]))[:2]
    assert {row["train.lr"] for row in project.rows() if row["experiment"] == "tuned"} == set(best)
    lines = table(project, "tuned/best")["rows"]
    assert [line["cells"][0]["mean"] for line in lines] == pytest.approx([*map(fmean, by_rate.values())])
    assert sorted(line["cells"][1]["outcome"] for line in lines) == ["chosen", "chosen", "skipped", "skipped"]


def test_best_by_an_error_rate_takes_the_lowest(whole, tmp_path):
    launch(project := copy_of(whole, tmp_path), NO_HALVING, "experiments.tuned.best=1", "metrics=[ter]")
    cells = [line["cells"][0] for line in table(project, "tuned/best")["rows"]]
    assert [cell["mean"] for cell in cells if cell["went_on"]] == [min(cell["mean"] for cell in cells)]


def test_a_failed_seed_is_named_is_no_low_score_and_is_made_up_for(halved, tmp_path, updates):
    project, (winner, _) = Project(tmp_path, EXPERIMENTS), rates(halved.states(), "done")
    updates.failing += [(winner, 2), (1e-6, 1), (1e-6, 2)]
    launch(project)
    states = project.states()
    assert (rates(states, "done"), rates(states, "failed")) == ([winner], [1e-6, 1e-6, winner])
    assert f"train.lr={winner}/seed=2" in json.dumps(table(project, "sweep/halving")["notes"])
    updates.failing.clear()
    launch(project)
    assert (project.states(), project.weights()) == (halved.states(), halved.weights())


def test_other_experiments_run_while_a_rung_waits(tmp_path):
    project = Project(tmp_path, EXPERIMENTS)
    plan = project.prepared(
        "seeds=[1]",
        "experiments.other={kind: bilingual, languages: [hi], grid: {vocab: [char]}, train: {max_updates: 1}}",
    )
    workspace = Workspace(project.workspace)
    (agenda := Agenda(workspace, plan.study, Mock(), lambda trial: 3)).look()
    first, *_ = [agenda.next_task() for _ in range(4)]
    records_of(first, workspace, [])
    agenda.returned(first.trial.name, None)
    agenda.look()
    assert [task.trial.experiment for task in iter(agenda.next_task, None)] == ["other"]
