"""The inputs in `tests/cases/files`, each with its right value."""

import pytest

from benchmarks.support.without_ray import prepared
from preprocess.readers.base import Reading
from preprocess.readers.registry import read
from results_store.storage.workspace import Workspace
from tests.support.layouts import FILES, TEXT
from tests.support.project import Project


@pytest.mark.parametrize(
    ("place", "language", "counts"),
    [
        ("wrong-partner", "de", {"train": [40, 40]}),
        ("sgm", "de", {"train": [40], "dev": [3], "test": [3]}),
        ("tatoeba/hin.tsv", "hi", {"train": [40]}),
        ("tatoeba/hin.txt", "hi", {"train": [40]}),
        ("id-column/pairs.csv", "gu", {"train": [40]}),
        ("refs", "hi", {"train": [40], "dev": [5], "test": [5]}),
        ("test-only", "gu", {"train": [40], "test": [10]}),
        *((place, "gu", {"train": [40]}) for place in ("xlsx", "xliff", "zip", "zip/en-gu.txt.zip", "json")),
        ("wmtxml", "gu", {"train": [3]}),
    ],
)
def test_each_case_gives_its_pairs_and_can_be_prepared(tmp_path, place, language, counts):
    Project(tmp_path).run("init", FILES / place, "--out", "new.yaml")
    plan = prepared(tmp_path / "new.yaml", Workspace(tmp_path / "workspace"))
    ((found, corpus),) = plan.data.grid.corpora.items()
    sources = {"train": corpus.train, "dev": [corpus.dev], "test": [corpus.test]}
    pairs = {
        split: [[*read(Reading(each, found, "en", split))] for each in own]
        for split, own in sources.items()
        if all(own)
    }
    assert (found, {split: [*map(len, own)] for split, own in pairs.items()}) == (language, counts)
    assert pairs["train"][0][0] == (TEXT[language][0], TEXT["en"][0])
    assert {len(own[0][0]) for split, own in pairs.items() if split != "train"} <= {3 if place == "refs" else 2}


def test_a_files_name_beats_its_folders(tmp_path):
    Project(tmp_path).run("init", FILES / "folder-name/quechua-spanish", "--target=es", "--out=new.yaml")
    assert list(prepared(tmp_path / "new.yaml", Workspace(tmp_path / "workspace")).data.grid.corpora) == ["quy"]


def test_a_results_file_with_capitals_is_read(tmp_path):
    assert (
        Project(tmp_path).tables("--from", FILES / "results-csv/capitals.csv")[0]["rows"][0]["cells"][0]["mean"]
        == 13.25
    )
