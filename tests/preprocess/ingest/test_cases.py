"""The inputs in `tests/cases`, each with its right value."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
from pyarrow import json as arrow_json

from preprocess.errors import DataError
from preprocess.ingest.sources import Source
from preprocess.readers.base import Reading
from preprocess.readers.registry import read
from results_store.analysis.corpus_counts import count_split
from results_store.storage.workspace import Workspace
from results_store.studies.sentences import corpus_columns
from tests.support.grids import pairs_of
from tests.support.in_process import prepared
from tests.support.layouts import FILES, TEXT
from tests.support.project import Project, case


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
        split: [[*read(Reading(each, (found, "en"), split))] for each in own]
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


def started(folder, place, *flags):
    Project(folder, languages=()).run("init", place, "--out=new.yaml", *flags)
    return pairs_of(folder / "new.yaml")


@pytest.mark.parametrize(
    ("place", "counts"),
    [
        ("varieties/dari-persian", {"prs train": 28, "fa train": 28}),
        ("heading-language", dict.fromkeys(["arz train", "hsb train", "bbc train"], 120)),
        ("lost-columns", dict.fromkeys(["sw train", "lg train", "rn train", "nso train"], 120)),
        ("quoted-tsv", {"yo train": 100, "yo dev": 30, "yo test": 30}),
        ("flores-plus", {"ha train": 100, "ha dev": 30, "ha test": 30}),
        ("ebible-names", {"tpi train": 120}),
    ],
)
def test_each_case_gives_its_corpora(tmp_path, place, counts):
    assert {" ".join(key): len(pairs) for key, pairs in started(tmp_path, FILES / place).items()} == counts


@pytest.mark.parametrize("codes", [("twi", "aka"), ("swc", "swh")])
def test_other_close_varieties_are_two_corpora_too(tmp_path, codes):
    (tmp_path / "data").mkdir()
    for city, code in zip(("kabul", "tehran"), codes, strict=True):
        shutil.copy(FILES / f"varieties/dari-persian/{city}.en", tmp_path / "data")
        (tmp_path / f"data/{city}.{code}").write_text(f"Wo ho te {code}.\n" * 28)
    assert [pairs[0][0] for pairs in started(tmp_path, "data").values()] == [f"Wo ho te {code}." for code in codes]


def test_a_memory_gives_each_variety_its_own_text_and_a_plain_code_is_a_question(tmp_path):
    found = {
        key[0]: [source for source, _ in pairs] for key, pairs in started(tmp_path, FILES / "varieties/tmx").items()
    }
    assert found == {
        "ca_valencia": ["Hui"],
        "pt_PT": ["O autocarro", "O comboio"],
        "pt_BR": ["O ônibus", "O trem"],
        "zh_TW": ["軟體", "網路"],
        "zh_CN": ["软件", "网络"],
    }
    sources = {code: Source(file=str(FILES / f"varieties/tmx/{code}.tmx")) for code in ("ca", "pt", "zh")}
    assert [*read(Reading(sources.pop("ca"), ("ca", "en"), "train"))] == [("Hui", "Today")]
    for code, source in sources.items():
        with pytest.raises(DataError, match=f"could each be {code};"):
            next(read(Reading(source, (code, "en"), "train")))


def test_an_error_in_a_test_set_stops_init(tmp_path):
    said = Project(tmp_path).run("init", FILES / "hidden-error", "--out=new.yaml", status=2).stderr
    assert "test.xlsx::Igbo: row 9 holds an error" in said
    assert not (tmp_path / "new.yaml").exists()


def test_a_spreadsheets_tsv_is_read_as_it_meant_it(tmp_path):
    dev = started(tmp_path, FILES / "quoted-tsv")["yo", "dev"]
    assert dev[0][1] == 'She said "Water brings farmer teacher goes sees from we."'
    assert dev[6][1] == "A the house is morning morning bread child we\t!"


def test_flores_plus_is_paired_by_id_in_parquet_too(tmp_path):
    shutil.copytree(FILES / "flores-plus", tmp_path / "data")
    for path in tmp_path.glob("data/*/*.jsonl"):
        table = arrow_json.read_json(path)
        pq.write_table(table[::-1] if "hau" in path.name else table, path.with_suffix(".parquet"))
        path.unlink()
    found = started(tmp_path, "data")["ha", "dev"]
    assert found[-1] == (
        "Keke miponu mopiro lo ta mulilo ru tori meku keke.",
        "Goes market farmer we our brings is water from goes.",
    )


@pytest.mark.parametrize(
    ("place", "last"),
    [
        ("xlsx-formats", [("25%", "25%"), ("007", "007"), ("3:16", "3:16")]),
        ("plurals", [("%d grāmata", "%d book"), ("%d grāmatas", "%d books")]),
        ("suggestions", [("Öffne die Tür", "Open the door"), ("rot", "red")]),
        ("line-breaks", [("Erste Zeile Zweite Zeile", "First line Second line")]),
    ],
)
def test_each_format_gives_what_its_specification_says(tmp_path, place, last):
    (pairs,) = started(tmp_path, FILES / place).values()
    assert pairs[-3:] == last


def texts(project):
    """All sentences that are trained, stopped and tested on, and the counts of the training source."""
    plan, view = project.prepared(), Workspace(project.workspace).view()
    columns = [corpus_columns(view.get(split.cleaned)) for split in plan.study.corpora]
    return [pair for sides in columns for pair in zip(*sides, strict=True)], count_split(view, plan.study.corpora[0])[0]


def test_placeholders_are_dropped_and_counted_and_so_is_nan(tmp_path):
    project = case("placeholder", tmp_path)
    pairs, counts = texts(project)
    assert (counts.dropped["missing"], len(pairs), "NULL" in str(pairs)) == (30, 270, False)
    rows = (line.split("\t") for line in (tmp_path / "talks.tsv").read_text().splitlines()[1:])
    records = ({"en": a, "gl": float("nan") if "NULL" in b else b} for a, b in rows)
    (tmp_path / "talks.jsonl").write_text("\n".join(map(json.dumps, records)))
    (grid := tmp_path / "grid.yaml").write_text(grid.read_text().replace("talks.tsv", "talks.jsonl"))
    without_nan, counts = texts(project)
    assert (counts.dropped["empty"], sorted(without_nan)) == (30, sorted(pairs))


def test_the_verses_of_a_range_are_joined_on_the_other_side_too(tmp_path):
    pairs, counts = texts(case("verse-range", tmp_path))
    source, english = ((tmp_path / f"bible.{code}").read_text().splitlines() for code in ("tpi", "en"))
    assert (source[10], f"{english[10]} {english[11]}") in pairs
    assert (counts.dropped["joined"], "<range>" in str(pairs)) == (source.count("<range>"), False)


def test_a_romanisation_that_would_garble_the_script_is_refused(tmp_path):
    said = case("uroman-letters", tmp_path).run("plan", "grid.yaml", status=2).stderr
    assert "grid.yaml:2: uroman would garble sat's script" in said
