"""`translate` and `export`."""

import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.project import Project

TRIAL = "together,script=devanagari,vocab=120,seed=1"


@pytest.fixture
def texts(studied):
    """Gujarati test sentences in their own script, and the trial's stored hypotheses."""
    name = "together/gu+hi/script=devanagari,vocab=120,temperature=1.5/seed=1"
    (row,) = (row for row in studied.rows() if (row["trial"], row["language"]) == (name, "gu"))
    return (studied.folder / "test.gu-en.gu").read_text(), Path(row["hypotheses"]).read_text()


def test_translate_gives_the_stored_hypotheses_line_for_line(studied, texts):
    sources, stored = texts
    lines = studied.run("translate", TRIAL, text=f"{sources}\n{'કમ ' * 3000}").stdout.split("\n")
    assert lines[:40] == stored.split("\n")[:40]
    assert len(lines) == 43


@pytest.mark.parametrize("form", ["fairseq", "ctranslate2"])
@pytest.mark.slow
def test_an_export_gives_the_stored_hypotheses_by_its_own_instructions(studied, texts, tmp_path, form):
    studied.run("export", TRIAL, folder := tmp_path / "model", "--format", form)
    (folder / "source.txt").write_text(texts[0])
    script = "".join(part.partition("```")[0] for part in (folder / "README.md").read_text().split("```sh\n")[1:])
    assert "lexgrid" not in script
    assert not [file for file in folder.iterdir() if str(studied.folder).encode() in file.read_bytes()]
    for package in ("orchestrator", "preprocess", "results_store", "trainables"):
        (tmp_path / f"{package}.py").write_text("raise ImportError('an export has no lexgrid')")
    path = {
        "PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    assert subprocess.check_output(["sh", "-ec", script], cwd=folder, env=os.environ | path, text=True) == texts[1]


def test_an_ambiguous_name_lists_the_choices(studied):
    assert "fits 8 trials; name one of them:\n  together/" in studied.run("translate", "together", status=2).stderr


@pytest.mark.slow
def test_translate_answers_a_program_line_by_line(studied, texts):
    process = studied.start("translate", TRIAL)
    try:
        for source, stored in list(zip(*(text.splitlines() for text in texts), strict=True))[:2]:
            print(source, file=process.stdin, flush=True)
            assert select.select([process.stdout], [], [], 120)[0]
            assert process.stdout.readline() == f"{stored}\n"
    finally:
        process.kill()
        process.communicate()


def test_an_export_spells_awkward_text_as_lexgrid_does(studied, tmp_path):
    studied.run("export", TRIAL, folder := tmp_path / "model")
    text = f"“કમ”\u200b\u00a0 પદ … (ફલ) \r\n\n«घर»\u2581જ\u0abc, ૹ 1 000 % \n{'કમ ' * 3000}\n"
    for language in ([], ["gu"], ["hi"]):
        ours = studied.run("translate", TRIAL, "--tokens", *(f"--language={each}" for each in language), text=text)
        command = [sys.executable, "-I", folder / "tokenise.py", *language]
        assert subprocess.check_output(command, input=text, text=True) == ours.stdout


def test_a_name_that_two_grids_use_is_refused_and_grid_chooses(tmp_path):
    alone = "experiments: {a: {kind: bilingual, languages: [gu], grid: {vocab: [char]}, train: {max_updates: %d}}}"
    first, second = Project(tmp_path / "first", alone % 100), Project(tmp_path / "second", alone % 1)
    second.workspace = first.workspace
    first.work()
    sources, stored = (first.folder / "test.gu-en.gu").read_text(), Path(first.rows()[0]["hypotheses"]).read_text()
    assert not first.run("logs", "a").stderr
    second.work()
    for command in (["translate", "a"], ["export", "a", "out"], ["logs", "a"]):
        refused = first.run(*command, text=sources, status=2)
        assert f"--grid {second.folder}/grid.yaml\n  --grid {first.folder}/grid.yaml" in refused.stderr
        assert (refused.stdout, (first.folder / "out").exists()) == ("", False)
    chosen = first.run("translate", "a", "--grid=grid.yaml", text=sources)
    assert (chosen.stdout, chosen.stderr) == (stored, "")

    log = first.run("logs", "a", "--grid=grid.yaml").stdout
    assert ("at update 100;" in log, "at update 1;" in log) == (True, False)
