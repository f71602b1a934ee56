"""The commands that help to write a grid."""

import os
import shlex
import shutil
from itertools import count, islice
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from orchestrator.commands.options import WorkspaceOption
from orchestrator.errors import UsageError
from orchestrator.execution.options import DEFAULT_WORKSPACE
from orchestrator.messages import tell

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
    target: Annotated[
        str | None, typer.Option(metavar="CODE", help="The language that all corpora share. Without it, English.")
    ] = None,
    language: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]CODE",
            help="The other language, where the files do not name it or name it wrongly. With NAME, the language "
            "that a heading or a word of a file's name stands for; repeat that for several.",
        ),
    ] = None,
    direction: Annotated[
        Literal["to", "from", "both"],
        typer.Option(help="Whether the models translate to the target, from it, or both."),
    ] = "to",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    train: Annotated[list[str] | None, _files("Train on these files, whatever their names say.")] = None,
    dev: Annotated[list[str] | None, _files("Take these files as the dev set.")] = None,
    test: Annotated[list[str] | None, _files("Take these files as test sets.")] = None,
    skip: Annotated[list[str] | None, _files("Leave these files out.")] = None,
    checked: Annotated[list[str] | None, _files("Vouch for these files' languages and alignment.")] = None,
    columns: Annotated[
        str | None,
        typer.Option(metavar="SOURCE,TARGET", help="The columns of the tables, by name or by number from 1."),
    ] = None,
    encoding: Annotated[
        str, typer.Option(metavar="NAME", help="The encoding of the text files, such as utf-16.")
    ] = "utf-8",
) -> None:
    """Write a first grid, filled in from your corpora.

    A grid is the YAML file that describes a study. Check what this prints of your files, and then launch the
    grid. FILES is the name of a file, a folder, a sheet or a column, or a pattern in quotes such as 'news*'; repeat
    the flag for several.
    """
    from orchestrator.grid.starter import SCHEMA_FILE, starter_grid
    from orchestrator.grid.survey_text import by_reason, survey_lines, wrapped
    from orchestrator.planning.json_schema import schema_text
    from preprocess.ingest.discovery.findings import Survey, SurveyOptions
    from preprocess.ingest.discovery.names import Naming
    from preprocess.ingest.discovery.survey import survey
    from preprocess.ingest.sources import codec_name
    from preprocess.text.languages import as_written, code_language

    if os.path.lexists(out):
        raise UsageError(f"{out} exists; remove it, or give another --out")
    if corpora and not corpora.exists():
        raise UsageError(f"there is no {corpora}; give a folder, an archive or a file of corpora")
    try:
        given = (each.rpartition("=") for each in language or ())
        codes = {name.strip().casefold(): as_written(code.strip()) for name, _, code in given}
        flags = {"train": train, "dev": dev, "test": test, "skip": skip, "checked": checked}
        naming = Naming(as_written(target or "en"), {name: code for name, code in codes.items() if name})
        patterns = {flag: own for flag, own in flags.items() if own}
        options = SurveyOptions(naming, codes.get(""), patterns, _columns(columns), codec_name(encoding), direction)
    except ValueError as error:
        raise UsageError(str(error)) from None
    if code_language(options.language or "") == options.target:
        raise UsageError(f"--language and --target are both {options.target}; give the other language as --target")
    result, width = Survey(Path(), options), shutil.get_terminal_size().columns
    if corpora:  # a link to a file is not followed, as its own name says what it is
        place = corpora.resolve() if corpora.is_dir() else corpora.parent.resolve() / corpora.name
        result = survey(place, options, is_target_given=bool(target))
    print(*survey_lines(result, width), sep="\n", end="\n" if result.found or result.left_out else "", flush=True)
    tell(*wrapped((f"warning: {note}" for note in dict.fromkeys(result.notes)), width))
    if result.questions:
        raise UsageError("\n".join(["No grid was written. Decide this first:", *by_reason(result.questions, width)]))
    if corpora and not any(each.split == "train" for each in result.found):
        reasons = by_reason(dict(islice(result.left_out.items(), _MOST_REPEATED)), width)
        raise UsageError(
            "\n".join(["no corpus found to train on; `lexgrid init` alone writes a grid to fill in", *reasons])
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    beside = _schema_file(out, SCHEMA_FILE, text := schema_text().encode())
    grid = starter_grid(result, out.parent.resolve(), beside.name)
    out.write_text(grid, encoding="utf-8")
    beside.write_bytes(text)
    where = [] if workspace == DEFAULT_WORKSPACE else ["--workspace", workspace]
    plan, launch = (shlex.join(["lexgrid", command, str(out), *where]) for command in ("plan", "launch"))
    tell(f"Wrote {out}. Read it, see what it costs, and then run it:", f"  {plan}", f"  {launch}")


def _schema_file(grid: Path, name: str, text: bytes) -> Path:
    """Name the schema beside the grid. A file of that name with other content stays, and this one is numbered."""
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
