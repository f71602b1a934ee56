import os
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.cluster import TEST_ENVIRONMENT, local_cluster
from tests.support.once import made_once
from tests.support.project import MARKUP, STARTED, WHOLE_STUDY, Project, write_pairs
from tests.support.toy import toy_pairs
from tests.support.varied import varied_project

os.environ.update(TEST_ENVIRONMENT)  # before anything imports Ray
for name in ("RAY_ADDRESS", "LEXGRID_WORKSPACE", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)
STARTUP = Path(__file__).parent / "support/startup"
os.environ["PYTHONPATH"] = os.pathsep.join(
    dict.fromkeys(filter(None, [*os.getenv("PYTHONPATH", "").split(os.pathsep), str(STARTUP)]))
)
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup, the commands would not hear the hang-ups that tests send


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Tests that start Ray are slow. Two processes take those of `cluster`, and any takes one with a Ray of its own.

    Others go by the file, to share fixtures.
    """
    shared = [item for item in items if "cluster" in item.fixturenames]
    groups = {item: f"cluster-{number % 2}" for number, item in enumerate(shared)}
    for item in items:
        if starts_ray := "end_to_end" in item.path.parts or item in groups:
            item.add_marker("slow")
        if not starts_ray or "three_nodes" in item.fixturenames:
            groups[item] = item.path.stem
        if config.pluginmanager.hasplugin("xdist") and item in groups:
            item.add_marker(pytest.mark.xdist_group(groups[item]))
    # The longest first, so that none is left to run alone at the end.
    items.sort(key=lambda item: ("cluster" not in item.fixturenames, not item.get_closest_marker("slow")))


@pytest.fixture(scope="session")
def cluster(kernels):
    """Two nodes, each with one core and one logical GPU."""
    with local_cluster(nodes=2, forks=True, kernels=kernels) as started:
        yield started


@pytest.fixture(scope="session")
def kernels(tmp_path_factory):
    def make(folder):
        build = "from trainables.engines.cpu.kernels.build import kernel_problem; kernel_problem(False)"
        subprocess.run([sys.executable, "-c", build], env=os.environ | {"LEXGRID_CACHE": str(folder)}, check=True)
        return folder / "kernels"

    return made_once("kernels", tmp_path_factory, make)


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch, request, kernels):
    """A test that starts launches gets the kernels ready built."""
    monkeypatch.setenv("LEXGRID_CACHE", str(tmp_path / "cache"))
    if "end_to_end" in request.path.parts and kernels.exists():
        shutil.copytree(kernels, tmp_path / "cache/kernels")


@pytest.fixture(autouse=True)
def no_command_outlives_its_test():
    yield
    while STARTED:
        STARTED.pop().kill()


@pytest.fixture(scope="session")
def studied(tmp_path_factory):
    """Every kind of experiment, finished. One name and every test sentence hold markup. Do not change it."""

    def make(folder):
        project = Project(folder, WHOLE_STUDY, ("gu", "hi", "mr", "bn"))
        pairs = toy_pairs(60, language="gu")[20:]
        write_pairs(folder / "test.gu-en", "gu", [(source, f"{target} {MARKUP}") for source, target in pairs])
        project.work()
        return project

    project = made_once("studied", tmp_path_factory, make)
    project.plan = project.staged()
    return project


@pytest.fixture(scope="session")
def varied(tmp_path_factory):
    """A finished study with every axis. Do not change it."""

    def make(folder):
        (project := varied_project(folder)).work()
        return project

    return made_once("varied", tmp_path_factory, make)


@pytest.fixture(scope="session")
def pretrained_extra():
    if not (find_spec("transformers") and find_spec("peft")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("lexgrid[pretrained] is not installed")


@pytest.fixture(scope="session")
def tiny_nllb(pretrained_extra, tmp_path_factory):
    """A folder with a tiny random NLLB. Do not change it."""
    from tests.support.pretrained.tiny_models import tiny_model

    return tiny_model("nllb", tmp_path_factory.mktemp("pretrained") / "nllb")


@pytest.fixture
def hub(pretrained_extra, tmp_path, monkeypatch):
    """An empty hub on loopback, which this process and its commands take for the real one."""
    from tests.support.pretrained.mock_hub import mock_hub

    with mock_hub(tmp_path / "hf-home", monkeypatch) as started:
        yield started
