import csv
import io
import re

import pytest

from results_store.errors import StoreError
from results_store.published import Published, load_published
from results_store.report.contents import file_report
from results_store.report.results_file import ResultsFile
from tests.support.project import CASES
from tests.support.shared import shared_file

PAPER = load_published("sannigrahi-bawden-2023")
PRINTED = CASES / "sannigrahi-bawden-2023.tsv"


def rows_of(table):
    return [[*line.labels, *(cell.text for cell in line.cells)] for each in table.sections for line in each.lines]


def printed_rows(file):
    lines = file.read_text(encoding="utf-8").split("\n")
    return [line.lower().split("\t") for line in lines if re.match(r"(char|\d+[kK])\t", line)]


def test_the_papers_tables_come_out_cell_for_cell():
    assert [row for table in file_report(PAPER).tables for row in rows_of(table)] == printed_rows(PRINTED) != []


def test_the_shipped_figures_are_those_of_the_papers_text():
    assert printed_rows(shared_file("paper.txt")) == printed_rows(PRINTED)
    tables = file_report(load_published(str(shared_file("published.csv")))).tables
    assert [rows_of(table) for table in file_report(PAPER).tables] == [*map(rows_of, tables)]


def test_bold_and_italics_follow_the_papers_rules():
    _, multilingual, fewshot = file_report(PAPER).tables
    cells = [cell for section in multilingual.sections for line in section.lines for cell in line.cells]
    assert sorted(cell.text for cell in cells if cell.italic) == ["11.96", "12.56", "15.64"]
    assert [line.cells[0].bold for line in multilingual.sections[0].lines] == [False, False, True, False, False]
    assert [cell.text for cell in fewshot.sections[-1].lines[0].cells if cell.bold] == ["7.39"]


def test_best_against_best_for_transliteration():
    (found,) = (each for each in file_report(PAPER).findings if each.table.name.startswith("multilingual/translit"))
    gains = {each.languages[0]: round(each.gain_on_test, 2) for each in found.comparisons}
    assert gains == {"gu": 0.14, "hi": -1.26, "ne": 0.04}
    assert not any("significant" in sentence for sentence in found.sentences)


def test_any_axes_and_seeds_make_a_table():
    text = io.StringIO()
    rows = [("x", "de", lr, seed, score) for lr, seed, score in ((0.1, 1, 20), (0.1, 2, 22), (0.2, 1, 9), (0.2, 2, ""))]
    csv.writer(text).writerows([("experiment", "language", "train.lr", "seed", "chrf"), *rows])
    (table,) = file_report(Published(source="mine.csv", scores=text.getvalue())).tables
    assert rows_of(table) == [["0.1", "21.00 ± 1.41"], ["0.2", "9.00 (1/2)"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "mine.csv:1: the header must name"),
        ("experiment;bleu\nx;1", "mine.csv:1: the header must name"),
        ('experiment,language,bleu\n"x,gu,1', "mine.csv:2: this is not valid CSV"),
        ("experiment,language,bleu\n", "there is no result"),
        ("experiment,language,bleu\nx,gu,high", 'mine.csv:2: bleu is "high"'),
        ("experiment,language,bleu\nx,gu,nan", 'mine.csv:2: bleu is "nan"'),
        ("experiment,language,bleu\nx,gu,3,4", "mine.csv:2: 4 fields"),
        ("experiment,language,bleu\nx,gu,3\n\nx,gu,4", "mine.csv:4: this repeats mine.csv:2"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(text, message):
    with pytest.raises(StoreError, match=re.escape(message)):
        file_report(Published(source="mine.csv", scores=text))


@pytest.mark.parametrize(
    ("columns", "values"), [("source_language,target_language", "{x},gu"), ("direction", "From-{x}")]
)
def test_a_row_out_of_the_target_is_headed_so_and_its_language_stays_text(tmp_path, columns, values):
    (file := tmp_path / "scores.csv").write_text(f"experiment,language,bleu,{columns}\na,gu,9.5,{values}\n")
    (table,) = file_report(load_published(str(file))).tables
    assert table.columns == [("{x}→gu",)]


@pytest.mark.parametrize(
    "text",
    [
        "Experiment,Language,Test set,Temperature,BLEU\nbase,gu,news,1.5,13.25",
        "Table 2;;;;\r\n\r\nEXPERIMENT;language;test_set;temperature;Bleu\r\nbase;gu;news;1,5;13,25\r\n;;;;\r\n",
        'My results, final\nexperiment\tlanguage\ttest_set\ttemperature\tbleu\nbase\tgu\tnews\t1.50\t"13,25"\t\n',
    ],
)
def test_a_file_is_read_as_spreadsheets_save_it(text):
    (result,) = ResultsFile(text, "mine.csv").results
    assert (result.experiment, result.language, result.test_set) == ("base", "gu", "news")
    assert (result.axes, result.test["bleu"].score) == ({"temperature": "1.5"}, 13.25)
