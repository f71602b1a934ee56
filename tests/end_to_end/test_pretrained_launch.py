"""Pretrained models on Ray, and from the real hub."""

import os
import re
from pathlib import Path

import pytest
from pyarrow import fs

from preprocess.errors import DataError
from tests.support.pretrained.projects import SMALL, TUNED, pretrained_project
from tests.support.project import Project, write_pairs


def test_a_gated_model_is_tested_tuned_and_distilled_in_a_bucket(hub, tiny_nllb, bucket, tmp_path, monkeypatch):
    from tests.support.pretrained.mock_hub import TOKEN

    hub.publish("lab/tiny", tiny_nllb)
    hub.gated.add("lab/tiny")
    children = TUNED.replace("[0, 2]", "[2]") + SMALL.replace("parent: base", "parent: tuned")
    (store, address), project = bucket, pretrained_project(tmp_path / "study", "lab/tiny", children=children)
    monkeypatch.setenv("LEXGRID_WORKSPACE", address)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    launch, said, rays_logs = project.start("launch", "grid.yaml", "--reuse-workers"), "", b""
    for line in launch.stderr:
        said += line
        if "starting Ray" in line:
            hub.requests.clear()
        if "tuned" in line and ": started" in line:
            logs = Path(re.search(r"cat (\S+)/token", said)[1], "ray/session_latest/logs")
            rays_logs = b"".join(each.read_bytes() for each in logs.iterdir() if each.is_file())
    assert (launch.wait(), hub.requests) == (0, []), said
    assert [row["experiment"] for row in project.rows()] == ["base", "tuned", "small"]
    assert not re.search(r"Warning|it/s|B/s", said), said

    stored = [info.path for info in store.get_file_info(fs.FileSelector("studies/toy", recursive=True)) if info.is_file]
    everything = b"".join(store.open_input_stream(path).read() for path in stored) + said.encode() + rays_logs
    assert (b"env_vars" in rays_logs, TOKEN.encode() in everything) == (True, False)
    assert sum(path.endswith("model.safetensors") for path in stored) == 1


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
