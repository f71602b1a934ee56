from dataclasses import replace

import pytest

from benchmarks.support.without_ray import assignment_of
from results_store.analysis.rows import result_rows
from results_store.storage.records import ModelRecord
from results_store.storage.workspace import Workspace
from tests.support.in_process import prepared
from tests.support.project import Project
from trainables.trial import run_trial

STUDY = """\
experiments:
  together: {kind: multilingual, languages: [gu, hi], grid: {vocab: [120]}, train: {max_updates: 300}}
  transfer: {kind: fewshot, parent: together, languages: [mr], grid: {examples: [100]}, train: {max_updates: 20}}
  switching: {kind: script_switch, parent: together, into: {gu: bengali}, grid: {share: [1]}}
  embeddings: {kind: embeddings, parent: together, scripts: [gujarati, devanagari]}
"""


def test_a_study_runs_on_the_device_and_its_first_trial_goes_on_after_an_interruption(tmp_path, device):
    project, cuda = Project(tmp_path, STUDY, ("gu", "hi", "mr")), device.type == "cuda"
    workspace = Workspace(project.workspace)
    plan = prepared(tmp_path / "grid.yaml", workspace)
    on_device = {"gpu": 1, "precision": "bf16"} if cuda else {}
    assignments = [replace(assignment_of(trial, workspace, ["bleu"]), **on_device) for trial in plan.trials]
    interrupted = run_trial(assignments[0])
    before = next(record for record in interrupted if record.failure or record.progress.validations == 2)
    interrupted.close()
    for assignment in assignments:
        *_, last = run_trial(assignment)
        assert not last.failure

    assert f"continuing from the checkpoint at update {before.progress.updates}" in project.logs()
    assert "warning" not in project.logs()
    model = workspace.view().get(plan.trials[0].model).facts(ModelRecord)
    assert model.machine.device.startswith("cpu") != cuda
    assert [point.updates for point in model.curve] == [50, 100, 150, 200, 250, 300]
    assert model.curve[1].loss == pytest.approx(before.progress.loss)
    assert model.curve[2].loss < model.curve[1].loss
    bleu = {(row["experiment"], row["language"]): row["bleu"] for row in result_rows(workspace.view(), plan.study)}
    assert min(bleu["together", "gu"], bleu["transfer", "mr"]) > 15
    assert bleu["switching", "gu"] < bleu["together", "gu"] / 2
    assert workspace.view().find(plan.trials[-1].analysis)
