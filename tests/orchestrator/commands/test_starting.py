"""`init`, the JSON Schema and shell completion."""

import json
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from orchestrator.grid.document import read_grid, shipped_grids
from orchestrator.planning.json_schema import schema_text
from orchestrator.planning.plan import make_plan
from preprocess.readers.base import Reading
from preprocess.readers.registry import read
from tests.support.project import Project
from tests.support.toy import toy_pairs

PAIRS = toy_pairs(100, language="gu")
VALIDATOR = jsonschema.Draft202012Validator(json.loads(schema_text()))


def lines(form):
    return "".join(form.format(*pair) + "\n" for pair in PAIRS)


@pytest.mark.parametrize(
    "files",
    [
        {"pairs.tsv": lines("{0}\t{1}")},
        {"my pairs, #2.tsv": lines("7\t{1}\t{0}")},
        {"export.csv": "id;English;Gujarati\n" + lines("1;{1};{0}")},
        {"a.jsonl": lines('{{"translation": {{"en": "{1}", "gu": "{0}"}}}}')},
        {"en-gu/train.gu": lines("{0}"), "en-gu/train.en": lines("{1}"), "notes.txt": "to do"},
        {"gu.po": 'msgid ""\nmsgstr "Language: gu\\n"\n\n' + lines('msgid "{1}"\nmsgstr "{0}"\n')},
    ],
    ids=lambda files: next(iter(files)),
)
def test_init_fills_a_grid_in_from_a_folder(tmp_path, files):
    for name, text in files.items():
        (path := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    Project(tmp_path).run("init", "data", "--out", "grids/new.yaml")
    plan = make_plan(read_grid(str(tmp_path / "grids/new.yaml")), lambda source: [])
    (source,) = plan.data.grid.corpora["gu"].train
    assert list(read(Reading(source, ("gu", "en"), "train"))) == PAIRS
    assert len(plan.trials) == 4
    assert plan.study.trials[-1].name == "copy/gu/direction=to-en"
    VALIDATOR.validate(YAML(typ="safe").load(tmp_path / "grids/new.yaml"))


def test_init_alone_writes_a_grid_that_plans_and_replaces_nothing(tmp_path):
    project = Project(tmp_path)
    assert "grid.yaml exists" in project.run("init", status=2).stderr
    project.run("init", "--out", "new.yaml")
    assert "12 trials" in project.run("plan", "new.yaml").stdout


@pytest.mark.parametrize("name", shipped_grids())
def test_the_schema_accepts_the_shipped_grids(name):
    VALIDATOR.validate(YAML(typ="safe").load(shipped_grids()[name]))


@pytest.mark.parametrize(
    "grid",
    [
        {"trian": {}},
        {"train": {"lr": "fast"}},
        {"corpora": {"gu": {"dev": {"fiel": "a.tsv"}}}},
        {"experiments": {"a": {"kind": "bilingual", "grid": {"temperature": [1]}}}},
        {"experiments": {"a": {"kind": "bilingual", "grid": {"train.lr": ["fast"]}}}},
    ],
)
def test_the_schema_refuses_mistakes(grid):
    assert not VALIDATOR.is_valid(grid)


def test_the_shipped_schema_is_current():
    shipped = Path(__file__).parents[3] / "grids/grid.schema.json"
    assert shipped.read_text() == schema_text(), "run: lexgrid schema > grids/grid.schema.json"


def test_the_shell_completes_commands(tmp_path):
    asked = {"_LEXGRID_COMPLETE": "complete_bash", "COMP_WORDS": "lexgrid la", "COMP_CWORD": "1"}
    assert Project(tmp_path).run(env=asked).stdout.split() == ["launch"]
