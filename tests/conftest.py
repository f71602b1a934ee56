import os

import pytest

from tests.support.cluster import TEST_ENVIRONMENT, local_cluster
from tests.support.project import MARKUP, WHOLE_STUDY, Project, write_pairs
from tests.support.toy import toy_pairs

os.environ.update(TEST_ENVIRONMENT)  # before anything imports Ray
for name in ("RAY_ADDRESS", "LEXGRID_WORKSPACE"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def cluster():
    """Two nodes, each with one core and one logical GPU."""
    with local_cluster(nodes=2) as started:
        yield started


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LEXGRID_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def studied(tmp_path_factory):
    """Every kind of experiment, finished. One name and every test sentence hold markup."""
    project = Project(tmp_path_factory.mktemp("studied"), WHOLE_STUDY, ("gu", "hi", "mr", "bn"))
    pairs = toy_pairs(60, language="gu")[20:]
    write_pairs(project.folder / "test.gu-en", "gu", [(source, f"{target} {MARKUP}") for source, target in pairs])
    project.plan = project.work()
    return project
