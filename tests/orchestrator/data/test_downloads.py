import hashlib
import shutil
import ssl
import subprocess

import pytest

from orchestrator.grid.document import read_grid
from orchestrator.planning.data_summary import all_data, summary_as_json
from orchestrator.planning.plan import make_plan
from preprocess.errors import DataError
from results_store.storage.workspace import Workspace
from tests.support.archives import zipped
from tests.support.in_process import prepared
from tests.support.network.server import serving
from tests.support.programs import program
from tests.support.project import Project
from tests.support.toy import toy_pairs

TABLE = "".join(f"{source}\t{target}\n" for source, target in toy_pairs(200, 5, "gu")).encode()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, "experiments: {a: {kind: bilingual, languages: [gu], grid: {vocab: [char]}}}", ["gu"])


def prepare(project, *sources, more=""):
    listed = ", ".join(f"{{file: '{url}', columns: [1, 2]{more}}}" for url in sources)
    workspace = Workspace(project.workspace)
    plan = prepared(project.folder / "grid.yaml", workspace, [f"corpora.gu.train=[{listed}]"])
    return workspace.view().get(plan.study.corpora[0].cleaned).manifest.facts["read"]


def test_a_broken_off_download_is_retried_and_a_whole_one_is_cached(project):
    with serving({"/a.tsv": [(TABLE, 1000), TABLE]}) as server:
        assert prepare(project, f"{server.url}/a.tsv") == 200
        shutil.rmtree(project.workspace)
        assert prepare(project, f"{server.url}/a.tsv") == 200
    assert len(server.requests) == 2


def test_monolingual_text_is_downloaded_and_a_local_copy_can_take_its_place(project):
    def kept(*overrides):
        plan = prepared(project.folder / "grid.yaml", workspace := Workspace(project.workspace), overrides, all_data)
        return summary_as_json(plan, workspace.view())["monolingual"]["en"]["kept"]

    (project.folder / "b.txt").write_text("One went.\n")
    with serving({"/a.txt": b"One went.\nTwo came.\n", "/b.txt": b"<!DOCTYPE html><p>Moved"}) as server:
        assert kept(f"monolingual.en.news={server.url}/a.txt") == 2
        with pytest.raises(DataError, match=r"""--set 'monolingual.en.news={file: "b.txt"}'"""):
            kept(moved := f"monolingual.en.news={server.url}/b.txt")
        assert kept(moved, f"monolingual.en.news={{file: {project.folder}/b.txt}}") == 1


@pytest.mark.slow
def test_content_is_pinned_on_first_use(project, tmp_path):
    with serving(files := {"/a.tsv": TABLE}) as server:
        prepare(project, url := f"{server.url}/a.tsv")
        shutil.rmtree(tmp_path / "cache")
        shutil.rmtree(project.workspace / "staged")
        files["/a.tsv"] = TABLE + "ક\tnew\n".encode()
        with pytest.raises(DataError, match="not what was pinned"):
            prepare(project, url)
        assert prepare(project, url, more=f", sha256: '{hashlib.sha256(files['/a.tsv']).hexdigest()}'") == 201


@pytest.mark.slow
def test_every_failing_source_is_reported_at_once_with_its_remedy(project):
    with serving({"/cut.tsv": (TABLE, 1000)}) as server, pytest.raises(DataError) as error:
        prepare(project, f"{server.url}/cut.tsv", f"{server.url}/gone.tsv")
    assert "404" in str(error.value)
    assert """--set 'corpora.gu.train.0={file: "cut.tsv"}'""" in str(error.value)
    assert """--set 'corpora.gu.train.1={file: "gone.tsv"}'""" in str(error.value)


@pytest.mark.slow
def test_certificates_are_verified(project, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1", "-keyout", key]
    subprocess.run([program("openssl"), *request, "-out", certificate], check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    with serving({"/a.tsv": TABLE}, tls) as server, pytest.raises(DataError, match="CERTIFICATE_VERIFY_FAILED"):
        prepare(project, f"{server.url}/a.tsv")


@pytest.mark.slow
def test_further_addresses_are_tried_after_an_error_and_after_a_web_page(project):
    with serving({"/old": b"\n<!DOCTYPE html><p>We have moved", "/new": TABLE}) as server:
        others = f", also_at: ['{server.url}/old', '{server.url}/new']"
        assert prepare(project, f"{server.url}/a.tsv", more=others) == 200
        with pytest.raises(DataError, match=r"(?s)b.tsv: cannot be downloaded .*/old: gives a web page"):
            prepare(project, f"{server.url}/b.tsv", more=f", also_at: '{server.url}/old'")


def test_a_source_that_has_moved_is_known_by_its_old_address(project, tmp_path):
    with serving({"/old.tsv": TABLE}) as server:
        prepare(project, f"{server.url}/old.tsv")
        shutil.rmtree(tmp_path / "cache")
        assert prepare(project, f"{server.url}/new.tsv", more=f", also_at: '{server.url}/old.tsv'") == 200
    assert server.requests == ["/old.tsv"]


def test_replacing_a_sources_file_drops_its_other_addresses():
    def source(*overrides):
        return read_grid("table2", overrides).data["corpora"]["hi"]["train"]["hindencorp"]

    assert ("/server/api/" in source()["file"], "/xmlui/" in source()["also_at"]) == (True, True)
    assert "also_at" not in source("corpora.hi.train.hindencorp.file=mine.gz")


@pytest.mark.parametrize(
    ("code", "more", "asked"),
    [
        ("pt_BR", "", "en-pt_BR"),
        ("pt-br", ", opus_codes: [pt_br, en]", "en-pt_br"),
        ("pt_PT", "", "en-pt"),
        ("gu_IN", "", "en-gu"),
        ("bn_IN", "", "bn_IN-en"),
    ],
)
def test_opus_is_asked_for_a_regions_own_text(tmp_path, code, more, asked):
    corpus = f"{{train: {{opus: A/v1{more}}}, holdout: {{dev: 1, test: 1}}}}"
    (grid := tmp_path / "a.yaml").write_text(
        f"corpora: {{{code}: {corpus}}}\nexperiments: {{a: {{kind: bilingual, languages: [{code}]}}}}"
    )
    plan = make_plan(read_grid(str(grid)), lambda source: [])
    (staged,) = plan.study.corpora[0].sources.values()
    assert f"/{asked}.txt.zip::A.{asked}." in str(staged.reading.file)


@pytest.mark.parametrize("spelt", ["bn_IN", "bn_in"])
def test_opus_may_write_a_region_in_either_case(project, spelt):
    sides = zip((spelt, "en"), zip(*toy_pairs(200, language="bn"), strict=True), strict=True)
    archive = zipped({f"A.{spelt}-en.{code}": "\n".join(lines) for code, lines in sides})
    with serving({f"/object.pouta.csc.fi/OPUS-A/v1/moses/{spelt}-en.txt.zip": archive}) as server:
        corpus = "corpora.bn_IN={train: {opus: A/v1}, holdout: {dev: 5, test: 5}}"
        plan = project.prepared(corpus, "experiments.a.languages=bn_IN", f"mirror={server.url}")
    assert Workspace(project.workspace).view().get(plan.study.corpora[0].cleaned).manifest.facts["read"] == 200
