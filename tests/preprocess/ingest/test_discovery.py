"""What `init` asks, warns of and shows."""

import unicodedata
from pathlib import Path

import pytest

from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from preprocess.ingest.discovery.findings import SurveyOptions
from preprocess.ingest.discovery.names import Naming
from preprocess.ingest.discovery.survey import survey
from tests.support.archives import zipped
from tests.support.layouts import DE, EN, GU, HI, TEXT, TRAIN, halves, table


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
            {**TRAIN, "dev1.gu": GU, "dev1.en": EN, "dev2.gu": halves(GU)[0], "dev2.en": halves(EN)[0]},
            [],
            "choose one with --dev",
            ["--dev=dev2.gu"],
        ),
        ({"a.gu": GU, "a.en-GB": EN, "a.en-US": EN}, [], "all but one with --skip", ["--skip=*-US"]),
        ({"es-de.tsv": table("{de}\t{de}")}, ["--target=es"], "could each be in es", ["--columns=2,1", "--checked=*"]),
        ({"a.tsv": table("{gu}\t{en}\t{en}")}, [], "columns 2 and 3 could each be in en", ["--columns=1,3"]),
        ({"a.tsv": table("{gu}\t{hi}\t{en}")}, [], "columns 1 and 2 could each be the source", ["--language=hi"]),
        ({"x7zDe/a.tsv": table("{de}\t{en}")}, [], "give --language", ["--language=de"]),
        ({"my-20k_MT/a.tsv": table("{de}\t{en}")}, [], "give --language", ["--language=de"]),
        ({"to translate.tsv": table("{de}\t{en}")}, [], "give --language", ["--language=de"]),
        ({"a.src": DE, "a.tgt": DE}, ["--target=es"], "--language", ["--language=de", "--checked=*"]),
        ({"a.tsv": table("{hi}\t{en}")}, [], "nothing names its source language", ["--language=mag"]),
        ({"train.mag": HI, "train.en": EN, "test.tsv": table("{hi}\t{en}")}, [], "nothing names", ["--language=mag"]),
        ({"a.tsv": table("{gu}\t{en}", "Surti Gujarati\ten\n")}, [], 'is called "Surti Gujarati"', ["--language=gu"]),
        ({"a.tsv": table("{gu}\t{hi}\t{en}", "gu\tTonga\ten\n")}, [], "--language Tonga=CODE", ["--skip=a.tsv::Tonga"]),
        ({"en-hi/a.tsv": table("{gu}\t{en}", "gu\ten\n")}, [], 'has a column "gu"', ["--checked=a.tsv"]),
        (
            {**TRAIN, "a.hi": HI, "a.de": DE, "b.gu": GU, "b.de": DE},
            [],
            "--target de or --target gu would use 4",
            ["--target=de"],
        ),
        (
            {"a.csv": table("{gu},{en},train", "gu,en,set\n").replace("train", "tset", 1)},
            [],
            '"tset" fits no set',
            ["--train=a.csv"],
        ),
        ({"a.gu": GU, "a.en": DE}, [], "a.en is in German, not in en", ["--checked=a.gu"]),
        ({**TRAIN, "dev.gu": GU + "ક\n", "dev.en": EN}, [], "the sides differ in length", ["--skip=dev.gu"]),
        ({**TRAIN, "a.gu": GU + "ક\n", "a.en": EN}, ["--dev=a.*"], "the sides differ in length", ["--skip=a.*"]),
        ({**TRAIN, "test.gu": GU.encode("utf-16"), "test.en": EN}, [], "--encoding", ["--skip=test.*"]),
        ({**TRAIN, "test.xls": b""}, [], "save it as .xlsx or CSV. Give --skip test.xls", ["--skip=test.xls"]),
        ({**TRAIN, "dev.gujrati": GU, "dev.en": EN}, [], "its name says no language", ["--language=gujrati=gu"]),
        ({"train.de": DE, "train.en": EN, "dev.de_CH": DE, "dev.en": EN}, [], "one language", ["--language=de_CH=de"]),
    ],
)
def test_two_plausible_readings_stop_it_until_a_flag_decides(init, files, flags, question, answer):
    assert question in init(files, *flags, status=2).said
    assert init({}, *flags, *answer).sets


def test_a_few_faulty_rows_are_dropped_from_training_with_a_warning_but_stop_a_test_set(init):
    faulty = table("{gu}\t{en}", "My corpus\n").encode() + b"\xff\ta\n"
    assert (
        "test.tsv: line 41: has 3"
        in init({"train.tsv": faulty, "test.tsv": table("{gu}\t{en}") + "ક\ta\tb\n"}, status=2).said
    )
    done = init({}, "--skip=test.tsv")
    assert done.sets == {"gu train": "train.tsv 1 2 False True True"}
    assert "train.tsv: dropped: 1 ragged, 1 invalid_bytes" in done.said


