"""A new axis is one file and one line in a table, as docs/architecture.md says."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.project import Project

ROOT = Path(__file__).parents[1]
AXIS = """
from results_store.axes.axis import Axis, AxisQuestion, Plot

SMOOTHING = Axis(
    label="softness",
    plain="0",
    phrases={"0": "hard targets"},
    question=AxisQuestion("Do soft targets help?"),
    plot=Plot(name="softening", caption="as the targets soften"),
)
"""
ENTRY = """"train.label_smoothing": __import__("importlib").import_module("results_store.axes.smoothing").SMOOTHING,"""
EXPERIMENTS = """\
experiments:
  soft:
    kind: bilingual
    languages: [gu]
    grid: {vocab: [100], train.label_smoothing: [0.1, 0, 0.2]}
    train: {max_updates: 40}
"""


@pytest.mark.slow
def test_an_axis_gets_its_label_question_and_plot_from_one_file_and_one_line(tmp_path, monkeypatch):
    axes = shutil.copytree(ROOT / "results_store", tmp_path / "source/results_store") / "axes"
    (axes / "smoothing.py").write_text(AXIS)
    lines = (axes / "registry.py").read_text().split("\n")
    lines.insert(next(number for number, line in enumerate(lines, 1) if line.startswith("AXES")), ENTRY)
    (axes / "registry.py").write_text("\n".join(lines))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "source"), prepend=":")

    project = Project(tmp_path / "study", EXPERIMENTS, ["gu"])
    project.work()
    project.run("report", "--out", "out", env={})

    out = project.folder / "out"
    assert "| softness | gu→en |" in (out / "report.md").read_text()
    assert "varies the softness (0.1, 0, 0.2)" in (out / "methods.md").read_text()
    (finding,) = json.loads((out / "report.json").read_text())["findings"]
    assert finding["question"] == "Do soft targets help? (soft)"
    compared = [
        [each[side]["train.label_smoothing"] for side in ("first", "second")] for each in finding["comparisons"]
    ]
    assert compared == [[0.1, 0], [0.2, 0]]
    assert all("hard targets" in each["sentence"] for each in finding["comparisons"])
    assert "as the targets soften." in (out / "figures/soft-test-softening.tex").read_text()
    assert (out / "figures/soft-test-softening.png").exists()
