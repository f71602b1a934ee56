"""A new kind, axis, metric, file format or engine is one file and one line in a table, as docs/architecture.md says."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from sacrebleu.metrics import CHRF

from tests.support.project import Project, has_checkpoint, live_runs, wait_for
from tests.support.toy import toy_pairs

ROOT = Path(__file__).parents[1]
KINDS = ("orchestrator/kinds/registry.py", "KINDS")
ADDED = {
    "orchestrator.kinds.retest": (*KINDS, '"retest": {module}.Retest'),
    "orchestrator.kinds.taught": (*KINDS, '"taught": {module}.Taught'),
    "orchestrator.kinds.coached": (*KINDS, '"coached": {module}.Coached'),
    "results_store.axes.smoothing": (
        "results_store/axes/registry.py",
        "AXES",
        '"train.label_smoothing": {module}.SMOOTHING',
    ),
    "results_store.scoring.short": (
        "results_store/scoring/registry.py",
        "METRIC_BY_NAME",
        '"short": {module}.ShortChrf()',
    ),
    "trainables.engines.word_by_word": (
        "trainables/registry.py",
        "ENGINES",
        '"words": Listing("trainables.engines.word_by_word", "WordByWord", architecture="table")',
    ),
    "preprocess.readers.arrows": (
        "preprocess/ingest/formats.py",
        "FORMATS",
        '"arrows": FileFormat("arrows")',
    ),
}
RETEST = """\
metrics: [short]
experiments:
  alone: {kind: bilingual, languages: [gu], grid: {vocab: [100]}, train: {max_updates: 40}}
  again: {kind: retest, parent: alone, grid: {round: [1, 2]}}
"""
TEACHING = """\
keep: results
experiments:
  soft: {kind: bilingual, languages: [gu], grid: {vocab: [100], train.label_smoothing: [0.1, 0, 0.2]}}
  letters: {kind: bilingual, languages: [gu], grid: {vocab: [char]}}
  pupil: {kind: taught, parent: soft, best: 1}
  both: {kind: coached, parent: pupil, second: letters}
"""
WORDS = """\
experiments:
  words:
    kind: bilingual
    languages: [gu]
    grid: {vocab: [100]}
    resources: {engine: words}
    train: {lr: 0.1, patience: 100, max_updates: 1m}
  further: {kind: fewshot, parent: words, languages: [hi], grid: {examples: [20]}, train: {max_updates: 5}}
"""
SHORT_OF_MEMORY_ONCE = """
def _build(self, build=WordByWord.build, marker=__import__("pathlib").Path(__file__ + ".failed")):
    if not marker.exists():
        marker.touch()
        raise RuntimeError("CUDA error: out of memory")
    return build(self)

