"""Past each stated limit comes a quick, clear refusal, within a cap on memory."""

import gzip
import json
import re
import resource

import pytest

from tests.support.archives import edited, tarred, workbook, zipped
from tests.support.project import Project

pytestmark = pytest.mark.slow  # each is a process of its own, under the cap
ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)
HUGE_GRID = f"experiments.alone.grid={{vocab: {[*range(100, 999)]}, train.warmup: {[*range(999)]}}}"
ENTITIES = '<!DOCTYPE tmx [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]><tmx><body><tu>&b;</tu></body></tmx>'


def refusal(project, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    process = project.start("launch", *arguments, preexec_fn=cap, env={"OPENBLAS_NUM_THREADS": "1"})
    message = process.communicate(timeout=300)[1]
    assert (process.returncode, "Traceback" in message) == (2, False), message
    return message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ALIASES, "over 100,000 values"),
        ("a: &a [*a]", "30 levels"),
        ("a: " + "[" * 2000 + "]" * 2000, "30 levels"),
        ("extends: bad.yaml", "extends itself"),
        ("# comment\n" * 200_000, "over 1,000,000 bytes"),
        ("a: !!python/object/apply:os.system [touch ran]", 'unknown key "a"'),
    ],
    ids=["aliases", "recursion", "depth", "cycle", "size", "code"],
)
def test_grid_files(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    assert message in refusal(Project(tmp_path), "bad.yaml")
    assert not (tmp_path / "ran").exists()


def test_grid_size(tmp_path):
    assert "898,101 trials, and 100,000 is the most" in refusal(Project(tmp_path), "grid.yaml", "--set", HUGE_GRID)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("line.tsv.gz", lambda: gzip.compress(b"a" * 10**7) * 300, "line.tsv.gz:1: over 1,000,000 characters"),
        ("many.tsv.gz", lambda: gzip.compress((b" " * 9999 + b"\n") * 1000) * 20, "unpacks to over 100,000,000"),
        ("bomb.zip::a.tsv", lambda: zipped({"a.tsv": b"\n" * 120_000_000}), "unpacks to over 100,000,000"),
        ("escape.tgz::a.tsv", lambda: tarred({"../../a.tsv": b"a\tb\n"}), 'has no file "a.tsv"'),
        ("entities.tmx", ENTITIES.encode, "declares entities"),
    ],
)
def test_corpus_files(tmp_path, name, content, message):
    project = Project(tmp_path / "project")
    (project.folder / name.partition("::")[0]).write_bytes(content())
    source = f"{{file: '{name}'{'' if name.endswith('tmx') else ', columns: [1, 2]'}}}"
    assert message in refusal(project, "grid.yaml", "--set", f"corpora.gu.train={source}")
    assert [path.name for path in tmp_path.iterdir()] == ["project"]


def test_an_experiments_name_is_no_path(tmp_path):
    experiment = "experiments: {../../../x: {kind: bilingual, languages: [gu], grid: {vocab: [char]}}}"
    project = Project(tmp_path / "a", experiment)
    before, own = {*tmp_path.rglob("*")}, (project.workspace, tmp_path / "cache")
    project.work("train.max_updates=1")
    assert {path for path in tmp_path.rglob("*") if not any(map(path.is_relative_to, own))} == before
    assert len(list(project.workspace.glob("tensorboard/*/events*"))) == 1


def sheet(change):
    return edited(workbook(data=[["ક", "a"]]), "xl/worksheets/sheet1.xml", change)


def shared_text():
    """One long text, which every cell refers to."""
    row = '<row><c t="s"><v>0</v></c><c t="s"><v>0</v></c></row>'
    book = sheet(lambda xml: xml.replace("</sheetData>", f"{row * 9000}</sheetData>"))
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    part = f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/></Types>'
    book = edited(
        book,
        "[Content_Types].xml",
        lambda xml: re.sub("<Override[^>]*sharedStrings[^>]*>", "", xml).replace("</Types>", part),
    )
    text = (
        f'<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si><t>{"ક" * 30_000}</t></si></sst>'
    )
    return edited(book, "xl/strings.xml", lambda _: text)


def test_the_other_formats_have_the_same_limits(tmp_path):
    declared, long = ENTITIES.partition("<tmx>")[0], "a" * 1_000_001
    unit = '<xliff><file source-language="gu"><trans-unit><source>{}</source></trans-unit></file></xliff>'
    document = '<dataset><doc><src lang="gu"><seg>{}</seg></src><ref lang="en"/></doc></dataset>'
    blank = gzip.compress((b" " * 9999 + b"\n") * 1000) * 20
    files = {
        "entities.xlf": (declared + unit.format("&b;"), "declares entities"),
        "entities.xml": (declared + document.format("&b;"), "declares entities"),
        "entities.sgm": (f"{declared}<seg>&b;</seg>", "declares entities"),
        "entities.xlsx": (sheet(lambda xml: declared + xml), "declares entities"),
        "long.xlf": (unit.format(long), "over 1,000,000 characters"),
        "long.xml": (document.format(long), "over 1,000,000 characters"),
        "long.sgm": ("<seg>" + "a\n" * 600_000, "over 1,000,000 characters"),
        "long.xlsx": (sheet(lambda xml: xml.replace(">a<", f">{long}<")), "over 1,000,000 characters"),
        "long.json": (long, "over 1,000,000 characters"),
        "long.txt": (long, "over 1,000,000 characters"),
        "deep.xlf": (unit.format("<g>" * 9999 + "</g>" * 9999), "too deeply nested"),
        "wide.xml.gz": (gzip.compress(document.format("<a/>" * 1_000_000).encode(), 1), "too large"),
        "bomb.xlf.gz": (gzip.compress(b"<xliff>") + blank, "too large"),
        "bomb.sgm.gz": (gzip.compress(b"<doc>") + blank, "unpacks to over 100,000,000"),
        "bomb.xlsx": (sheet(lambda xml: xml + " " * 110_000_000), "unpacks to over 100,000,000"),
        "shared.xlsx": (shared_text(), "unpacks to over 100,000,000"),
        "far.xlsx": (sheet(lambda xml: xml.replace('<row r="1"', '<row r="9999999999"')), "over 1,048,576 rows"),
    }
    project, sources = Project(tmp_path), {}
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        table = {"columns": [1, 2]} if name.endswith(("xlsx", "json", "txt")) else {}
        table |= {"header": False, "checked": True} if name == "shared.xlsx" else {}  # both its sides are Gujarati
        sources[name.replace(".", "_")] = {"source": name, "target": name} if "sgm" in name else {"file": name, **table}
    lines = refusal(project, "grid.yaml", "--set", f"corpora.gu.train={json.dumps(sources)}").splitlines()
    assert [
        name for name, (_, why) in files.items() if not any(f"/{name}:" in line and why in line for line in lines)
    ] == []
