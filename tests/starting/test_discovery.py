"""What `init` makes of the layouts that corpora come in."""

import gzip
import json

import pytest
from ruamel.yaml import YAML

from benchmarks.support.without_ray import prepared
from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from preprocess.ingest.discovery import discover
from preprocess.readers.base import Reading
from preprocess.readers.registry import read
from results_store.storage.workspace import Workspace
from tests.support.archives import tarred, workbook, zipped
from tests.support.project import CASES, Project

FILES = CASES / "files"
TEXT = {
    language: (FILES / path).read_text().splitlines()
    for language, path in {
        "en": "sgm/train.en",
        "de": "sgm/train.de",
        "gu": "test-only/train.gu",
        "hi": "refs/train.hi",
    }.items()
}
EN, DE, GU, HI = ("\n".join(lines) + "\n" for lines in TEXT.values())


def table(form, head=""):
    return head + "".join(
        form.format(n=n, **dict(zip(TEXT, row, strict=True))) + "\n"
        for n, row in enumerate(zip(*TEXT.values(), strict=True))
    )


def rows(*languages):
    return [*zip(*(TEXT[language] for language in languages), strict=True)]


def sgml(text):
    return (
        "<srcset><doc docid='a'>\n"
        + "".join(f"<seg id='{n}'>{line}</seg>\n" for n, line in enumerate(text.splitlines()))
        + "</doc></srcset>"
    )


