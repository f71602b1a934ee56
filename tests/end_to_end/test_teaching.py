"""A teacher's translating, on real Ray."""

import psutil

from tests.support.project import wait_for
from tests.support.taught import taught_project


def texts(project):
    """The digests of the shards' translations, and of every corpus."""
    return {kind: project.digests(kind) for kind in ("synthetic", "corpus")}


def test_a_launch_that_is_killed_while_translating_gives_the_same_text_and_the_same_student(tmp_path):
    undisturbed, project = (taught_project(tmp_path / name, lines=20_000) for name in ("undisturbed", "killed"))
    undisturbed.work()
    launch = project.prepare().start("launch", "grid.yaml")
    wait_for(lambda: project.made("synthetic") or launch.poll() is not None)
    family = psutil.Process(launch.pid).children(recursive=True)
    for process in (launch, *family):
        process.kill()
    launch.wait()
    psutil.wait_procs(family, timeout=15)
    kept = project.made("synthetic")
    assert 0 < len(kept) < len(undisturbed.made("synthetic")) == 10
    said = project.run("launch", "grid.yaml").stderr
    assert "its teacher has translated 20,000 of 20,000 sentences" in said
    assert (len(project.made("synthetic")), kept < project.made("synthetic")) == (10, True)
    assert texts(project) == texts(undisturbed)
    assert (project.weights(), project.outcome()) == (undisturbed.weights(), undisturbed.outcome())
