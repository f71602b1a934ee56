"""What `bundle` and `scores` do, for the commands and the Python interface alike."""

from collections.abc import Sequence
from pathlib import Path

from rich.filesize import decimal

from orchestrator.messages import tell
from orchestrator.queries.studies import chosen_study, opened_study
from results_store.exchange.bundle import write_bundle
from results_store.exchange.score_export import export_texts
from results_store.exchange.score_import import import_scores, lacking
from results_store.report.wording import counted
from results_store.storage.workspace import Workspace
from results_store.studies.launches import launches


def make_bundle(file: Path, grid: str | None, overrides: Sequence[str] | None, workspace: str) -> None:
    view, study, doubts = opened_study(grid, overrides, workspace)
    finished, planned = write_bundle(view, study, file, doubts), len(study.shown_trials)
    trials = counted(planned, "trial") if finished == planned else f"{finished} of {planned} trials"
    tell(
        f"Wrote {file} ({decimal(file.stat().st_size)}, tar.xz), with {trials}. Give it to `report` or `compare` as "
        "--workspace."
    )


def hand_out(
    folder: Path, without: str | None, grid: str | None, overrides: Sequence[str] | None, workspace: str
) -> None:
    view, study, _ = opened_study(grid, overrides, workspace)
    if count := export_texts(view, study, folder, without):
        tell(f"Wrote {counted(count, 'translation')}; {folder / 'README.md'} says how to score them.")
    else:
        tell(f"Every translation has its {without} scores, so nothing was written.")


def take_back(
    name: str,
    path: Path,
    grid: str | None,
    overrides: Sequence[str] | None,
    workspace: str,
    *,
    lower_is_better: bool,
    replace: bool,
) -> None:
    """The scores may be of any launch's translations."""
    store = Workspace(workspace)
    study = chosen_study(grid, overrides, store)
    count = import_scores(
        store.view(), [study, *launches(store)], name, path, lower_is_better=lower_is_better, replace=replace
    )
    tell(f"Imported {name} for {counted(count, 'translation')}. Add it to the grid's metrics, or give --metric {name}.")
    if left := lacking(store.view(), study, name):
        tell(
            f"warning: {left} of {study.name}'s test translations have none; `scores export DIR --lacking {name}` "
            "hands them out"
        )
