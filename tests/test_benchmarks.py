"""What the benchmarks stand on."""

from benchmarks.support.invented_store import invent_results
from results_store.storage.workspace import Workspace
from tests.support.project import Project


def test_an_invented_store_is_a_finished_study_with_its_scores(tmp_path):
    project = Project(tmp_path)
    plan, workspace = project.prepared(), Workspace(project.workspace)
    invent_results(workspace.view(), plan.trials)
    view = workspace.view()
    assert set(project.states().values()) == {"done"}
    assert all(view.find(step.as_stored(view)) for trial in plan.trials for step in trial.scorings(["bleu", "chrf"]))
