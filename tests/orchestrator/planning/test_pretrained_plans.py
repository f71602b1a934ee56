"""What `plan` says of pretrained models, and where their trials are admitted."""

import json
import re
import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest

from orchestrator.errors import UsageError
from orchestrator.execution import placement
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.placement import Placement
from orchestrator.grid.document import read_grid
from orchestrator.launch import launch
from orchestrator.planning import sizes
from results_store.storage.workspace import Workspace
from results_store.studies.trial import known_pin
from tests.support import in_process
from tests.support.once import made_once
from tests.support.pretrained.projects import SMALL, TUNED, edit_json, pretrained_project, refusal
from trainables.engines.precision import Ability, ability_here
from trainables.hardware.node import EXTRA, extra_problem

_COMMANDS = """
import sys
from orchestrator.commands.cli import app
for command in ("plan", "status"):
    app([command, "grid.yaml"], standalone_mode=False)
print([name for name in ("torch", "transformers", "huggingface_hub") if name in sys.modules])
"""


@pytest.fixture(scope="module")
def finished(tiny_nllb, tmp_path_factory):
    def make(folder):
        (project := pretrained_project(folder, tiny_nllb, children=TUNED)).work()
        return project

    return made_once("pretrained plans", tmp_path_factory, make)


def planned(project, *overrides):
    return json.loads(project.run("plan", "grid.yaml", "--json", *(f"--set={each}" for each in overrides)).stdout)


def test_before_the_first_launch_nothing_is_fetched_imported_or_invented(hub, tmp_path):
    project = pretrained_project(tmp_path / "study", "lab/tiny", children=TUNED + SMALL)
    said = subprocess.check_output([sys.executable, "-c", _COMMANDS], cwd=project.folder, text=True)
    assert "4 trials need a pretrained model that is not in the workspace yet. Their size and time are unknown" in said
    assert ("Disk" in said, said.splitlines()[-1], hub.requests) == (False, "[]", [])
    estimate = planned(project)["estimate"]
    assert (estimate["unsized"], estimate["hours"], estimate["disk_bytes"]) == (4, None, 0)


