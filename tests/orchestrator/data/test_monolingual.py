"""The grid's `monolingual` sources become one clean text for each language."""

import gzip
import hashlib
import json
import re
import zipfile
from pathlib import Path

import pytest

from orchestrator.data.monolingual import monolingual_text
from orchestrator.data.step import shards
from orchestrator.grid.document import read_grid
from orchestrator.planning.data_summary import all_data, summary_as_json
from preprocess.corpus.shards import read_all
from preprocess.errors import LexgridError
from results_store.storage.workspace import Workspace
from results_store.studies.anonymity import resolved_grid
from tests.support.in_process import make_text, prepared
from tests.support.project import Project, taught_project
from tests.support.toy import toy_pairs

ALONE = "experiments: {alone: {kind: bilingual, languages: [gu], grid: {vocab: [char]}, train: {max_updates: 1}}}\n"
LINES = [f"The ferry number {number} left, and it was late." for number in range(30)]


def text(lines):
    return "".join(f"{line}\n" for line in lines)


class Texts(Project):
    def __init__(self, folder):
        super().__init__(folder, ALONE)
        self.write({"a.txt": text(LINES[:20]), "b.txt": text(LINES[10:])})

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def made_of(self, written, *overrides):
        (grid := self.folder / "texts.yaml").write_text(f"extends: grid.yaml\nmonolingual: {written}\n")
        self.plan = prepared(grid, Workspace(self.workspace), overrides, wanted=all_data)
        self.view = Workspace(self.workspace).view()
        return self

    def step(self, language="en"):
        return monolingual_text(self.plan.data, language, self.plan.data.grid.clean)

    def lines(self, step=None):
        table = read_all(shards(self.view.look_again().get(step or self.step())))
        assert table.column_names == ["source"]
        return table["source"].to_pylist()

    def counts(self, language="en"):
        return summary_as_json(self.plan, self.view)["monolingual"][language]


@pytest.fixture
def project(tmp_path):
    return Texts(tmp_path)


def test_dropped_lines_are_counted_by_reason_and_source_and_kept_for_inspection(project, monkeypatch):
    monkeypatch.setattr("preprocess.ingest.text_staging.SHARD_ROWS", 4)
    odd = [
        "",
        "word " * 101,
        "Hello",
        "A {brace} here.",
        "યહ ગુજરાતી છે",
        "It  was\u200b “fine” now.",
        'It was "fine" now.',
    ]
    project.write({"c.txt": text([*LINES[:5], *odd])})
    clean = "clean={min_words: 2, drop_braces: true, min_script_share: 0.5, drop_identical: true, max_ratio: 1.5}"
    counts = project.made_of("{en: {odd: c.txt, plain: b.txt}}", clean).counts()
    reasons = dict.fromkeys(("empty", "too_long", "too_short", "braces", "wrong_script", "duplicate"), 1)
    assert (counts["read"], counts["kept"], counts["dropped"]) == (32, 26, reasons)
    assert {name: own["dropped"] for name, own in counts["sources"].items()} == {"odd": reasons, "plain": {}}
    assert sorted(project.lines()) == sorted([*LINES[:5], *LINES[10:], 'It was "fine" now.'])
    (folder,) = counts["dropped_lines"]
    assert "braces\tA {brace} here.\n" in "".join(file.read_text() for file in Path(folder).iterdir())


def test_no_sentence_of_any_set_survives_even_of_a_language_that_no_trial_uses(project):
    (gu_dev, _), (_, hi_test) = toy_pairs(60, language="gu")[0], toy_pairs(60, language="hi")[30]
    gu = [source for source, _ in toy_pairs(70, language="gu")[60:]]
    project.write({"c.txt": text([*LINES, f"It rained. {hi_test.title()}! So it did."]), "gu.txt": text([gu_dev, *gu])})
    project.made_of("{en: c.txt, guj_Gujr: gu.txt}", "corpora.hi.test.exclude_leaks=false")
    assert (project.lines(), project.lines(project.step("gu"))) == (LINES, gu)
    assert project.counts()["dropped"] == project.counts("gu")["dropped"] == {"leaked": 1}
    assert project.step("hi") is None


