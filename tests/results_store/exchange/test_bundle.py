import io
import shutil
import tarfile

import pyarrow.parquet as pq
import pytest

import lexgrid
from results_store.scoring import scores
from results_store.storage import bundled
from tests.support.project import Project

COMPARE = "compare", "together", "poor", "--by=length,frequency", "--examples=2", "--metric=chrf", "--json"


@pytest.fixture(scope="module")
def bundle(extended, tmp_path_factory):
    """Made from a copy of the workspace that is gone."""
    folder = tmp_path_factory.mktemp("bundle")
    shutil.copytree(extended.workspace, folder / "workspace")
    lexgrid.bundle(folder / "study.tar.xz", workspace=folder / "workspace")
    shutil.rmtree(folder / "workspace")
    return folder / "study.tar.xz"


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_gives_the_same_tables_findings_and_figures_and_writes_nowhere(extended, bundle, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(bundle.parent))
    before = files(bundle.parent)
    Project(tmp_path).run("report", "--workspace", bundle, "--out", "out")
    ours, theirs = files(tmp_path / "out"), files(extended.folder / "out")
    assert ([name for name in theirs if ours[name] != theirs[name]], len(ours)) == ([], len(theirs))
    assert extended.run(*COMPARE, "--workspace", bundle).stdout == extended.run(*COMPARE).stdout
    assert files(bundle.parent) == before


def test_it_has_no_weights_and_no_training_text(studied, bundle):
    with tarfile.open(bundle) as archive:
        names = archive.getnames()
        tables = [archive.extractfile(name).read() for name in names if name.endswith(".parquet")]
    sources = {line for content in tables for line in pq.read_table(io.BytesIO(content))["source"].to_pylist()}
    assert sources >= set((studied.folder / "test.gu-en.gu").read_text().splitlines())
    assert not sources & set((studied.folder / "train.gu-en.gu").read_text().splitlines())
    assert {name.rpartition(".")[2] for name in names[:-1]} == {"json", "yaml", "txt", "npy", "parquet"}


@pytest.mark.parametrize(
    "command",
    [
        ["translate", "together,script=original,vocab=120,seed=1"],
        ["gc"],
        ["scores", "import", "a", "."],
        ["report", "grid.yaml"],
        ["bundle", "again"],
    ],
)
def test_what_needs_a_workspace_says_so(extended, bundle, command):
    assert "is a bundle, which " in extended.run(*command, "--workspace", bundle, status=2).stderr


def test_nothing_can_be_launched_in_it_or_written_over_it(extended, bundle):
    with pytest.raises(lexgrid.StoreError, match="can only be read"):
        lexgrid.launch(extended.folder / "grid.yaml", workspace=bundle)
    assert "exists" in extended.run("bundle", bundle, status=2).stderr


def repacked(bundle, into, change):
    with tarfile.open(bundle) as old, tarfile.open(into, "w:xz", preset=0) as new:
        for member in old:
            content = change(member, old.extractfile(member).read() if member.isreg() else b"")
            member.size = len(content)
            new.addfile(member, io.BytesIO(content))


def as_link(member, content):
    if member.name.endswith("resolved-grid.yaml"):
        member.type, member.linkname, content = tarfile.SYMTYPE, "elsewhere", b""
    return content


def test_a_damaged_one_is_refused(extended, bundle, tmp_path, monkeypatch):
    def refused():
        return extended.run("report", "--workspace", file, status=2).stderr

    file, whole = tmp_path / "bundle", bundle.read_bytes()
    for content in (whole[: len(whole) // 2], whole[:-4], whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]):
        file.write_bytes(content)
        assert "is a damaged bundle" in refused()
    file.write_bytes(b"")
    assert "is a file, and no bundle" in refused()
    repacked(bundle, file, as_link)
    assert "is not a plain file" in refused()
    for name in ("statistics.npy", "manifest.json", "0.json"):
        repacked(
            bundle, file, lambda member, content, name=name: content[:-1] if member.name.endswith(name) else content
        )
        assert "is a damaged bundle" in refused()
    monkeypatch.setattr(bundled, "FREE_BYTES", 0)
    monkeypatch.setattr(bundled, "MOST_EXPANSION", 2)
    file.write_bytes(whole)
    assert "unpacks to over" in refused()


def test_its_report_scores_no_translation_again(bundle, tmp_path, monkeypatch):
    monkeypatch.setattr(scores, "_MEASURED", measured := {})
    Project(tmp_path).run("report", "--workspace", bundle)
    assert measured == {}
