"""A grid's plan, once its sources have been read into the workspace. Their content is part of the plan."""

from collections.abc import Callable
from contextlib import suppress

from orchestrator.data.editions import upgrade
from orchestrator.data.prepare import Wanted, sources_of
from orchestrator.data.raw_files import RawFiles, remembered
from orchestrator.errors import UsageError
from orchestrator.execution.display import Display
from orchestrator.grid.document import GridDocument
from orchestrator.planning.plan import Plan, make_plan
from orchestrator.planning.warnings import data_warnings
from preprocess.errors import EditedError
from results_store.storage.workspace import Workspace
from results_store.studies.staleness import awaited_scores

_MOST_EDITS = 2


def staged_plan(
    document: GridDocument,
    workspace: Workspace,
    display: Display,
    wanted: Callable[[Plan], Wanted],
    *,
    verify: bool = False,
) -> Plan:
    """The plan, once the sources that it wants are in the workspace."""
    for _ in range(_MOST_EDITS):
        with suppress(EditedError):
            return _staged_plan(document, workspace, display, wanted, verify)
        verify = True  # which learns its new digest, and those of any others
    return _staged_plan(document, workspace, display, wanted, verify)


def _staged_plan(
    document: GridDocument, workspace: Workspace, display: Display, wanted: Callable[[Plan], Wanted], verify: bool
) -> Plan:
    plan = make_plan(document, remembered(workspace))
    if "/runtime_resources/working_dir_files/" in workspace.location:
        raise UsageError(f"{workspace.location} is in a Ray job's folder, which Ray deletes; give another --workspace")
    for warning in (*plan.data.warnings, *awaited_scores(workspace.view(), plan.study)):
        display.warn(warning)
    files = RawFiles(workspace, plan.data.grid.mirror, display.stage)
    sources = sources_of(wanted(plan)(workspace.view()))
    workspace.create()
    if verify or any(None in source.files for source in sources):
        files.verify(sources if verify else ())
        files.learn(sources)
        plan = make_plan(document, remembered(workspace))
        sources = sources_of(wanted(plan)(workspace.view()))
    upgrade(workspace, plan.study, display.stage)
    files.stage(sources)
    for warning in data_warnings(workspace.view(), sources, plan.trials):
        display.warn(warning)
    return plan
