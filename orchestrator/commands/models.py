"""The commands that use a trained model."""

import io
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal, cast

import typer

from orchestrator.commands.options import GridOption, SetOption, TrialArgument, WorkspaceOption, query
from orchestrator.errors import UsageError
from orchestrator.execution.options import DEFAULT_WORKSPACE
from orchestrator.messages import tell

_BYTES_AT_ONCE = 1 << 19


def translate(
    trial: TrialArgument,
    language: Annotated[
        str | None,
        typer.Option(
            metavar="CODE",
            help="The language of the input. Without it, any of the trial's is accepted, but a pretrained "
            "model that reads several must be told.",
        ),
    ] = None,
    beam: Annotated[
        int | None, typer.Option(min=1, max=100, metavar="N", help="Use this beam, and not the trial's own search.")
    ] = None,
    tokens: Annotated[
        bool, typer.Option("--tokens", help="Do not translate, but print the tokens that an exported model would read.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    grid: GridOption = None,
    overrides: SetOption = None,
    into: Annotated[
        str | None, typer.Option(metavar="CODE", help="The language to write, if the model writes several.")
    ] = None,
    document: Annotated[
        bool, typer.Option("--document", help="Join wrapped lines, and write each paragraph as one line.")
    ] = False,
    whole: Annotated[
        bool, typer.Option("--no-split", help="Translate each line whole, exactly as a test set's lines are.")
    ] = False,
) -> None:
    """Translate standard input with a trained model, line for line.

    Give it raw text. A line is split into sentences, which are normalised, and rewritten in another script, just as
    the trial's test set was. Blank lines, indentation and list markers stay. Translations come in their language's
    own script.
    """
    if document and (whole or tokens):
        raise UsageError(f"{'--tokens' if tokens else '--no-split'} takes each line whole; leave out it or --document")
    from orchestrator.queries.finished_trial import FinishedTrial
    from orchestrator.queries.model import Model

    finished = FinishedTrial(query(grid, overrides, workspace), trial)
    finished.reader(language, into)  # a wrong language is refused before torch takes its seconds
    if tokens:
        tokenise = finished.tokeniser(language, into)
        answers = (tokenise(lines) for _, lines in _input())
    else:
        answer = partial(Model(finished).translate, language=language, beam=beam, into=into, split=not whole)
        chunks = [(1, [line for _, lines in _input() for line in lines])] if document else _input()
        answers = (answer(lines, document=document, first_line=first) for first, lines in chunks)
    for lines in filter(None, answers):
        print(*lines, sep="\n", flush=True)


def export(
    trial: TrialArgument,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write. It must be new or empty.")],
    form: Annotated[
        Literal["fairseq", "transformers", "ctranslate2"] | None,
        typer.Option(
            "--format",
            help="The tool that is to load the model. Without it, that is transformers for a pretrained model, and "
            "fairseq for any other.",
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    grid: GridOption = None,
    overrides: SetOption = None,
) -> None:
    """Write a trained model as files for fairseq, transformers or CTranslate2.

    The folder also gets a tokeniser, and a README with the commands to run. It works without lexgrid.
    """
    from orchestrator.queries.finished_trial import FinishedTrial

    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use; give a new or empty folder")
    finished = FinishedTrial(query(grid, overrides, workspace), trial)
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    with TemporaryDirectory(dir=nearest, prefix=".export-") as unfinished:  # so that a failure leaves nothing
        finished.export(form, Path(unfinished))
        folder.mkdir(parents=True, exist_ok=True)
        for file in [*Path(unfinished).iterdir()]:
            file.rename(folder / file.name)
    tell(f"Exported {finished.name}; {folder / 'README.md'} says how to use it.")


def _input() -> Iterator[tuple[int, list[str]]]:
    """Yield the lines of standard input as they come, with the number of the first."""
    first = 1
    for chunk in _arrived_lines(cast(io.BufferedIOBase, sys.stdin.buffer)):
        try:
            lines = [line.decode() for line in chunk]
        except UnicodeDecodeError as error:
            place = first + chunk.index(error.object)
            raise UsageError(f"standard input:{place}: this is not UTF-8; convert it, as with iconv") from None
        yield first, lines
        first += len(chunk)


def _arrived_lines(stream: io.BufferedIOBase) -> Iterator[list[bytes]]:
    """Yield all lines that have arrived, so a file goes in large batches and a program that waits gets its answer."""
    rest = b""
    while block := stream.read1(_BYTES_AT_ONCE):
        *lines, rest = (rest + block).split(b"\n")
        if lines:
            yield lines
    if rest:
        yield [rest]
