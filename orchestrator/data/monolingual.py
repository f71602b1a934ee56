"""The steps from a grid's `monolingual` sources to one clean text for each language."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from orchestrator.data.corpus_steps import CorpusStep, DevSets, Staged, Unvetted, facts_by_source, held_out_text
from orchestrator.data.plan import DataPlan, once
from orchestrator.data.step import destination, shards
from orchestrator.grid.document import Keys
from preprocess.corpus.cleaning import StagedRows, clean
from preprocess.corpus.filters import PAIR_SETTINGS
from preprocess.corpus.monolingual import TextCleaning
from preprocess.corpus.shards import Destination, Rows
from preprocess.ingest.text_staging import stage_text
from preprocess.readers.base import Reading
from preprocess.settings import CleanSettings
from preprocess.text.languages import meant_language
from preprocess.work import Work
from results_store.grouping import grouped
from results_store.storage.artifact import Artifact, Attempt
from results_store.storage.step import Inputs, Step, changed
from results_store.storage.workspace import View
from results_store.studies.study import MONOLINGUAL, CorpusSplit


@dataclass(frozen=True, eq=False)
class StagedText(Staged):
    """A monolingual source as it was read."""

    paragraphs: bool
    limit: int | None
    """It is applied in cleaning, so that another limit does not read the file again."""

    def settings(self) -> Mapping[str, Any]:
        how = {"paragraphs": self.paragraphs, "checked": self.reading.source.checked}
        return {**Unvetted(self).settings(), MONOLINGUAL: self.reading.languages[0], **how}

    def write(self, attempt: Attempt) -> Rows:
        return stage_text(self.reading, destination(attempt), paragraphs=self.paragraphs)


@dataclass(frozen=True, eq=False)
class MonolingualText(CorpusStep):
    """A language's clean text in its own script, in the one column `source`."""

    sources: Mapping[str, StagedText]
    """They are joined in the order of their digests, so neither their names nor their order count."""
    every_set: frozenset[Step]
    language: str
    target: str
    clean: CleanSettings
    place: str
    devs: DevSets | None

    def settings(self) -> Mapping[str, Any]:
        clean = {f"clean.{key}": value for key, value in changed(self.clean).items() if key not in PAIR_SETTINGS}
        return {MONOLINGUAL: self.language, "target": self.target, **clean}

    def inputs(self) -> Inputs:
        """A source's limit is part of its role, which ties the two together without a name."""
        roles = grouped(self.sources.values(), lambda each: f"limit {each.limit}" if each.limit else "staged")
        sources = {role: frozenset[Step](own) for role, own in roles.items()}
        return {"every_set": self.every_set, **sources, **(self.devs.inputs() if self.devs else {})}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        cleaning = TextCleaning(self.language, self.clean, held_out_text(view, self.every_set, self.target, self.clean))
        groups = [([StagedRows(shards(source), cleaning)], limit) for source, limit in self._in_order(view)]
        return clean(groups, self.devs.guide(view) if self.devs else None, into)

    def facts(self, view: View, rows: Rows) -> Mapping[str, Any]:
        return facts_by_source((source for source, _ in self._in_order(view)), rows)

    def as_split(self) -> CorpusSplit:
        return CorpusSplit(language=self.language, name=MONOLINGUAL, cleaned=self, sources=self.sources)

    def _in_order(self, view: View) -> list[tuple[Artifact, int | None]]:
        """Sources without a limit come first, so that no line of theirs gives way to a copy that a limit then drops."""
        found = [(view.get(step), step.limit) for step in self.sources.values()]
        return sorted(found, key=lambda each: (each[1] or 0, each[0].digest))


@once
def monolingual_text(data: DataPlan, language: str, clean: CleanSettings) -> MonolingualText | None:
    """The language's clean monolingual text, if the grid has any."""
    if language not in data.grid.monolingual:
        return None
    sets, place = data.every_set(clean.punctuation), data.document.place(_keys(data, language))
    devs = data.dev_sets(language, clean)
    return MonolingualText(_sources(data, language), sets, language, data.grid.target, clean, place, devs)


@once
def _sources(data: DataPlan, language: str) -> dict[str, StagedText]:
    sources, is_named = {}, isinstance(data.grid.monolingual[language], dict)
    for number, (below, source) in enumerate(data.grid.text_sources(language).items(), 1):
        reading, keys = Reading(source.as_source(), (language, language), "train"), (*_keys(data, language), *below)
        name, place = below[0] if is_named else str(reading.source), data.document.place(keys)
        step = StagedText(reading, data.file_digests(reading), place, ".".join(keys), source.paragraphs, source.limit)
        sources[f"{name} ({number})" if name in sources else name] = step
    return sources


def _keys(data: DataPlan, language: str) -> Keys:
    """The keys that lead to the language's text, with its code as the grid spells it there."""
    known, codes = [data.grid.target, *data.grid.corpora], data.document.data["monolingual"]
    return "monolingual", next(code for code in codes if meant_language(code, known) == language)
