"""The commands that help to write a grid."""

import os
import shlex
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from orchestrator.commands.options import WorkspaceOption
from orchestrator.errors import UsageError
from orchestrator.execution.options import DEFAULT_WORKSPACE
from orchestrator.messages import tell

_WIDE = 200
"""The width of a table that goes to a file or a program."""
_MOST_REPEATED = 5


def _files(help: str) -> Any:
    return typer.Option(metavar="FILES", help=help)


def init(
    corpora: Annotated[
        Path | None,
        typer.Argument(
            metavar="[CORPORA]",
            help="A file of sentence pairs, or a folder or an archive. Without it, the grid uses built-in examples.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="GRID", help="Write the grid to this file.")] = Path("grid.yaml"),
    target: Annotated[str, typer.Option(metavar="CODE", help="The language that the models translate into.")] = "en",
    language: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="The source language, where the files do not name it or name it wrongly."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    train: Annotated[list[str] | None, _files("Train on these files, whatever their names say.")] = None,
    dev: Annotated[list[str] | None, _files("Take these files as the dev set.")] = None,
    test: Annotated[list[str] | None, _files("Take these files as test sets.")] = None,
    skip: Annotated[list[str] | None, _files("Leave these files out.")] = None,
    columns: Annotated[
        str | None,
        typer.Option(metavar="SOURCE,TARGET", help="The columns of the tables, by name or by number from 1."),
    ] = None,
    encoding: Annotated[
        str, typer.Option(metavar="NAME", help="The encoding of the text files, such as utf-16.")
    ] = "utf-8",
) -> None:
    """Write a first grid, filled in from your corpora.

    A grid is the YAML file that describes a study. Check the table of files that this prints, and then launch the
    grid. FILES is the name of a file, a folder or a sheet, or a pattern in quotes such as 'news*'; repeat the flag
    for several.
    """
    from rich.console import Console

    from orchestrator.grid.starter import SCHEMA_FILE, starter_grid
    from orchestrator.grid.survey_table import survey_tables
    from orchestrator.planning.json_schema import schema_text
    from preprocess.ingest.discovery.findings import Survey, Wishes
    from preprocess.ingest.discovery.survey import survey
    from preprocess.ingest.sources import codec_name
    from preprocess.text.languages import canonical_language

    if os.path.lexists(out):
        raise UsageError(f"{out} exists; remove it, or give another --out")
    if corpora and not corpora.exists():
        raise UsageError(f"there is no {corpora}; give a folder, an archive or a file of corpora")
    try:
        wishes = Wishes(
            target=canonical_language(target),
            language=language and canonical_language(language),
            splits={"train": train or (), "dev": dev or (), "test": test or ()},
            skip=skip or (),
            columns=_columns(columns),
            encoding=codec_name(encoding),
        )
    except ValueError as error:
        raise UsageError(str(error)) from None
    if wishes.language == wishes.target:
        raise UsageError(f"--language and --target are both {wishes.target}; give the other language as --target")
    result = Survey()
    if corpora:  # a link to a file is not followed, as its own name says what it is
        result = survey(corpora.resolve() if corpora.is_dir() else corpora.parent.resolve() / corpora.name, wishes)
    console = Console()
    console.width = console.width if console.is_terminal else _WIDE
    for table in survey_tables(result):
        console.print(table)
    tell(*(f"warning: {warning}" for warning in result.warnings))
    if result.questions:
        raise UsageError("\n".join([*result.questions, "No grid was written."]))
    if corpora and not any(each.split == "train" for each in result.found):
        reasons = [f"{name}: {why}" for name, why in result.left_out.items()][:_MOST_REPEATED]
        raise UsageError(
            "\n".join([*reasons, f"{corpora}: no corpus found to train on; `lexgrid init` writes a grid to fill in"])
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    beside = _schema_file(out, SCHEMA_FILE, text := schema_text().encode())
    out.write_text(starter_grid(result.found, wishes.target, out.parent.resolve(), beside.name), encoding="utf-8")
    beside.write_bytes(text)
    place = [] if workspace == DEFAULT_WORKSPACE else ["--workspace", workspace]
    plan, launch = (shlex.join(["lexgrid", command, str(out), *place]) for command in ("plan", "launch"))
    tell(f"Wrote {out}. Read it, see what it costs with `{plan}`, and then run: {launch}")


def _schema_file(grid: Path, name: str, text: bytes) -> Path:
    """Beside the grid. A file of that name with other content stays, and this one is numbered."""
    paths = (grid.with_name(name if number == 1 else f"{number}.{name}") for number in count(1))
    return next(
        path
        for path in paths
        if path != grid and (not os.path.lexists(path) or (path.is_file() and path.read_bytes() == text))
    )


def _columns(written: str | None) -> list[int | str]:
    parts = [part.strip() for part in written.split(",")] if written else []
    chosen: list[int | str] = [int(part) if part.isdecimal() else part for part in parts]
    if written is not None and (not all(chosen) or len(set(chosen)) < max(2, len(chosen))):
        raise ValueError(f"--columns {written}: give two different columns, by name or by number from 1, such as 2,1")
    return chosen


def schema() -> None:
    """Print a JSON Schema with which an editor can complete and check a grid."""
    from orchestrator.planning.json_schema import schema_text

    print(schema_text(), end="")
