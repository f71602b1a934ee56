"""The old import paths of all that has moved since it was released. Each package imports this first.

A key is a path as it was released, and its value is where that thing is now: a module, `module:name`, or
`module:Class.method`. When something moves again, change the value. lexgrid itself uses only the new paths.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from operator import attrgetter
from types import ModuleType
from typing import Any

MOVES = {
    "benchmarks.invented_store": "benchmarks.support.invented_store",
    "benchmarks.invented_text": "benchmarks.support.invented_text",
    "benchmarks.measuring": "benchmarks.support.measuring",
    "benchmarks.profiling": "benchmarks.support.profiling",
    "benchmarks.stock": "benchmarks.support.stock",
    "benchmarks.stock_text": "benchmarks.support.stock_text",
    "benchmarks.without_ray": "benchmarks.support.without_ray",
    "orchestrator.agenda": "orchestrator.execution.agenda",
    "orchestrator.changes": "orchestrator.planning.changes",
    "orchestrator.cli": "orchestrator.commands.cli",
    "orchestrator.cli:main": "orchestrator.entry:main",
    "orchestrator.cluster": "orchestrator.execution.cluster",
    "orchestrator.commands.options:DEFAULT_WORKSPACE": "orchestrator.execution.options:DEFAULT_WORKSPACE",
    "orchestrator.commands.options:chosen_study": "orchestrator.queries.studies:chosen_study",
    "orchestrator.commands.options:chosen_trial": "orchestrator.queries.studies:chosen_trial",
    "orchestrator.commands.options:grid_label": "orchestrator.queries.studies:grid_label",
    "orchestrator.commands.options:planned": "orchestrator.queries.studies:planned",
    "orchestrator.commands.options:show": "orchestrator.messages:show",
    "orchestrator.commands.options:tell": "orchestrator.messages:tell",
    "orchestrator.commands.options:told_doubts": "orchestrator.queries.studies:told_doubts",
    "orchestrator.comparing": "orchestrator.queries.comparing",
    "orchestrator.data.corpus_steps:Switched": "orchestrator.data.script_steps:Switched",
    "orchestrator.data.corpus_steps:Transliterated": "orchestrator.data.script_steps:Transliterated",
    "orchestrator.data.prepare:check_examples": "orchestrator.planning.needs:check_examples",
    "orchestrator.data.prepare:needed_by": "orchestrator.planning.needs:needed_by",
    "orchestrator.data.summary": "orchestrator.planning.data_summary",
    "orchestrator.data.warnings": "orchestrator.planning.warnings",
    "orchestrator.display": "orchestrator.execution.display",
    "orchestrator.estimates": "orchestrator.planning.estimates",
    "orchestrator.expansion": "orchestrator.kinds.expansion",
    "orchestrator.finished_trial": "orchestrator.queries.finished_trial",
    "orchestrator.grid_file": "orchestrator.grid.document",
    "orchestrator.json_schema": "orchestrator.planning.json_schema",
    "orchestrator.kinds.base:Overrides": "orchestrator.grid.experiment:Overrides",
    "orchestrator.kinds.base:PlannedTrial": "orchestrator.kinds.trial:PlannedTrial",
    "orchestrator.kinds.base:Values": "orchestrator.grid.experiment:Values",
    "orchestrator.kinds.picking": "results_store.studies.picking",
    "orchestrator.launch:staged_plan": "orchestrator.execution.staging:staged_plan",
    "orchestrator.launch_options": "orchestrator.execution.options",
    "orchestrator.placement": "orchestrator.execution.placement",
    "orchestrator.plan": "orchestrator.planning.plan",
    "orchestrator.preflight": "orchestrator.execution.preflight",
    "orchestrator.reaper": "orchestrator.execution.reaper",
    "orchestrator.scheduling": "orchestrator.execution.scheduling",
    "orchestrator.schema": "orchestrator.grid.schema",
    "orchestrator.selection": "orchestrator.planning.selection",
    "orchestrator.selection:offers": "results_store.studies.picking:offers",
    "orchestrator.selection:spelling": "results_store.studies.picking:spelling",
    "orchestrator.starter": "orchestrator.grid.starter",
    "orchestrator.status": "orchestrator.queries.status",
    "orchestrator.tuning": "orchestrator.execution.ray_tune",
    "orchestrator.upkeep": "orchestrator.execution.weights",
    "orchestrator.upkeep:find_damage": "orchestrator.execution.damage:find_damage",
    "orchestrator.validation": "orchestrator.grid.validation",
    "preprocess.cleaning": "preprocess.corpus.cleaning",
    "preprocess.discovery": "preprocess.ingest.discovery",
    "preprocess.downloads": "preprocess.ingest.downloads",
    "preprocess.dropped": "preprocess.corpus.dropped",
    "preprocess.filters": "preprocess.corpus.filters",
    "preprocess.readers.tmx": "preprocess.readers.markup.tmx",
    "preprocess.holdout": "preprocess.corpus.holdout",
    "preprocess.inspection": "preprocess.ingest.inspection",
    "preprocess.languages": "preprocess.text.languages",
    "preprocess.leaks": "preprocess.corpus.leaks",
    "preprocess.normalisation": "preprocess.text.normalisation",
    "preprocess.rewriting": "preprocess.corpus.rewriting",
    "preprocess.sampling": "preprocess.tokens.sampling",
    "preprocess.scripts": "preprocess.text.scripts",
    "preprocess.shards": "preprocess.corpus.shards",
    "preprocess.sizes": "preprocess.text.sizes",
    "preprocess.sources": "preprocess.ingest.sources",
    "preprocess.sources:Format": "preprocess.ingest.formats:Format",
    "preprocess.staging": "preprocess.ingest.staging",
    "preprocess.switching": "preprocess.text.switching",
    "preprocess.token_ids": "preprocess.tokens.token_ids",
    "preprocess.transliteration": "preprocess.text.transliteration",
    "preprocess.vocabulary": "preprocess.tokens.vocabulary",
    "preprocess.vocabulary_training": "preprocess.tokens.vocabulary_training",
    "preprocess.words": "preprocess.tokens.words",
    "results_store.artifact": "results_store.storage.artifact",
    "results_store.bootstrap": "results_store.analysis.bootstrap",
    "results_store.bootstrap:Scores": "results_store.scoring.metric:Scores",
    "results_store.checkpoints": "results_store.storage.checkpoints",
    "results_store.corpus_counts": "results_store.analysis.corpus_counts",
    "results_store.folder": "results_store.storage.folder",
    "results_store.frozen": "results_store.storage.frozen",
    "results_store.launches": "results_store.studies.launches",
    "results_store.metrics": "results_store.scoring.scorer",
    "results_store.metrics:METRICS": "results_store.scoring.registry:METRICS",
    "results_store.metrics:MetricName": "results_store.scoring.registry:MetricName",
    "results_store.metrics:Tokeniser": "results_store.scoring.metric:Tokeniser",
    "results_store.naming": "results_store.studies.naming",
    "results_store.outages": "results_store.storage.outages",
    "results_store.overlap": "results_store.analysis.overlap",
    "results_store.rates": "results_store.studies.rates",
    "results_store.records": "results_store.storage.records",
    "results_store.references": "results_store.scoring.references",
    "results_store.relabelling": "results_store.studies.relabelling",
    "results_store.report.analysis_tables": "results_store.report.tables.sharing",
    "results_store.report.as_json": "results_store.report.formats.as_json",
    "results_store.report.cells": "results_store.analysis.seed_groups",
    "results_store.report.cells:Setting": "results_store.analysis.seed_groups:SeedGroup",
    "results_store.report.cells:axes_text": "results_store.studies.naming:axes_text",
    "results_store.report.cells:axis_text": "results_store.studies.naming:axis_text",
    "results_store.report.cells:grouped": "results_store.grouping:grouped",
    "results_store.report.cells:magnitude": "preprocess.text.sizes:magnitude",
    "results_store.report.cells:settings_of": "results_store.analysis.seed_groups:seed_groups",
    "results_store.report.comparisons": "results_store.report.conclusions.comparisons",
    "results_store.report.data_tables": "results_store.report.tables.corpora",
    "results_store.report.files": "results_store.report.formats.files",
    "results_store.report.findings": "results_store.report.conclusions.findings",
    "results_store.report.findings:signed": "results_store.report.table:signed",
    "results_store.report.latex": "results_store.report.formats.latex",
    "results_store.report.markdown": "results_store.report.formats.markdown",
    "results_store.report.page": "results_store.report.formats.page",
    "results_store.report.published_tables": "results_store.report.tables.published",
    "results_store.report.questions": "results_store.report.conclusions.questions",
    "results_store.report.questions:questions": "results_store.report.kinds.registry:questions",
    "results_store.report.romanisation:within": "results_store.report.romanisation:with_stand_ins",
    "results_store.report.score_tables": "results_store.report.tables.scores",
    "results_store.report.score_tables:Layout": "results_store.report.kinds.base:Layout",
    "results_store.report.terminal": "results_store.report.formats.terminal",
    "results_store.results": "results_store.analysis.results",
    "results_store.results_file": "results_store.report.results_file",
    "results_store.retention": "results_store.studies.retention",
    "results_store.rows": "results_store.analysis.rows",
    "results_store.runs": "results_store.storage.runs",
    "results_store.scores": "results_store.scoring.scores",
    "results_store.scores:BleuSettings": "results_store.scoring.scorer:BleuSettings",
    "results_store.scores:MetricName": "results_store.scoring.registry:MetricName",
    "results_store.significance": "results_store.analysis.significance",
    "results_store.source_memory": "results_store.storage.source_memory",
    "results_store.staleness": "results_store.studies.staleness",
    "results_store.step": "results_store.storage.step",
    "results_store.study": "results_store.studies.study",
    "results_store.study:Trial.products": "results_store.studies.study:Trial.result_steps",
    "results_store.workspace": "results_store.storage.workspace",
    "trainables.batch": "trainables.network.batch",
    "trainables.checkpointing": "trainables.training.checkpointing",
    "trainables.curves": "trainables.training.curves",
    "trainables.device": "trainables.hardware.device",
    "trainables.dropout": "trainables.network.dropout",
    "trainables.embeddings": "trainables.finished.embeddings",
    "trainables.evaluation": "trainables.finished.evaluation",
    "trainables.export": "trainables.finished.export",
    "trainables.exported_tokeniser": "trainables.finished.exported_tokeniser",
    "trainables.forward": "trainables.network.forward",
    "trainables.gathered": "trainables.decoding.cpu.attention",
    "trainables.gathered:Gathered": "trainables.decoding.cpu.attention:GatheredAttention",
    "trainables.graphs": "trainables.training.graphs",
    "trainables.history": "trainables.training.history",
    "trainables.in_place": "trainables.decoding.cpu.decoder",
    "trainables.incremental": "trainables.decoding.incremental",
    "trainables.loss": "trainables.training.loss",
    "trainables.model": "trainables.network.model",
    "trainables.node": "trainables.hardware.node",
    "trainables.node_cache": "trainables.hardware.node_cache",
    "trainables.packing": "trainables.training.packing",
    "trainables.products": "trainables.hardware.matmul",
    "trainables.projection": "trainables.decoding.cpu.projection",
    "trainables.sampler": "trainables.training.sampler",
    "trainables.search": "trainables.decoding.search",
    "trainables.trained": "trainables.finished.trained",
    "trainables.trainer": "trainables.training.trainer",
    "trainables.training.adam": "trainables.training.optimisers.adam",
    "trainables.training.updater:learning_rate": "trainables.training.optimisers.adam:learning_rate",
    "trainables.translator": "trainables.decoding.translator",
    "trainables.unpadded": "trainables.decoding.cpu.encoder",
    "trainables.updater": "trainables.training.updater",
}


def _names_by_module() -> dict[str, dict[str, str]]:
    """The names that each of today's modules must still answer to, and where they are."""
    found: dict[str, dict[str, str]] = {}
    for old, new in MOVES.items():
        module, _, name = old.partition(":")
        if name:
            found.setdefault(MOVES.get(module, module), {})[name] = new
    return found


_OLD_NAMES = _names_by_module()


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in MOVES:
            return ModuleSpec(name, _MovedModule())
        if name in _OLD_NAMES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _ModuleWithOldNames(name, spec.origin)
            return spec
        return None


class _MovedModule(Loader):
    def exec_module(self, module: ModuleType) -> None:
        """The old path gets the very module, not a copy, so that patching either one patches both."""
        sys.modules[module.__name__] = import_module(MOVES[module.__name__])


class _ModuleWithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_old_name, self.name)
        for name, new in _OLD_NAMES[self.name].items():
            owner, _, method = name.rpartition(".")
            if owner:
                setattr(getattr(module, owner), method, attrgetter(new.partition(":")[2])(module))


def _old_name(module: str, name: str) -> Any:
    if name not in _OLD_NAMES[module]:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    home, _, new = _OLD_NAMES[module][name].partition(":")
    return getattr(import_module(home), new)


sys.meta_path.insert(0, _Finder)
