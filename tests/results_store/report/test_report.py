import csv
import json
import subprocess

import pytest

import lexgrid
from results_store.report.formats.latex import escape
from tests.support.programs import browser_page, program
from tests.support.project import MARKUP, Project


@pytest.fixture(scope="module")
def written(studied, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    done = studied.run("report", "--out", folder, env={"COLUMNS": "200"})
    assert "Glyph" not in done.stderr  # matplotlib's warning that it drew an empty box
    assert MARKUP in done.stdout
    return folder


def comparisons(studied, *arguments):
    return json.loads(studied.run("compare", *arguments, "--json").stdout)["comparisons"]


def test_every_figure_with_something_to_show_is_written_in_both_formats(written):
    """One temperature makes no heat map, and corpora of one size are sampled as they are."""
    kinds = {path.stem.rpartition("-")[2] for path in written.glob("figures/*.pdf")}
    assert kinds == {"effects", "script", "vocab", "overlap", "switching", "fewshot", "curves", "pca"}
    assert {path.stem for path in written.glob("figures/*.png")} == {
        path.stem for path in written.glob("figures/*.pdf")
    }


def test_the_latex_compiles_and_keeps_names_as_text(written, tmp_path):
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", f"-output-directory={tmp_path}"]
    done = subprocess.run([*command, "report.tex"], cwd=written, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    text = subprocess.check_output([program("pdftotext"), tmp_path / "report.pdf", "-"], text=True)
    assert "<script>window.hacked=1</script>" in text
    assert "sacreBLEU signature: nrefs:1" in text
    assert escape("પ हिन्दी 中") == "pa hindii {[}U+4E2D{]}"


def test_the_page_is_whole_in_a_browser_and_runs_only_its_own_script(written):
    with browser_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((written / "index.html").as_uri())
        sections = [
            "Results",
            "Findings",
            "Caveats",
            "Tables",
            "Figures",
            "Differences",
            "Translations",
            "Methods",
            "Data",
            "Failures",
        ]
        assert page.locator("h2").all_inner_texts() == sections
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert widths == [990] * len(list(written.glob("figures/*.png")))
        assert page.evaluate("[window.hacked, document.scripts.length]") == [None, 1]
        assert MARKUP in page.locator("#results").inner_text()
        assert MARKUP in page.locator("#translations td").nth(1).text_content()
        assert len([url for url in requests if not url.startswith("data:")]) == 1


def test_markdown_and_csv_keep_names_as_text(written):
    assert "<script>" not in (written / "report.md").read_text()
    with (written / "results.csv").open() as file:
        assert next(csv.DictReader(file))["experiment"] == f"'{MARKUP}"


@pytest.mark.slow
def test_a_report_replaces_only_its_own_files(studied, tmp_path):
    (tmp_path / "report.tex").write_text("my paper")
    assert "would be replaced" in studied.run("report", "--out", tmp_path, status=2).stderr
    (tmp_path / "report.tex").rename(tmp_path / "paper.tex")
    for score in ("bleu", "chrf"):
        (tmp_path / "mine.csv").write_text(f"experiment,language,{score}\nx,gu,12\n")
        studied.run("report", "--from", tmp_path / "mine.csv", "--out", tmp_path)
    assert [path.name for path in tmp_path.glob("tables/*")] == ["x-test-chrf.tex"]
    assert (tmp_path / "paper.tex").read_text() == "my paper"


def test_findings_choose_on_dev_and_name_their_confounds(studied, written):
    findings = {each["question"]: each for each in json.loads((written / "report.json").read_text())["findings"]}
    rows = [row for row in studied.rows() if (row["experiment"], row["language"]) == ("together", "gu")]
    settings = [rows[start : start + 2] for start in range(0, len(rows), 2)]
    best = max(settings, key=lambda seeds: sum(row["dev_bleu"] for row in seeds))
    (helps,) = findings["Does multilinguality help?"]["comparisons"]
    assert helps["first"]["scores"] == [row["bleu"] for row in best]
    assert "up to 100% for bn (original script)" in " ".join(
        findings["Does transliteration help? (transfer)"]["caveats"]
    )
    every = [each for finding in findings.values() for each in finding["comparisons"]]
    assert {each["significant"] for each in every} == {True, False}
    for each in every:
        assert ("a significant" in each["sentence"]) == (each["p_holm"] < 0.05)
        assert each["p_holm"] >= each["p"]
        assert (each["p"] < 0.05) == (each["interval"][0] * each["interval"][1] > 0)


def test_compare_tests_any_two_selections(studied):
    same = comparisons(studied, "together,vocab=120,script=original", "switching,share=0")
    assert [(each["language"], each["difference"], each["p"]) for each in same] == [("gu", 0, 1)]
    (one,) = comparisons(studied, "together,hi,script=original,seed=1", "together,script=devanagari", "--metric=chrf")
    assert (one["language"], one["seed_variance_known"]) == ("hi", False)
    assert "variance is unknown" in studied.run("compare", "switching,seed=1,share=0", "switching,share=1").stdout
    assert "test set in common" in studied.run("compare", "transfer", "together", status=2).stderr
    assert 'did you mean "together"' in studied.run("compare", "togther", "together", status=2).stderr


def test_published_figures_stand_beside_ours(studied, tmp_path):
    (file := tmp_path / "theirs.csv").write_text("experiment,language,script,vocab,bleu\ntogether,hi,original,120,50\n")
    report = json.loads(studied.run("report", "grid.yaml", "--set", f"published={file}", "--format=json").stdout)
    tables = {table["name"]: table["rows"] for table in report["tables"]}
    ours, theirs = (tables[f"together/test/bleu{end}"][1]["cells"][1] for end in ("", "/published"))
    assert (theirs["published"], theirs["difference"]) == (50, ours["mean"] - 50)
    shipped = studied.run("report", "--format=markdown").stdout
    assert "1,300,000 (-1,299,400)" in shipped
    assert "| પ | 0.73 (" in shipped


def test_the_rows_come_back_from_a_file_and_as_arrow(studied, written):
    def cells(*arguments):
        tables = json.loads(studied.run("report", "--format=json", *arguments).stdout)["tables"]
        rows = [row for table in tables if table["name"].endswith("/bleu") for row in table["rows"]]
        return [cell["text"] for row in rows for cell in row["cells"]]

    assert cells("--from", written / "results.csv") == cells() != []
    assert lexgrid.results(workspace=studied.workspace)["bleu"].to_pylist() == [row["bleu"] for row in studied.rows()]


def test_with_nothing_to_report_it_says_what_to_do(tmp_path):
    project = Project(tmp_path)
    assert "run `lexgrid launch GRID`" in project.run("report", status=2).stderr
    assert "run `lexgrid launch`" in project.run("report", "grid.yaml", "--out", "out").stderr
