"""Main tables, and the findings that stand beside them."""

import json
import re
from statistics import fmean
from types import SimpleNamespace

import pytest

import lexgrid
from results_store.report.caveats import caveats
from results_store.report.contents import study_report
from results_store.report.kinds import presentation_of
from results_store.storage.workspace import Workspace
from results_store.studies.launches import last_launch
from tests.support.project import MARKUP, Project

SIDES = "together,script=devanagari", "together,script=original"


def cells(table):
    return {
        (row["labels"]["system"], *column): cell
        for row in table["rows"]
        for column, cell in zip(table["columns"], row["cells"], strict=True)
    }


@pytest.fixture(scope="module")
def report(extended):
    return json.loads((extended.folder / "out/report.json").read_text())


@pytest.fixture(scope="module")
def main(report):
    return cells(report["tables"][0])


def means(rows, metric, *axes):
    found = {}
    for row in rows:
        found.setdefault(tuple(row[axis] for axis in axes), []).append(row[metric])
    return {key: fmean(scores) for key, scores in found.items()}


def test_without_tables_a_summary_of_all_experiments_comes_first_in_every_format(studied):
    (summary, *_), markdown = studied.tables(), studied.run("report", "--format=markdown").stdout
    assert [row["labels"]["system"] for row in summary["rows"]] == [MARKUP, "together", "transfer", "switching"]
    assert summary["columns"] == [["gu→en"], ["hi→en"], ["mr→en"], ["bn→en"], ["Average"]]
    assert markdown.startswith("### summary: BLEU")
    assert studied.run("report").stdout.startswith("summary: BLEU")
    assert re.search(r"\\label{(.*)}", studied.run("report", "--format=latex").stdout)[1] == "tab:summary"


def test_a_row_is_its_setting_that_is_best_on_dev_under_every_metric(extended, main):
    for language in ("gu", "hi"):
        rows = [row for row in extended.rows() if (row["experiment"], row["language"]) == ("together", language)]
        on_dev = means(rows, "dev_bleu", "script", "vocab")
        for metric in ("bleu", "ter"):
            expected = means(rows, metric, "script", "vocab")[max(on_dev, key=on_dev.get)]
            assert main[MARKUP, f"{language}→en", metric.upper()]["mean"] == pytest.approx(expected)


def test_only_a_row_with_all_of_the_baselines_languages_has_an_average(main):
    both = [main["Poor", pair, "TER"]["mean"] for pair in ("gu→en", "hi→en")]
    assert main["Poor", "Average", "TER"]["mean"] == pytest.approx(fmean(both))
    assert main["Bilingual", "Average", "TER"]["text"] == "–"


@pytest.mark.parametrize("metric", ["BLEU", "TER"])
def test_bold_and_marks_go_to_the_better_system_whichever_way_a_metric_runs(main, metric):
    assert [main[row, "gu→en", metric]["bold"] for row in ("Theirs", MARKUP, "Poor")] == [True, False, False]
    assert [main[row, "hi→en", metric]["mark"] for row in (MARKUP, "Poor")] == ["", "▽"]
    assert main["Theirs", "gu→en", "BLEU"]["mark"] == "△"
    assert (main["Theirs", "Average", metric]["bold"], main["Poor", "Average", metric]["mark"]) == (True, "▽")


def test_a_mark_rests_on_the_test_that_compare_makes(extended, main):
    (compared,) = lexgrid.compare("poor,gu", "together", workspace=extended.workspace).comparisons
    marked = main["Poor", "gu→en", "BLEU"]["against_baseline"]
    assert (marked["interval"], marked["p"]) == (compared["interval"], compared["p"])
    assert marked["p_holm"] > marked["p"]


def test_a_row_may_come_from_another_grid_and_is_tested_too(studied, main, report):
    cell = main["Bilingual", "gu→en", "BLEU"]
    assert cell["scores"] == [row["bleu"] for row in studied.rows() if row["experiment"] == MARKUP]
    assert cell["against_baseline"]["p"] is not None
    assert "Tuning is unequal" in " ".join(report["tables"][0]["notes"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("rows.Poor=togehter", 'row "Poor": "togehter": no trial fits "togehter"; did you mean "together"'),
        ("rows.Poor=poor,vocab=8k", 'no trial fits "vocab=8k"'),
        ("rows.Poor=embeddings", "selects nothing that has a score"),
        ("rows.Poor=','", "it selects nothing"),
        ("rows.Poor=gone.yaml:poor", "no grid file"),
        ("rows.Poor=quickstart:poor", 'no trial fits "poor"'),
        ("baseline=poor", 'no row "poor"; did you mean "Poor"'),
        ("metrics=[blue]", 'did you mean "bleu"'),
    ],
)
def test_a_bad_table_is_refused_where_it_is_written(extended, change, message):
    said = extended.run("plan", "grid.yaml", f"--set=tables.main.{change}", status=2).stderr
    assert (said.startswith(f"--set tables.main.{change}: "), message in said) == (True, True)


def test_people_get_words_and_no_constant_columns_and_programs_what_they_always_got(studied):
    markdown = studied.run("report", "--format=markdown").stdout
    assert "|  | vocabulary | gu→en | hi→en |" in markdown
    assert "by script and vocabulary. All have temperature 1.5." in markdown
    assert ("T=1.5" in markdown, len(re.findall("### .*: BLEU on test", markdown))) == (False, 3)
    tables = {table["name"]: table for table in studied.tables()}
    assert tables["together/test/bleu"]["columns"] == [["gu→en", "T=1.5"], ["hi→en", "T=1.5"]]
    assert tables[f"{MARKUP}/test/bleu"]["rows"][0]["labels"] == {"vocab": "100"}


