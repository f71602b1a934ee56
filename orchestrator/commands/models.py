"""The commands that use a trained model."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast

import typer

from orchestrator.commands.options import (
    DEFAULT_WORKSPACE,
    GridOption,
    SetOption,
    TrialArgument,
    WorkspaceOption,
    chosen_trial,
    open_workspace,
    tell,
)
from orchestrator.errors import UsageError

if TYPE_CHECKING:
    from orchestrator.queries.finished_trial import FinishedTrial

_BYTES_AT_ONCE = 1 << 19


def translate(
    trial: TrialArgument,
    language: Annotated[str | None, typer.Option(help="Of the input. Default: any of the trial's.")] = None,
    beam: Annotated[int | None, typer.Option(min=1, max=100, help="Default: the trial's.")] = None,
    tokens: Annotated[bool, typer.Option("--tokens", help="Only print the tokens that an export reads.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    grid: GridOption = None,
    overrides: SetOption = None,
) -> None:
    """Translate standard input, line by line, with a trial's own normalisation and script."""
    finished = _finished(trial, grid, overrides, workspace)
    as_read, model = finished.reader(language), finished.model()
    decode = finished.decode.model_copy(update={"beam": beam} if beam else {})

    from trainables.finished.export import source_tokens

    translator, done = model.translator(), 0
    for chunk in _arrived_lines(cast(io.BufferedIOBase, sys.stdin.buffer)):
        try:
            sentences = as_read([line.decode() for line in chunk])
        except UnicodeDecodeError as error:
            place = done + chunk.index(error.object) + 1
            raise UsageError(f"standard input:{place}: this is not UTF-8; convert it, as with iconv") from None
        if tokens:
            lines = source_tokens(model, sentences)
        else:
            lines, truncated, _ = translator.translate(sentences, decode)
            if truncated:
                tell(f"warning: {truncated} sentences were too long, and were truncated")
        print(*lines, sep="\n", flush=True)
        done += len(chunk)


def export(
    trial: TrialArgument,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    form: Annotated[Literal["fairseq", "ctranslate2"], typer.Option("--format")] = "fairseq",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    grid: GridOption = None,
    overrides: SetOption = None,
) -> None:
    """Write a trial's model for fairseq or CTranslate2."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use; give a new or empty folder")
    finished = _finished(trial, grid, overrides, workspace)
    model, rules = finished.model(), finished.rules()

    from trainables.finished.export import EXPORTERS, export_tokeniser

    folder.mkdir(parents=True, exist_ok=True)
    command = EXPORTERS[form](model, finished.decode, folder)
    export_tokeniser(rules, folder)
    tokenise = f"python tokenise.py {next(iter(rules))}".strip()
    (folder / "README.md").write_text(
        f"# A model for {form}\n\n"
        f"It reads `__target__`, and then the pieces that `sentencepiece.model` gives for {finished.description}. "
        "`tokenise.py` does all that, and needs only Python and `sentencepiece`. It takes the language of the input "
        f"({', '.join(filter(None, rules))}) as an argument. In this folder:\n\n"
        f"```sh\n{tokenise} < source.txt > tokens.txt\n```\n\nThen:\n\n```sh\n{command}\n```\n",
        encoding="utf-8",
    )
    tell(f"Exported {finished.name}; {folder / 'README.md'} says how to use it.")


def _finished(selection: str, grid: str | None, overrides: list[str] | None, workspace: str) -> "FinishedTrial":
    from orchestrator.queries.finished_trial import FinishedTrial

    trial, study = chosen_trial(selection, grid, overrides, store := open_workspace(workspace))
    return FinishedTrial(store, trial.name, study)


def _arrived_lines(stream: io.BufferedIOBase) -> Iterator[list[bytes]]:
    """As many as are there: a file's go in large batches, and a program that waits for its answer gets one."""
    rest = b""
    while block := stream.read1(_BYTES_AT_ONCE):
        *lines, rest = (rest + block).split(b"\n")
        if lines:
            yield lines
    if rest:
        yield [rest]
