"""lexgrid deletes and overwrites only what it can show that it wrote."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from results_store.storage.artifact import is_own_file
from results_store.storage.workspace import Workspace
from tests.support.project import Project

GRID = """\
keep: resumable
experiments:
  a: {kind: bilingual, languages: [gu], grid: {vocab: [char], script: [latin]}, train: {max_updates: 2}}
"""
FINGERPRINT, ATTEMPT = "0" * 32, "0000000000001-000000"
TWO_DAYS = 48 * 3600


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """With a checkpoint, token ids and a report. Copy it before you change it."""
    project = Project(tmp_path_factory.mktemp("finished"), GRID, ["gu"])
    project.work()
    project.run("report", "--out", "out")
    return project


def copy_of(project, folder):
    copy = Project(folder, languages=())
    shutil.copytree(project.folder, folder, dirs_exist_ok=True)
    return copy


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (time.time() - TWO_DAYS,) * 2)
    return path


@pytest.mark.parametrize("name", ["corpus/gu-en/v1/train.gu", "workspace.json"])
def test_no_workspace_is_started_in_a_folder_that_holds_other_things(tmp_path, name):
    project, theirs = Project(tmp_path, GRID, ["gu"]), put(tmp_path / "thesis" / name)
    assert (
        "give --workspace a new or empty folder"
        in project.run("launch", "grid.yaml", "--workspace=thesis", status=2).stderr
    )
    assert ([path for path in (tmp_path / "thesis").rglob("*") if path.is_file()], theirs.read_text()) == (
        [theirs],
        "mine",
    )


def test_one_is_started_beside_hidden_files_and_after_a_kill_that_left_its_marker_empty(tmp_path):
    for name, text in {".gitignore": "*", "lost+found/1": "", "workspace.json": ""}.items():
        put(tmp_path / name, text)
    Workspace(tmp_path).create()
    assert Workspace(tmp_path).exists()


def test_gc_frees_half_written_attempts_of_every_kind_and_no_users_corpus_or_model(finished, tmp_path):
    project = copy_of(finished, tmp_path)
    theirs = [put(project.workspace / name) for name in ("corpus/gu-en/v1/train.gu", "model/thesis/final/weights.pt")]
    parts = {"score": "statistics.npy", "embeddings": "pca.json", "corpus": "screened/000000.parquet"}
    ours = [put(project.workspace / kind / FINGERPRINT / ATTEMPT / name) for kind, name in parts.items()]
    assert "unfinished attempts (3)" in project.run("gc").stdout
    assert [path.exists() for path in (*theirs, *ours)] == [True] * 2 + [False] * 3


def test_gc_knows_every_file_that_a_step_writes(studied, finished):
    attempts = [each.parent for project in (studied, finished) for each in project.workspace.rglob("manifest.json")]
    names = {str(path.relative_to(each)) for each in attempts for path in each.rglob("*") if path.is_file()}
    assert len(names) > 12
    assert [name for name in names if not is_own_file(name)] == []


def test_a_second_report_keeps_edited_files_and_writes_its_own_beside_them(finished, tmp_path):
    project, names = copy_of(finished, tmp_path), ("refs.bib", "methods.tex", "tables/summary.tex")
    before = {name: (tmp_path / "out" / name).read_text() for name in names}
    for name in names:
        put(tmp_path / "out" / name, before[name] + "% mine")
    for _ in range(2):
        said = project.run("report", "--out", "out").stderr
        assert "Kept your out/tables/summary.tex; this report's is tables/lexgrid-summary.tex." in said
        for name in map(Path, names):
            assert (tmp_path / "out" / name).read_text() == before[str(name)] + "% mine"
            assert (tmp_path / "out" / name.with_name(f"lexgrid-{name.name}")).read_text() == before[str(name)]
    assert r"\bibliography{lexgrid-refs}" in (tmp_path / "out/report.tex").read_text()
    put(tmp_path / "out/lexgrid-refs.bib")
    assert (
        "lexgrid-refs.bib is not from a report, or was changed" in project.run("report", "--out=out", status=2).stderr
    )


def test_a_folder_whose_listing_has_no_checksums_loses_nothing_either(finished, tmp_path):
    project, out = copy_of(finished, tmp_path), tmp_path / "out"
    listing = out / ".lexgrid-report"
    listing.write_text("\n".join(line.split()[0] for line in listing.read_text().splitlines()))
    put(out / "refs.bib")
    put(out / "report.md", "edited, and copied without its time")
    (out / "tables/summary.tex").write_text("edited later")
    project.run("report", "--out", "out")
    assert [(out / name).read_text() for name in ("refs.bib", "tables/summary.tex")] == ["mine", "edited later"]
    assert [path.read_text() for path in out.glob("earlier-report-*/report.md")] == [
        "edited, and copied without its time"
    ]
    assert "summary" in (out / "report.md").read_text()


def test_init_leaves_another_schema_alone(tmp_path):
    project, theirs = Project(tmp_path, languages=()), put(tmp_path / "grid.schema.json")
    for name in ("one.yaml", "two.yaml"):
        project.run("init", "--out", name)
        assert "$schema=2.grid.schema.json" in (tmp_path / name).read_text()
    assert (theirs.read_text(), len([*tmp_path.glob("*schema.json")])) == ("mine", 2)


NAMES = st.sampled_from(
    [
        *("notes.txt", "best.pt", ".hidden", "v1/train.gu", "thesis/final/weights.pt", "backup/manifest.json"),
        *("a/b/c/state.pt", "old-of-2/state.pt", "shards/mine.parquet", "exp1/events", "bleu.json", "mine.tex"),
        *("study.xz.partial", "grid.schema.json", f"{FINGERPRINT}/copy/ids.bin", f"{FINGERPRINT}/{ATTEMPT}/ब.txt"),
    ]
)
COMMANDS = [
    ("gc",),
    ("gc", "--abandon"),
    ("report", "--out", "out"),
    ("report", "--out", "."),
    ("bundle", "study.xz"),
    ("scores", "export", "texts"),
    ("export", "a", "exported"),
    ("init", "--out", "new.yaml"),
]


@settings(derandomize=True, max_examples=4, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.randoms(use_true_random=True), st.lists(NAMES, min_size=8, unique=True), st.permutations(COMMANDS))
def test_no_command_harms_a_file_that_the_user_put_or_changed_anywhere(finished, tmp_path, chance, names, commands):
    project = copy_of(finished, Path(tempfile.mkdtemp(dir=tmp_path)))
    project.work("keep=results", "decode.beam=1")  # so that gc has weights, a checkpoint and token ids to free
    folders = [project.folder, *filter(Path.is_dir, sorted(project.folder.rglob("*")))]
    folders += [project.folder / name for name in ("texts", "exported") if chance.random() < 0.5]
    folders += [project.workspace / name for name in ("runs", "metrics", "embeddings")]
    paths = [folder / name for folder in folders for name in chance.sample(names, 3)]
    paths += chance.sample(sorted(project.folder.glob("out/**/*.*")), 4)
    theirs = {put(path, text): text for path in dict.fromkeys(paths) if (text := f'{{"name": "x{chance.random()}"}}')}
    for command in commands:
        project.run(*command, status=None)
    assert not [
        *project.workspace.glob("token_ids/*/*-*/offsets.bin"),
        *project.workspace.glob("checkpoint/*/0*/0*/state.pt"),
    ]
    project.work("keep=results", "train.max_updates=3")  # it clears its checkpoints
    assert [path for path, text in theirs.items() if not path.exists() or path.read_text() != text] == []
    assert len(project.rows()) == 1