@pytest.fixture
def init(tmp_path):
    def run(files, *flags, status=0):
        for name, content in files.items():
            (path := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        done = Project(tmp_path, languages=()).run("init", "data", "--out", "new.yaml", *flags, status=status)
        assert (tmp_path / "new.yaml").exists() == (status == 0)
        assert [name for name in files if name.partition("/")[0] not in done.stdout] == []
        done.sets = sets_of(tmp_path / "new.yaml") if status == 0 else None
        return done

    return run


def sets_of(grid):
    """By language and split: the files' names and any columns. The grid must plan."""
    make_plan(read_grid(str(grid)), lambda source: [])

    def short(source):
        values = [each for value in source.values() for each in (value if isinstance(value, list) else [value])]
        return " ".join(str(each).removeprefix("data/") for each in values)

    found = {}
    for language, corpus in YAML(typ="safe").load(grid)["corpora"].items():
        for split, given in corpus.items():
            if split == "train":
                found[f"{language} train"] = "; ".join(map(short, given))
            elif split == "test" and not given.keys() & {"file", "source"}:
                found |= {f"{language} {name}": short(source) for name, source in given.items()}
            elif split != "holdout":
                found[f"{language} {split}"] = short(given)
    return found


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


TRAIN = {"train.gu": GU, "train.en": EN}
TRAINED = {"gu train": "train.gu train.en"}
LAYOUTS = {
    "another set's English": ({"news13.fr": DE, "news14.en": EN, **TRAIN}, [], TRAINED),
    "a pair without the target": (
        {"t.en-de.de": DE, "t.fr-de.de": DE, "t.fr-de.fr": DE, "t.en-de.en": EN},
        [],
        {"de train": "t.en-de.de t.en-de.en"},
    ),
    "rare and collective codes": (
        {
            f"{folder}-spanish/train.{side}": DE
            for folder, code in (("bribri", "bzd"), ("nahuatl", "nah"), ("hñähñu", "oto"))
            for side in (code, "es")
        },
        ["--target=es"],
        {
            "bzd train": "bribri-spanish/train.bzd bribri-spanish/train.es",
            "nah train": "nahuatl-spanish/train.nah nahuatl-spanish/train.es",
            "oto train": "hñähñu-spanish/train.oto hñähñu-spanish/train.es",
        },
    ),
    "many ways, and ids": (
        {**TRAIN, "train.hi": HI, "train.id": table("s{n}"), "train.ids": table("{n}")},
        [],
        TRAINED | {"hi train": "train.hi train.en"},
    ),
    "folders": (
        {"gu/a.txt": GU, "en/a.txt": EN, "gu/b.gu": GU, "en/b.en": EN},
        [],
        {"gu train": "gu/a.txt en/a.txt; gu/b.gu en/b.en"},
    ),
    "names": (
        {"gujarati_sentences.txt": GU, "English translations.txt": EN},
        [],
        {"gu train": "gujarati_sentences.txt English translations.txt"},
    ),
    "scripts and regions": (
        {"a.en_XX": EN, "a.hin_Deva": HI, "a.pt-br": DE},
        [],
        {"hi train": "a.hin_Deva a.en_XX", "pt train": "a.pt-br a.en_XX"},
    ),
    "suffixes": (
        {"a.gu.tok.xyz.gz": gzip.compress(GU.encode()), "a.en.tok.xyz": EN},
        [],
        {"gu train": "a.gu.tok.xyz.gz a.en.tok.xyz"},
    ),
    "shards": (
        {"a.gu.0": GU, "a.en.0": EN, "a.gu.1": GU, "a.en.1": EN},
        [],
        {"gu train": "a.gu.0 a.en.0; a.gu.1 a.en.1"},
    ),
    "roles": (
        {"en-de/a.src": EN, "en-de/a.tgt": DE, "fr-de/a.src": DE, "fr-de/a.tgt": DE},
        [],
        {"de train": "en-de/a.tgt en-de/a.src"},
    ),
    "roles and a flag": ({"a.src": DE, "a.tgt": EN}, ["--language=de"], {"de train": "a.src a.tgt"}),
    "both directions": (
        {"a.src.de": DE, "a.ref.en": EN, "a.src.en": EN, "a.ref.de": DE},
        [],
        {"de train": "a.src.de a.ref.en; a.ref.de a.src.en"},
    ),
    "every test set": (
        {
            **TRAIN,
            "sources/newstest2020-guen-src.gu.txt": GU,
            **{f"references/newstest2020-guen-ref{n}.en.txt": EN for n in "AB"},
            "test/b.gu": GU,
            "test/b.en": EN,
        },
        [],
        TRAINED
        | {
            "gu newstest2020": "sources/newstest2020-guen-src.gu.txt "
            "references/newstest2020-guen-refA.en.txt references/newstest2020-guen-refB.en.txt",
            "gu b": "test/b.gu test/b.en",
        },
    ),
    "a language that is only tested": (
        {**TRAIN, "dev.hi": HI, "dev.en": EN, "test.hi": HI, "test.en": EN},
        [],
        TRAINED | {"hi dev": "dev.hi dev.en", "hi test": "test.hi test.en"},
    ),
    "a test set of an untrained language": ({**TRAIN, "test.hi": HI, "test.en": EN}, [], TRAINED),
    "dev alone, and a name that beats its folder": (
        {"test/train.gu": GU, "test/train.en": EN, "valid.gu": GU, "valid.en": EN},
        [],
        {"gu train": "test/train.gu test/train.en", "gu dev": "valid.gu valid.en"},
    ),
    "flags beat names": (
        {"test.be": GU, "test.en": EN, "x/a.be": GU, "x/a.en": EN, "b.be": GU, "b.en": EN},
        ["--train=test.*", "--test=x", "--skip=b.be", "--language=gu"],
        {"gu train": "test.be test.en", "gu test": "x/a.be x/a.en"},
    ),
    "a flag beats the language": ({"a.hi": HI, "a.en": EN}, ["--language=mr"], {"mr train": "a.hi a.en"}),
    "a flag is first for what has no name": (
        {"a.hi": HI, "a.en": EN, "b.tsv": table("{hi}\t{en}")},
        ["--language=mr"],
        {"hi train": "a.hi a.en", "mr train": "b.tsv 1 2"},
    ),
    "iwslt": (
        {
            "de-en/train.tags.de-en.de": f"<url>a</url>\n<title>b</title>\n{DE}",
            "de-en/train.tags.de-en.en": f"<url>a</url>\n<title>b</title>\n{EN}",
            "de-en/train.en": EN,
            "de-en/IWSLT14.TED.tst2010.de-en.de.xml": sgml(DE),
            "de-en/IWSLT14.TED.tst2010.de-en.en.xml": sgml(EN),
        },
        [],
        {
            "de train": "de-en/train.tags.de-en.de de-en/train.tags.de-en.en",
            "de test": "de-en/IWSLT14.TED.tst2010.de-en.de.xml de-en/IWSLT14.TED.tst2010.de-en.en.xml",
        },
    ),
    "sgml by another name": ({"a.de": sgml(DE), "a.en": sgml(EN)}, [], {"de train": "a.de a.en sgml"}),
    "an archive": (
        {"a.tgz": tarred({"./x/a.gu": GU.encode(), "./x/a.en": EN.encode(), "x/._a.en": b"\0"})},
        [],
        {"gu train": "a.tgz::x/a.gu a.tgz::x/a.en"},
    ),
    "latin letters, by English's words": (
        {"deu.txt": table("{en}\t{de}\tCC-BY 2.0 Attribution: example.org #{n} (u{n})")},
        [],
        {"de train": "deu.txt 2 1"},
    ),
    "addresses, scores and labels": (
        {"a.tsv": table("1.{n}\thttp://a.org/{n}\tthe news\t{en}\t{gu}\twww.b.in/{n}")},
        [],
        {"gu train": "a.tsv 5 4"},
    ),
    "a header of many languages": (
        {"a.csv": table("{n},{hi},{en},{gu},{de}", "Title,,,,\nid,Hindi,English,guj_Gujr,Notes\n")},
        [],
        {"hi train": "a.csv Hindi English", "gu train": "a.csv guj_Gujr English"},
    ),
    "an unknown header": ({"a.tsv": table("{gu}\t{en}", "left\tright\n")}, [], {"gu train": "a.tsv left right"}),
    "numbered references in a table": (
        {**TRAIN, "test.csv": table("{gu},{en},{en}", "src,ref1,ref2\n")},
        [],
        TRAINED | {"gu test": "test.csv src ref1 ref2"},
    ),
    "columns by a flag": (
        {"es-de.tsv": table("{de}\t{de}")},
        ["--target=es", "--columns=2,1"],
        {"de train": "es-de.tsv 2 1"},
    ),
    "sheets": (
        {"gu.xlsx": workbook(Train=rows("en", "gu"), Test=rows("gu", "en"), Notes=[["to do"]])},
        [],
        {"gu train": "gu.xlsx Train 2 1", "gu test": "gu.xlsx Test 1 2"},
    ),
    "a remark beside the first pair": (
        {"a.tsv": table("{gu}\t{en}\t").replace("\t\n", "\tRemarks\n", 1)},
        [],
        {"gu train": "a.tsv 1 2"},
    ),
    "a script that another set's language has": (
        {"train.mr": HI, "train.en": EN, "test.tsv": table("{hi}\t{en}")},
        [],
        {"mr train": "train.mr train.en", "mr test": "test.tsv 1 2"},
    ),
    "codes that look like something else": (
        {"a.tar": DE, "a.min": DE, "a.en": EN, "b.gu.new": GU, "b.en.new": EN},
        [],
        {"tar train": "a.tar a.en", "min train": "a.min a.en", "gu train": "b.gu.new b.en.new"},
    ),
    "words that hold test": (
        {f"{name}.tsv": table("{gu}\t{en}") for name in ("latest", "testament", "testpairs")},
        [],
        {"gu train": "latest.tsv 1 2; testament.tsv 1 2", "gu test": "testpairs.tsv 1 2"},
    ),
    "a test set in each direction": (
        {
            **TRAIN,
            "test.gu-en.src.gu": GU,
            "test.gu-en.ref.A.en": EN,
            "test.en-gu.src.en": EN,
            "test.en-gu.ref.A.gu": GU,
        },
        [],
        TRAINED
        | {
            "gu test-gu-en-gu": "test.gu-en.src.gu test.gu-en.ref.A.en",
            "gu test-en-gu-gu": "test.en-gu.ref.A.gu test.en-gu.src.en",
        },
    ),
    "bars": ({"a.gu-en": table("{gu} ||| {en}")}, [], {"gu train": "a.gu-en  |||  1 2"}),
    "utf-16": (
        {"gu.txt": table("{gu}\t{en}").encode("utf-16")},
        ["--encoding=utf-16"],
        {"gu train": "gu.txt 1 2 utf-16"},
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_is_read_as_its_makers_meant(init, name):
    files, flags, expected = LAYOUTS[name]
    assert init(files, *flags).sets == expected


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
    assert question in init(files, *flags, status=2).stderr
    assert init({}, *flags, *answer).sets


def test_a_few_faulty_rows_are_dropped_from_training_with_a_warning_and_a_faulty_test_set_is_named(init):
    faulty = table("{gu}\t{en}", "My corpus\n").encode() + b"\xff\ta\n"
    done = init({"train.tsv": faulty, "test.tsv": table("{gu}\t{en}") + "ક\ta\tb\n"})
    assert done.sets == {"gu train": "train.tsv 1 2 False True True"}
    assert "train.tsv: 2 faulty rows are dropped, by skip_ragged and skip_invalid" in done.stderr
    assert "warning: left out, though named as a split: test.tsv" in done.stderr


def test_one_column_named_twice_and_a_name_that_is_not_utf8_are_refused(init, tmp_path):
    assert (
        "one of its columns twice" in init({"a.csv": table("{gu},{en}", "gu,en\n")}, "--columns=gu,1", status=2).stderr
    )
    (tmp_path / "data/caf\udce9.tsv").write_text(table("{gu}\t{en}"))
    assert "its path is not UTF-8" in init({}).stdout


def test_a_flag_that_names_no_file_stops_it(init):
    assert "--test tset.*: no file has such a name" in init(TRAIN, "--test=tset.*", status=2).stderr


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


@pytest.mark.parametrize(("quote", "metrics"), [("'", 2), ("’", 4)])
def test_the_grid_extends_the_recipe_and_normalises_where_references_need_it(init, tmp_path, quote, metrics):
    init({**TRAIN, "test.gu": GU, "test.en": EN.replace("The ", f"Ravi{quote}s ")})
    grid = make_plan(read_grid(str(tmp_path / "new.yaml")), lambda source: []).data.grid
    assert (grid.train.optimiser, len(grid.metrics)) == ("muon", metrics)
    assert all(each.normalise for each in grid.metrics[2:])