def test_the_disk_is_estimated_from_the_pin_and_adapters_count_alone(finished):
    stored = sorted(each.stat().st_size for each in finished.workspace.glob("model/*/*/weights.pt"))
    adapters, whole = (
        planned(finished, "seeds=[2]", f"experiments.tuned.grid={{lora.rank: [{rank}]}}")["estimate"]["disk_bytes"]
        for rank in (2, 0)
    )
    assert (whole, adapters) == (pytest.approx(stored[1], rel=0.2), whole // 8 // 4 * 4)


def test_a_measured_rate_serves_only_the_same_checkpoint_and_rank(finished, tiny_nllb, tmp_path):
    assert planned(finished, "seeds=[2]")["estimate"]["guessed"] == 0
    assert planned(finished, "experiments.tuned.grid={lora.rank: [4]}")["estimate"]["guessed"] == 1
    edit_json(shutil.copytree(tiny_nllb, tmp_path / "other") / "config.json", dropout=0.3)
    finished.staged(other := f"experiments.base.grid.checkpoint=[{tmp_path / 'other'}]")
    assert planned(finished, other)["estimate"]["guessed"] == 2


def test_records_name_the_versions_of_the_extra(finished):
    for manifest in finished.made("model") | finished.made("evaluation"):
        assert {"transformers", "peft"} <= json.loads(manifest.read_text())["facts"]["machine"]["versions"].keys()


def test_a_new_code_is_named_as_the_change(finished):
    base, *tuned = (each["change"] for each in planned(finished, "experiments.base.codes={hi: mar_Deva}")["trials"])
    assert base == "translates again what this affects: codes changed"
    assert tuned == ["restarts unless its prepared data comes out the same: codes changed"] * 2


def test_plan_refuses_an_unknown_code_once_the_model_is_pinned(finished):
    refused = finished.run("plan", "grid.yaml", "--set=experiments.base.codes={hi: xxx_Deva}", status=2)
    assert 'has no code "xxx_Deva"' in refused.stderr


@pytest.fixture
def admit(tiny_nllb, tmp_path, monkeypatch):
    """Admits a trial to one node, as if its model had a billion parameters."""
    project = pretrained_project(tmp_path, tiny_nllb, children=TUNED + SMALL)
    large = {"parameters": 10**9, "dim": 1024}
    for module, name in ((sizes, "known_pin"), (placement, "pin_of")):
        monkeypatch.setattr(module, name, lambda *given: known_pin(*given).model_copy(update=large))

    def admitted(place, gigabytes, *overrides, gpus=1):
        node = {"NodeID": "1", "NodeManagerHostname": "a", "Resources": {"CPU": 16, "GPU": gpus}}
        ability, room = Ability(None, True, None, gigabytes * 1e9), (extra_problem(), 1e12 if gpus else gigabytes * 1e9)
        monkeypatch.setattr(placement, "live_nodes", lambda: [node])
        monkeypatch.setattr(
            placement,
            "answers",
            lambda nodes, question, *_: [(each, ability if question is ability_here else room) for each in nodes],
        )
        trial = project.staged("resources.device=auto", "train.precision=auto", *overrides).trials[place]
        placed = Placement(Workspace(project.workspace), Mock(), LaunchOptions(), 40)
        placed.admit(trial)
        return placed.request(trial).gpu, placed.precision(trial)

    return admitted


AS_IT_IS, WHOLE, ADAPTERS, STUDENT = range(4)


def test_what_reads_a_pretrained_model_takes_a_whole_gpu_and_its_width_decides_the_precision(admit):
    assert [admit(place, 80)[0] for place in range(4)] == [1] * 4
    assert (admit(ADAPTERS, 5, gpus=0), admit(STUDENT, 5, gpus=0)) == ((0, "bf16"), (0, "fp32"))


@pytest.mark.parametrize(
    ("given", "gpus", "said"),
    [
        ((AS_IT_IS, 3), 0, r"translating with 1,000 million .* over 4.0 GB, and node a .* 3.0 GB; choose a smaller"),
        ((WHOLE, 12), 1, r"fine-tuning .* over 16.0 GB, and the GPU of node a .* 12.0 GB; set lora.rank"),
        ((ADAPTERS, 4.03), 1, r"fine-tuning .* over 4.1 GB, .*GB; choose a smaller checkpoint"),
        ((WHOLE, 20, "resources.gpu=0.5"), 1, r"its share of the GPU .* 10.0 GB; raise resources.gpu, or set lora"),
        ((STUDENT, 3), 1, r'"small": translating with .*GB; choose a smaller checkpoint'),
    ],
)
def test_a_model_that_is_too_large_is_refused_with_the_remedy_that_fits(admit, given, gpus, said):
    with pytest.raises(UsageError, match=said):
        admit(*given, gpus=gpus)


def test_a_node_without_the_extra_is_named(admit, monkeypatch):
    monkeypatch.setattr("orchestrator.kinds.pretrained.extra_problem", lambda: None)
    monkeypatch.setitem(EXTRA, "absent-library", (1, 0))
    with pytest.raises(UsageError, match=r'node a \(1\) lacks absent-library .* pip install "lexgrid\[pretrained\]"'):
        admit(STUDENT, 80)


def test_an_old_transformers_is_refused_before_it_is_used(finished, monkeypatch):
    monkeypatch.setitem(EXTRA, "transformers", (99, 0))
    assert re.search(r"this Python has transformers \S+, which is too old .* pip install", refusal(finished))


def test_a_launch_of_one_experiment_fetches_no_other_ones_model(tiny_nllb, hub, tmp_path):
    other = "  other: {kind: pretrained, languages: [hi], grid: {checkpoint: [lab/absent]}}\n"
    project = pretrained_project(tmp_path / "study", tiny_nllb, children=other + TUNED.replace("base", "other"))
    project.work(f"experiments.other.grid.checkpoint=[{tiny_nllb}]", "experiments.tuned.grid={lora.rank: [2]}")
    grid = read_grid(str(project.folder / "grid.yaml"))
    _, failures = launch(grid, Workspace(project.workspace), Mock(), LaunchOptions(only=["base"]))
    assert (failures, hub.requests, planned(project)["estimate"]["unsized"]) == ([], [], 3)


def test_a_worker_that_runs_out_of_memory_names_what_applies_to_its_model(tiny_nllb, tmp_path, monkeypatch):
    project = pretrained_project(tmp_path, tiny_nllb, children=TUNED)
    project.work("experiments.tuned.grid={lora.rank: [2]}")
    trial = project.prepared().trials[WHOLE]
    monkeypatch.setattr("trainables.hardware.device.Device.has_its_memory", lambda _: True)
    monkeypatch.setattr("trainables.model_steps.Trainer", Mock(side_effect=MemoryError))
    task = Mock(trial=trial, shards=(), rung=None)
    task.name = trial.name
    *_, last = in_process.records_of(task, Workspace(project.workspace), ["bleu"])
    assert last.failure.endswith("GB; set lora.rank, such as 16, or choose a smaller checkpoint")
