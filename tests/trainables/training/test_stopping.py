"""A training may be stopped anywhere, and then ends where an undisturbed one does."""

from contextlib import closing
from itertools import count, islice

import pytest
import torch

from results_store.storage.records import DevScores, ModelRecord
from results_store.storage.workspace import Workspace
from tests.support.project import Project
from trainables.engines.weights import copy_weights
from trainables.errors import Stopped
from trainables.hardware.device import CPU, Device
from trainables.stopping import never_stop
from trainables.stored import load_weights
from trainables.training import trainer as module
from trainables.training.trainer import Trainer
from trainables.training.validation import Validator

ALONE = "experiments: {a: {kind: bilingual, languages: [gu], grid: {vocab: [100]}}}"
SHORT = "train={max_updates: 25, validate_every: 10}"


def stopping_at(call):
    calls = count(1)

    def check():
        if next(calls) == call:
            raise Stopped

    return check


def training(folder, *overrides):
    project = Project(folder, ALONE)
    return project.prepared(SHORT, *overrides).trials[0].model, Workspace(project.workspace)


def trainer_of(step, workspace, device, log, check=never_stop):
    return Trainer(step, workspace.view(), device, log, resumable=False, check=check, was_lost=False, rung=None)


def outcome(step, workspace):
    model = workspace.view().get(step)
    return model.digest, [(point.updates, point.loss, point.bleu) for point in model.facts(ModelRecord).curve]


def test_a_stop_within_a_validation_saves_at_once_and_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "REPORT_SECONDS", 1e9)
    torch.set_num_threads(1)
    (step, workspace), said = training(tmp_path / "stopped"), []
    for call in (3, 1, 4):  # in the first validation, before it is made again, and in it again
        trainer = trainer_of(step, workspace, Device(CPU, "fp32"), said.append, check=stopping_at(call))
        with pytest.raises(Stopped):
            list(trainer.run())
        assert (said[-1], trainer.curve) == ("saved a checkpoint at update 10", [])
    undisturbed = training(tmp_path / "undisturbed")
    for each, store in ((step, workspace), undisturbed):
        list(trainer_of(each, store, Device(CPU, "fp32"), said.append).run())
    assert outcome(step, workspace) == outcome(*undisturbed)
    assert [updates for updates, _, _ in outcome(step, workspace)[1]] == [10, 20, 25]


def test_a_checkpoint_in_bf16_on_a_node_without_it_is_warned_of(tmp_path, monkeypatch):
    (step, workspace), said = training(tmp_path), []
    monkeypatch.setattr(module, "has_native_bf16", lambda cuda: True)
    with pytest.raises(Stopped):
        list(trainer_of(step, workspace, Device(CPU, "bf16"), said.append, check=stopping_at(2)).run())
    assert not any("warning" in line for line in said)
    monkeypatch.setattr(module, "has_native_bf16", lambda cuda: False)
    trainer_of(step, workspace, Device(CPU, "fp32"), said.append)
    assert said[-2].startswith("warning: it trains in bf16, as its checkpoint does, which this node emulates")


@pytest.mark.parametrize(
    "changes",
    [
        ["tokeniser={sampling: 0.2}", "experiments.a.grid.direction=both", "train={average: 3, stop_on: chrf}"],
        ["tokeniser={type: unigram, sampling: 0.5}", "experiments.a.grid.vocab=auto", "model={layerdrop: 0.5}"],
    ],
    ids=["dropout-both-average", "unigram-fairseq"],
)
def test_a_training_that_is_stopped_after_every_update_ends_as_an_undisturbed_one(tmp_path, monkeypatch, changes):
    monkeypatch.setattr(module, "REPORT_SECONDS", 0)
    monkeypatch.setattr("trainables.training.sampler.RESEGMENTED_PAIRS", 100)  # several rounds
    torch.set_num_threads(1)
    changes = [*changes, "train={max_updates: 14, validate_every: 4, warmup: 2}"]
    (step, workspace), undisturbed, said = training(tmp_path / "a", *changes), training(tmp_path / "b", *changes), []
    while not workspace.view().find(step):
        torch.manual_seed(len(said))  # as in another process
        with closing(trainer_of(step, workspace, Device(CPU, "fp32"), said.append).run()) as run:
            list(islice(run, 2))
    list(trainer_of(undisturbed[0], undisturbed[1], Device(CPU, "fp32"), said.append).run())
    assert sum("continuing from" in line for line in said) > 10
    assert outcome(step, workspace) == outcome(*undisturbed)
    records = [store.view().get(each).facts(ModelRecord) for each, store in ((step, workspace), undisturbed)]
    assert records[0].average_score == records[1].average_score


@pytest.mark.parametrize(("mean_scores", "averaged"), [(9.0, [10, 25]), (3.0, [])])
def test_the_mean_of_the_best_weights_is_kept_only_if_it_is_better(tmp_path, monkeypatch, mean_scores, averaged):
    (step, workspace), validated = training(tmp_path, "train={average: 2, stop_on: chrf}"), []
    chrf, bleu = iter([2.0, 1.0, 3.0, mean_scores]), iter([1.0, 9.0, 1.0, 1.0])

    def scripted(self, translator):
        validated.append(copy_weights(translator._engine.network))
        return DevScores(bleu=next(bleu), by_language={}, stop_score=next(chrf)), ""

    monkeypatch.setattr(Validator, "scores", scripted)
    list(trainer_of(step, workspace, Device(CPU, "fp32"), print).run())
    model = workspace.view().get(step)
    record, (first, _, last, _) = model.facts(ModelRecord), validated
    assert (record.averaged, record.best_update, record.average_score) == (averaged, 25, mean_scores)
    torch.testing.assert_close(
        load_weights(model), {n: (first[n] + last[n]) / 2 if averaged else last[n] for n in last}
    )
