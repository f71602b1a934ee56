"""Each published row stands beside one of our settings, or is listed as matching none."""

import pytest


@pytest.fixture
def beside(studied, tmp_path):
    def tables(*rows):
        (file := tmp_path / "theirs.csv").write_text("\n".join(["experiment,language,script,vocab,bleu,chrf", *rows]))
        return {table["name"]: table for table in studied.tables("grid.yaml", "--set", f"published={file}")}

    return tables


def cells(table):
    return [cell for row in table["rows"] for cell in row["cells"]]


def test_a_row_without_axes_stands_once_beside_the_best_on_dev(studied, beside):
    tables = beside("together,guj,,,50,", "together,hi,original,char,40,")
    pairs = zip(cells(tables["together/test/bleu"]), cells(tables["together/test/bleu/published"]), strict=True)
    (ours,) = (ours for ours, theirs in pairs if theirs.get("published") == 50)
    rows = [row for row in studied.rows() if (row["experiment"], row["language"]) == ("together", "gu")]
    best = max((rows[n : n + 2] for n in range(0, 8, 2)), key=lambda seeds: sum(row["dev_bleu"] for row in seeds))
    assert ours["scores"] == [row["bleu"] for row in best]
    assert "gives no script or vocab" in tables["together/test/bleu/published"]["notes"][-1]
    assert "published/unmatched" not in tables


def test_rows_that_match_nothing_are_listed_with_the_reason(beside):
    rows = ["togehter,gu,,,1,", "together,ta,,,2,", "together,hi,original,8k,3,", "together,gu,original,8k,4,"]
    table = beside(*rows, "together,gu,,,,5")["published/unmatched"]
    assert {row["labels"]["why"]: [cell["text"] for cell in row["cells"]] for row in table["rows"]} == {
        'no experiment "togehter"': ["1", "2"],
        "together has no such setting with language ta": ["1", "3"],
        "together has no such setting with 8k vocabulary pieces": ["2", "4"],
        "no score in bleu": ["1", "6"],
    }