def test_the_papers_layout_stays_where_all_its_axes_vary():
    markdown = lexgrid.report(from_csv="sannigrahi-bawden-2023").as_markdown()
    assert "|  | vocabulary | gu T=1.2 | gu T=1.5 | gu T=1.8 | hi T=1.2 |" in markdown


def test_the_pooled_effect_is_the_mean_over_matched_settings_for_each_language_and_overall(extended, report):
    found = json.loads(extended.run("compare", *SIDES, "--pooled", "--json").stdout)["comparisons"]
    scores = means((row for row in extended.rows() if row["experiment"] == "together"), "bleu", "language", "script")
    gains = [scores[language, "devanagari"] - scores[language, "original"] for language in ("gu", "hi")]
    assert [(each["language"], each["settings"]) for each in found] == [("gu", 2), ("hi", 2), ("overall", 2)]
    assert [each["difference"] for each in found] == pytest.approx([*gains, fmean(gains)])
    assert found[0].keys() > lexgrid.compare(*SIDES, workspace=extended.workspace).comparisons[0].keys()
    (finding,) = (each for each in report["findings"] if each["question"] == "Does transliteration help? (together)")
    assert [each["interval"] for each in finding["pooled"]] == [each["interval"] for each in found]
    assert finding["pooled"][2]["sentence"].startswith("Averaged over 2 matched settings and 2 languages, we find")


def test_children_of_one_model_are_paired_by_seed_and_others_are_not(report):
    paired = {each["question"]: {one["paired_by_seed"] for one in each["comparisons"]} for each in report["findings"]}
    assert paired["What do more examples buy? (transfer)"] == {True}
    assert paired["How far does switching scripts hurt? (switching)"] == {True}
    assert paired["Does transliteration help? (transfer)"] == {False}


def test_a_question_has_one_headline_and_advice_only_if_nothing_was_found(extended, report):
    markdown = (extended.folder / "out/report.md").read_text()
    for finding in report["findings"]:
        tests = [*finding["comparisons"], *finding["pooled"]]
        assert finding["found"] == any(each["significant"] for each in tests)
        assert len(finding["advice"]) == (not finding["found"] and not all(each["identical"] for each in tests))
        assert not any("seeds a side" in each["sentence"] for each in tests)
    shown = re.sub(r"(?s)<details>.*?</details>", "", markdown.partition("## Findings")[2])
    assert (shown.count("###"), "we find" in shown, "we find" in markdown) == (len(report["findings"]), False, True)


def test_unequal_tuning_is_named(studied):
    def said(*sides):
        return " ".join(lexgrid.compare(*sides, workspace=studied.workspace).caveats)

    assert "favours together: it is the best of 4 settings, and gu with 100 vocabulary pieces has just one" in said(
        "together", "gu,vocab=100"
    )
    assert "Tuning" not in said(*SIDES)


def test_scores_that_were_counted_in_another_way_are_neither_bold_nor_tested(extended):
    table, *_ = extended.tables("grid.yaml", "--set=experiments.theirs.bleu.tokenize=char")
    theirs = cells(table)["Theirs", "gu→en", "BLEU (13a) or character BLEU"]
    assert (theirs["bold"], theirs["mark"], cells(table)["Theirs", "gu→en", "TER"]["bold"]) == (False, "", True)
    assert "Theirs was scored on other sentences or in another way" in " ".join(table["notes"])


def test_what_was_found_leads_and_zero_shot_is_called_so(extended):
    workspace = Workspace(extended.workspace)
    first, *others = study_report(workspace.view(), last_launch(workspace)).leading
    assert re.match(r"The Devanagari script beat the original script by .* to English, zero-shot", first.headline)
    assert [each.is_found for each in (first, *others)] == sorted(
        (each.is_found for each in (first, *others)), reverse=True
    )


def test_a_cool_down_that_ran_to_its_end_is_no_caveat(studied):
    workspace = Workspace(studied.workspace)
    results = study_report(workspace.view(), last_launch(workspace)).results
    assert "max_updates" in " ".join(caveats(results))
    for model in filter(None, (each.evidence.model for each in results)):
        model.settings["train"]["schedule"] = "cooldown"
    assert "max_updates" not in " ".join(caveats(results))


@pytest.mark.parametrize(
    ("sizes", "noun"),
    [(["0"], "zero-shot models"), (["500"], "few-shot models"), (["500", "all"], "fine-tuned models")],
)
def test_only_a_few_examples_are_called_few_shot(sizes, noun):
    results = [SimpleNamespace(axes={"examples": each}, is_zero_shot=each == "0") for each in sizes]
    assert presentation_of("fewshot").noun_for(results) == noun


def test_a_dev_set_that_is_only_read_turned_round_has_its_size(tmp_path):
    files = "{hi: {test: test.hi-en.hi, dev: dev.hi-en.hi}}"
    grid = f"experiments:\n  back: {{kind: outputs, direction: from-en, files: {files}}}\n"
    (project := Project(tmp_path, grid, ("hi",))).work()
    (table,) = (each for each in project.tables() if each["name"] == "corpora")
    assert [cell["text"] for cell in table["rows"][0]["cells"]][-2:] == ["20", "40"]
    assert table["columns"][-2:] == [["dev"], ["test"]]
