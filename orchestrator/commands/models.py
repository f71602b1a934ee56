"""The commands that use a trained model."""

import shlex
import sys
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from orchestrator.commands.options import DEFAULT_WORKSPACE, TrialArgument, WorkspaceOption, open_workspace
from orchestrator.errors import UsageError

_LINES_AT_ONCE = 2000


def translate(
    trial: TrialArgument,
    language: Annotated[str | None, typer.Option(help="Of the input. Default: any of the trial's.")] = None,
    beam: Annotated[int | None, typer.Option(min=1, max=100, help="Default: the trial's.")] = None,
    tokens: Annotated[bool, typer.Option("--tokens", help="Only print the tokens that an export reads.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Translate standard input, line by line, with a trial's own normalisation and script."""
    from orchestrator.finished_trial import FinishedTrial

    finished = FinishedTrial(open_workspace(workspace), trial)
    as_read, model = finished.reader(language), finished.model()
    decode = finished.decode.model_copy(update={"beam": beam} if beam else {})

    from trainables.export import source_tokens

    translator, done = model.translator(), 0
    while chunk := list(islice(sys.stdin.buffer, 1 if sys.stdin.isatty() else _LINES_AT_ONCE)):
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
                print(f"warning: {truncated} sentences were too long, and were truncated", file=sys.stderr)
        print(*lines, sep="\n", flush=True)
        done += len(chunk)


def export(
    trial: TrialArgument,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    form: Annotated[Literal["fairseq", "ctranslate2"], typer.Option("--format")] = "fairseq",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write a trial's model for fairseq or CTranslate2."""
    from orchestrator.finished_trial import FinishedTrial

    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use; give a new or empty folder")
    store = open_workspace(workspace)
    finished = FinishedTrial(store, trial)
    model = finished.model()

    from trainables.export import EXPORTERS

    folder.mkdir(parents=True, exist_ok=True)
    command = EXPORTERS[form](model, finished.decode, folder)
    tokenise = shlex.join(["lexgrid", "translate", finished.name, "--tokens", "--workspace", store.location])
    (folder / "README.md").write_text(
        f"# A model for {form}\n\n"
        f"It reads `__target__`, and then the pieces that `sentencepiece.model` gives for {finished.description}. "
        f"lexgrid does all that:\n\n```sh\n{tokenise} < source.txt > tokens.txt\n```\n\n"
        f"Then, in this folder:\n\n```sh\n{command}\n```\n",
        encoding="utf-8",
    )
    print(f"Exported {finished.name}; {folder / 'README.md'} says how to use it.", file=sys.stderr)
