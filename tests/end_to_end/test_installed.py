import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.once import made_once

ROOT = Path(__file__).parents[2]
IN_PART = ["--only=fewshot", "--set=experiments.fewshot.languages=bn", "--reuse-workers"]
"""The real recipe and seeds, for one of the two unseen languages."""


def installed(origin, folder):
    """A new environment that has lexgrid from a wheel or from git, with no checkout beside it."""
    source, environment = folder / "source", folder / "environment"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "tests", "lexgrid-workspace", "__pycache__"))
    if origin == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True)
        (package,) = source.glob("dist/*.whl")
    else:
        for step in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b.invalid", "commit", "-m."]):
            subprocess.run(["git", "-C", source, *step], check=True, capture_output=True)
        package = f"git+{source.as_uri()}"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    # The dependencies are borrowed. A folder named this way has its own .pth files ignored, and so hides the checkout.
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = ["-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", package]
    subprocess.run([environment / "bin/python", *install], check=True, cwd=folder)
    shutil.rmtree(source)
    return environment


def run(environment, folder, *command):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        [environment / "bin" / command[0], *command[1:]], cwd=folder, env=clean, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def from_wheel(tmp_path_factory):
    return made_once("wheel", tmp_path_factory, lambda folder: installed("wheel", folder))


def test_the_quick_start_finds_its_effect_in_one_screen_even_beside_a_users_preprocess_py(from_wheel, tmp_path):
    (tmp_path / "preprocess.py").write_text("raise SystemExit('the wrong preprocess')")
    screen = run(from_wheel, tmp_path, "lexgrid", "launch", "quickstart", *IN_PART)
    assert len(screen.splitlines()) <= 20  # a blank line and the next command follow on standard error
    first = " ".join(screen.split("\n- ")[1].split())
    assert re.match(r"The Devanagari script beat the original script by [34]\d\.\d\d [^(]*, zero-shot \(", first)
    assert run(from_wheel, tmp_path, "python", "-c", "import lexgrid; print(len(lexgrid.results()))") == "24\n"


def test_git_installs_the_very_same_files(from_wheel, tmp_path):
    def files(environment):
        site = next(environment.glob("lib/*/site-packages"))
        paths = (path for path in site.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {
            str(path.relative_to(site)): path.read_bytes()
            for path in paths
            if path.name not in ("RECORD", "direct_url.json")
        }

    from_git = installed("git", tmp_path)
    assert files(from_git) == files(from_wheel)
    assert {"lexgrid.py", "lexgrid-stubs/__init__.pyi", "orchestrator/py.typed"} < files(from_git).keys()
    assert "33 trials" in run(from_git, tmp_path, "lexgrid", "plan", "quickstart")
