"""What each trial reserves on a cluster, and the precision it trains in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from orchestrator.errors import UsageError
from orchestrator.kinds.base import PlannedTrial
from trainables.settings import Precision, Resources


@dataclass(frozen=True)
class Request:
    cpu: float
    gpu: float
    cuda: bool

    def fits(self, node: dict[str, Any]) -> bool:
        return bool(node["Resources"].get("CPU", 0) >= self.cpu and node["Resources"].get("GPU", 0) >= self.gpu)


class Placement:
    """Refuses, on construction, a request that no node can meet: Ray would leave it pending for ever."""

    def __init__(self, trials: Sequence[PlannedTrial]) -> None:
        self._nodes = [node for node in ray.nodes() if node["Alive"]]
        self._native_bf16: dict[Request, bool] = {}
        for trial in trials:
            request = self.request(trial.settings.resources)
            if not any(map(request.fits, self._nodes)):
                sizes = {
                    _size(node["Resources"].get("CPU", 0), node["Resources"].get("GPU", 0)) for node in self._nodes
                }
                raise UsageError(
                    f'a trial of "{trial.experiment}" needs {_size(request.cpu, request.gpu)}, but the nodes have '
                    f"{'; '.join(sorted(sizes))}. Lower resources.cpu or resources.gpu, or use a larger cluster"
                )

    def request(self, resources: Resources) -> Request:
        has_gpus = any(node["Resources"].get("GPU") for node in self._nodes)
        gpu = float(has_gpus and resources.device != "cpu") if resources.gpu is None else resources.gpu
        return Request(resources.cpu, gpu, cuda=gpu > 0 and resources.device != "cpu")

    def precision(self, trial: PlannedTrial) -> Precision:
        """`auto` is bf16 only if that is native on every node that could run the trial."""
        if (written := trial.settings.train.precision) != "auto":
            return written
        request = self.request(trial.settings.resources)
        if request not in self._native_bf16:
            probe = ray.remote(num_cpus=0, max_calls=1)(_has_native_bf16)
            answers = [
                probe.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)).remote(
                    request.cuda
                )
                for node in self._nodes
                if request.fits(node)
            ]
            self._native_bf16[request] = all(ray.get(answers))
        return "bf16" if self._native_bf16[request] else "fp32"


def _has_native_bf16(cuda: bool) -> bool:
    from trainables.device import has_native_bf16  # torch stays out of the driver

    return has_native_bf16(cuda=cuda)


def _size(cpu: float, gpu: float) -> str:
    return f"{cpu:g} CPUs and {gpu:g} GPUs"
