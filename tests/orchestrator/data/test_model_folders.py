"""Pretrained models in folders, as people have them, and what is refused before any trial."""

import os
import shutil
from pathlib import Path

import pytest
import torch

from tests.support.pretrained.projects import edit_json, pretrained_project, refusal

WEIGHTS, PICKLE, INDEX = "model.safetensors", "pytorch_model.bin", "model.safetensors.index.json"

pytestmark = pytest.mark.usefixtures("hub")  # a name that is no folder is looked up there


@pytest.fixture
def project(tmp_path, tiny_nllb):
    project = pretrained_project(tmp_path / "study", "./my model")
    project.model = shutil.copytree(tiny_nllb, project.folder / "my model")
    return project


def loaded(folder):
    """The model, whose file of weights is then removed."""
    from transformers import M2M100ForConditionalGeneration

    model = M2M100ForConditionalGeneration.from_pretrained(folder)
    (folder / WEIGHTS).unlink()
    return model


def pickled(folder, *, zipped=True, change=dict):
    torch.save(change(loaded(folder).state_dict()), folder / PICKLE, _use_new_zipfile_serialization=zipped)
    return folder / PICKLE


def sharded(folder):
    loaded(folder).save_pretrained(folder, max_shard_size="60KB")
    return min(folder.glob("model-*"))


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def translations(project):
    return {(each.parent / "hypotheses.txt").read_text() for each in project.made("evaluation")}


def test_every_form_of_the_same_weights_translates_alike(project, tiny_nllb):
    project.work()
    expected = translations(project)
    for save in (pickled, lambda folder: pickled(folder, zipped=False), sharded):
        shutil.rmtree(project.model)
        save(shutil.copytree(tiny_nllb, project.model))
        project.work()
    assert (len(project.made("model_files")), translations(project)) == (4, expected)


FLAWS = {
    "holds adapters; merge them": lambda folder: (folder / "config.json").rename(folder / "adapter_config.json"),
    "has no config.json": lambda folder: (folder / "config.json").unlink(),
    "config.json is not a JSON object": lambda folder: halve(folder / "config.json"),
    "has no model.safetensors or": lambda folder: (folder / WEIGHTS).rename(folder / "tf_model.h5"),
    "lacks its tokeniser's files": lambda folder: [each.unlink() for each in folder.glob("token*")],
    "lacks model-00001-of-": lambda folder: sharded(folder).unlink(),
    "but no .index.json": lambda folder: (sharded(folder).parent / INDEX).unlink(),
    "does not list the weights": lambda folder: halve(sharded(folder).parent / INDEX),
    "model.safetensors is cut short": lambda folder: halve(folder / WEIGHTS),
    "model.bin is cut short": lambda folder: halve(pickled(folder)),
    "pytorch_model.bin is cut short": lambda folder: halve(pickled(folder, zipped=False)),
    "run `git lfs pull`": lambda folder: pickled(folder).write_text("version https://git-lfs.github.com/spec/v1\n"),
    "lacks 16 of its weights": lambda folder: edit_json(folder / "config.json", encoder_layers=2),
    "has the shape [64, 32], and its config.json says [8, 32]": lambda folder: edit_json(
        folder / "config.json", encoder_ffn_dim=8
    ),
    "my model is a file; give the folder": lambda folder: (shutil.rmtree(folder), folder.touch()),
    "there is no folder": shutil.rmtree,
}


@pytest.mark.parametrize("said", FLAWS)
def test_a_folder_that_is_no_whole_model_is_refused(project, said):
    FLAWS[said](project.model)
    assert said in refusal(project)


class Planted:
    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return os.mkdir, (str(self.mark),)


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickle_with_more_than_tensors_is_refused_and_not_run(project, tmp_path, zipped):
    pickled(project.model, zipped=zipped, change=lambda weights: {**weights, "more": Planted(tmp_path / "ran")})
    assert "holds more than tensors" in refusal(project)
    assert not (tmp_path / "ran").exists()


def test_only_the_model_is_taken_from_a_folder_and_none_of_its_code_runs(project, tiny_nllb, tmp_path, hub):
    (project.model / "custom_generate").mkdir()
    for name in ("own.py", "custom_generate/generate.py"):
        (project.model / name).write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    for name in ("training_args.bin", "optimizer.pt"):  # as a Trainer leaves them
        torch.save(Planted(tmp_path / "ran"), project.model / name)
    classes, kernel = dict.fromkeys(("AutoConfig", "AutoModelForSeq2SeqLM"), "own.Own"), "lab/kernel"
    edit_json(project.model / "config.json", auto_map=classes, attn_implementation=kernel, _attn_implementation=kernel)
    edit_json(project.model / "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.Own", "own.Own"]})
    edit_json(project.model / "generation_config.json", custom_generate=kernel, trust_remote_code=True)
    project.work()
    assert ((tmp_path / "ran").exists(), hub.requests, set(project.states().values())) == (False, [], {"done"})
    stored = project.workspace.glob("model_files/*/*/files/*")
    assert {each.name for each in stored} == {each.name for each in tiny_nllb.iterdir()}


def test_a_folder_that_is_gone_or_moved_costs_nothing_and_one_that_changes_is_run_again(project, monkeypatch):
    project.work()
    results, moved = project.made("evaluation"), project.model.rename(project.folder.with_name("moved"))
    project.work()
    assert set(project.states().values()) == {"done"}
    monkeypatch.setenv("HOME", str(moved.parent))
    project.work("experiments.base.grid.checkpoint=[~/moved]")
    assert project.made("evaluation") == results

    edit_json(moved.rename(project.model) / "config.json", scale_embedding=False)
    assert "the checkpoint's folder changed" in project.run("plan", "grid.yaml").stdout
    project.work()
    assert len(project.made("evaluation")) == 2 * len(results)


def test_lost_files_of_a_folder_that_is_gone_are_asked_for(project):
    project.staged()
    for folder in (project.model, project.workspace / "model_files"):
        shutil.rmtree(folder)
    assert "my model is gone; restore it" in refusal(project)


def test_a_folder_is_found_from_the_file_that_names_it(project, tmp_path, monkeypatch):
    (tmp_path / "grid.yaml").write_text("extends: study/grid.yaml\n")
    monkeypatch.chdir(tmp_path)
    project.folder = Path()
    assert project.staged().trials[0].model.files.pin.folder == project.model
    assert len(project.made("model_files")) == 1
