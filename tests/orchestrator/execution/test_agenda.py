"""The scheduler's decisions, with real trials and a real store, and without Ray."""

from unittest.mock import Mock

import pytest

from benchmarks.support.without_ray import finish
from orchestrator.execution import agenda as module
from orchestrator.execution.agenda import MOST_LOSSES, Agenda
from results_store.storage.checkpoints import Checkpoints
from results_store.storage.runs import Progress, Run
from results_store.storage.workspace import Workspace
from tests.support.project import Project

EXPERIMENTS = """\
experiments:
  parent: {kind: bilingual, languages: [gu], grid: {vocab: [char], decode.beam: [1, 2]}, train: {max_updates: 9}}
  child: {kind: fewshot, parent: parent, where: {decode.beam: 1}, languages: [hi], grid: {examples: [0]}}
"""


@pytest.fixture
def made(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_LOOK_AGAIN_SECONDS", 0)
    project = Project(tmp_path, EXPERIMENTS)
    trials, workspace = project.prepared().trials, Workspace(project.workspace)
    return Agenda(workspace, trials, Mock()), workspace, trials


def states(agenda):
    return [outcome.state for outcome in agenda.outcomes.values()]


def test_a_model_is_trained_once_and_before_its_children(made):
    agenda, workspace, (parent, twin, child) = made
    assert (agenda.next_trial(), agenda.next_trial()) == (parent, None)
    finish(parent.assignment(workspace, [], False, "fp32"))
    agenda.returned(parent.name, None)
    assert [agenda.next_trial() for _ in range(3)] == [twin, child, None]
    for trial in (twin, child):
        finish(trial.assignment(workspace, [], False, "fp32"))
        agenda.returned(trial.name, "lost after its commit")
    assert (agenda.is_finished, states(agenda)) == (True, ["done"] * 3)


@pytest.mark.parametrize(("loss", "cause"), [("killed", "worker died 3 times"), (None, "without storing its model")])
def test_a_trial_that_gets_no_further_fails_and_blocks_its_child(made, loss, cause):
    agenda, _, (parent, _, child) = made
    for _ in range(MOST_LOSSES):
        assert agenda.next_trial() is parent
        agenda.returned(parent.name, loss)
    assert (agenda.next_trial(), agenda.is_finished, agenda.outcomes[child.name].state) == (None, True, "blocked")
    assert cause in agenda.outcomes[parent.name].cause


def test_a_trial_whose_checkpoints_advance_may_lose_any_number_of_workers(made):
    agenda, workspace, (parent, *_) = made
    for updates in range(1, 3 * MOST_LOSSES):
        assert agenda.next_trial() is parent
        Checkpoints(workspace, workspace.view().recipe(parent.model)).save(updates, b"state")
        agenda.returned(parent.name, "pre-empted")
    assert (states(agenda), agenda.was_lost(parent.name)) == ([], True)


def test_giving_way_to_another_launch_is_no_setback(made):
    agenda, workspace, (parent, *_) = made
    for _ in range(2 * MOST_LOSSES):
        assert agenda.next_trial() is parent
        with Run(workspace, "rival", workspace.view().fingerprint(parent.model)):
            agenda.returned(parent.name, None)
            assert agenda.next_trial() is None
    assert states(agenda) == []


def test_what_was_saved_is_the_stores_word(made):
    agenda, workspace, (parent, *_) = made
    agenda.next_trial()
    agenda.heard(Run(workspace, parent.name, "").record.model_copy(update={"progress": Progress(updates=7)}))
    agenda.is_stopping = True
    assert agenda.what_is_saved() == {parent.name: "nothing is saved; at least 7 updates are lost"}
    Checkpoints(workspace, workspace.view().recipe(parent.model)).save(8, b"state")
    agenda.returned(parent.name, None)
    assert (agenda.what_is_saved(), agenda.next_trial()) == ({parent.name: "saved at update 8"}, None)