def test_names_order_spelling_and_filters_of_pairs_are_in_no_fingerprint(project):
    def fingerprint(*written):
        return project.made_of(*written).view.fingerprint(project.step())

    first = fingerprint("{en: {one: {file: a.txt, limit: 5}, two: b.txt}}")
    assert fingerprint("{eng_Latn: {x: b.txt, y: {file: a.txt, limit: 5}}}", "clean.max_ratio=9") == first
    assert fingerprint("{en: [b.txt, {file: a.txt, limit: 5}]}") == first
    assert fingerprint("{en: {one: a.txt, two: {file: b.txt, limit: 5}}}") != first
    assert fingerprint("{en: {one: {file: a.txt, limit: 5}, two: b.txt}}", "clean.max_words=9") != first


def test_the_order_of_sources_does_not_change_the_text(tmp_path):
    one, other = (Texts(tmp_path / name) for name in ("one", "other"))
    assert one.made_of("{en: {a: a.txt, b: b.txt}}").lines() == other.made_of("{en: {a: b.txt, b: a.txt}}").lines()


def test_a_limit_counts_clean_lines_of_its_own_source_and_a_higher_one_only_adds(project):
    few, more = ({*project.made_of(f"{{en: [{{file: a.txt, limit: {n}}}, b.txt]}}").lines()} for n in (3, 6))
    assert {*LINES[10:]} < few < more
    assert (len(few), len(more)) == (23, 26)
    assert project.counts()["dropped"] == {"duplicate": 10, "over_limit": 4}


@pytest.mark.parametrize(
    ("script", "expected"), [("devanagari", "कम पद"), ("latin", "kama pada"), ("uroman", "kam pad")]
)
def test_the_text_can_be_moved_into_another_script(project, script, expected):
    project.write({"gu.txt": "કમ પદ\n"})
    step = project.made_of("{gu: gu.txt}").plan.data.in_script(project.step("gu"), "gu", script)
    make_text(Workspace(project.workspace), [step])
    assert project.lines(step) == [expected]


