"""What a launch will take: by `plan` before it, and on the display while it runs."""

import io
import json
import math

import pytest
from rich.console import Console

from benchmarks.support.without_ray import assignment_of
from orchestrator.execution.display import Display
from orchestrator.execution.forecast import Forecast, Training, trainings_of
from results_store.storage.runs import Progress
from results_store.storage.workspace import Workspace
from tests.support.project import Project
from trainables.trial import run_trial


def test_a_plan_guesses_the_time_from_the_models_size_before_anything_has_run(tmp_path):
    def hours(*options):
        estimate = json.loads(Project(tmp_path).run("plan", "seed", "--json", *options).stdout)["estimate"]
        assert estimate["guessed"] == 40
        return estimate["hours"]

    assert hours("--cpus=4") == pytest.approx(hours() / 4)
    assert hours("--set=train.max_updates=500") == pytest.approx(hours() / 10)
    assert hours("--gpus=1") < hours() / 10 < hours("--set=model.dim=1024") / 50
    assert hours("--gpus=1") == pytest.approx(hours("--gpus=1", "--set=resources.gpu=1") / 2)  # though eight share it


def test_waiting_trainings_count_at_the_pace_of_those_that_run():
    forecast = Forecast({"a": Training(100, 1), "b": Training(100, 1), "c": Training(50, 4)})
    assert forecast.seconds() is None
    forecast.note("a", Progress(activity="training", updates=20, max_updates=100, seconds_per_update=2), running=1)
    assert forecast.seconds() == 80 * 2 + 100 * 2 + 50 * 8
    forecast.forget("c")
    forecast.note("b", Progress(), running=2)
    assert forecast.seconds() == 200


@pytest.mark.parametrize("is_live", [True, False])
def test_loss_and_time_left_show_before_the_first_validation(tmp_path, monkeypatch, is_live):
    monkeypatch.setattr("trainables.training.trainer.REPORT_SECONDS", 0)
    project = Project(tmp_path)
    trials, workspace = project.prepared().trials, Workspace(project.workspace)
    console = Console(file=io.StringIO(), force_interactive=is_live, width=160)
    display = Display(console)
    display.expect(trainings_of(workspace.view(), trials))
    for record in (running := run_trial(assignment_of(trials[0], workspace, ()))):
        display.progress(record)
        if record.progress.updates:
            running.close()
    console.print(display._render()) if is_live else display.tick(math.inf)
    shown = console.file.getvalue()
    assert (record.progress.updates, record.progress.validations) == (1, 0)
    assert record.progress.recent_loss == pytest.approx(math.log(100), abs=1)  # of 100 pieces that are equally likely
    assert f"{record.progress.recent_loss:.2f}" in shown
    assert "minutes of training left" in shown
    assert (" 0:0" in shown) == is_live
