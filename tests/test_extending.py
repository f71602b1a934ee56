"""A new kind, metric or file format is one file and one line in a table, as docs/architecture.md says."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sacrebleu.metrics import CHRF

from tests.support.project import Project
from tests.support.toy import toy_pairs

ROOT = Path(__file__).parents[1]
KIND = """
from typing import ClassVar
from pydantic import BaseModel
from orchestrator.kinds.child import Child
from results_store.report.conclusions.comparisons import Alternative
from results_store.report.conclusions.questions import Question
from results_store.report.kinds import Presentation

class RetestAxes(BaseModel, frozen=True):
    round: int = 1

class RetestPresentation(Presentation):
    columns, sections = ("round",), ()

    def questions(self, experiment, settings):
        contrast = Alternative("one", settings[:1]), Alternative("two", settings[1:])
        yield Question("again", "Is it the same?", [contrast])

class Retest(Child, frozen=True):
    Axes: ClassVar = RetestAxes
    presentation: ClassVar = RetestPresentation()

    def children(self, expansion, parent, point):
        yield expansion.trial(point, parent.languages, parent.model, parent.script, parent.corpora, parent=parent)
"""
METRIC = """
from results_store.scoring.chrf import Chrf

class ShortChrf(Chrf):
    def label(self, tokenize):
        return "short chrF"

    def sacrebleu(self, tokenize, lowercase):
        from sacrebleu.metrics import CHRF
        return CHRF(char_order=2)
"""
FORMAT = """
from preprocess.readers.files import source_lines

def read(reading):
    return (tuple(line.split(" => ")) for line in source_lines(reading.locations[0], reading))

def languages(reading):
    return ["gu"]
"""
ADDED = [
    *(
        (
            (f"orchestrator/kinds/{kind}.py", (ROOT / f"tests/extensions/{kind}.py").read_text()),
            ("orchestrator/kinds/registry.py", "KINDS", f'"{kind}": {{module}}.{kind.title()}'),
        )
        for kind in ("taught", "coached")
    ),
    (
        ("orchestrator/kinds/retest.py", KIND),
        ("orchestrator/kinds/registry.py", "KINDS", '"retest": {module}.Retest'),
    ),
    (
        ("results_store/scoring/short.py", METRIC),
        ("results_store/scoring/registry.py", "METRIC_BY_NAME", '"short": {module}.ShortChrf()'),
    ),
    (
        ("preprocess/readers/arrows.py", FORMAT),
        (
            "preprocess/ingest/formats.py",
            "FORMATS",
            '"arrows": FileFormat(module="arrows", read="read", preview="languages")',
        ),
    ),
]
EXPERIMENTS = """\
metrics: [short]
experiments:
  alone: {kind: bilingual, languages: [gu], grid: {vocab: [100]}, train: {max_updates: 40}}
  again: {kind: retest, parent: alone, grid: {round: [1, 2]}}
"""
WORK = """
from results_store.storage.workspace import Workspace
from tests.support.in_process import launched
launched("grid.yaml", Workspace("lexgrid-workspace"), ["corpora.gu.train={file: pairs.arrows}"])
"""


@pytest.fixture
def extended(tmp_path, monkeypatch):
    """Commands that start in a new process run a copy of lexgrid that has all the additions."""
    source = tmp_path / "source"
    for package in ("orchestrator", "preprocess", "results_store", "trainables"):
        shutil.copytree(ROOT / package, source / package)
    for (file, code), (registry, table, entry) in ADDED:
        (source / file).write_text(code)
        module = f"__import__('importlib').import_module('{file.removesuffix('.py').replace('/', '.')}')"
        lines = (source / registry).read_text().split("\n")
        lines.insert(
            next(n for n, line in enumerate(lines, 1) if line.startswith(table)), f"{entry.format(module=module)},"
        )
        (source / registry).write_text("\n".join(lines))
    monkeypatch.setenv("PYTHONPATH", str(source), prepend=":")


@pytest.mark.slow
def test_a_kind_a_metric_and_a_format_each_take_one_file_and_one_line(extended, tmp_path):
    project = Project(tmp_path / "study", EXPERIMENTS, ["gu"])
    (project.folder / "pairs.arrows").write_text(
        "".join(f"{a} => {b}\n" for a, b in toy_pairs(660, language="gu")[60:])
    )
    project.run("init", "pairs.arrows", "--out", "found.yaml", env={})
    assert "gu:\n    train:\n      - {file: pairs.arrows}" in (project.folder / "found.yaml").read_text()
    subprocess.run([sys.executable, "-c", WORK], cwd=project.folder, check=True)

    report = json.loads(project.run("report", "--format=json", env={}).stdout)
    (table,) = (table for table in report["tables"] if table["title"] == "again: short chrF on test")
    assert table["columns"] == [["round 1"], ["round 2"]]
    (hypotheses,) = (
        file for file in project.workspace.glob("evaluation/*/*/hypotheses.txt") if len(lines_of(file)) == 40
    )
    expected = CHRF(char_order=2).corpus_score(lines_of(hypotheses), [lines_of(project.folder / "test.gu-en.en")])
    assert table["rows"][0]["cells"][0]["mean"] == pytest.approx(expected.score)
    (finding,) = report["findings"]
    assert (finding["question"], finding["comparisons"][0]["p"]) == ("Is it the same?", 1)


def lines_of(file):
    return file.read_text().splitlines()