def test_the_output_fits_the_terminal_and_ends_with_what_needs_a_decision(init, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    files = {f"a-folder/of-notes-{n}.pdf": "" for n in range(40)} | TRAIN | {"dev.gu": GU + "ક\n", "dev.en": EN}
    done = init(files, status=2)
    lines = (done.stdout + done.stderr).splitlines()
    assert (max(map(len, lines)) <= 60, len(lines) < 25, "and 32 more" in done.said) == (True, True, True)
    assert lines[-1].endswith("--skip dev.gu")


@pytest.mark.parametrize(("way", "direction"), [("to", "to-de"), ("from", "from-de"), ("both", "both")])
def test_the_grid_shows_its_direction_and_the_name_that_a_heading_gave(init, tmp_path, way, direction):
    files = {"a.tsv": table("{gu}\t{de}", "Surti\tGerman\n")}
    init(files, "--target=de", f"--direction={way}", "--language=Surti=gu-x-surti")
    plan = make_plan(read_grid(str(tmp_path / "new.yaml")), lambda source: [])
    assert {trial.axes["direction"] for trial in plan.trials} == {direction}
    assert plan.study.labels.name("gu_x_surti") == "Surti"


def test_one_column_named_twice_and_a_name_that_is_not_utf8_are_refused(init, tmp_path):
    assert "one of its columns twice" in init({"a.csv": table("{gu},{en}", "gu,en\n")}, "--columns=gu,1", status=2).said
    (tmp_path / "data/caf\udce9.tsv").write_text(table("{gu}\t{en}"))
    assert "its path is not UTF-8" in init({}).said


def test_a_copy_in_another_unicode_form_is_left_out(init):
    done = init({"train.de": DE, "train.en": EN, "copy.de": unicodedata.normalize("NFD", DE), "copy.en": EN})
    assert ("it repeats train.de" in done.said, list(done.sets)) == (True, ["de train"])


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
        "alone.hi": (HI, "no file of the same name is in en"),
        "latin1.de": (DE.encode("cp1252"), "--encoding"),
        "list.json": ("[{", "this is not JSON"),
        "ids.tsv": (table("{n}\t{en}"), "column 1 has numbers"),
        "page.en": ("<!DOCTYPE html>\n<p>Not found", "a web page"),
        ".hidden": ("", "hidden"),
    }
    (tmp_path / "data/report").mkdir(parents=True)
    (tmp_path / "data/report/.lexgrid-report").touch()
    (tmp_path / "data/report/results.csv").write_text(table("{en},{en}"))
    shown = init({**TRAIN, "[bold]": GU, **{name: content for name, (content, _) in reasons.items()}}).said
    assert all(part in shown for part in ("gu: Gujarati train 40 pairs", TEXT["gu"][20], TEXT["en"][20], "[bold]"))
    said = survey(
        tmp_path / "data", SurveyOptions(Naming("en", {}), None, {}, (), "utf-8", "to"), is_target_given=True
    ).left_out
    assert {name: said[name] for name, (_, why) in reasons.items() if why not in said[name]} == {}


def test_a_lone_file_in_one_of_the_grids_languages_is_offered_as_monolingual_text(init, tmp_path):
    prose = "".join(f"{' '.join(TEXT['en'][start : start + 4])}\n" for start in range(0, 40, 4))
    texts = {"mono.guj": halves(GU)[0], "mono.en": EN, "blog.eng_Latn.txt": prose, "posts.gu.csv": table("{n},{gu}")}
    others = {"mono.hi": HI, "wrong.gu": HI, "hyp.en": EN, "test2.en": EN, "test.gu": GU, "test.en": EN}
    said = init(TRAIN | texts | others).said
    plan = make_plan(read_grid(str(tmp_path / "new.yaml")), lambda source: [])
    assert {
        (language, Path(each.file).name, each.column, each.paragraphs)
        for language, sources in plan.data.grid.monolingual.items()
        for each in sources
    } == {
        ("en", "blog.eng_Latn.txt", None, True),
        ("en", "mono.en", None, False),
        ("gu", "mono.guj", None, False),
        ("gu", "posts.gu.csv", 2, False),
    }
    assert "en 40 lines: blog.eng_Latn.txt (paragraphs" in said
    assert "mono.hi: it is monolingual text in hi, and no corpus" in said
    assert "wrong.gu is in the script Deva" in said


def test_a_language_with_only_training_data_gets_sets_and_does_not_only_help(init, tmp_path):
    init(TRAIN)
    corpus = make_plan(read_grid(str(tmp_path / "new.yaml")), lambda source: []).data.grid.corpora["gu"]
    assert (corpus.only_helps, corpus.holdout.dev, corpus.holdout.test) == (False, 2, 4)


def test_the_grid_extends_the_recipe_and_needs_no_variant_for_curly_references(init, tmp_path):
    init({**TRAIN, "test.gu": GU, "test.en": EN.replace("The ", "Ravi’s ")})
    grid = make_plan(read_grid(str(tmp_path / "new.yaml")), lambda source: []).data.grid
    assert (grid.train.optimiser, len(grid.metrics)) == ("muon", 2)
