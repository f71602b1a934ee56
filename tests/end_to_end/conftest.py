import shutil

import pytest

from tests.support.network.privacy import can_isolate, watched
from tests.support.once import made_once
from tests.support.project import LEXGRID, Project


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The toy grid, launched once on lexgrid's own Ray, and watched for test_privacy.py."""

    def make(folder):
        project = Project(folder)
        if can_isolate():
            project.launch, project.network = watched([LEXGRID, "launch", "grid.yaml"], folder)
        else:
            project.launch = project.run("launch", "grid.yaml")
        return project

    return made_once("undisturbed", tmp_path_factory, make)


@pytest.fixture
def launched(undisturbed, tmp_path):
    """A copy of it to change."""
    shutil.copytree(undisturbed.workspace, tmp_path / "lexgrid-workspace")
    project = Project(tmp_path)
    project.run("launch", "grid.yaml")
    return project
