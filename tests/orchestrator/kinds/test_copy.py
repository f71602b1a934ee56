"""The kind `copy`."""

from pathlib import Path

import pytest

from tests.support.project import Project

COPY = "experiments: {floor: {kind: copy, languages: [gu], direction: both}}"
AWKWARD = "“કમ”\u200b  પદ … જ\u0abc"


def test_a_copy_is_the_source_as_it_was_given_on_every_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project(tmp_path, COPY, ["gu"])
    for name in ("test.gu-en.gu", "dev.gu-en.gu"):
        (tmp_path / name).write_text(f"{AWKWARD} {(tmp_path / name).read_text()}")
    (tmp_path / "blind.en").write_text("“A  fig…”\n\nlast\n")
    sets = "corpora.gu.test={test: {source: test.gu-en.gu, target: test.gu-en.en}, blind: {target: blind.en}}"
    project.work(sets)
    rows = project.rows("grid.yaml", "--set", sets)
    assert [row["source_language"] for row in rows] == ["gu", "en"]
    for row in rows:
        assert Path(row["hypotheses"]).read_text() == (tmp_path / f"test.gu-en.{row['source_language']}").read_text()
        assert row["dev_chrf"] is not None
    project.run("outputs", "floor", "sent", "--grid=grid.yaml", "--set", sets)
    assert (tmp_path / "sent/blind.en-gu.txt").read_text() == (tmp_path / "blind.en").read_text()


def test_a_copy_is_never_called_another_system(tmp_path):
    (project := Project(tmp_path, COPY, ["gu"])).work()
    project.run("report", "grid.yaml", "--out", "report")
    methods, report = ((tmp_path / "report" / name).read_text() for name in ("methods.md", "report.md"))
    assert "each source sentence, unchanged, as its own translation" in methods
    assert "another system" not in methods + report
    assert "training data of" not in report
    assert "is a copy of the source text" in project.run("translate", "floor", "--grid=grid.yaml", status=2).stderr


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ("floor.direction=to-fr", "does not name the target, en"),
        ("floor.seeds=[1]", "a copy has no model, and so no `seeds`"),
        ("floor.grid={decode.beam: [1, 2]}", "changes nothing in a copy"),
        ("floor.grid={direction: [both]}", "`direction` is given twice"),
        ("child={kind: fewshot, parent: floor, languages: [gu]}", "has no model to start from"),
    ],
)
def test_a_copy_refuses_what_only_a_model_has(tmp_path, change, error):
    assert (
        error
        in Project(tmp_path, COPY, ["gu"]).run("plan", "grid.yaml", f"--set=experiments.{change}", status=2).stderr
    )
