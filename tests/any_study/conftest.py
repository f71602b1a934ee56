import pytest

from tests.support.once import made_once
from tests.support.varied import varied_project


@pytest.fixture(scope="session")
def varied(tmp_path_factory):
    """Finished. Do not change it."""

    def make(folder):
        (project := varied_project(folder)).work()
        return project

    return made_once("varied", tmp_path_factory, make)
