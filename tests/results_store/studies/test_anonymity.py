"""No secret is shown or stored, and what goes to review names no path, user or host."""

import getpass
import io
import shutil
import socket
import tarfile

import pytest

from preprocess.addresses import without_secrets
from preprocess.errors import LexgridError
from preprocess.ingest.sources import Source
from results_store.storage.runs import Run
from results_store.storage.workspace import Workspace
from results_store.studies.anonymity import unplaced
from results_store.studies.launches import record_launch
from tests.support.network.server import serving
from tests.support.project import Project
from tests.support.toy import toy_pairs

GRID = "experiments: {a: {kind: bilingual, languages: [gu], grid: {vocab: [char]}, train: {max_updates: 1}}}\n"
TABLE = "".join(f"{source}\t{target}\n" for source, target in toy_pairs(200, 5, "gu")).encode()


def source(server, password="SECRET"):
    url = f"{server.url.replace('://', f'://asha:{password}@')}/pairs.tsv?token=SECRET&more=SECRET"
    return f'corpora.gu.train={{file: "{url}", columns: [1, 2]}}'


def contents(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("https://me:secret@host/a.zip?token=secret::dir/a?.tsv", "https://host/a.zip::dir/a?.tsv"),
        ("https://token@host:8443/a.tsv#secret: cannot be read", "https://host:8443/a.tsv: cannot be read"),
        ("http://me:se/c#r?e@t@host/a.tsv", "http://host/a.tsv"),
        ("http://me:two words@host/a.tsv", "http://host/a.tsv"),
        ("{file: 'http://host/a?k=x,y:z', columns: [1, 2]}", "{file: 'http://host/a', columns: [1, 2]}"),
        ("https://host:80/@me/a.tsv or /data/me@home?.txt", "https://host:80/@me/a.tsv or /data/me@home?.txt"),
    ],
)
def test_an_address_loses_its_secrets_and_nothing_else(written, shown):
    assert without_secrets(written) == shown


def test_a_table_names_a_download_by_its_file():
    assert [str(Source(file=f"https://me:x@host{end}", format="tmx")) for end in ("/a.tmx?x", "#x")] == [
        "a.tmx",
        "host",
    ]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("cannot open '/home/a b/c/x.txt' or /srv/data/y.txt", "cannot open 'x.txt' or y.txt"),
        ("s3://lab/ws/model/weights.pt and http://gpu7:9000 failed", "weights.pt and  failed"),
        ("a/gu/seed=1,3/4, and/or tokens/s", "a/gu/seed=1,3/4, and/or tokens/s"),
    ],
)
def test_free_text_loses_its_places(text, left):
    assert unplaced(text) == left


@pytest.mark.parametrize(
    ("password", "answer", "change", "cause"),
    [
        ("SECRET", None, "seeds=1", "the server answers 404"),
        ("SECRET/1", None, "seeds=1", "no valid address"),
        ("SECRET", b"<html>", "seeds=1", "a web page"),
        ("SECRET", TABLE + b"ragged\n", "seeds=1", "pairs.tsv"),
        ("SECRET", TABLE, f"corpora.gu.train.sha256='{'0' * 64}'", "not what was pinned"),
        ("SECRET", TABLE, "mirror=ftp://asha:SECRET@127.0.0.1", "mirror"),
    ],
    ids=["missing", "invalid", "page", "ragged", "other content", "bad grid"],
)
def test_a_failed_download_shows_no_secret(tmp_path, monkeypatch, password, answer, change, cause):
    monkeypatch.setattr("preprocess.ingest.downloads._RETRIES", 0)
    project, said = Project(tmp_path, GRID, ["gu"]), io.StringIO()
    with serving({"/pairs.tsv?token=SECRET&more=SECRET": answer}) as server, pytest.raises(LexgridError) as error:
        project.staged(source(server, password), change, said=said)
    assert cause in str(error.value)
    assert "SECRET" not in f"{error.value!r}{said.getvalue()}"


def test_what_goes_to_review_names_no_path_user_or_host_and_the_workspace_no_secret(tmp_path):
    project = Project(tmp_path / "asha rao", f"{GRID}published: theirs.csv\n", ["gu"])
    (project.folder / "theirs.csv").write_text(f"experiment,language,bleu,hypotheses\na,gu,20,{tmp_path}/a/b.txt\n")
    elsewhere = shutil.move(project.folder / "dev.gu-en.en", tmp_path / "dev.en")
    with serving({"/pairs.tsv?token=SECRET&more=SECRET": TABLE}) as server:
        changes = (source(server), f"corpora.gu.dev.target={elsewhere}", "tables.main.rows.A=a")
        project.work(*changes)
    plan, workspace = project.prepared(*changes, "seeds=[1, 2]"), Workspace(project.workspace)
    record_launch(workspace, plan.study)
    with Run(workspace, plan.trials[1].name, workspace.view().fingerprint(plan.trials[1].model)) as run:
        places = f"{project.workspace}/model, '{project.folder}/x' and 10.1.2.3"
        run.note(failure=f"no luck for {getpass.getuser()} on {socket.gethostname()} in {places}")
    (project.folder / "test.gu-en.en").write_text("edited")
    (project.workspace / "metrics").mkdir()
    (project.workspace / "metrics/mine.json").write_text('{"name": "asha"}')

    shared = tmp_path / "shared"
    project.run("report", "--out", shared / "report")
    project.run("export", "a,seed=1", shared / "model")
    project.run("scores", "export", shared / "texts")
    project.run("bundle", bundle := tmp_path / "study.tar.xz")
    with tarfile.open(bundle) as archive:
        archive.extractall(shared, filter="data")
    hidden = [
        "SECRET",
        "asha",
        tmp_path.name,
        "127.0.0.1",
        "10.1.2.3",
        f"on {socket.gethostname()}",
        f"for {getpass.getuser()}",
    ]
    assert [text for text in hidden if text.encode() in contents(shared)] == []
    assert b"SECRET" not in contents(project.workspace)
    assert "no luck for USER on HOST" in (shared / "report/index.html").read_text()
    assert '<a href="#failures">1 of 2 trials failed.</a>' in (shared / "report/index.html").read_text()
    assert "source: dev.gu-en.gu" in (shared / "report/resolved-grid.yaml").read_text()
    assert project.rows()[0]["hypotheses"].startswith(str(project.workspace))

    stale = "These results are from before test.gu-en.en changed"
    assert stale in project.tables("--workspace", bundle)[0]["notes"][0]
    assert stale in project.run("results", "--workspace", bundle).stderr
