"""A finished study with every axis: its scores, its report, and its models in use."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from sacrebleu.metrics import BLEU

import lexgrid
from results_store.storage.records import ModelRecord
from results_store.storage.workspace import Workspace
from results_store.studies.launches import last_launch
from tests.results_store.papers import not_for_a_paper

pytestmark = pytest.mark.slow
BOTH, LATIN_OUT = "ways,script=latin,direction=both", "ways,script=latin,direction=from-en"
BLOCKS = {"gu": "[\u0a80-\u0aff ]+", "hi": "[\u0900-\u097f ]+", "en": "[a-z ]+"}


def row_of(project, source, target, experiment, **axes):
    wanted = {"source_language": source, "target_language": target, "experiment": experiment, **axes}
    (row,) = (row for row in project.rows() if wanted.items() <= row.items())
    return row


def given(project, row, side):
    return (project.folder / f"test.{row['language']}-en.{row[side]}").read_text()


def model_of(project, row):
    workspace = Workspace(project.workspace)
    trial = next(each for each in last_launch(workspace).trials if each.name == row["trial"])
    return workspace.view().get(trial.model).facts(ModelRecord)


def test_one_model_writes_the_language_that_it_is_asked_for_in_that_languages_script(varied):
    rows = [row for row in varied.rows() if row["experiment"] == "ways"]
    assert [(row["source_language"], row["target_language"]) for row in rows if row["direction"] == "both"] == [
        ("gu", "en"), ("hi", "en"), ("en", "gu"), ("en", "hi"),
    ] * 2  # fmt: skip
    for row in rows:
        assert row["bleu"] > 40
        assert all(
            re.fullmatch(BLOCKS[row["target_language"]], line)
            for line in Path(row["hypotheses"]).read_text().splitlines()
        )


def test_every_score_is_sacrebleus_on_the_stored_hypotheses_and_the_untouched_references(varied):
    for row in varied.rows():
        references = given(varied, row, "target_language")
        assert Path(row["references"]).read_text() == references
        hypotheses = Path(row["hypotheses"]).read_text().split("\n")[:-1]
        assert row["bleu"] == BLEU().corpus_score(hypotheses, [references.splitlines()]).score
        assert ("indicnlp" in row["bleu-indic_signature"]) == (row["target_language"] != "en")
        assert list(row)[-4:] == ["source_language", "target_language", "dev_chrf", "dev_bleu-indic"]


def test_validation_undoes_the_script_and_covers_each_way_at_its_share(varied):
    row = row_of(varied, "en", "gu", "ways", script="latin", direction="both")
    model = model_of(varied, row)
    assert list(model.shares) == list(model.curve[-1].by_language) == ["gu", "hi", "en→gu", "en→hi"]
    assert model.shares["en→hi"] == model.shares["hi"] == pytest.approx(model.shares["gu"] * (697 / 600) ** (1 / 1.5))
    assert min(model.curve[-1].by_language.values()) > 40
    assert model.best_update == max(model.curve, key=lambda point: point.stop_score).updates
    assert re.fullmatch("[a-zṭ \n]+", Path(row["hypotheses"]).with_name("as-written.txt").read_text())


def test_the_record_says_which_engine_ran(varied):
    rows = row_of(varied, "en", "gu", "stock"), row_of(varied, "gu", "en", "curve", **{"data.pairs": "all"})
    assert [model_of(varied, row).machine.engine for row in rows] == ["fairseq", "cpu"]


def test_an_extended_child_reads_and_writes_a_script_that_its_parent_never_saw(varied):
    for pair in (("bn", "en"), ("en", "bn")):
        plain, extended = (
            row_of(varied, *pair, "tuned", examples="300", **{"tokeniser.extend": n}) for n in ("0", "60")
        )
        assert (plain["unknown_characters"], extended["unknown_characters"]) == (1, 0)
        assert extended["bleu"] > plain["bleu"] + 30


def test_switching_leaves_a_romanised_parents_text_at_share_0_and_restores_it_at_1(varied):
    none, every = (row_of(varied, "gu", "en", "switching", share=share) for share in (0, 1))
    assert none["hypotheses"] == row_of(varied, "gu", "en", "ways", script="latin")["hypotheses"]
    assert Path(every["sources"]).read_text() == given(varied, every, "source_language")


def test_each_way_has_its_own_table_with_the_ceiling_beside_a_score_that_has_one(varied):
    tables = {table["name"]: table for table in varied.tables()}
    inward, outward = tables["ways/test/bleu"], tables["ways/test/from-en/bleu"]
    assert [[each[0] for each in table["columns"]] for table in (inward, outward)] == [
        ["gu→en", "hi→en"],
        ["en→gu", "en→hi"],
    ]
    for table in (inward, outward):
        for cell in (cell for row in table["rows"] for cell in row["cells"]):
            assert cell["text"].endswith("[max 100.0]") == (table is outward and cell["script"] == "latin")
    assert "another's tag: hi's for gu" in " ".join(tables["ablation/test/from-en/bleu"]["notes"])
    assert tables["ways/overlap"]["columns"][-1] == ["vocabulary", "pieces"]


def test_each_axis_has_its_finding_and_no_finding_mixes_two_ways(varied):
    findings = {each["question"]: each["comparisons"] for each in lexgrid.report(workspace=varied.workspace).findings}

    def sides(question, axis):
        return [(each["target_language"], each["first"][axis], each["second"][axis]) for each in findings[question]]

    assert sides("What does more data buy? (curve)", "data.pairs") == [("en", "all", "20")]
    assert sides("Does training both ways help? (ways)", "direction") == [
        ("gu", "both", "from-en"),
        ("hi", "both", "from-en"),
    ]
    assert sides("Does extending the vocabulary help? (tuned)", "tokeniser.extend") == [
        ("en", "60", "0"),
        ("bn", "60", "0"),
    ]
    assert sides("What does leaving data out cost? (ablation)", "data.without") == [
        (language, gone, "none") for language in ("gu", "hi") for gone in ("gu", "hi.second")
    ]
    assert all(
        each["interval"] for comparisons in findings.values() for each in comparisons
    )  # so on the same references
    compared = lexgrid.compare(BOTH, LATIN_OUT, workspace=varied.workspace).comparisons
    assert [each["sentence"].partition(",")[0] for each in compared] == [
        "For English to Gujarati",
        "For English to Hindi",
    ]


def test_the_figures_are_drawn_and_the_results_file_gives_the_same_scores(varied, tmp_path):
    varied.run("report", "--out", tmp_path, "--metric=bleu")
    assert not_for_a_paper(tmp_path) == []
    drawn = {path.stem for path in tmp_path.glob("figures/*.png")}
    assert {"curve-test-data-pairs", "ablation-test-from-en-data-without", "tuned-test-from-en-fewshot"} < drawn
    stored, read = (
        {table["name"]: [cell.get("mean") for row in table["rows"] for cell in row["cells"]] for table in tables}
        for tables in (varied.tables(), varied.tables("--from", tmp_path / "results.csv"))
    )
    assert len(read) == 8
    assert read.items() <= stored.items()


def test_plan_names_the_setting_that_restarts_a_model(varied):
    for change in ("ways.data.pairs=100", "ways.tokeniser.type=unigram", "ways.tokeniser.sampling=0.1"):
        trial = lexgrid.plan(
            varied.folder / "grid.yaml", set=f"experiments.{change}", workspace=varied.workspace
        ).trials[0]
        assert trial["change"].endswith(f": {change.removeprefix('ways.').partition('=')[0]} changed")


@pytest.mark.parametrize(
    ("flags", "source", "target"),
    [(["--into=guj"], "en", "gu"), (["--into=hi", "--language=en"], "en", "hi"), (["--language=gu"], "gu", "en")],
)
def test_translate_gives_the_stored_hypotheses_each_way(varied, flags, source, target):
    row = row_of(varied, source, target, "ways", script="latin", direction="both")
    translated = varied.run("translate", BOTH, *flags, text=given(varied, row, "source_language"))
    assert translated.stdout == Path(row["hypotheses"]).read_text()


def test_translate_asks_what_to_write_only_where_there_is_a_choice(varied):
    assert "writes en, gu, hi; give one of these as --into" in varied.run("translate", BOTH, status=2).stderr
    assert "writes gu, hi; give one" in varied.run("translate", LATIN_OUT, "--into=en", status=2).stderr
    assert "reads only en" in varied.run("translate", LATIN_OUT, "--into=gu", "--language=hi", status=2).stderr
    assert varied.run("translate", "stock", "--tokens", text="a").stdout == "__gu__ ▁ <0x61>\n"
    assert (
        varied.run("translate", BOTH, "--tokens", "--language=hi", "--into=gu", text="घर").stdout == "__gu__ ▁ghara\n"
    )


def run_export(folder, source, into=None):
    """By its README, with lexgrid out of reach."""
    script = "".join(part.partition("```")[0] for part in (folder / "README.md").read_text().split("```sh\n")[1:])
    (folder / "source.txt").write_text(source)
    for package in ("orchestrator", "preprocess", "results_store", "trainables"):
        (folder.parent / f"{package}.py").write_text("raise ImportError('an export has no lexgrid')")
    path = {
        "PYTHONPATH": f"{folder.parent}:{os.environ['PYTHONPATH']}",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    script = re.sub(r"--into \w+", f"--into {into}", script) if into else script
    return subprocess.check_output(["sh", "-ec", script], cwd=folder, env=os.environ | path, text=True)


@pytest.mark.parametrize("form", ["fairseq", "ctranslate2"])
@pytest.mark.parametrize(
    ("experiment", "into", "axes"), [("ways", "hi", {"script": "latin", "direction": "both"}), ("stock", "gu", {})]
)
def test_exports_of_reversed_and_deep_models_give_the_stored_hypotheses(varied, tmp_path, form, experiment, into, axes):
    row = row_of(varied, "en", into, experiment, **axes)
    varied.run("export", row["trial"], tmp_path / "model", "--format", form)
    sources, stored = (
        text.splitlines(keepends=True)[:12]
        for text in (given(varied, row, "source_language"), Path(row["hypotheses"]).read_text())
    )
    assert run_export(tmp_path / "model", "".join(sources), into) == "".join(stored)


def test_an_export_spells_and_undoes_awkward_text_as_lexgrid_does(varied, tmp_path):
    varied.run("export", BOTH, folder := tmp_path / "model")
    text, tokenise = "“કમ” file ઘર૧ थइ … \n\n", [sys.executable, "-I", folder / "tokenise.py"]
    for language in ([], ["gu"]):
        ours = varied.run(
            "translate", BOTH, "--tokens", "--into=en", *(f"--language={each}" for each in language), text=text
        )
        assert subprocess.check_output([*tokenise, *language, "--into=en"], input=text, text=True) == ours.stdout
    pieces = "▁ghara __hi__ ▁ k a <unk> m a\n\n"
    assert subprocess.check_output([*tokenise, "--undo", "--into=gu"], input=pieces, text=True) == "ઘર કમ\n\n"
