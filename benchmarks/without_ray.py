"""lexgrid's own plan, data steps and trials, run in this process."""

import io
import json
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from rich.console import Console

from orchestrator.data.prepare import needed_by, prepare
from orchestrator.display import Display
from orchestrator.grid_file import read_grid
from orchestrator.launch import staged_plan
from orchestrator.plan import Plan
from results_store.launches import record_launch
from results_store.workspace import Workspace
from trainables.trial import run_trial


def prepared(grid: Path, workspace: Workspace, overrides: Sequence[str] = ()) -> Plan:
    display = Display(Console(file=io.StringIO()))
    plan = staged_plan(read_grid(str(grid), overrides), workspace, display, lambda plan: needed_by(plan.trials))
    prepare(workspace, needed_by(plan.trials), lambda jobs: [job.run() for job in jobs], display.stage)
    return plan


def launched(grid: Path, workspace: Workspace, overrides: Sequence[str] = ()) -> Plan:
    """On one core, a trial at a time."""
    plan = prepared(grid, workspace, overrides)
    record_launch(workspace, plan.study)
    for trial in plan.trials:
        with redirect_stdout(io.StringIO()):
            *_, last = run_trial(trial.assignment(workspace, plan.study.stored_metrics, False, "fp32"))
        if last.failure:
            raise RuntimeError(f"{trial.name}: {last.failure}")
    return plan


def news_grid(shared: Path, folder: Path) -> Path:
    """The study's model and recipe on NTREX: about 4,000 news sentences in three languages."""
    stem, held_out = shared / "data/ntrex/newstest2019", {"dev": 300, "test": 300}
    corpora = {
        code: {"train": {"source": f"{stem}-ref.{code}.txt", "target": f"{stem}-src.eng.txt"}, "holdout": held_out}
        for code in ("guj", "hin", "nep")
    }
    experiment = {"kind": "multilingual", "languages": list(corpora), "grid": {"vocab": ["8k"]}}
    (grid := folder / "news.yaml").write_text(json.dumps({"corpora": corpora, "experiments": {"news": experiment}}))
    return grid
