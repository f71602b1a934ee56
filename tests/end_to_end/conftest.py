import shutil

import pytest

from tests.support.project import Project


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The toy grid, launched once on lexgrid's own Ray."""
    project = Project(tmp_path_factory.mktemp("undisturbed"))
    project.launch = project.run("launch", "grid.yaml")
    return project


@pytest.fixture
def launched(undisturbed, tmp_path):
    """A copy of it to change."""
    shutil.copytree(undisturbed.workspace, tmp_path / "lexgrid-workspace")
    project = Project(tmp_path)
    project.run("launch", "grid.yaml")
    return project
