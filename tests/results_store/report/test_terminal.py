import io

import pytest
from rich.cells import cell_len
from rich.console import Console

from results_store.report.formats.terminal import print_tables
from results_store.report.table import Cell, Line, Section, Table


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
