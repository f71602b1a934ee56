"""What goes into a paper: the main table, the forest plot, the methods, the references and the grid."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import lexgrid
from results_store.report.contents import study_report
from results_store.report.figures.forest import forest
from results_store.report.methods.citations import author_and_year
from results_store.storage.workspace import Workspace
from results_store.studies.anonymity import resolved_grid
from results_store.studies.launches import last_launch
from tests.results_store.papers import not_for_a_paper
from tests.support.programs import program
from tests.support.project import Project

PAPER = r"""
\documentclass[twocolumn]{article}
\usepackage[textwidth=455pt,columnsep=17pt]{geometry}
\usepackage{booktabs,graphicx}
\sloppy
\begin{document}
See Tables \ref{tab:main} and \ref{tab:together-test-bleu}, and Figure \ref{fig:effects}.
\input{tables/main} \input{tables/together-test-bleu} \input{figures/effects} \input{methods}
\bibliographystyle{plain} \bibliography{refs}
\end{document}
"""


@pytest.fixture
def out(extended):
    return extended.folder / "out"


def test_they_compile_into_a_two_column_paper(out, tmp_path):
    shutil.copytree(out, tmp_path, dirs_exist_ok=True)
    (tmp_path / "paper.tex").write_text(PAPER)
    latex = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper"]
    for command in (latex, [program("bibtex"), "paper"], latex, latex):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    assert re.findall(r"undefined|Overfull \\hbox \(\d\d|multiply.defined", done.stdout) == []
    text = subprocess.check_output([program("pdftotext"), tmp_path / "paper.pdf", "-"], text=True)
    assert ["100% <b>ours</b>." in text, "<script>window.hacked=1" in text, "Post" in text] == [True] * 3


def test_a_table_takes_one_column_where_it_fits(out):
    floats = [
        re.search(r"\\begin{(table\*?)}", (out / f"tables/{name}.tex").read_text())[1]
        for name in ("together-test-bleu", "main")
    ]
    assert floats == ["table", "table*"]


def test_the_forest_plot_draws_every_effect_with_its_interval(extended):
    workspace = Workspace(extended.workspace)
    findings = study_report(workspace.view(), last_launch(workspace)).findings
    (drawing,) = forest(findings)
    drawn = [tuple(line.get_xdata()) for line in drawing.figure.axes[0].lines if len(line.get_xdata()) == 2]
    assert drawn == [(each.estimate.low, each.estimate.high) for finding in findings for each in finding.effects] != []
    pages = list(forest(findings * 8))
    assert (len(pages) > 1, max(page.figure.get_figheight() for page in pages) < 8) == (True, True)


def test_the_methods_are_computed_from_the_records(extended, out):
    text, rows = (out / "methods.md").read_text(), extended.rows()
    trained = {row["trial"] for row in rows if row["updates"]}
    facts = [
        "For Hindi–English, we keep 600 of 600 training pairs (train.hi-en.hi), the dev set has 20 sentences",
        "1 encoder and 1 decoder layers, a width of 32, a feed-forward width of 48 and 2 attention heads",
        "rises to 0.01 over 20 updates",
        "at 20 (300 in “together”) updates",
        "a beam of 2",
        f"Training and validating {len(trained) + 2} models in fp32",  # two are of the other grid
        rows[0]["signature"].replace("|", r"\|"),
        rows[0]["ter_signature"].replace("|", r"\|"),
        "sacreBLEU (Post, 2018)",
    ]
    assert [fact for fact in facts if fact not in text] == []
    assert "<script>" not in text


def test_the_references_are_those_that_are_cited_and_were_used(out):
    entries = set(re.findall(r"@\w+{(.*),", (out / "refs.bib").read_text()))
    assert entries == {
        key for keys in re.findall(r"\\cite{(.*?)}", (out / "methods.tex").read_text()) for key in keys.split(",")
    }
    names = {author_and_year(key) for key in entries}
    assert {"Snover et al., 2006", "Kunchukuttan, 2020", "Kudo and Richardson, 2018"} < names
    assert not {"Hermjakob et al., 2018", "Popović, 2015", "Rei et al., 2020", "Kudo, 2018"} & names


def test_the_resolved_grid_plans_the_same_finished_trials_from_the_grids_folder(studied, tmp_path):
    project = Project(tmp_path, languages=())
    shutil.copytree(studied.folder, tmp_path, dirs_exist_ok=True)
    project.run("launch", "grid.yaml")
    Path(tmp_path, "resolved.yaml").write_text(resolved_grid(last_launch(Workspace(project.workspace))))
    resolved, written = (
        json.loads(project.run("plan", grid, "--json").stdout) for grid in ("resolved.yaml", "grid.yaml")
    )
    assert (resolved, {trial["state"] for trial in resolved["trials"]}) == (written, {"done"})


@pytest.mark.slow
def test_a_papers_own_references_and_methods_stay(extended, tmp_path):
    (tmp_path / "refs.bib").write_text("mine")
    grid = extended.folder / "grid.yaml"
    gone = dict.fromkeys(("experiments.transfer", "experiments.switching", "experiments.embeddings", "tables"))
    lexgrid.report(grid, set=gone, out=tmp_path, workspace=extended.workspace)
    assert ((tmp_path / "refs.bib").read_text(), "@" in (tmp_path / "lexgrid-refs.bib").read_text()) == ("mine", True)
    assert r"\bibliography{lexgrid-refs}" in (tmp_path / "report.tex").read_text()


@pytest.mark.slow
def test_no_file_for_a_paper_has_a_key_a_command_or_advice(extended, out):
    assert not_for_a_paper(out) == []
    assert "Training ran to the limit on updates" in (out / "tables/main.tex").read_text()
    compared = lexgrid.compare("together,script=devanagari", "together,script=original", workspace=extended.workspace)
    assert "A: together with the Devanagari script" in compared.as_latex()
    assert "script=" not in compared.as_latex()
    assert "stopped at max_updates" in (out / "report.md").read_text()
