"""Before any work: does every node have this lexgrid, and see this workspace?"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from orchestrator.errors import UsageError
from orchestrator.execution.cluster import GPUS_STAY_VISIBLE
from results_store.errors import StoreError
from results_store.storage.artifact import new_id
from results_store.storage.workspace import Workspace
from trainables.hardware.node import lexgrid_build

Node = dict[str, Any]


def live_nodes() -> list[Node]:
    return [node for node in ray.nodes() if node["Alive"]]


def node_name(node: Node) -> str:
    return f"node {node['NodeManagerHostname']} ({node['NodeID'][:8]})"


def ask_each(nodes: Sequence[Node], question: Callable[..., Any], *arguments: object) -> list[Any]:
    """A reference to each node's own answer. It needs no free core, and fails if the node is gone."""
    # One call for each worker, so that no idle one keeps torch in memory.
    remote = ray.remote(num_cpus=0, max_calls=1, runtime_env={"env_vars": GPUS_STAY_VISIBLE})(question)
    places = (NodeAffinitySchedulingStrategy(node["NodeID"], soft=False) for node in nodes)
    return [remote.options(scheduling_strategy=place).remote(*arguments) for place in places]


def answers(nodes: Sequence[Node], question: Callable[..., Any], *arguments: object) -> Iterator[tuple[Node, Any]]:
    """Each node with its answer, or with the error that the question raised there. One that has left gives neither."""
    for node, answer in zip(nodes, ask_each(nodes, question, *arguments) if nodes else (), strict=True):
        try:
            yield node, ray.get(answer)
        except RayError as error:
            if isinstance(error, RayTaskError) or node["NodeID"] in {each["NodeID"] for each in live_nodes()}:
                yield node, RuntimeError(str(error).strip().splitlines()[-1])


def check_nodes(workspace: Workspace, nodes: Sequence[Node] | None = None) -> None:
    """By default, all."""
    probe, problems = f"probes/{new_id()}", []
    workspace.root.write(probe, b"")  # new, since a node may have an old folder of its own at the same path
    try:
        for node, problem in answers(nodes or live_nodes(), _problem, workspace.location, probe, lexgrid_build()):
            if isinstance(problem, Exception):
                problems.append(f"{node_name(node)} cannot run lexgrid ({problem}); install the same one there")
            elif problem:
                problems.append(f"{node_name(node)} {problem}")
    finally:
        workspace.root.remove_file(probe)
    if problems:
        raise UsageError("\n".join(problems))


def _problem(location: str, probe: str, build: str) -> str | None:
    if lexgrid_build() != build:
        return f"has another lexgrid (build {lexgrid_build()}, not {build}); install the same one there"
    try:
        root = Workspace(location).root
        root.read(probe)
        root.write(probe, b"")
    except (StoreError, OSError) as error:
        return f"cannot use the workspace {location} ({error}); use a shared disk or s3://, with access on each node"
    return None
