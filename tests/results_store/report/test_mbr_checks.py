"""A second metric and the length ratio beside the chrF of translations that MBR chose."""

from pathlib import Path
from statistics import fmean

import pytest
import sacrebleu

from tests.support.once import made_once
from tests.support.project import Project

STUDY = """\
metrics: [chrf]
seeds: [1]
experiments:
  plain: {kind: multilingual, languages: [gu, hi], grid: {vocab: [120]}}
  drawn: {kind: multilingual, languages: [gu, hi], grid: {vocab: [120], decode.mbr: [0, 4]}}
  child: {kind: fewshot, parent: drawn, best: 1, languages: [hi], grid: {examples: [0]}}
"""
WHY = "MBR picks translations by chrF"


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    def make(folder):
        (project := Project(folder, STUDY)).work()
        return project

    return made_once("drawn", tmp_path_factory, make)


def tables(project, *arguments):
    return {table["name"]: table for table in project.tables("grid.yaml", *arguments)}


def test_chrf_by_mbr_stands_beside_sacrebleus_score_and_length_ratio(drawn):
    expected = {}
    for row in (row for row in drawn.rows("grid.yaml") if row["experiment"] == "drawn"):
        hypotheses, references = (Path(row[name]).read_text().splitlines() for name in ("hypotheses", "references"))
        bleu = sacrebleu.corpus_bleu(hypotheses, [references])
        expected[row["language"], row["decode.mbr"]] = {"bleu": bleu.score, "length_ratio": bleu.ratio}
    found = tables(drawn)
    cells = [cell for row in found["drawn/test/chrf"]["rows"] for cell in row["cells"] if "metric" in cell]
    assert len(cells) == 8
    for cell in cells:
        assert cell["mean"] == pytest.approx(expected[cell["language"], cell["decode.mbr"]][cell["metric"]])
    assert {len(each) for each in found["plain/test/chrf"]["columns"]} == {2}
    assert [each[0] for each in found["child/best"]["columns"]] == ["dev chrF", "BLEU", "length ratio", "outcome"]

    summary = tables(drawn, "--set=experiments.child=null", "--set=experiments.drawn.grid={decode.mbr: [4]}")["summary"]
    assert summary["columns"][-3:] == [["Average", unit] for unit in ("chrF", "BLEU", "length ratio")]
    mean = fmean(expected[language, 4]["length_ratio"] for language in ("gu", "hi"))
    assert summary["rows"][1]["cells"][-1]["mean"] == pytest.approx(mean)


def test_the_second_metric_is_the_grids_own_and_other_metrics_need_none(drawn):
    found = tables(drawn, "--set=metrics=[chrf++, chrf, ter]")
    assert [each[-1] for each in found["drawn/test/chrf++"]["columns"][:3]] == ["chrF++", "TER", "length ratio"]
    assert WHY not in str(found["drawn/test/ter"])


@pytest.mark.parametrize("form", ["markdown", "latex"])
def test_a_comparison_says_why_it_has_more_columns(drawn, form):
    said = drawn.run("compare", "drawn,decode.mbr=4", "plain", "--grid=grid.yaml", f"--format={form}").stdout
    assert all(part in said for part in (WHY, "BLEU of A", "length ratio of B"))


def test_an_ensemble_gets_them_only_if_it_votes_by_mbr(tmp_path):
    experiments = """\
metrics: [chrf, bleu]
experiments:
  base: {kind: bilingual, languages: [gu], seeds: [1, 2], grid: {vocab: [100]}, train: {max_updates: 20}}
  mean: {kind: ensemble, parent: base}
  vote: {kind: ensemble, parent: base, method: mbr}
"""
    (project := Project(tmp_path, experiments, ["gu"])).work()
    found = tables(project)
    assert [WHY in str(found[f"{name}/test/chrf"]["notes"]) for name in ("mean", "vote")] == [False, True]
    assert [each[-1] for each in found["summary"]["columns"]] == ["chrF", "BLEU", "length ratio"]
