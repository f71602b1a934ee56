"""Before any work: does every node have this lexgrid, and see this workspace?"""

from collections.abc import Callable, Sequence
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from orchestrator.errors import UsageError
from results_store.artifact import new_id
from results_store.errors import StoreError
from results_store.workspace import Workspace
from trainables.node import lexgrid_build

Node = dict[str, Any]


def live_nodes() -> list[Node]:
    return [node for node in ray.nodes() if node["Alive"]]


def ask_each(nodes: Sequence[Node], question: Callable[..., Any], *arguments: object) -> list[Any]:
    """A reference to each node's answer. It needs no free core, and a node that dies meanwhile is not waited for."""
    remote = ray.remote(num_cpus=0)(question)
    places = (NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in nodes)
    return [remote.options(scheduling_strategy=place).remote(*arguments) for place in places]


def check_nodes(workspace: Workspace) -> None:
    nodes, probe, problems = live_nodes(), f"probes/{new_id()}", []
    workspace.root.write(probe, b"")  # new, since a node may have an old folder of its own at the same path
    try:
        for node, answer in zip(
            nodes, ask_each(nodes, _problem, workspace.location, probe, lexgrid_build()), strict=True
        ):
            try:
                problem = ray.get(answer)
            except RayError as error:
                problem = f"cannot run lexgrid ({str(error).strip().splitlines()[-1]}); install the same one there"
            if problem:
                problems.append(f"node {node['NodeManagerHostname']} ({node['NodeID'][:8]}) {problem}")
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