WordByWord.build = _build
"""
WORK = """
import sys
from results_store.storage.workspace import Workspace
from tests.support.in_process import launched
launched("grid.yaml", Workspace("lexgrid-workspace"), sys.argv[1:])
"""


@pytest.fixture
def extended(tmp_path, monkeypatch):
    """Commands that start in a new process run a copy of lexgrid that has all the additions."""
    source = tmp_path / "source"
    for package in ("orchestrator", "preprocess", "results_store", "trainables"):
        shutil.copytree(ROOT / package, source / package)
    for module, (registry, table, entry) in ADDED.items():
        file = source / f"{module.replace('.', '/')}.py"
        shutil.copy(ROOT / "tests/extensions" / file.name, file)
        lines = (source / registry).read_text().split("\n")
        place = next(number for number, line in enumerate(lines, 1) if line.startswith(table))
        lines.insert(place, entry.format(module=f"__import__('importlib').import_module('{module}')") + ",")
        (source / registry).write_text("\n".join(lines))
    monkeypatch.setenv("PYTHONPATH", str(source), prepend=":")
    return source


def work(project, *overrides):
    subprocess.run([sys.executable, "-c", WORK, *overrides], cwd=project.folder, check=True)


def lines_of(file):
    return file.read_text().splitlines()


def synthetic_corpora(project):
    return [each.parent for each in project.made("corpus") if '"synthetic"' in each.read_text()]


@pytest.mark.slow
def test_a_kind_a_metric_and_a_format_each_take_one_file_and_one_line(extended, tmp_path):
    project = Project(tmp_path / "study", RETEST, ["gu"])
    (project.folder / "pairs.arrows").write_text(
        "".join(f"{a} => {b}\n" for a, b in toy_pairs(660, language="gu")[60:])
    )
    project.run("init", "pairs.arrows", "--out", "found.yaml", env={})
    assert "gu:\n    train:\n      - {file: pairs.arrows}" in (project.folder / "found.yaml").read_text()
    work(project, "corpora.gu.train={file: pairs.arrows}")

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


@pytest.mark.slow
def test_data_from_a_model_two_parents_and_an_axis_survive_a_kill_and_run_once(extended, tmp_path):
    project, undisturbed = (Project(tmp_path / name, TEACHING, ["gu"]) for name in ("study", "undisturbed"))
    launch = project.start("launch", "grid.yaml")
    wait_for(lambda: synthetic_corpora(project) or launch.poll() is not None)
    family = psutil.Process(launch.pid).children(recursive=True)
    launch.kill()
    psutil.wait_procs(family, timeout=60)
    assert len(project.made("model")) < 6, "the kill came too late"
    project.run("gc", env={})  # the second teacher has yet to teach, and so must keep its weights
    project.run("launch", "grid.yaml")

    work(undisturbed)
    assert undisturbed.run("logs", "both").stdout.count("seed=1 on ") == 2, "it translates, and later trains"
    assert (len(project.made("model")), project.weights()) == (6, undisturbed.weights())
    sizes = [json.loads((each / "manifest.json").read_text())["facts"]["kept"] for each in synthetic_corpora(project)]
    assert max(sizes) == 2 * min(sizes)
    assert not list(project.workspace.glob("model/*/*/weights.pt"))

    project.run("gc", env={})
    made = project.made("*")
    assert "starting Ray" not in project.run("launch", "grid.yaml").stderr
    assert project.made("*") == made

    project.run("report", "--out", "out", env={})
    out = project.folder / "out"
    report = json.loads((out / "report.json").read_text())
    project.run("bundle", "study.tar.xz")
    assert project.tables("--workspace", "study.tar.xz") == project.tables()
    assert {"pupil", "both"} <= {table["title"].partition(":")[0] for table in report["tables"]}
    assert "| softness | gu→en |" in (out / "report.md").read_text()
    assert "varies the softness (0.1, 0, 0.2)" in (out / "methods.md").read_text()
    (finding,) = (each for each in report["findings"] if each["question"] == "Do soft targets help? (soft)")
    compared = [
        [each[side]["train.label_smoothing"] for side in ("first", "second")] for each in finding["comparisons"]
    ]
    assert compared == [[0.1, 0], [0.2, 0]]
    assert all("hard targets" in each["sentence"] for each in finding["comparisons"])
    assert "as the targets soften." in (out / "figures/soft-test-softening.tex").read_text()
    assert (out / "figures/soft-test-softening.png").exists()


@pytest.mark.slow
def test_an_engine_outlasts_a_shortage_and_a_kill_stops_early_and_is_reported(extended, tmp_path):
    project, undisturbed = (Project(tmp_path / name, WORDS) for name in ("study", "undisturbed"))
    work(undisturbed)
    with (extended / "trainables/engines/word_by_word.py").open("a") as file:
        file.write(SHORT_OF_MEMORY_ONCE)
    launch = project.start("launch", "grid.yaml")
    wait_for(lambda: has_checkpoint(project) or launch.poll() is not None)
    os.kill(live_runs(project)[0].pid, signal.SIGKILL)
    errors = launch.communicate(timeout=900)[1]
    assert launch.returncode == 0, errors
    assert "memory is short, so it waits 5 s; trying again" in errors
    assert "its worker was lost; continuing from its checkpoint" in errors
    assert (project.weights(), project.logs().count("on the words engine")) == (undisturbed.weights(), 3)

    row, _ = json.loads(project.run("results", "--format=json", env={}).stdout)
    assert (row["stopped_by"], row["bleu"] > 70) == ("patience", True)
    assert f"{row['bleu']:.2f}" in project.run("report", env={}).stdout
    translated = project.run("translate", "words", text=(project.folder / "test.gu-en.gu").read_text(), env={})
    assert translated.stdout == Path(row["hypotheses"]).read_text()
    assert "a table model cannot be exported" in project.run("export", "words", "out", env={}, status=2).stderr
    transformer = project.run("plan", "grid.yaml", "--json", "--set=experiments.words.resources.engine=auto", env={})
    assert {trial["state"] for trial in json.loads(transformer.stdout)["trials"]} == {"pending"}
