"""`translate` and `export`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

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
def test_an_export_gives_the_stored_hypotheses_by_its_own_instructions(studied, texts, tmp_path, form):
    studied.run("export", TRIAL, folder := tmp_path / "model", "--format", form)
    (folder / "source.txt").write_text(texts[0])
    script = "".join(part.partition("```")[0] for part in (folder / "README.md").read_text().split("```sh\n")[1:])
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert subprocess.check_output(["sh", "-ec", script], cwd=folder, env=os.environ | path, text=True) == texts[1]


def test_an_ambiguous_name_lists_the_choices(studied):
    assert "fits 8 trials; name one of them:\n  together/" in studied.run("translate", "together", status=2).stderr
