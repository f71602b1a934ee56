import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHRUNK = ["--only=bilingual", "--set=seeds=1", "--set=train.max_updates=5", "--set=decode.beam=1"]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_quick_start_runs_outside_the_checkout_beside_a_users_preprocess_py(tmp_path, origin):
    source, environment, folder = tmp_path / "source", tmp_path / "environment", tmp_path / "mine"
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
    subprocess.run([environment / "bin/python", *install], check=True, cwd=tmp_path)
    shutil.rmtree(source)

    folder.mkdir()
    (folder / "preprocess.py").write_text("raise SystemExit('the wrong preprocess')")
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [environment / "bin/lexgrid", "launch", "quickstart", *SHRUNK]
    done = subprocess.run(command, cwd=folder, env=clean, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "character BLEU" in done.stdout
