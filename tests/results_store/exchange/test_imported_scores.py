"""`scores export` and `scores import`, with the length of a translation's overlap with its reference for a metric."""

import csv
import json
from pathlib import Path
from statistics import fmean

import pytest

import lexgrid


def lines(path):
    return Path(path).read_text().split("\n")[:-1]


def overlap(hypothesis, reference):
    return len(set(hypothesis.split()) & set(reference.split())) / len(reference.split())


def as_comet_score(folder, name="comet"):
    """The JSON that `comet-score -s ... -r ... -t ... --to_json` writes."""
    sources, references = lines(folder / "sources.txt"), lines(folder / "references.txt")
    found = {
        str(file): [
            {"src": source, "mt": ours, "ref": reference, "COMET": overlap(ours, reference)}
            for source, ours, reference in zip(sources, lines(file), references, strict=True)
        ]
        for file in sorted(folder.glob("*.hyp"))
    }
    (folder / f"{name}.json").write_text(json.dumps(found, ensure_ascii=False, indent=4))
    return found


def as_columns(folder):
    """Errors, from 0 to 25."""
    for file in folder.glob("*.hyp"):
        scores = (25 - 25 * overlap(*pair) for pair in zip(lines(file), lines(folder / "references.txt"), strict=True))
        file.with_suffix(".errors").write_text("".join(f"{score}\r\n" for score in ("score", *scores)))


@pytest.fixture
def exported(copied):
    copied.run("scores", "export", "texts")
    return copied.folder / "texts"


def test_an_export_has_the_sources_as_given_and_says_whose_each_translation_is(studied, copied, exported):
    assert lines(exported / "gu-en.test/sources.txt") == lines(studied.folder / "test.gu-en.gu")
    assert lines(exported / "en-hi.test/sources.txt") == lines(studied.folder / "test.hi-en.en")
    with (exported / "index.csv").open() as file:
        files = {(row["trial"], row["set"]): row["file"] for row in csv.DictReader(file)}
    for row in copied.rows():
        name = f"{row['source_language']}-{row['target_language']}.test"
        assert lines(exported / files[row["trial"], name]) == [line.strip() for line in lines(row["hypotheses"])]
    assert "is in use" in copied.run("scores", "export", "texts", status=2).stderr


def test_comets_scores_work_in_every_table_and_test_and_in_a_bundle(copied, exported):
    metrics = ["grid.yaml", "--set=metrics=[comet, bleu]"]
    assert "no scores have been imported under that name" in " ".join(copied.tables(*metrics)[0]["notes"])
    assert '"comet" is none of bleu' in copied.run("plan", *metrics).stderr
    as_comet_score(exported / "gu-en.test")
    assert "--lacking comet" in copied.run("scores", "import", "comet", "texts").stderr
    assert "have no comet score yet" in " ".join(copied.tables("--metric=comet")[0]["notes"])
    copied.run("scores", "export", "rest", "--lacking=comet")
    assert not (copied.folder / "rest/gu-en.test").exists()
    for folder in (copied.folder / "rest").glob("*/"):
        as_comet_score(folder)
    assert "warning" not in copied.run("scores", "import", "comet", "rest").stderr
    for row in copied.rows():
        assert row["comet"] == pytest.approx(fmean(map(overlap, lines(row["hypotheses"]), lines(row["references"]))))
    main = copied.tables("--metric=comet")[0]
    assert (main["title"], main["rows"][2]["cells"][1]["text"], main["rows"][3]["cells"][0]["mark"]) == (
        "main: COMET",
        "1.0000",
        "▽",
    )
    copied.run("bundle", "b.tar.xz")
    compare = ["compare", "together", "poor", "--metric=comet", "--by=length", "--examples=1", "--json"]
    found = json.loads(copied.run(*compare).stdout)
    assert [each["significant"] for each in found["comparisons"]] == [True, True]
    assert json.loads(copied.run(*compare, "--workspace=b.tar.xz").stdout) == found


def test_plain_columns_may_count_errors_and_leave_out_dev(copied, exported):
    for folder in exported.glob("*.test"):
        as_columns(folder)
    lexgrid.import_scores("errors", exported, lower_is_better=True, workspace=copied.workspace)
    by_errors, by_bleu = (
        lexgrid.compare("together,gu", "poor", metric=each, workspace=copied.workspace).comparisons[0]
        for each in ("errors", "bleu")
    )
    assert (by_errors["difference"] < 0, by_errors["better"], by_errors["significant"]) == (True, True, True)
    assert by_errors["first"] | {"scores": []} == by_bleu["first"] | {"scores": []}
    (results := copied.folder / "results.csv").write_text(copied.run("results").stdout)
    stored, read = (
        {table["name"]: table["rows"] for table in copied.tables(*how, "--metric=errors")}
        for how in ([], ["--from", results])
    )
    marks = [
        [cell["italic"] for row in tables["together/test/errors"] for cell in row["cells"]] for tables in (stored, read)
    ]
    assert marks[0] == marks[1]


def test_scores_that_are_not_of_the_stored_text_are_refused_and_nothing_is_kept(copied, exported):
    def refused(name="comet"):
        return copied.run("scores", "import", name, "texts", status=2).stderr

    assert "holds no scores called comet" in refused()
    as_comet_score(exported / "gu-en.test")
    file, written = exported / "hi-en.test/comet.json", as_comet_score(exported / "hi-en.test")
    (key, segments), *_ = written.items()
    for field, message in (("mt", "hypotheses"), ("src", "sources"), ("ref", "references")):
        file.write_text(json.dumps({key: [*segments[:6], segments[6] | {field: "else"}, *segments[7:]]}))
        assert f"these scores are for other {message}, which differ from line 7" in refused()
    file.write_text(json.dumps({"mine.txt": [each | {"mt": "else"} for each in segments]}))
    assert "for other hypotheses than any in" in refused()
    file.write_text(json.dumps({key: segments[:-2]}))
    assert "has 38 scores, and hi-en.test has 40 sentences" in refused()
    file.write_text(json.dumps({key: [segments[0], segments[1] | {"COMET": None}]}))
    assert "sentence 2: COMET: input should be a valid number" in refused()
    file.write_text(json.dumps(written)[:500])
    assert "invalid json" in refused()
    for text, message in (
        ("1\n" * 41, "has 41 scores, and "),
        ("1\n0,5\n", ':2: "0,5" is no score'),
        ("nan\n", ":1: "),
    ):
        Path(key).with_suffix(".mine").write_text(text)
        assert message in refused("mine")
    assert ("is taken" in refused("seed"), 'did you mean "bleu"' in refused("BLEU")) == (True, True)
    assert not (copied.workspace / "metrics").exists()
    assert "comet" not in copied.rows()[0]


def test_other_scores_under_a_known_name_replace_the_old_ones_only_when_asked(copied, exported):
    def score():
        return next(row["errors"] for row in copied.rows() if row["trial"] == "theirs/gu")

    as_columns(exported / "gu-en.test")
    for _ in range(2):
        copied.run("scores", "import", "errors", "texts")
    assert (
        "was imported as higher-is-better"
        in copied.run("scores", "import", "errors", "texts", "--lower-is-better", status=2).stderr
    )
    for file in exported.glob("*/*.errors"):
        file.write_text("3\n" * 40)
    assert "--replace" in copied.run("scores", "import", "errors", "texts", status=2).stderr
    assert score() == 0
    copied.run("scores", "import", "errors", "texts", "--replace")
    assert score() == 3
