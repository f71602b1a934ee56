"""The scheduler's decisions, with real trials and a real store, and without Ray."""

import shutil
from unittest.mock import Mock

import pytest

from orchestrator.execution.agenda import MEMORY_PAUSES, MOST_LOSSES, Agenda
from results_store.storage.checkpoints import Checkpoints
from results_store.storage.runs import Progress, Run
from results_store.storage.workspace import Workspace
from tests.support.in_process import records_of
from tests.support.project import Project

EXPERIMENTS = """\
experiments:
  parent: {kind: bilingual, languages: [gu], grid: {vocab: [char], decode.beam: [1, 2]}, train: {max_updates: 9}}
  child: {kind: fewshot, parent: parent, where: {decode.beam: 1}, languages: [hi], grid: {examples: [0]}}
"""


@pytest.fixture
def made(tmp_path):
    project = Project(tmp_path, EXPERIMENTS)
    plan, workspace = project.prepared(), Workspace(project.workspace)
    return Agenda(workspace, plan.study, Mock(), lambda trial: 3), workspace, plan.trials


def next_task(agenda):
    agenda.look()
    return agenda.next_task()


def test_a_model_is_trained_once_and_before_its_children(made):
    agenda, workspace, (parent, twin, child) = made
    first = next_task(agenda)
    assert (first.trial, next_task(agenda)) == (parent, None)
    records_of(first, workspace, [])
    agenda.returned(parent.name, None)
    tasks = [next_task(agenda), next_task(agenda)]
    assert [task.trial for task in tasks] == [twin, child]
    for task in tasks:
        records_of(task, workspace, [])
        agenda.returned(task.trial.name, "lost after its commit")
    assert (next_task(agenda), agenda.expects_more, agenda.failures) == (None, False, {})
    assert len([*workspace.each_artifact("model")]) == 1


def test_a_trial_starts_once_its_own_text_is_made_while_others_lack_theirs(tmp_path):
    project = Project(tmp_path, EXPERIMENTS)
    project.prepared("experiments.child=null", "experiments.parent.grid.decode.beam=[1]")
    plan = project.staged("experiments.child=null", "experiments.other={kind: bilingual, languages: [hi]}")
    agenda = Agenda(Workspace(project.workspace), plan.study, Mock(), lambda trial: 3)
    assert next_task(agenda).trial is plan.trials[0]
    assert (next_task(agenda), {step.kind for step in agenda.ready_text()}) == (None, {"corpus"})


@pytest.mark.parametrize(("loss", "cause"), [("killed", "worker died 3 times"), (None, "without storing its model")])
def test_a_trial_that_gets_no_further_fails_and_blocks_its_child(made, loss, cause):
    agenda, _, (parent, _, child) = made
    for _ in range(MOST_LOSSES):
        assert next_task(agenda).trial is parent
        agenda.returned(parent.name, loss)
    assert (next_task(agenda), agenda.expects_more, agenda.failures[child.name].state) == (None, False, "blocked")
    assert cause in agenda.failures[parent.name].cause


def test_a_failure_of_an_earlier_launch_is_tried_again_though_its_step_comes_into_sight_late(tmp_path):
    project = Project(tmp_path, EXPERIMENTS)
    plan, workspace = project.prepared(), Workspace(project.workspace)
    with Run(workspace, "earlier", workspace.view().fingerprint(plan.trials[0].model)) as run:
        run.note(failure="bad luck")
    shutil.rmtree(project.workspace / "vocabulary")
    agenda = Agenda(workspace, plan.study, Mock(), lambda trial: 3)
    project.prepare()
    assert (next_task(agenda).trial, agenda.failures) == (plan.trials[0], {})


def test_a_trial_whose_checkpoints_advance_may_lose_any_number_of_workers(made):
    agenda, workspace, (parent, *_) = made
    for updates in range(1, 3 * MOST_LOSSES):
        task = next_task(agenda)
        assert (task.trial, task.was_lost) == (parent, updates > 1)
        Checkpoints(workspace, workspace.view().recipe(parent.model)).save(updates, b"state")
        agenda.returned(parent.name, "pre-empted")
    assert not agenda.failures


def test_a_trial_that_lacks_memory_waits_longer_each_time_before_it_fails(made):
    agenda, workspace, (parent, *_) = made
    for delay in (0, *MEMORY_PAUSES):
        task = next_task(agenda)
        assert (task.trial, task.delay, agenda.failures) == (parent, delay, {})
        agenda.heard(Run(workspace, parent.name, "").record.model_copy(update={"lacked_memory": True}))
        agenda.returned(parent.name, "CUDA error: out of memory")
    assert "memory was short 5 times" in agenda.failures[parent.name].cause


def test_giving_way_to_another_launch_is_no_setback(made):
    agenda, workspace, (parent, *_) = made
    for _ in range(2 * MOST_LOSSES):
        assert next_task(agenda).trial is parent
        with Run(workspace, "rival", workspace.view().fingerprint(parent.model)):
            agenda.returned(parent.name, None)
            assert (next_task(agenda), agenda.expects_more) == (None, True)
    assert not agenda.failures


def test_what_was_saved_is_the_stores_word(made):
    agenda, workspace, (parent, *_) = made
    next_task(agenda)
    agenda.heard(Run(workspace, parent.name, "").record.model_copy(update={"progress": Progress(updates=7)}))
    agenda.is_stopping = True
    assert agenda.what_is_saved() == {parent.name: "nothing is saved; at least 7 updates are lost"}
    Checkpoints(workspace, workspace.view().recipe(parent.model)).save(8, b"state")
    agenda.returned(parent.name, None)
    assert agenda.what_is_saved() == {parent.name: "saved at update 8"}
