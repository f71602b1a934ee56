import shutil

import pytest

from tests.support.once import made_once
from tests.support.project import MARKUP, Project

GRID = f"""\
metrics: [bleu, ter]
experiments:
  '{MARKUP}': null
  theirs:
    kind: outputs
    files: {{gu: perfect.gu.txt, hin: {{test: perfect.hi.txt, dev: perfect-dev.hi.txt}}}}
  poor: {{kind: outputs, files: {{gu: poor.gu.txt, hi: poor.hi.txt}}}}
  back: {{kind: outputs, direction: from-en, files: {{hi: back.hi.txt}}}}
tables:
  main:
    caption: 100% <b>ours</b>.
    baseline: '{MARKUP}'
    rows:
      Bilingual: 'OLD:gu,vocab=100'
      '{MARKUP}': together
      Theirs: theirs
      Poor: poor
"""


@pytest.fixture(scope="session")
def extended(studied, tmp_path_factory):
    """`studied` with other systems' outputs, TER and a main table. Do not change it."""

    def make(folder):
        project, old = Project(folder, languages=()), studied.folder / "grid.yaml"
        shutil.copytree(studied.workspace, project.workspace)
        (folder / "grid.yaml").write_text(f"extends: {old}\n{GRID.replace('OLD', str(old))}")
        for language in ("gu", "hi"):
            lines = (studied.folder / f"test.{language}-en.en").read_text().splitlines()
            (folder / f"perfect.{language}.txt").write_text("".join(f"{line}\n" for line in lines))
            poor = ["" if number == 2 else f"{line.split()[0]} no such words" for number, line in enumerate(lines)]
            (folder / f"poor.{language}.txt").write_text("\r\n".join([*poor, "", ""]), encoding="utf-8-sig")
        shutil.copy(studied.folder / "dev.hi-en.en", folder / "perfect-dev.hi.txt")
        shutil.copy(studied.folder / "test.hi-en.hi", folder / "back.hi.txt")
        project.prepared("tables=null", "experiments.theirs=null", "experiments.poor=null")  # the sets turned round
        project.launch = project.run("launch", "grid.yaml")
        project.run("report", "--out", "out")
        return project

    return made_once("extended", tmp_path_factory, make)


@pytest.fixture
def copied(extended, tmp_path):
    """A copy of it to change."""
    project = Project(tmp_path / "copy", languages=())
    shutil.copytree(extended.folder, project.folder, ignore=shutil.ignore_patterns("out"), dirs_exist_ok=True)
    return project
