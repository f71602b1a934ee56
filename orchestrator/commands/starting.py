"""The commands that help to write a grid."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.commands.options import WorkspaceOption
from orchestrator.errors import UsageError
from orchestrator.execution.options import DEFAULT_WORKSPACE
from orchestrator.messages import tell


def init(
    corpora: Annotated[
        Path | None,
        typer.Argument(
            metavar="[CORPORA]",
            help="A file of sentence pairs, or a folder of such files. Without it, the grid uses built-in examples.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="GRID", help="Write the grid to this file.")] = Path("grid.yaml"),
    target: Annotated[str, typer.Option(metavar="CODE", help="The language that the models translate into.")] = "en",
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="The source language of any file that does not name its own.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write a first grid, filled in from your corpora.

    A grid is the YAML file that describes a study. Read the one that this writes, and then launch it.
    """
    from orchestrator.grid.starter import SCHEMA_FILE, starter_grid
    from orchestrator.planning.json_schema import schema_text
    from preprocess.ingest.discovery import discover
    from preprocess.text.languages import canonical_language

    if out.exists():
        raise UsageError(f"{out} exists; remove it, or give another --out")
    if corpora and not corpora.exists():
        raise UsageError(f"there is no {corpora}; give a folder or a file of corpora")
    try:
        target, language = canonical_language(target), language and canonical_language(language)
    except ValueError as error:
        raise UsageError(str(error)) from None
    found, problems = discover(corpora.resolve(), target, language) if corpora else ([], [])
    if corpora and not found:
        raise UsageError("\n".join([*problems, f"{corpora}: no corpus found; `lexgrid init` writes a grid to fill in"]))
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(starter_grid(found, target, out.parent.resolve()), encoding="utf-8")
    out.with_name(SCHEMA_FILE).write_text(schema_text(), encoding="utf-8")
    guessed = {each.language: None for each in found if each.by_script}
    command = ["lexgrid", "launch", str(out), *["--workspace", workspace] * (workspace != DEFAULT_WORKSPACE)]
    notes = [f"left out {problem}" for problem in problems]
    notes += [f"warning: the language {each} is a guess from the script" for each in guessed]
    tell(*notes, f"Wrote {out}. Read it, and then run: {shlex.join(command)}")


def schema() -> None:
    """Print a JSON Schema with which an editor can complete and check a grid."""
    from orchestrator.planning.json_schema import schema_text

    print(schema_text(), end="")
