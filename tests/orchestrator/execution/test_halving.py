"""A search under Ray Tune."""

from tests.support.project import Project, wait_for

EXPERIMENTS = """\
experiments:
  sweep:
    kind: bilingual
    languages: [gu]
    grid: {vocab: [100], train.lr: [1e-6, 1e-2, 1e-3, 1e30]}
    train: {max_updates: 100, stop_on: chrf}
    halving: {first: 40, keep: 2}
  tuned: {kind: fewshot, parent: sweep, best: 1, languages: [hi], grid: {examples: [20]}, train: {max_updates: 2}}
"""


def test_a_killed_search_goes_on_and_a_finished_one_starts_no_ray(tmp_path, cluster):
    project = Project(tmp_path, "metrics: [chrf]\n" + EXPERIMENTS).prepare()
    killed = project.start("launch", "grid.yaml", "--address", cluster.address)
    wait_for(lambda: project.made("rung"))
    killed.kill()
    done = project.run("launch", "grid.yaml", "--address", cluster.address, status=1)
    assert list(project.states().values()) == [
        *("skipped", "done", "done", "failed"),
        *("skipped", "done", "skipped", "blocked"),
    ]
    assert "skipped, as halving stopped it at update 40" in done.stderr
    assert "where halving stopped each setting" in project.run("report").stdout
    again = project.run("launch", "grid.yaml", "--set", "experiments.sweep.grid.train.lr=[1e-6, 1e-2, 1e-3]")
    assert "6 trials: 3 done, 3 skipped, 0 to run" in again.stderr
    assert "starting Ray" not in again.stderr


def test_finished_models_run_again_to_rungs_that_their_curves_lack(tmp_path, cluster):
    project, rates = Project(tmp_path, EXPERIMENTS), "experiments.sweep.grid.train.lr=[1e-6, 1e-2, 1e-5, 1e-4]"
    changes = (rates, "experiments.tuned=null", "experiments.sweep.train.max_updates=50")
    project.work(*changes, "experiments.sweep.halving=null")
    project.run("gc")  # their token ids
    models, halving = project.made("model"), "experiments.sweep.halving={first: 20, keep: 1}"
    project.run("launch", "grid.yaml", "--address", cluster.address, *(f"--set={each}" for each in (*changes, halving)))
    assert (project.made("model"), len(project.made("rung"))) == (models, 4 + 2)
    assert [row["train.lr"] for row in project.rows()] == [0.01]
