"""Reading a plan's sources into the workspace. Only then are the fingerprints of its steps known."""

from collections.abc import Iterable
from contextlib import suppress

from orchestrator.data.editions import upgrade
from orchestrator.data.prepare import sources_of
from orchestrator.data.raw_files import KnownDigests, RawFiles
from orchestrator.errors import UsageError
from orchestrator.execution.display import Display
from orchestrator.planning.plan import Plan
from orchestrator.planning.warnings import data_warnings
from preprocess.errors import EditedError
from results_store.storage.step import Step
from results_store.studies.staleness import awaited_scores

_MOST_EDITS = 2


def read_sources(plan: Plan, steps: Iterable[Step], digests: KnownDigests, display: Display, *, verify: bool) -> None:
    """Read the sources of these steps, and warn of what looks wrong. The plan was made with `digests`."""
    workspace, sources = digests.workspace, sources_of(steps)
    if "/runtime_resources/working_dir_files/" in workspace.location:
        raise UsageError(f"{workspace.location} is in a Ray job's folder, which Ray deletes; give another --workspace")
    for warning in (*plan.data.warnings, *awaited_scores(workspace.view(), plan.study)):
        display.warn(warning)
    workspace.create()

    def read(*, verify: bool) -> None:
        files = RawFiles(workspace, plan.data.grid.mirror, display.stage)
        if verify or any(None in source.files for source in sources):
            files.verify(sources if verify else ())
            files.learn(sources)
            digests.renew()
        upgrade(workspace, plan.study, display.stage)
        files.stage(sources)

    for edits in range(_MOST_EDITS):
        with suppress(EditedError):  # verifying learns that file's new digest, and those of any others
            read(verify=verify or edits > 0)
            break
    else:
        read(verify=True)
    for warning in data_warnings(workspace.view(), sources, plan.trials):
        display.warn(warning)
