"""Projects whose grid starts from a pretrained model."""

import json

import pytest

from preprocess.errors import LexgridError
from tests.support.project import Project

TUNED = (
    "  tuned: {kind: fewshot, parent: base, languages: [hi], grid: {lora.rank: [0, 2]},"
    " train: {max_updates: 2, batch_tokens: 128}}\n"
)
SMALL = "  small: {kind: distillation, parent: base, grid: {vocab: [100]}, train: {max_updates: 2}}\n"


def pretrained_project(folder, *checkpoints, keys="", children=""):
    grid = json.dumps({"checkpoint": [*map(str, checkpoints)]})
    base = f"  base: {{kind: pretrained, languages: [hi], grid: {grid}, decode: {{beam: 1}}, {keys}}}\n"
    return Project(folder, f"experiments:\n{base}{children}", ["hi"])


def refusal(project, *overrides):
    """The one line by which a launch stops before it starts Ray."""
    with pytest.raises(LexgridError) as caught:
        project.staged(*overrides)
    (line,) = str(caught.value).splitlines()
    assert "grid.yaml:" in line
    return line


def edit_json(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))
