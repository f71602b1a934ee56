"""lexgrid's own plan, data steps and trials, run in this process."""

import io
import json
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from orchestrator.data.prepare import Wanted, prepare
from orchestrator.execution.display import Display
from orchestrator.execution.staging import staged_plan
from orchestrator.grid.document import read_grid
from orchestrator.planning.needs import check_dev_sets, needed_by
from orchestrator.planning.plan import Plan
from results_store.storage.step import Step
from results_store.storage.workspace import View, Workspace
from results_store.studies.launches import record_launch
from trainables.assignment import Assignment
from trainables.stored import load_sentences
from trainables.trial import run_trial


def prepared(grid: Path, workspace: Workspace, overrides: Sequence[str] = ()) -> Plan:
    display = Display(Console(file=io.StringIO()))
    plan = staged_plan(read_grid(str(grid), overrides), workspace, display, _needed)
    prepare(workspace, _needed(plan), lambda jobs: [job.run() for job in jobs], display.stage)
    return plan


def _needed(plan: Plan) -> Wanted:
    return needed_by(plan.trials, plan.outside())


def launched(grid: Path, workspace: Workspace, overrides: Sequence[str] = ()) -> Plan:
    """On one core, a trial at a time."""
    plan = prepared(grid, workspace, overrides)
    check_dev_sets(workspace.view(), plan.trials, plan.study.contests)
    record_launch(workspace, plan.study)
    while ready := [*filter((search := plan.study.search(workspace.view())).is_ready, plan.trials)]:
        for trial in ready[:1] if plan.study.contests else ready:
            assignment = trial.assignment(workspace, plan.study.stored_metrics, False, "fp32")
            finish(replace(assignment, rung=search.rungs.get(trial.name)))
    search.store()
    return plan


def finish(assignment: Assignment) -> None:
    with redirect_stdout(io.StringIO()):
        *_, last = run_trial(assignment)
    if last.failure:
        raise RuntimeError(f"{assignment.trial}: {last.failure}")


def sentences_of(view: View, corpora: Iterable[Step]) -> tuple[list[str], list[str]]:
    """Their sources and their first references, one corpus after another."""
    texts = [load_sentences(view.get(corpus)) for corpus in corpora]
    return [line for text in texts for line in text.sources], [line for text in texts for line in text.references[0]]


def ntrex(shared: Path, code: str) -> dict[str, str]:
    """A grid's source: 2,000 news sentences in this language, and in English."""
    stem = shared / "data/ntrex/newstest2019"
    return {"source": f"{stem}-ref.{code}.txt", "target": f"{stem}-src.eng.txt"}


def magahi(shared: Path) -> dict[str, object]:
    """A grid's `corpora`: Seed's 6,000 sentences, of which hardly any are held out."""
    seed = shared / "data/seed"
    train = {"source": f"{seed}/mag_Deva.gz", "target": f"{seed}/eng_Latn.gz"}
    return {"mag": {"train": [train], "holdout": {"dev": 9, "test": 9}}}


def news_grid(shared: Path, folder: Path) -> Path:
    """The study's model and recipe on NTREX: about 4,000 news sentences in three languages."""
    held_out = {"dev": 300, "test": 300}
    corpora = {code: {"train": ntrex(shared, code), "holdout": held_out} for code in ("guj", "hin", "nep")}
    experiments = {"news": {"kind": "multilingual", "languages": list(corpora), "grid": {"vocab": ["8k"]}}}
    (grid := folder / "news.yaml").write_text(json.dumps({"corpora": corpora, "experiments": experiments}))
    return grid
