"""The plot of score against an axis."""

import pytest

from results_store.published import Published
from results_store.report.contents import file_report
from results_store.report.figures.scores import against_axis


def drawn(axes, *rows, sizes=None):
    """Each panel's ticks and lines, by its title. A row has the axes' values, the dev BLEU and the test BLEU."""
    text = "\n".join([f"experiment,language,{axes},dev_bleu,bleu", *(f"a,gu,{row}" for row in rows)])
    (settings,) = file_report(Published(source="mine.csv", scores=text)).groups
    figure = against_axis(settings, axes.split(",")[0], sizes or {}).figure
    return {
        panel.get_title(): (
            [tick.get_text() for tick in panel.get_xticklabels()],
            [[tuple(point) for point in line.get_xydata()] for line in panel.lines],
        )
        for panel in figure.axes
    }


def test_numbers_are_sorted_and_each_point_has_the_other_axes_that_are_best_on_dev():
    rows = "0.1,4k,9,1", "0.1,8k,1,50", "0.01,4k,1,60", "0.01,8k,9,2"
    assert drawn("train.lr,vocab", *rows) == {"": (["0.01", "0.1"], [[(0, 2), (1, 1)]])}


def test_the_plain_value_comes_first_and_an_amount_gets_a_panel_for_each_value():
    rows = "latin,0,1,1", "original,0,2,2", "latin,500,3,3", "original,500,4,4"
    assert drawn("script,examples", *rows) == {
        "no examples": (["original", "Latin"], [[(0, 2), (1, 1)]]),
        "500 examples": (["original", "Latin"], [[(0, 4), (1, 3)]]),
    }


def test_a_few_shot_line_follows_one_parent_even_where_another_is_better():
    rows = "0,1.2,5,10", "500,1.2,6,11", "0,1.8,1,20", "500,1.8,7,21"
    assert drawn("examples,temperature", *rows) == {"gu": (["0", "500"], [[(0, 10), (1, 11)]])}


@pytest.mark.parametrize(("sizes", "places"), [({"gu": 7000}, [1000, 7000]), ({}, [0, 1])])
def test_all_pairs_stand_at_the_size_of_the_corpus_if_that_is_known(sizes, places):
    ((_, (line,)),) = drawn("data.pairs", "all,2,2", "1k,1,1", sizes=sizes).values()
    assert line == list(zip(places, [1, 2], strict=True))


def test_shares_stand_at_their_values():
    ((_, (line,)),) = drawn("share", "1,1,1", "0,3,3", "0.1,2,2").values()
    assert line == [(0, 3), (0.1, 2), (1, 1)]
