"""`translate` and `export`."""

import os
import random
import select
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from typer.testing import CliRunner

from orchestrator.commands.cli import app
from tests.support.project import Project
from trainables.decoding.engine_translator import EngineTranslator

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


def test_translate_splits_lines_into_sentences_and_keeps_their_layout(studied, texts):
    first, second = (f"{line}." for line in texts[0].split("\n")[:2])
    a, b = studied.run("translate", TRIAL, "--no-split", text=f"{first}\n{second}").stdout.splitlines()
    layout = "  - {0}  {1}\r\n\r\n* * *\n17\t{1}\n"
    with chdir(studied.folder):  # the runner's `stdout` hides carriage returns
        done = CliRunner().invoke(app, ["translate", TRIAL], input="\ufeff" + layout.format(first, second))
    assert done.stdout_bytes.decode() == layout.format(a, b)
    wrapped = f"1. {first} {second}".replace(" ", "\n   ").replace("\n  ", "", 1)
    assert studied.run("translate", TRIAL, "--document", text=f"{wrapped}\n\n{first}").stdout == f"1. {a} {b}\n\n{a}\n"
    assert "leave out" in studied.run("translate", TRIAL, "--document", "--no-split", status=2).stderr


def test_all_of_an_overlong_line_reaches_the_model_unless_it_is_taken_whole(studied, monkeypatch):
    read, translate = [], EngineTranslator.translate

    def watched(self, sentences, *arguments):
        found = translate(self, sentences, *arguments)
        read.extend(each for place, each in enumerate(sentences) if place not in found.truncated)
        return found

    monkeypatch.setattr(EngineTranslator, "translate", watched)
    word = "".join(random.Random(1).choices("कमपदरल", k=3000))
    assert "too long" not in studied.run("translate", TRIAL, "--beam=1", text=f"\n{word}").stderr
    assert sorted("".join(read)) == sorted(word)
    whole = studied.run("translate", TRIAL, "--beam=1", "--no-split", text=f"\n{word}")
    assert "warning: line 2: too long to be read whole" in whole.stderr


def test_a_translation_that_runs_to_its_limit_is_reported_by_its_line(tmp_path, monkeypatch):
    short = "train: {max_updates: 60}, decode: {max_length_ratio: 0.01, max_length_extra: 1}"
    project = Project(tmp_path, f"experiments: {{a: {{kind: bilingual, languages: [gu], {short}}}}}", ["gu"])
    project.work("experiments.a.grid.vocab=char")
    monkeypatch.setattr("orchestrator.commands.models._BYTES_AT_ONCE", 16)
    text = "\n" * 20 + "કમ પદ\nપદ કમ\n"
    assert "warning: lines 21, 22: a translation ran to its length" in project.run("translate", "a", text=text).stderr
    assert "warning: lines 21-22: " in project.run("translate", "a", "--document", text=text).stderr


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
    assert chosen.stdout == stored

    log = first.run("logs", "a", "--grid=grid.yaml").stdout
    assert ("at update 100;" in log, "at update 1;" in log) == (True, False)
