"""What `init` asks, warns of and shows."""

import json

import pytest

from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from tests.support.archives import zipped
from tests.support.layouts import DE, EN, GU, TEXT, TRAIN, table


@pytest.mark.parametrize(
    ("files", "flags", "question", "answer"),
    [
        (
            {"newstest2019-ref.guj.txt": GU, "newstest2019-src.eng.txt": EN},
            [],
            "never trained on unasked",
            ["--train=news*"],
        ),
        ({"train+test.gu": GU, "train+test.en": EN}, [], "give one of --test and --train", ["--train=*.gu"]),
        ({**TRAIN, "a-src.gu": GU, "a-ref.en": EN}, [], "--train, --dev or --test", ["--test=a-*"]),
        (
            {**TRAIN, "dev1.gu": GU, "dev1.en": EN, "dev2.gu": GU, "dev2.en": EN},
            [],
            "choose one with --dev",
            ["--dev=dev2.gu"],
        ),
        ({"a.gu": GU, "a.en-GB": EN, "a.en-US": EN}, [], "all but one with --skip", ["--skip=*-US"]),
        ({"es-de.tsv": table("{de}\t{de}")}, ["--target=es"], "give --columns", ["--columns=2,1"]),
        ({"a.tsv": table("{gu}\t{en}\t{en}")}, [], "columns 2 and 3 could each be in en", ["--columns=1,3"]),
        ({"a.tsv": table("{gu}\t{hi}\t{en}")}, [], "columns 1 and 2 could each be the source", ["--language=hi"]),
        ({"x7zDe/a.tsv": table("{de}\t{en}")}, [], "give --language", ["--language=de"]),
        ({"to translate.tsv": table("{de}\t{en}")}, [], "give --language", ["--language=de"]),
        ({"a.src": DE, "a.tgt": DE}, ["--target=es"], "--language", ["--language=de"]),
        ({"a.csv": table("{gu},{en},train", "gu,en,split\n")}, [], "names each row's split", ["--train=a.csv"]),
    ],
)
def test_two_plausible_readings_stop_it_until_a_flag_decides(init, files, flags, question, answer):
    assert question in init(files, *flags, status=2).said
    assert init({}, *flags, *answer).sets


def test_a_few_faulty_rows_are_dropped_from_training_with_a_warning_and_a_faulty_test_set_is_named(init):
    faulty = table("{gu}\t{en}", "My corpus\n").encode() + b"\xff\ta\n"
    done = init({"train.tsv": faulty, "test.tsv": table("{gu}\t{en}") + "ક\ta\tb\n"})
    assert done.sets == {"gu train": "train.tsv 1 2 False True True"}
    assert "train.tsv: 2 faulty rows are dropped, by skip_ragged and skip_invalid" in done.said
    assert "warning: left out, though named as a split: test.tsv" in done.said


def test_one_column_named_twice_and_a_name_that_is_not_utf8_are_refused(init, tmp_path):
    assert "one of its columns twice" in init({"a.csv": table("{gu},{en}", "gu,en\n")}, "--columns=gu,1", status=2).said
    (tmp_path / "data/caf\udce9.tsv").write_text(table("{gu}\t{en}"))
    assert "its path is not UTF-8" in init({}).stdout


def test_a_flag_that_names_no_file_stops_it(init):
    assert "--test tset.*: no file has such a name" in init(TRAIN, "--test=tset.*", status=2).said


def test_every_file_is_shown_with_its_use_or_with_the_real_reason(init, tmp_path):
    reasons = {
        "a.xls": (b"\xd0\xcf", "save it as .xlsx"),
        "a.pdf": (b"%PDF", "a document"),
        "a.7z": (b"7z", "unpack it first"),
        "broken.zip": (zipped({"a": "b"})[:-9], "check that it is whole"),
        "README": ("Read me.", "documentation"),
        "empty.gu": ("", "it is empty"),
        "mono.gu": (GU, "no file of the same name is in en"),
        "latin1.de": (DE.encode("cp1252"), "--encoding"),
        "list.json": (json.dumps([{"gu": "ક", "en": "a"}], indent=1), "one JSON document"),
        "ids.tsv": (table("{n}\t{en}"), "column 1 has numbers"),
        "mixed.csv": (table("{gu},{en},gu") + table("{hi},{en},hi"), "rows of several languages"),
        "short.gu": (GU[: GU.index("\n")], "short.gu has 1 lines but short.en has 40"),
        "short.en": (EN, "the sides differ in length"),
        "page.en": ("<!DOCTYPE html>\n<p>Not found", "a web page"),
        ".hidden": ("", "hidden"),
    }
    (tmp_path / "data/report").mkdir(parents=True)
    (tmp_path / "data/report/.lexgrid-report").touch()
    (tmp_path / "data/report/results.csv").write_text(table("{en},{en}"))
    shown = init({**TRAIN, "[bold]": GU, **{name: content for name, (content, _) in reasons.items()}}).stdout
    assert all(part in shown for part in ("gu train", " 40 ", TEXT["gu"][20], TEXT["en"][20], "[bold]"))
    said = dict(problem.split(": ", 1) for problem in discover(tmp_path / "data", "en")[1])
    assert {name: said[name] for name, (_, why) in reasons.items() if why not in said[name]} == {}


def test_the_grid_extends_the_recipe_and_needs_no_variant_for_curly_references(init, tmp_path):
    init({**TRAIN, "test.gu": GU, "test.en": EN.replace("The ", "Ravi’s ")})
    grid = make_plan(read_grid(str(tmp_path / "new.yaml")), lambda source: []).data.grid
    assert (grid.train.optimiser, len(grid.metrics)) == ("muon", 2)
