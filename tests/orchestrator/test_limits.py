"""Past each stated limit comes a quick, clear refusal, within a cap on memory."""

import gzip
import resource

import pytest

from tests.support.archives import tarred, zipped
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
    before = {*tmp_path.rglob("*")}
    project.work("train.max_updates=1")
    assert {path for path in tmp_path.rglob("*") if not path.is_relative_to(project.workspace)} == before
    assert len(list(project.workspace.glob("tensorboard/*/events*"))) == 1
