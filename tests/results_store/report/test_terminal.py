import io
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

from results_store.report.contents import study_report
from results_store.report.formats.screen import print_screen
from results_store.report.formats.terminal import print_tables
from results_store.report.table import Cell, Line, Section, Table
from results_store.storage.workspace import Workspace
from results_store.studies.launches import last_launch
from results_store.studies.study import MainTable, TableRow


def drawn(width, label="[bold]4k", **options):
    cells = [Cell("1.00", bold=True), Cell("22.00"), Cell("3.00", italic=True), Cell("4.00")]
    table = Table(
        name="scores",
        title="Scores",
        label_headings=["vocab"],
        columns=[("gu", "T=1"), ("gu", "T=2"), ("hi", "T=1"), ("hi", "T=2")],
        sections=[Section("original", [Line([label], cells)])],
    )
    print_tables([table], Console(file=(file := io.StringIO()), width=width, **options))
    return file.getvalue().strip().split("\n")[1:]


def test_cells_stand_under_their_headings():
    assert drawn(80) == [
        "          gu     gu     hi     hi",
        "vocab     T=1    T=2    T=1    T=2",
        "───────────────────────────────────",
        "original",
        "[bold]4k  1.00*  22.00  3.00†  4.00",
    ]


def test_a_wide_table_is_split_between_groups_and_repeats_its_labels():
    assert [line for line in drawn(30) if "4k" in line] == ["[bold]4k  1.00*  22.00", "[bold]4k  3.00†  4.00"]


@pytest.mark.parametrize("width", [14, 25, 40])
def test_a_long_label_is_folded_and_nothing_is_lost(width):
    lines = drawn(width, "漢" * 30)
    assert max(map(cell_len, lines)) <= width
    assert "".join(lines).count("漢") == 30 * sum("─" in line for line in lines)
    assert all(figure in "".join(lines) for figure in ("1.00*", "22.00", "3.00†", "4.00"))


def test_a_terminal_gets_bold_and_italics():
    last = drawn(80, force_terminal=True, color_system="standard")[-1]
    assert "\x1b[1m1.00*" in last
    assert "\x1b[3m3.00†" in last


def screen_of(project, **changes):
    """The report of a project's study, as changed, and the lines of its screen."""
    workspace = Workspace(project.workspace)
    study = last_launch(workspace)
    study = replace(study, **{field: change(study) for field, change in changes.items()})
    report = study_report(workspace.view(), study, notes=["A leak."])
    print_screen(report, Console(file=(file := io.StringIO()), width=80), 22)
    return report, file.getvalue().splitlines()


def words(lines):
    return " ".join(" ".join(lines).split())


def test_a_screen_has_the_main_table_the_first_finding_and_the_caveats_and_measures_no_overlap(studied):
    report, lines = screen_of(studied)
    assert lines[0] == "summary: BLEU"
    assert all(cell.text in words(lines) for line in report.main_tables[0].lines[:2] for cell in line.cells[:2])
    assert all(each in words(lines) for each in (report.leading[0].headline, "A leak.", "*: best in its column"))
    assert not any(each in words(lines) for each in ("signature", "Gujarati (gu)"))
    assert "overlaps" not in vars(report)


def test_a_screen_cuts_a_large_table_and_says_what_it_left_out(extended):
    def tables(study):
        main = study.tables[0]
        rows = [TableRow(**dict(main.rows[-1]) | {"label": f"row {number}"}) for number in range(30)]
        return [main.model_copy(update={"rows": (*main.rows, *rows)}), main.model_copy(update={"name": "second"})]

    report, lines = screen_of(extended, tables=tables)
    table, shown = report.main_tables[0], sum(line.startswith("row ") for line in lines)
    assert len(lines) < 30 < len(table.lines)
    assert lines[0] == "main: BLEU"
    assert f"The report has {30 - shown} more rows, 4 more columns, one more main table" in words(lines)
    assert all(each in words(lines) for each in ("A leak.", "It is not known whether", "△ and ▽"))


def test_a_screen_falls_back_on_the_summary_while_the_grids_tables_have_no_score(studied):
    empty = MainTable(name="later", rows=(TableRow(label="a", trials=(), languages=()),), baseline="a")
    assert screen_of(studied, tables=lambda _: [empty])[1] == screen_of(studied)[1]


def test_a_lone_experiment_shows_each_of_its_settings(studied):
    report, lines = screen_of(studied, trials=lambda study: [t for t in study.trials if t.experiment == "together"])
    assert lines[0] == "together: BLEU on test"
    assert all(setting.text() in words(lines) for setting in report.groups[0])


def test_a_report_gives_its_answers_before_the_details(studied):
    report, _ = screen_of(studied)
    text = words([studied.run("report").stdout])
    places = [text.index(each) for each in ("summary", *(each.headline for each in report.leading), "Corpora")]
    assert places == sorted(places)
