"""Fetching pretrained models by name, from a hub on loopback, and once from the real one."""

import errno
import json
import os
import shutil
from unittest.mock import Mock

import pytest

from orchestrator.execution.options import LaunchOptions
from orchestrator.grid.document import read_grid
from orchestrator.launch import launch
from preprocess.errors import DataError
from results_store.storage.workspace import Workspace
from tests.support.pretrained.projects import edit_json, pretrained_project, refusal
from tests.support.project import Project, write_pairs

NAME, WEIGHTS = "lab/tiny", "model.safetensors"


@pytest.fixture
def project(hub, tiny_nllb, tmp_path):
    hub.publish(NAME, tiny_nllb)
    return pretrained_project(tmp_path / "study", NAME)


@pytest.fixture
def variant(tiny_nllb, tmp_path):
    edit_json(shutil.copytree(tiny_nllb, tmp_path / "variant") / "config.json", dropout=0.3)
    return tmp_path / "variant"


def commits(project):
    return {json.loads(each.read_text())["facts"]["commit"] for each in project.made("pin")}


def test_each_failure_of_the_hub_is_one_line_with_its_remedy(project, hub, monkeypatch, capfd, caplog):
    caplog.set_level("INFO")
    assert "no model lab/typo, and there is no such folder; correct the name" in refusal(
        pretrained_project(project.folder.with_name("other"), "lab/typo")
    )
    assert 'has no revision "v9"; give one of its branches' in refusal(project, "experiments.base.revision=v9")
    hub.gated.add(NAME)
    assert "is gated; accept its terms" in refusal(project)
    hub.gated.clear()
    with monkeypatch.context() as patch:
        patch.setenv("HF_TOKEN", "hf_\N{HORIZONTAL ELLIPSIS}")
        assert "check HF_TOKEN" in refusal(project)
    with monkeypatch.context() as patch:
        full = Mock(side_effect=OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
        patch.setattr("huggingface_hub.file_download.http_get", full)
        assert f"cannot be saved in {hub.cache} (No space left on device); make room" in refusal(project)
    hub.cut.add(WEIGHTS)
    monkeypatch.setattr("huggingface_hub.file_download.time", Mock())  # it pauses between its tries
    assert "the download of lab/tiny broke off; launch again" in refusal(project)
    hub.unplug()  # the cache now has all but the weights
    assert "cannot be reached for lab/tiny; launch once with a network, or give a folder" in refusal(project)
    hub.go_offline()
    assert "HF_HUB_OFFLINE is set, and the hub's cache lacks lab/tiny" in refusal(project)
    assert (capfd.readouterr(), caplog.text, project.made("pin")) == (("", ""), "", set())


@pytest.mark.parametrize("cut_off", ["unplug", "go_offline"])
def test_without_the_hub_a_new_workspace_takes_the_model_from_its_cache(project, hub, tmp_path, cut_off):
    project.staged()
    getattr(hub, cut_off)()
    (other := pretrained_project(tmp_path / "other", NAME)).staged()
    assert (commits(other), other.digests("model_files")) == (commits(project), project.digests("model_files"))


def test_a_name_stays_pinned_and_damaged_files_come_again_from_that_commit(project, hub, variant):
    project.work()
    pinned, results = commits(project), project.made("evaluation")
    hub.publish(NAME, variant)
    hub.requests.clear()
    shutil.rmtree(hub.cache)
    project.staged()
    assert (set(project.states().values()), hub.requests) == ({"done"}, [])

    next(project.workspace.glob(f"model_files/*/*/files/{WEIGHTS}")).unlink()
    display, grid = Mock(), read_grid(str(project.folder / "grid.yaml"))
    launch(grid, Workspace(project.workspace), display, LaunchOptions())
    assert "is missing; rebuilding it" in display.say.call_args_list[0].args[0]
    assert hub.sent.count(WEIGHTS) == 2
    shutil.rmtree(project.workspace / "model_files")
    next(hub.cache.glob(f"*/snapshots/*/{WEIGHTS}")).write_text("damaged too")
    project.work()
    assert (commits(project), project.made("evaluation"), len(project.made("model_files"))) == (pinned, results, 1)


def test_names_revisions_and_folders_with_the_same_content_share_all(project, hub, tiny_nllb, variant):
    project.work()
    results = project.made("evaluation")
    hub.publish("lab/copy", tiny_nllb)
    hub.publish(NAME, tiny_nllb, "v1")
    project.work("experiments.base.revision=v1")
    project.work(f"experiments.base.grid.checkpoint=[lab/copy, {tiny_nllb}]")
    assert (len(project.made("pin")), len(project.made("model_files"))) == (4, 1)
    assert project.made("evaluation") == results
    hub.publish(NAME, variant, "v2")
    project.staged("experiments.base.revision=v2")
    assert len(project.made("model_files")) == 2


def test_a_model_that_cannot_translate_is_refused_before_its_weights_are_fetched(project, hub, variant):
    (variant / "config.json").write_text('{"model_type": "gpt2"}')
    hub.publish(NAME, variant)
    assert "is a gpt2 model, and no encoder-decoder; choose an NLLB" in refusal(project)
    assert hub.sent == ["config.json"]


@pytest.mark.slow
@pytest.mark.usefixtures("pretrained_extra")
def test_t5_small_is_fetched_by_name_and_translates(tmp_path):
    pairs = [
        ("Das Haus ist wunderbar.", "The house is wonderful."),
        ("Ich habe einen Hund.", "I have a dog."),
        ("Vielen Dank für Ihre Hilfe.", "Thank you very much for your help."),
    ]
    grid = "{checkpoint: [google-t5/t5-small], direction: [from-en]}"
    project = Project(tmp_path, f"experiments:\n  t5: {{kind: pretrained, languages: [de], grid: {grid}}}\n", ())
    files = {"train": [("Guten Morgen.", "Good morning.")], "dev": [("Gute Nacht.", "Good night.")], "test": pairs}
    for split, part in files.items():
        write_pairs(tmp_path / split, "de", part)
    corpus = ", ".join(f"{split}: {{source: {tmp_path / split}.de, target: {tmp_path / split}.en}}" for split in files)
    try:
        project.work(f"corpora={{de: {{{corpus}}}}}")
    except DataError as error:
        if "the hub " in str(error) and not os.environ.get("CI"):
            pytest.skip(str(error))
        raise
    written = [(each.parent / "hypotheses.txt").read_text().splitlines() for each in project.made("evaluation")]
    assert max(written, key=len)[:2] == [german for german, _ in pairs[:2]]
