"""What trials reserve on nodes with GPUs, which answer here without Ray."""

from unittest.mock import Mock

import pytest
import torch

from orchestrator.execution import placement
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.placement import Placement, Request
from tests.support.project import Project
from trainables.engines.precision import Ability

LARGE = "model={layers: 6, dim: 512, ffn: 2048, heads: 8}"


def requested(folder, monkeypatch, answer, overrides=(), cores=16, gpus=1, trials=40):
    node = {"NodeID": "1", "NodeManagerHostname": "a", "Resources": {"CPU": cores, "GPU": gpus}}
    monkeypatch.setattr(placement, "live_nodes", lambda: [node])
    monkeypatch.setattr(placement, "answers", lambda nodes, *question: [(each, answer(*question)) for each in nodes])
    trial, display = Project(folder).staged("resources.device=auto", *overrides).trials[0], Mock()
    return Placement(Mock(), display, LaunchOptions(), trials).request(trial), display


@pytest.mark.parametrize(
    ("gigabytes", "given", "share"),
    [
        (80, {}, 1 / 8),
        (16, {}, 1 / 5),
        (8, {}, 1 / 2),
        (2, {}, 1),
        (80, {"overrides": [LARGE]}, 1),
        (80, {"overrides": ["train.batch_tokens=16k"]}, 1),
        (80, {"overrides": [LARGE, "resources.gpu=0.1"]}, 0.1),
        (80, {"gpus": 4, "trials": 4}, 1),
        (80, {"gpus": 4, "cores": 8}, 1 / 2),
    ],
)
def test_small_models_share_a_card_unless_others_would_stand_idle(tmp_path, monkeypatch, gigabytes, given, share):
    request, _ = requested(tmp_path, monkeypatch, lambda *_: Ability(None, True, None, gigabytes * 1e9), **given)
    assert request == Request(cpu=1, gpu=share, cuda=True)


def test_under_an_old_driver_the_cpu_is_used_and_the_right_torch_is_named(tmp_path, monkeypatch):
    too_old = Mock(
        side_effect=RuntimeError("The NVIDIA driver on your system is too old (found version 12020). Please")
    )
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)  # as it is where torch only counts the cards
    monkeypatch.setattr(torch.cuda, "_lazy_init", too_old)
    request, display = requested(tmp_path, monkeypatch, lambda question, cuda: question(cuda))
    assert request == Request(cpu=1, gpu=0, cuda=False)
    (warning,) = display.warn.call_args.args
    assert [part in warning for part in ("using the CPU", "serves CUDA 12.2", "whl/cu126")] == [True] * 3
