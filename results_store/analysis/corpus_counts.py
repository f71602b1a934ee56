"""How many pairs of a corpus were read, kept and dropped."""

from collections import Counter
from dataclasses import dataclass

from results_store.storage.artifact import Artifact
from results_store.storage.records import CorpusRecord
from results_store.storage.workspace import View
from results_store.studies.study import CorpusSplit

_DROPPED = "dropped"


@dataclass(frozen=True)
class Counts:
    read: int
    kept: int
    dropped: dict[str, int]
    dropped_lines: list[str]
    """The folders that hold them."""


def count_split(view: View, split: CorpusSplit) -> tuple[Counts, dict[str, Counts]]:
    """The whole, and each source. Some pairs go when a source is read, and others in cleaning."""
    cleaned, staged = view.get(split.cleaned), {name: view.get(step) for name, step in split.sources.items()}
    record = cleaned.facts(CorpusRecord)
    digests = [artifact.digest for artifact in staged.values()]
    sources = {}
    for name, artifact in staged.items():
        dropped = Counter(record.dropped_by_source.get(artifact.digest, {}))
        if digests.count(artifact.digest) > 1:  # a source given twice was counted as one
            dropped = Counter({reason: count // digests.count(artifact.digest) for reason, count in dropped.items()})
        sources[name] = _counts([artifact], dropped, cleaned)
    return _counts(list(staged.values()), Counter(record.dropped), cleaned), sources


def _counts(staged: list[Artifact], in_cleaning: Counter[str], cleaned: Artifact) -> Counts:
    records = [artifact.facts(CorpusRecord) for artifact in staged]
    read, dropped = sum(each.read for each in records), sum((Counter(each.dropped) for each in records), Counter[str]())
    dropped += in_cleaning
    folders = [artifact.folder.address(_DROPPED) for artifact in (*staged, cleaned) if artifact.names(_DROPPED)]
    return Counts(read, read - dropped.total(), dict(dropped), folders)
