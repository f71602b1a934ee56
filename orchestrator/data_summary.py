"""What `prepare` made of each corpus."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from orchestrator.plan import Plan
from orchestrator.prepare import Wanted, needed_by
from preprocess.scripts import ORIGINAL
from preprocess.shards import SHARDS
from results_store.records import CorpusRecord
from results_store.report.table import Cell, Line, Section, Table
from results_store.step import Step
from results_store.workspace import View


@dataclass(frozen=True)
class PreparedSplit:
    language: str
    name: str
    scripts: dict[str, Step]


def prepared_splits(plan: Plan) -> list[PreparedSplit]:
    """Every corpus of the grid, under its top-level cleaning, in every script that a trial reads it in."""
    data, splits = plan.data, []
    for language in data.grid.corpora:
        clean = data.grid.clean
        tests = data.tests(language, clean.punctuation)
        steps = {"train": data.train(language, clean), "dev": data.dev(language, clean.punctuation)}
        steps |= {f"test.{name}" if name in steps else name: step for name, step in tests.items()}
        used = [trial.script for trial in plan.trials if language in trial.languages]
        for name, step in steps.items():
            scripts = {script: data.in_script(step, language, script) for script in dict.fromkeys([ORIGINAL, *used])}
            splits.append(PreparedSplit(language, name, scripts))
    return splits


def all_data(plan: Plan) -> Wanted:
    def wanted(view: View) -> Iterator[Step]:
        yield from (step for split in prepared_splits(plan) for step in split.scripts.values())
        yield from needed_by(plan.trials)(view)

    return wanted


def summary_as_json(plan: Plan, view: View) -> dict[str, Any]:
    corpora: dict[str, Any] = {language: {} for language in plan.data.grid.corpora}
    for split in prepared_splits(plan):
        shards = {script: view.get(step).folder.path_of(SHARDS) for script, step in split.scripts.items()}
        corpora[split.language][split.name] = {**_record(split, view).model_dump(), "shards": shards}
    return {"corpora": corpora}


def summary_table(plan: Plan, view: View) -> Table:
    lines = []
    for split in prepared_splits(plan):
        record = _record(split, view)
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in record.dropped.items())
        lines.append(
            Line([split.language, split.name], [Cell(f"{record.read:,}"), Cell(f"{record.kept:,}"), Cell(dropped)])
        )
    return Table(
        name="data",
        title="Sentence pairs",
        label_headings=["language", "split"],
        columns=[("read",), ("kept",), ("dropped",)],
        sections=[Section("", lines)],
    )


def _record(split: PreparedSplit, view: View) -> CorpusRecord:
    return view.get(split.scripts[ORIGINAL]).facts(CorpusRecord)
