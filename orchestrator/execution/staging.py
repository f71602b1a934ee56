"""Reading a plan's sources into the workspace. Only then are the fingerprints of its steps known."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from orchestrator.data.editions import upgrade
from orchestrator.data.prepare import make_steps, sources_of
from orchestrator.data.pretrained.file_steps import ModelFiles, folder_digest
from orchestrator.data.raw_files import KnownDigests, RawFiles
from orchestrator.errors import UsageError
from orchestrator.execution.display import Display
from orchestrator.kinds.trial import with_models
from orchestrator.planning.needs import check_languages
from orchestrator.planning.plan import Plan
from orchestrator.planning.warnings import data_warnings
from preprocess.errors import EditedError
from results_store.storage.source_memory import SourceMemory
from results_store.storage.step import Step, closure
from results_store.studies.staleness import awaited_scores

READING = "reading the sources"
_MOST_EDITS = 2


def read_sources(plan: Plan, steps: Sequence[Step], digests: KnownDigests, display: Display, *, verify: bool) -> None:
    """Read the sources of these steps, and warn of what looks wrong. The plan was made with `digests`."""
    workspace, sources = digests.workspace, sources_of(steps)
    if "/runtime_resources/working_dir_files/" in workspace.location:
        raise UsageError(f"{workspace.location} is in a Ray job's folder, which Ray deletes; give another --workspace")
    workspace.create()
    for warning in (*plan.data.warnings, *awaited_scores(workspace.view(), plan.study)):
        display.warn(warning)

    def read(*, verify: bool) -> None:
        files = RawFiles(workspace, plan.data.grid.mirror, partial(display.stage, READING))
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
    _fetch_pretrained(steps, digests, display, verify=verify)
    check_languages(workspace.view(), with_models(plan.study.selected_trials()), plan.data.document)
    for warning in data_warnings(workspace.view(), sources, plan.trials):
        display.warn(warning)


def _fetch_pretrained(steps: Sequence[Step], digests: KnownDigests, display: Display, *, verify: bool) -> None:
    """Pin and store the pretrained models among these steps' inputs, before Ray starts."""
    wanted, memory = [step for step in closure(steps) if isinstance(step, ModelFiles)], SourceMemory(digests.workspace)
    for pin in (step.pin for step in wanted):
        if pin.folder and pin.folder.is_dir() and (verify or not pin.content[0]):
            display.stage(f"reading {pin.name}")
            memory.learn(str(pin.folder), pin.folder, folder_digest)
            digests.renew()
    view = digests.workspace.view()
    for files in (each for each in wanted if not view.look_again().find(each)):
        display.stage(f"{'storing' if files.pin.folder else 'fetching'} {files.pin.name}")
        for step in (files.pin, files):
            make_steps(view, [step], list)
