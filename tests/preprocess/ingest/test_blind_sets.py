"""What `init` makes of a test file without references, and of pairs with a third language."""

import pytest
from ruamel.yaml import YAML

from tests.support.layouts import DE, EN, GU, HI, TRAIN, halves, sgml
from tests.support.project import Project

FROM = "--direction=from"
EN_1, EN_2 = halves(EN)
TASK = {"gujarati/train.gu": GU, "gujarati/train.en": EN, "hindi/train.hi": HI, "hindi/train.en": EN}


@pytest.mark.parametrize(
    ("files", "flags", "expected"),
    [
        ({**TRAIN, "test.gu": GU}, [], {"gu": {"source": "data/test.gu"}}),
        ({**TRAIN, "test.en": EN}, [FROM], {"gu": {"target": "data/test.en"}}),
        ({**TRAIN, "week.en": EN}, [FROM, "--test=week.en"], {"gu": {"target": "data/week.en"}}),
        ({**TRAIN, "test-src.en.sgm": sgml(EN)}, [FROM], {"gu": {"target": "data/test-src.en.sgm"}}),
        ({**TASK, "test.en": EN}, [FROM], {code: {"target": "data/test.en"} for code in ("gu", "hi")}),
        ({**TASK, "hindi/test.en": EN}, [FROM], {"gu": None, "hi": {"target": "data/hindi/test.en"}}),
        ({**TASK, "test.en-hi.en": EN}, [FROM], {"gu": None, "hi": {"target": "data/test.en-hi.en"}}),
        ({**TRAIN, "test.en-de.en": EN}, [FROM], {"gu": None}),
        ({**TRAIN, "test.gu": GU, "test.en": EN}, ["--skip=test.en"], {"gu": None}),
        (
            {**TRAIN, "test.gu": GU, "test.en": EN, "again/test.en": EN, "new/test.en": EN_2, "test.hyp.en": EN_1},
            [FROM, "--test=new"],
            {
                "gu": {
                    "test": {"source": "data/test.gu", "target": "data/test.en"},
                    "test-blind": {"target": "data/new/test.en"},
                }
            },
        ),
    ],
)
def test_a_lone_test_file_is_the_blind_set_of_the_corpora_that_it_stands_with(init, tmp_path, files, flags, expected):
    init(files, *flags)
    corpora = YAML(typ="safe").load(tmp_path / "new.yaml")["corpora"]
    assert {code: corpus.get("test") for code, corpus in corpora.items()} == expected
    assert all(("test" in corpus["holdout"]) == (not expected[code]) for code, corpus in corpora.items())


@pytest.mark.parametrize(
    ("files", "flags", "question"),
    [
        ({"test.en": EN}, [], "a blind set only with --direction from or both"),
        ({"test.gu": GU}, [FROM], "a blind set only with --direction to or both"),
        ({"test.gu": GU, "tst.en": EN}, [], "tst.en may be its other side"),
        ({"test.en": GU}, [FROM], "--checked test.en"),
    ],
)
def test_a_lone_test_file_that_may_be_something_else_is_a_question(init, files, flags, question):
    assert question in init(TRAIN | files, *flags, status=2).said


def test_pairs_with_a_third_language_are_suggested_in_a_line_that_works(init, tmp_path):
    said = init({**TRAIN, "more/de-gu.gu": GU, "more/de-gu.de": DE, "news.de": DE}, "--target=en").said
    assert "de-gu.de: it pairs gu with de" in said
    grid = tmp_path / "new.yaml"
    grid.write_text(grid.read_text().replace("# - {", "- {"))
    (_, added) = YAML(typ="safe").load(grid)["corpora"]["gu"]["train"]
    assert added == {"source": "data/more/de-gu.gu", "target": "data/more/de-gu.de", "paired_with": "de"}
    Project(tmp_path, languages=()).run("plan", "new.yaml")


def test_the_other_side_of_a_skipped_file_is_no_monolingual_text(init):
    assert "Monolingual" not in init({**TRAIN, "words.gu": GU, "words.en": EN_1}, "--skip=words.gu").said


def test_a_file_with_a_code_of_its_own_is_not_in_the_language_of_its_folder(init):
    assert "Monolingual" not in init({**TRAIN, "wixarika-english/train.wix": DE}).said
