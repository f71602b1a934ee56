"""What each trial reserves on a cluster, and the precision it trains in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import ray

from orchestrator.errors import UsageError
from orchestrator.kinds.base import PlannedTrial
from orchestrator.preflight import Node, ask_each, live_nodes
from trainables.node import has_native_bf16
from trainables.settings import Precision, Resources


@dataclass(frozen=True)
class Request:
    cpu: float
    gpu: float
    cuda: bool

    def fits(self, node: Node) -> bool:
        return bool(node["Resources"].get("CPU", 0) >= self.cpu and node["Resources"].get("GPU", 0) >= self.gpu)


class Placement:
    """Refuses, on construction, a request that no node can meet: Ray would leave it pending for ever."""

    def __init__(self, trials: Sequence[PlannedTrial], announce_wait: Callable[[str], None] | None = None) -> None:
        """With `announce_wait`, it waits for such a node instead, and an autoscaler sees the demand."""
        self._nodes = live_nodes()
        self._native_bf16: dict[Request, bool] = {}
        for resources, experiment in {trial.settings.resources: trial.experiment for trial in trials}.items():
            request = self.request(resources)
            if any(map(request.fits, self._nodes)):
                continue
            if not announce_wait:
                sizes = {
                    _size(node["Resources"].get("CPU", 0), node["Resources"].get("GPU", 0)) for node in self._nodes
                }
                raise UsageError(
                    f'a trial of "{experiment}" needs {_size(request.cpu, request.gpu)}, but the nodes have '
                    f"{'; '.join(sorted(sizes))}. Lower resources.cpu or resources.gpu, or give --wait-for-nodes "
                    "if the cluster will grow"
                )
            announce_wait(f"waiting for a node with {_size(request.cpu, request.gpu)}")
            ray.get(ray.remote(num_cpus=request.cpu, num_gpus=request.gpu)(lambda: None).remote())
            self._nodes = live_nodes()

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
            nodes = [*filter(request.fits, self._nodes)]
            self._native_bf16[request] = all(ray.get(ask_each(nodes, has_native_bf16, request.cuda)))
        return "bf16" if self._native_bf16[request] else "fp32"


def _size(cpu: float, gpu: float) -> str:
    return f"{cpu:g} CPUs and {gpu:g} GPUs"
