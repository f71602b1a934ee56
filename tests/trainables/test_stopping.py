"""A training may be stopped anywhere, and then ends where an undisturbed one does."""

from itertools import count

import pytest
import torch

from results_store.storage.records import ModelRecord
from results_store.storage.workspace import Workspace
from tests.support.project import Project
from trainables.errors import Stopped
from trainables.hardware.device import Device
from trainables.training import trainer as module
from trainables.training.trainer import Trainer

ALONE = "experiments: {a: {kind: bilingual, languages: [gu], grid: {vocab: [100]}}}"
SHORT = "train={max_updates: 25, validate_every: 10}"
CPU = torch.device("cpu")


def stopping_at(call):
    calls = count(1)

    def check():
        if next(calls) == call:
            raise Stopped

    return check


def training(folder):
    project = Project(folder, ALONE)
    return project.prepared(SHORT).trials[0].model, Workspace(project.workspace)


def outcome(step, workspace):
    model = workspace.view().get(step)
    return model.digest, [(point.updates, point.loss, point.bleu) for point in model.facts(ModelRecord).curve]


def test_a_stop_within_a_validation_saves_at_once_and_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "REPORT_SECONDS", 1e9)
    torch.set_num_threads(1)
    (step, workspace), said = training(tmp_path / "stopped"), []
    for call in (3, 1, 4):  # in the first validation, before it is made again, and in it again
        trainer = Trainer(step, workspace.view(), Device(CPU, "fp32"), said.append, check=stopping_at(call))
        with pytest.raises(Stopped):
            list(trainer.run())
        assert (said[-1], trainer.curve) == ("saved a checkpoint at update 10", [])
    undisturbed = training(tmp_path / "undisturbed")
    for each, store in ((step, workspace), undisturbed):
        list(Trainer(each, store.view(), Device(CPU, "fp32"), said.append).run())
    assert outcome(step, workspace) == outcome(*undisturbed)
    assert [updates for updates, _, _ in outcome(step, workspace)[1]] == [10, 20, 25]


def test_a_checkpoint_in_bf16_on_a_node_without_it_is_warned_of(tmp_path, monkeypatch):
    (step, workspace), said = training(tmp_path), []
    monkeypatch.setattr(module, "has_native_bf16", lambda cuda: True)
    with pytest.raises(Stopped):
        list(Trainer(step, workspace.view(), Device(CPU, "bf16"), said.append, check=stopping_at(2)).run())
    assert not any("warning" in line for line in said)
    monkeypatch.setattr(module, "has_native_bf16", lambda cuda: False)
    Trainer(step, workspace.view(), Device(CPU, "fp32"), said.append)
    assert said[-2].startswith("warning: it trains in bf16, as its checkpoint does, which this node emulates")
