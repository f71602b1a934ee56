"""What `bundle` and `scores` do, for the commands and the Python interface alike."""

from pathlib import Path

from rich.filesize import decimal

from orchestrator.messages import tell
from orchestrator.queries.studies import Query
from results_store.exchange.bundle import write_bundle
from results_store.exchange.score_export import export_texts
from results_store.exchange.score_import import import_scores, lacking
from results_store.report.wording import counted
from results_store.studies.launches import launches


def make_bundle(query: Query, file: Path) -> None:
    finished, planned = write_bundle(query.view, query.study, file, query.tell_doubts()), len(query.study.shown_trials)
    trials = counted(planned, "trial") if finished == planned else f"{finished} of {planned} trials"
    tell(
        f"Wrote {file} ({decimal(file.stat().st_size)}, tar.xz), with {trials}. Give it to `report` or `compare` as "
        "--workspace."
    )


def export_for_scoring(query: Query, folder: Path, without: str | None) -> None:
    query.tell_doubts()
    if count := export_texts(query.view, query.study, folder, without):
        tell(f"Wrote {counted(count, 'translation')}; {folder / 'README.md'} says how to score them.")
    else:
        tell(f"Every translation has its {without} scores, so nothing was written.")


def store_outside_scores(query: Query, name: str, path: Path, *, lower_is_better: bool, replace: bool) -> None:
    studies = [study := query.study, *launches(query.workspace)]  # the scores may be of any launch's translations
    count = import_scores(query.view, studies, name, path, lower_is_better=lower_is_better, replace=replace)
    tell(f"Imported {name} for {counted(count, 'translation')}. Add it to the grid's metrics, or give --metric {name}.")
    if left := lacking(query.workspace.view(), study, name):
        tell(
            f"warning: {left} of {study.name}'s test translations have none; `scores export DIR --lacking {name}` "
            "hands them out"
        )
