"""lexgrid from Python: `plan`, `launch`, `results`, `report`, `compare`, `load_model` and the rest.

Each function takes the arguments of the command of its name, and all take these:

- `workspace`: a folder or an `s3://` address. The default is `LEXGRID_WORKSPACE`, or else `./lexgrid-workspace`.
- `set`: changes to the grid, as `{"train.lr": 1e-3}` or as `["train.lr=1e-3"]`.

A mistake in a grid, its data or an argument raises a `LexgridError`, whose message says how to mend it.
"""

import concurrent.futures.process  # noqa: F401  (for sacremoses: no thread can import it once main has ended)
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Literal

_HOME = Path(__file__).parent

if __name__ == "__main__":
    if sys.path[0] == str(Path.cwd()) != str(_HOME):
        del sys.path[0]  # `python -m` has put it there, and the command has not
    from orchestrator.entry import main

    sys.argv[0] = "lexgrid"
    main()
    sys.exit()


@contextmanager
def _own_preprocess() -> Iterator[None]:
    """Import lexgrid's `preprocess` even beside the caller's own preprocess.py, which many MT folders hold.

    Python finds `preprocess.text.sizes` through `preprocess.text`, so the caller can have the top name back afterwards.
    """
    ours, first = PathFinder.find_spec("preprocess", [str(_HOME)]), find_spec("preprocess")
    if not (ours and ours.loader and first) or first.origin == ours.origin:
        yield
        return
    theirs = sys.modules.get("preprocess")
    sys.modules["preprocess"] = package = module_from_spec(ours)
    try:
        ours.loader.exec_module(package)
        yield
    finally:
        del sys.modules["preprocess"]
        if theirs:
            sys.modules["preprocess"] = theirs


with _own_preprocess():
    import pyarrow as pa
    from rich.console import Console

    from orchestrator import __version__ as __version__
    from orchestrator.errors import UsageError
    from orchestrator.execution.display import failure_lines, unfinished_note
    from orchestrator.execution.options import DEFAULT_WORKSPACE, LaunchOptions
    from orchestrator.launch_process import launch_apart
    from orchestrator.queries.answers import Comparison, Report, TextFormat
    from orchestrator.queries.comparing import compared
    from orchestrator.queries.exchanging import export_for_scoring, make_bundle, store_outside_scores
    from orchestrator.queries.finished_trial import FinishedTrial
    from orchestrator.queries.model import Model
    from orchestrator.queries.outputs import write_outputs
    from orchestrator.queries.overview import Overview as Plan
    from orchestrator.queries.reporting import chosen_report, chosen_rows, finish_report
    from orchestrator.queries.studies import Query
    from preprocess.errors import DataError, LexgridError
    from results_store.analysis.rows import rows_as_table
    from results_store.errors import StoreError
    from results_store.printable import printable
    from results_store.report.contents import study_report
    from trainables.errors import TrialError

__all__ = [
    "Comparison",
    "DataError",
    "LexgridError",
    "Model",
    "Plan",
    "Report",
    "StoreError",
    "TrialError",
    "UsageError",
    "bundle",
    "compare",
    "export_scores",
    "import_scores",
    "launch",
    "load_model",
    "outputs",
    "plan",
    "report",
    "results",
]

_Place = str | os.PathLike[str]
_Changes = Mapping[str, object] | Sequence[str]


def plan(
    grid: _Place,
    *,
    gpus: int | None = None,
    cpus: int | None = None,
    set: _Changes = (),
    workspace: _Place | None = None,
) -> Plan:
    """List a grid's trials and their states, and estimate the rest on so many `gpus` or `cpus`. It reads no corpus."""
    for name, count in {"gpus": gpus, "cpus": cpus}.items():
        if count is not None and count < 1:
            raise UsageError(f"{name} is {count}; give 1 or more, or leave it out")
    return Plan(_query(grid, set, workspace, brief=True), gpus, cpus)


def launch(
    grid: _Place,
    *,
    only: str | Sequence[str] = (),
    address: str | None = None,
    wait_for_nodes: bool = False,
    reuse_workers: bool = False,
    retrain: bool = False,
    verify: bool = False,
    set: _Changes = (),
    workspace: _Place | None = None,
) -> Report:
    """Run whatever of a grid is missing, show its progress, and return its report.

    It runs in a process of its own, so it neither uses nor disturbs a Ray of yours. If some trials fail, the others
    still finish and are kept, and then a `TrialError` names the causes. An interruption lets running trials save.
    """
    query = _query(grid, set, workspace)
    options = LaunchOptions(
        address=address or os.environ.get("RAY_ADDRESS"),
        only=_listed(only),
        wait_for_nodes=wait_for_nodes,
        reuse_workers=reuse_workers,
        retrain=retrain,
        verify=verify,
    )
    with query.display(Console(stderr=True)) as display:
        study, failures = launch_apart(query.document, query.workspace, display, options)
    if failures:
        raise TrialError(printable("\n".join([unfinished_note(failures), *failure_lines(failures)])))
    return Report(study_report(query.view, study))


