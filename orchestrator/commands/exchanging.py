"""The commands that hand results to other people and other tools."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.commands.options import SetOption, StudyOption, WorkspaceOption, query
from orchestrator.execution.options import DEFAULT_WORKSPACE

SCORES_HELP = """Use a metric that runs outside lexgrid, such as COMET.

Export the translations, score them in the metric's own environment, and import the scores. They then work in every
table and test.
"""


def bundle(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write, such as study.tar.xz.")],
    grid: StudyOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Pack a study's results into one small file, to keep or to share.

    It has the records, the dev and test sets and their translations, but no weights and no training text. `report`,
    `results` and `compare` read it as their --workspace.
    """
    from orchestrator.queries.exchanging import make_bundle

    make_bundle(query(grid, overrides, workspace), file)


def export_scores(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write. It must be new or empty.")],
    lacking: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Write only the translations that have no score of this name yet."),
    ] = None,
    grid: StudyOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write the sources, translations and references as text files.

    The folder gets a README with the commands for COMET, and with the layout for any other metric.
    """
    from orchestrator.queries.exchanging import export_for_scoring

    export_for_scoring(query(grid, overrides, workspace), folder, lacking)


def import_scores(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that the scores get, such as comet.")],
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="The exported folder with the scores in it, or one JSON file of COMET's."),
    ],
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="Say that the metric counts errors, as MetricX does.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop all the scores that were imported under this name before.")
    ] = False,
    grid: StudyOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Store an outside metric's sentence scores.

    It reads each NAME.json that comet-score wrote, and each X.NAME with one number for each line of X.hyp. Scores are
    refused unless their text is that of a stored translation.
    """
    from orchestrator.queries.exchanging import store_outside_scores

    store_outside_scores(
        query(grid, overrides, workspace), name, folder, lower_is_better=lower_is_better, replace=replace
    )