SAVED = {
    "c.txt.gz": ({}, gzip.compress(text(LINES).encode())),
    "windows.txt": ({}, "\ufeff" + text(LINES).replace("\n", "\r\n")),
    "wide.txt": ({"encoding": "utf-16"}, text(LINES).encode("utf-16")),
    "numbered.txt": ({"column": 2}, text(f"{number}\t{line}" for number, line in enumerate(LINES))),
    "named.csv": ({"column": "body"}, text(["id;body", *(f"7;{line}" for line in LINES)])),
    "alone.csv": ({}, text(f'"{line}"' for line in LINES)),
    "headed.csv": ({}, text(["English", *(f'"{line}"' for line in LINES)])),
    "bare-commas.csv": ({}, text(["Text", *LINES])),
    "records.jsonl": ({}, text(json.dumps({"id": 1, "text": line}) for line in LINES)),
    "prose.txt": ({"paragraphs": True}, f"{' '.join(LINES[:9])}\n\n{'  '.join(LINES[9:])}"),
    "pages.jsonl": ({"paragraphs": True}, json.dumps({"text": f"{LINES[0]}\n{' '.join(LINES[1:])}"})),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them_give_the_same_lines(project, name):
    keys, content = SAVED[name]
    project.write({name: content})
    assert project.made_of(json.dumps({"en": {"file": name, **keys}})).lines() == LINES


def test_a_file_in_an_archive_is_checked_and_is_remembered_once_it_is_gone(project):
    with zipfile.ZipFile(archive := project.folder / "texts.zip", "w") as zipped:
        zipped.writestr("in/c.txt", text(LINES))
    with pytest.raises(LexgridError, match=r"texts.yaml:2: .*texts.zip has sha256"):
        project.made_of(f"{{en: {{file: 'texts.zip::in/c.txt', sha256: '{'0' * 64}'}}}}")
    written = f"{{en: {{file: 'texts.zip::in/c.txt', sha256: '{hashlib.sha256(archive.read_bytes()).hexdigest()}'}}}}"
    assert project.made_of(written).lines() == LINES
    archive.unlink()
    assert project.made_of(written, "clean.max_words=50").lines() == LINES


@pytest.mark.parametrize(
    ("written", "content", "message"),
    [
        ("{gu: c.txt}", text(LINES), "c.txt is in the script Latn, and gu is written in Gujr; correct"),
        ("{gu: c.txt}", "हम गेली।\n", "c.txt is in the script Deva"),
        ("{en: c.txt}", "Le chat est dans les bois et il dort sur une pierre.\n", "c.txt is in French, not in en"),
        ("{fr: a.txt}", "", '"fr" is neither the target nor a corpus.s language.* choose from: en, gu, hi'),
        ("{en: a.txt, eng: b.txt}", "", "en is listed twice"),
        ("{en: {file: a.txt, paragraph: true}}", "", 'unknown key "paragraph"; did you mean "paragraphs"'),
        ("{en: {limit: 5}}", "", "monolingual.en.file is missing"),
        ("{en: a.tmx}", "", "a.tmx holds translations"),
        ("{en: gone.txt}", "", "there is no file .*gone.txt"),
        ("{en: c.txt}", "\n \n", "c.txt holds no text"),
        ("{en: c.txt}", "1\tOne went.\n2\tTwo came.\n", "c.txt has columns; name that of its text"),
        ("{en: {file: c.txt, column: 1}}", "1\tOne went.\n2\tTwo came.\n", "c.txt holds no words"),
        ("{en: c.txt}", b"One.\ncaf\xe9\n", "c.txt:2: this is not utf-8 text; .* such as encoding: utf-16$"),
        ("{en: c.txt}", " ".join(LINES), r"no monolingual text in en \(1 too_long\); add paragraphs: true"),
    ],
)
def test_bad_input_is_refused_with_its_place_and_a_remedy(project, written, content, message):
    project.write({"c.txt": content})
    with pytest.raises(LexgridError, match=f"texts.yaml:2: .*{message}"):
        project.made_of(written)


def test_checked_text_is_not_refused_for_its_script(project):
    project.made_of("{gu: {file: a.txt, checked: true}}")
    assert project.lines(project.step("gu")) == LINES[:20]


@pytest.mark.parametrize(
    ("base", "override", "expected"),
    [
        ("a.txt", "monolingual.en.limit=5", {"file": "BASE/a.txt", "limit": 5}),
        ("[a.txt]", "monolingual.en.0.column=text", [{"file": "BASE/a.txt", "column": "text"}]),
        ("{x: a.txt}", "monolingual.en.x.encoding=cp1252", {"x": {"file": "BASE/a.txt", "encoding": "cp1252"}}),
        ("{x: a.txt}", "monolingual.en.y=b.txt", {"x": "BASE/a.txt", "y": "HERE/b.txt"}),
        ("{x: a.txt, y: b.txt}", "monolingual.en.x=null", {"y": "BASE/b.txt"}),
        ("{x: a.txt}", "monolingual.en={file: b.txt}", {"file": "HERE/b.txt"}),
        ("{file: a.txt, limit: 5}", "monolingual.en={y: b.txt}", {"y": "HERE/b.txt"}),
        ("{file: a.txt, limit: 5}", "monolingual.en=b.txt", "HERE/b.txt"),
    ],
)
def test_an_override_merges_with_a_source_and_its_paths_start_from_here(tmp_path, base, override, expected):
    (grid := tmp_path / "grid.yaml").write_text(f"monolingual: {{en: {base}}}")
    found = json.dumps(read_grid(str(grid), [override]).data["monolingual"]["en"])
    assert json.loads(found.replace(str(tmp_path), "BASE").replace(str(Path.cwd()), "HERE")) == expected


def test_a_text_that_no_trial_uses_is_not_read_and_its_path_is_not_published(project):
    plan = project.prepared("monolingual.en=['/home/someone/gone.txt', 'https://example.org/a/b.gz?token=secret']")
    assert not any(split.is_monolingual for split in plan.study.corpora)
    assert "en: [gone.txt, b.gz]" in resolved_grid(plan.study)


def test_a_report_counts_the_text_that_a_student_read_and_says_when_its_file_has_changed(tmp_path):
    project = taught_project(tmp_path, texts=("en", "gu"))
    project.work()
    project.run("report", "--out", "out")
    assert "English–English" not in (tmp_path / "out/methods.md").read_text()
    for name in ("mono.gu", "mono.en"):
        (tmp_path / name).write_text("ant bee\n")
    said = " ".join(project.run("report").stdout.split())
    assert re.findall("Monolingual .*? lines", said) == ["Monolingual English: 300 of 300 lines"]
    assert "These results are from before mono.en changed" in said
