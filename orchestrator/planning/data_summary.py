"""What `prepare` makes of each corpus."""

from typing import Any

from orchestrator.data.monolingual import monolingual_text
from orchestrator.planning.plan import Plan
from preprocess.corpus.shards import SHARDS
from preprocess.text.scripts import ORIGINAL
from results_store.analysis.corpus_counts import count_split, kept_apart, paired_languages
from results_store.storage.step import Step
from results_store.storage.workspace import View
from results_store.studies.study import CorpusSplit


def all_splits(plan: Plan) -> list[CorpusSplit]:
    """Every corpus and monolingual text of the grid, used or not, under its top-level cleaning."""
    grid = plan.data.grid
    splits = [split for language in grid.corpora for split in plan.data.splits(language, grid.clean)]
    texts = (monolingual_text(plan.data, language, grid.clean) for language in grid.monolingual)
    return [*splits, *(text.as_split() for text in texts if text)]


def all_data(plan: Plan) -> list[Step]:
    in_scripts = [step for split in all_splits(plan) for step in _in_scripts(plan, split).values()]
    return [*in_scripts, *(step for trial in plan.study.trials for step in trial.needed_steps())]


def summary_as_json(plan: Plan, view: View) -> dict[str, Any]:
    corpora: dict[str, Any] = {language: {} for language in plan.data.grid.corpora}
    texts: dict[str, Any] = {}
    for split in all_splits(plan):
        total, sources = count_split(view, split)
        shards = {script: view.get(step).folder.address(SHARDS) for script, step in _in_scripts(plan, split).items()}
        others = {name: {"paired_with": language} for name, language in paired_languages(split).items()}
        by_name = {name: vars(counts) | others.get(name, {}) for name, counts in sources.items()}
        holder, key = (texts, split.language) if split.is_monolingual else (corpora[split.language], split.name)
        holder[key] = {**vars(total), "shards": shards, "sources": by_name}
    further = [vars(each) | vars(each.counts) for each in kept_apart(view, plan.trials)]
    apart = [{key: each[key] for key in each if key not in ("counts", "detokenised")} for each in further]
    return {"corpora": corpora, "monolingual": texts, "kept_apart": apart}


def _in_scripts(plan: Plan, split: CorpusSplit) -> dict[str, Step]:
    used = [trial.script for trial in plan.trials if split.language in trial.languages]
    return {script: plan.data.in_script(split.cleaned, split.language, script) for script in [ORIGINAL, *used]}