def results(grid: _Place | None = None, *, set: _Changes = (), workspace: _Place | None = None) -> pa.Table:
    """Return one row for each finished trial, language and test set. The default grid is the one launched last."""
    return rows_as_table(chosen_rows(_query(grid, set, workspace)))


def report(
    grid: _Place | None = None,
    *,
    format: TextFormat = "terminal",
    out: _Place | None = None,
    from_csv: _Place | None = None,
    metric: str | None = None,
    split: Literal["test", "dev"] = "test",
    set: _Changes = (),
    workspace: _Place | None = None,
) -> Report:
    """Make the tables and findings of a grid, by default the one launched last, or those of a results file.

    `format` is what printing the report gives. `out` is a folder for every format, the figures and index.html.
    With `split="dev"` the scores are those of the dev sets, and the files' names start with `dev-`.
    """
    found = chosen_report(_query(grid, set, workspace), _path(from_csv), metric, split)
    answer = Report(found, format)
    finish_report(found, Path(out).expanduser() if out else None)
    return answer


def compare(
    first: str,
    second: str,
    *,
    grid: _Place | None = None,
    format: TextFormat = "terminal",
    metric: str | None = None,
    pooled: bool = False,
    by: str | Sequence[str] = (),
    examples: int = 0,
    set: _Changes = (),
    workspace: _Place | None = None,
) -> Comparison:
    """Test the first selection of trials, such as "multilingual,script=devanagari", against the second.

    `pooled` tests the mean effect over the settings that they have in common. `by` takes "length" and "frequency", and
    `examples` is a number of sentences to show.
    """
    return compared(_query(grid, set, workspace), first, second, metric, pooled, _listed(by), examples, format)


def outputs(
    selection: str,
    folder: _Place,
    *,
    name: str | None = None,
    metric: str | None = None,
    grid: _Place | None = None,
    set: _Changes = (),
    workspace: _Place | None = None,
) -> list[Path]:
    """Write the test sets' translations by the selection's best setting on dev, and return the files' paths.

    `name` is their pattern, by default "{set}.{source}-{target}.txt".
    """
    return write_outputs(_query(grid, set, workspace), selection, Path(folder).expanduser(), name, metric)


def bundle(file: _Place, *, grid: _Place | None = None, set: _Changes = (), workspace: _Place | None = None) -> None:
    """Pack a study's results into one small file, which `report`, `results` and `compare` take as their `workspace`."""
    make_bundle(_query(grid, set, workspace), Path(file).expanduser())


def export_scores(
    folder: _Place,
    *,
    lacking: str | None = None,
    grid: _Place | None = None,
    set: _Changes = (),
    workspace: _Place | None = None,
) -> None:
    """Write the sources, translations and references as text files, for a metric such as COMET."""
    export_for_scoring(_query(grid, set, workspace), Path(folder).expanduser(), lacking)


def import_scores(
    name: str,
    folder: _Place,
    *,
    lower_is_better: bool = False,
    replace: bool = False,
    grid: _Place | None = None,
    set: _Changes = (),
    workspace: _Place | None = None,
) -> None:
    """Store the sentence scores that such a metric wrote into the exported folder, under a name of your choice."""
    query = _query(grid, set, workspace)
    store_outside_scores(query, name, Path(folder).expanduser(), lower_is_better=lower_is_better, replace=replace)


def load_model(trial: str, *, grid: _Place | None = None, set: _Changes = (), workspace: _Place | None = None) -> Model:
    """Load the model of one finished trial, given by its name or by enough of its parts: "bilingual,gu,seed=1"."""
    return Model(FinishedTrial(_query(grid, set, workspace), trial))


def _query(grid: _Place | None, changes: _Changes, workspace: _Place | None, *, brief: bool = False) -> Query:
    location = _path(workspace) or os.environ.get("LEXGRID_WORKSPACE") or DEFAULT_WORKSPACE
    return Query(_path(grid), _overrides(changes), location, brief)


def _path(place: _Place | None) -> str | None:
    return None if place is None else os.fspath(place)


def _listed(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _overrides(changes: _Changes) -> list[str]:
    """Write the changes as `--set` takes them. JSON is YAML too."""
    if not isinstance(changes, Mapping):
        return _listed(changes)
    return [f"{key}={json.dumps(value, ensure_ascii=False, default=_plain)}" for key, value in changes.items()]


def _plain(value: object) -> object:
    """Turn numpy's values into Python's, a range into a list, and anything else, such as a path, into its text."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, range) else str(value)
