"""What each trial reserves on a cluster, and the precision it trains in."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ray

from orchestrator.errors import UsageError
from orchestrator.execution.display import Display
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.preflight import Node, answers, check_nodes, live_nodes, node_name
from orchestrator.kinds.trial import PlannedTrial
from orchestrator.planning.estimates import gpu_share
from orchestrator.planning.sizes import Demand, demands, pretrained_models
from results_store.storage.workspace import Workspace
from results_store.studies.trial import pin_of
from trainables.engines.precision import Ability, ability_here, automatic
from trainables.engines.tuned.support import unsupported
from trainables.hardware.node import room_for_pretrained
from trainables.settings import Precision

_WATCH_SECONDS = 5.0


@dataclass(frozen=True)
class Request:
    cpu: float
    gpu: float
    cuda: bool

    def fits(self, node: Node) -> bool:
        return bool(node["Resources"].get("CPU", 0) >= self.cpu and node["Resources"].get("GPU", 0) >= self.gpu)


class Placement:
    """All is decided when a trial is admitted. `watch` holds the nodes that join later to the same decisions."""

    def __init__(self, workspace: Workspace, display: Display, options: LaunchOptions, trials: int) -> None:
        """`trials` is the number that are left to run."""
        self._workspace, self._display, self._options, self._trials = workspace, display, options, trials
        self._checked: set[str] = set()
        self._admitted: set[tuple[object, ...]] = set()
        self._abilities: dict[tuple[str, bool], Ability] = {}
        self._requests: set[Request] = set()
        self._deciding: dict[Request, dict[str, Ability]] = {}
        """The nodes by which `auto` is decided."""
        self._for_pretrained: set[Request] = set()
        self._memories: dict[str, int] = {}
        """The bytes of memory of each node that is known to have the libraries for pretrained models."""
        self._view = workspace.view()
        self._said: set[str] = set()
        self._watched = time.monotonic()
        self._nodes()

    def admit(self, trial: PlannedTrial) -> None:
        """Refuse a request that no node can meet, which Ray would leave pending for ever.

        Under `--wait-for-nodes` it waits for such a node instead, and an autoscaler sees the demand.
        """
        settings, request = trial.settings, self.request(trial)
        wanted = tuple(demands(self._view.look_again(), trial)) if pretrained_models(trial) else ()
        needs = (request, settings.resources.engine, settings.model, settings.train.precision, trial.trains, wanted)
        if needs in self._admitted:
            return
        nodes = self._fitting(request, trial.experiment)
        if wanted:
            self._for_pretrained.add(request)
            self._refuse_too_large(nodes, request, wanted, trial.experiment)
        if trial.trains:
            self.precision(trial)
            self._warn_without_kernels(nodes if _takes_kernels(trial) and not request.cuda else [])
        self._admitted.add(needs)

    def request(self, trial: PlannedTrial) -> Request:
        resources = trial.settings.resources
        if (gpu := resources.gpu) is None:
            takes_gpu = resources.device != "cpu" and self._gpu_memory
            gpu = gpu_share(trial, self._gpu_memory, self._crowd(resources.cpu)) if takes_gpu else 0
        if gpu > 1:
            self._display.warn(f"resources.gpu is {gpu:g}, but a trial computes on one GPU; each reserves one")
        self._requests.add(request := Request(resources.cpu, min(gpu, 1), gpu > 0 and resources.device != "cpu"))
        return request

    def places(self, trial: PlannedTrial) -> int:
        """How many workers of this trial the cluster could hold at once."""
        request = self.request(trial)
        wanted = {name: amount for name, amount in (("CPU", request.cpu), ("GPU", request.gpu)) if amount}
        fit = (min(node["Resources"].get(name, 0) / amount for name, amount in wanted.items()) for node in live_nodes())
        return max(1, sum(map(int, fit)))

    def precision(self, trial: PlannedTrial) -> Precision:
        """`auto` is bf16 only if that is native on every node that could run the trial."""
        if (written := trial.settings.train.precision) != "auto":
            return written
        request = self.request(trial)
        while not self._deciding.get(request):  # they may all leave before they answer
            self._deciding[request] = self._ask(self._fitting(request, trial.experiment), request.cuda)
        dim = pin_of(self._view.look_again(), trial.model).dim if trial.pretrained else trial.settings.model.dim
        precision, why = automatic(self._deciding[request], request.cuda, dim, _takes_kernels(trial))
        if (line := f"Training on {'GPUs' if request.cuda else 'the CPU'} in {precision}{why}.") not in self._said:
            self._said.add(line)
            self._display.say(line)
        return precision

    def watch(self) -> None:
        """Check the nodes that have joined. It returns at once if it has done so lately."""
        if time.monotonic() - self._watched > _WATCH_SECONDS:
            nodes = self._nodes()
            for request in self._requests:
                self._refuse_without_cuda([*filter(request.fits, nodes)], request)
            for request in self._for_pretrained:
                self._ask_memories([*filter(request.fits, nodes)])
            self._watched = time.monotonic()

    def _nodes(self) -> list[Node]:
        nodes = live_nodes()
        if self._options.address and (new := [node for node in nodes if node["NodeID"] not in self._checked]):
            check_nodes(self._workspace, new)
            self._checked.update(node["NodeID"] for node in new)
        return nodes

    def _fitting(self, request: Request, experiment: str) -> list[Node]:
        while not (fitting := [*filter(request.fits, nodes := self._nodes())]):
            if not self._options.wait_for_nodes:
                sizes = {_size(node["Resources"].get("CPU", 0), node["Resources"].get("GPU", 0)) for node in nodes}
                raise UsageError(
                    f'a trial of "{experiment}" needs {_size(request.cpu, request.gpu)}, but the nodes have '
                    f"{'; '.join(sorted(sizes))}. Lower resources.cpu or resources.gpu, or give --wait-for-nodes "
                    "if the cluster will grow"
                )
            self._display.stage(f"waiting for a node with {_size(request.cpu, request.gpu)}")
            ray.get(ray.remote(num_cpus=request.cpu, num_gpus=request.gpu)(lambda: None).remote())
        self._refuse_without_cuda(fitting, request)
        return fitting

    def _crowd(self, cores: float) -> int:
        """How many trials a card must take for all to run that can. Ray fills one card before it uses the next."""
        cpus, gpus = (sum(node["Resources"].get(kind, 0) for node in self._gpu_nodes) for kind in ("CPU", "GPU"))
        return math.ceil(min(self._trials, cpus // cores) / gpus)

    @cached_property
    def _gpu_nodes(self) -> list[Node]:
        return [node for node in self._nodes() if node["Resources"].get("GPU")]

    @cached_property
    def _gpu_memory(self) -> float:
        """The bytes of the smallest GPU, or 0. Ray also counts Apple's, and cards that torch cannot drive."""
        abilities = self._ask(self._gpu_nodes, cuda=True)
        if abilities and all(ability.problem for ability in abilities.values()):
            name, ability = next(iter(abilities.items()))
            self._display.warn(f"using the CPU, though {name} has a GPU: {ability.problem}")
        return min((ability.gpu_memory for ability in abilities.values() if not ability.problem), default=0)

    def _refuse_without_cuda(self, nodes: Sequence[Node], request: Request) -> None:
        for name, ability in self._ask(nodes, cuda=True).items() if request.cuda else ():
            if ability.problem:
                raise UsageError(f"{name} cannot use its GPU: {ability.problem}, or set resources.gpu to 0")

    def _refuse_too_large(self, nodes: Sequence[Node], request: Request, wanted: Sequence[Demand], name: str) -> None:
        """If some node has the room, or one may yet join, those that lack it are only named."""
        room: Mapping[str, float] = self._ask_memories(nodes)
        if request.cuda:
            room = {node: request.gpu * each.gpu_memory for node, each in self._ask(nodes, cuda=True).items()}
        for demand in wanted:
            if small := sorted((node for node in room if room[node] < demand.bytes), key=room.__getitem__):
                is_share = request.cuda and request.gpu < 1
                where = "its share of the GPU of " if is_share else "the GPU of " if request.cuda else ""
                message = (
                    f'experiment "{name}": {demand.work} takes over {demand.bytes / 1e9:,.1f} GB, and '
                    f"{where}{small[-1]} has {room[small[-1]] / 1e9:,.1f} GB; "
                    f"{'raise resources.gpu, or ' if is_share else ''}{demand.remedy}"
                )
                if len(small) == len(room) and not self._options.wait_for_nodes:
                    raise UsageError(message)
                self._display.warn(message)

    def _ask_memories(self, nodes: Sequence[Node]) -> dict[str, int]:
        """The bytes of each node's memory. It refuses one that cannot run pretrained models."""
        new = [node for node in nodes if node["NodeID"] not in self._memories]
        for node, answer in answers(new, room_for_pretrained):
            problem, memory = _unless_failed(node, answer)
            if problem:
                raise UsageError(f"{node_name(node)} {problem}")
            self._memories[node["NodeID"]] = memory
        return {node_name(node): found for node in nodes if (found := self._memories.get(node["NodeID"]))}

    def _warn_without_kernels(self, nodes: Sequence[Node]) -> None:
        """Asking builds them, in bf16 where the node has it and else in fp32."""
        for name, ability in self._ask(nodes, cuda=False).items():
            if ability.kernel_problem:
                self._display.warn(f"{name} trains more slowly, as {ability.kernel_problem}")

    def _ask(self, nodes: Sequence[Node], cuda: bool) -> dict[str, Ability]:
        """What each node can do, by the names of those that answer."""
        new = [node for node in nodes if (node["NodeID"], cuda) not in self._abilities]
        for node, answer in answers(new, ability_here, cuda):
            self._abilities[node["NodeID"], cuda] = _unless_failed(node, answer)
        return {node_name(node): found for node in nodes if (found := self._abilities.get((node["NodeID"], cuda)))}


def _unless_failed(node: Node, answer: Any) -> Any:
    if isinstance(answer, Exception):
        raise UsageError(f"{node_name(node)} cannot run lexgrid ({answer}); install the same one there")
    return answer


def _takes_kernels(trial: PlannedTrial) -> bool:
    return (
        not trial.pretrained
        and trial.settings.resources.engine in ("auto", "cpu")
        and not unsupported(trial.settings.model)
    )


def _size(cpu: float, gpu: float) -> str:
    return f"{cpu:g} CPUs and {gpu:g} GPUs"
