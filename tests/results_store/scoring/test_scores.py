"""A score says how good a translation is, and a choice rests on evidence."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from sacrebleu.metrics import BLEU, CHRF

from preprocess.errors import DataError
from results_store.storage.records import ModelRecord
from results_store.storage.workspace import Workspace
from tests.support.project import Project, case, write_pairs
from tests.support.toy import toy_pairs

SHORT = """\
experiments:
  a:
    kind: bilingual
    languages: [gu]
    grid: {vocab: [80], train.lr: [1e-9, 1e-2]}
    train: {max_updates: 120, validate_every: 20, patience: 2, warmup: 10}
"""


@pytest.fixture(scope="module")
def curly(tmp_path_factory):
    project = case("target-en", tmp_path_factory.mktemp("curly"))
    project.work()
    return project


def test_a_perfect_model_scores_over_98_against_curly_references_as_they_are_given(curly):
    row = curly.rows()[0]
    hypotheses, references = (
        path.read_text().splitlines() for path in (Path(row["hypotheses"]), curly.folder / "test.en")
    )
    assert BLEU().corpus_score(hypotheses, [references]).score == row["bleu"] > 98
    curly.run("bundle", "all.tar.xz")
    assert curly.tables("--workspace=all.tar.xz") == curly.tables()
    curly.run("report", "--out=out")
    assert "are given the Unicode form, quotes" in (curly.folder / "out/methods.md").read_text()


def test_the_spelling_is_the_dev_sets_whatever_a_test_set_has(curly):
    given, straight, *_ = (Path(row["hypotheses"]).read_text() for row in curly.rows())
    assert (given == straight, "“" in straight) == (True, True)


def test_translate_and_an_export_spell_as_the_stored_translations_do(curly, tmp_path):
    sources, stored = (curly.folder / "test.gu").read_text(), Path(curly.rows()[0]["hypotheses"]).read_text()
    assert (curly.run("translate", "a", text=sources).stdout, "“" in stored) == (stored, True)
    curly.run("export", "a", tmp_path / "model", "--format=ctranslate2")
    (tmp_path / "model/source.txt").write_text(sources)
    script = "".join(
        part.partition("```")[0] for part in (tmp_path / "model/README.md").read_text().split("```sh\n")[1:]
    )
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert (
        subprocess.check_output(["sh", "-ec", script], cwd=tmp_path / "model", env=os.environ | path, text=True)
        == stored
    )


def test_word_bleu_and_character_bleu_are_named_and_not_averaged(tmp_path):
    project = case("mixed-average", tmp_path)
    project.work("metrics=[bleu, chrf]")
    table = project.tables()[0]
    assert table["columns"] == [
        *(["en→ha", "BLEU (13a)"], ["en→ha", "chrF"], ["en→km", "character BLEU"], ["en→km", "chrF"]),
        ["Average", "chrF"],
    ]
    assert [cell["text"] for cell in table["rows"][0]["cells"][:3:2]] == ["44.82", "75.11"]
    files = f"{{ha: {tmp_path}/test.ha, km: {tmp_path}/test.km}}"
    project.work(f"experiments.again={{kind: outputs, direction: from-en, files: {files}}}")
    assert project.tables()[0]["columns"] == [["en→ha", "BLEU (13a)"], ["en→km", "character BLEU"]]
    assert '"overall"' not in project.run("compare", "again", "other", "--pooled", "--json").stdout


def test_lines_without_a_reference_are_left_out_of_every_score_and_counted(tmp_path):
    project = Project(tmp_path, "experiments: {other: {kind: outputs, files: {gu: out.en}}}", ["gu"])
    pairs = toy_pairs(60, language="gu")[20:]
    hypotheses = [target.replace("ant", "aunt") for _, target in pairs]
    (tmp_path / "out.en").write_text("\n".join(hypotheses))
    write_pairs(
        tmp_path / "test.gu-en", "gu", [(source, " " if n < 10 else target) for n, (source, target) in enumerate(pairs)]
    )
    project.work()
    project.run("scores", "export", "texts")
    next(tmp_path.glob("texts/*/*.hyp")).with_suffix(".mine").write_text("0\n" * 10 + "0.5\n" * 30)
    project.run("scores", "import", "mine", "texts")
    (row,), scored = project.rows(), (hypotheses[10:], [[target for _, target in pairs[10:]]])
    assert [row[name] for name in ("bleu", "chrf", "mine")] == [
        BLEU().corpus_score(*scored).score,
        CHRF().corpus_score(*scored).score,
        0.5,
    ]
    assert "Lines without a reference are not scored: 10 of 40 for gu→en." in project.tables()[0]["notes"]
    write_pairs(tmp_path / "test.gu-en", "gu", [(source, "") for source, _ in pairs])
    with pytest.raises(DataError, match="en is blank throughout"):
        project.work()


@pytest.mark.parametrize(
    ("header", "figures", "metric", "expected"),
    [
        ("chrf", ["0.188", "0.252"], "chrf", [18.8, 25.2]),
        ("bleu", ["0.4", "12"], "bleu", [0.4, 12]),
        ("chrf", ["0.8%", "25"], "chrf", [0.8, 25]),
        ("chrf", ["0.188", "25"], "chrf", "r.csv:2: chrf 0.188 may be points or a fraction; write 18.8"),
        ("bleu", ["0.25", "0.31"], "bleu", "r.csv:2: bleu 0.25 may be points or a fraction; write 25"),
    ],
)
def test_published_fractions_become_points_or_are_asked_about(tmp_path, header, figures, metric, expected):
    project = Project(tmp_path, languages=())
    rows = (f"a,{language},{figure}" for language, figure in zip(("gu", "hi"), figures, strict=True))
    (tmp_path / "r.csv").write_text("\n".join([f"experiment,language,{header}", *rows]))
    if isinstance(expected, str):
        assert expected in project.run("report", "--from=r.csv", status=2).stderr
    else:
        (table,) = project.tables("--from=r.csv", f"--metric={metric}")
        assert [cell["mean"] for cell in table["rows"][0]["cells"]] == expected
        assert ("multiplied by 100" in table["notes"][0]) == (figures[0] == "0.188")


def test_a_cell_with_fewer_seeds_than_the_others_says_so(studied):
    table = studied.tables("grid.yaml", "--set=experiments.transfer.seeds=[2]")[0]
    texts = {
        row["labels"]["system"]: [cell["text"] for cell in row["cells"] if "mean" in cell] for row in table["rows"]
    }
    assert {text[-5:] for text in texts["transfer"]} == {"(1/2)"}
    assert "/" not in "".join(texts["together"])


@pytest.fixture
def short(tmp_path):
    """No sentence has four words, so BLEU is 0 even for a perfect translation."""
    project, pairs = Project(tmp_path, SHORT, ["gu"]), toy_pairs(900, language="gu")
    pairs = list(dict.fromkeys(tuple(" ".join(side.split()[:3]) for side in pair) for pair in pairs))
    for split, part in {"dev": pairs[:20], "test": pairs[20:60], "train": pairs[60:]}.items():
        write_pairs(tmp_path / f"{split}.gu-en", "gu", part)
    return project


def test_where_bleu_is_zero_chrf_picks_the_weights_the_parent_and_the_main_tables_setting(short):
    child = "experiments.b={kind: fewshot, parent: a, best: 1, languages: gu, grid: {examples: 0}}"
    trial = short.work(child).trials[1]
    record = Workspace(short.workspace).view().get(trial.model).facts(ModelRecord)
    assert (record.chosen_by, record.best_update) == ("chrf", max(record.curve, key=lambda each: each.chrf).updates)
    assert record.best_update > record.curve[0].updates
    rows = short.rows()
    assert [(row["train.lr"], row["chrf"] > 60) for row in rows] == [(1e-9, False), (0.01, True), (0.01, True)]
    summary = short.tables()[0]
    assert summary["rows"][0]["cells"][0]["train.lr"] == 0.01
    assert "chrF decides" in summary["caption"]
    assert "No reference for gu→en has four words" in " ".join(summary["notes"])


def test_and_halving_keeps_the_setting_that_learns(short):
    short.work("experiments.a.halving={first: 40}")
    assert [row["train.lr"] for row in short.rows()] == [0.01]
    (table,) = (each for each in short.tables() if each["name"] == "a/halving")
    idle, learning = (row["cells"][0] for row in table["rows"])
    assert idle["chrf"] < learning["chrf"]
    assert f"(chrF {learning['chrf']:.2f})" in learning["text"]
