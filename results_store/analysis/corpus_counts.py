"""How many pairs of a corpus were read, kept and dropped."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from results_store.grouping import grouped
from results_store.storage.artifact import Artifact
from results_store.storage.records import CorpusRecord
from results_store.storage.step import Step, inputs_of, members
from results_store.storage.workspace import View
from results_store.studies.study import CorpusSplit
from results_store.studies.trial import Trial

PAIRED_WITH = "paired with "
"""It ends the role of a source whose other side is not in the target, followed by that side's language."""
_DROPPED = "dropped"


@dataclass(frozen=True)
class Counts:
    read: int
    kept: int
    dropped: dict[str, int]
    dropped_lines: list[str]
    """The folders that hold the dropped lines."""
    detokenised: dict[str, int] = field(default_factory=dict)
    """The number of lines that were detokenised, by their language."""


def paired_languages(split: CorpusSplit) -> dict[str, str]:
    """By the name of each source that has `paired_with`: the language of its other side."""
    roles = ((role.partition(PAIRED_WITH)[2], members(group)) for role, group in split.cleaned.inputs().items())
    others = {step: language for language, steps in roles if language for step in steps}
    return {name: others[step] for name, step in split.sources.items() if step in others}


def is_counted(view: View, split: CorpusSplit) -> bool:
    """A dev or test set loses no pair in its last step, which a study that only turns the set round never runs."""
    is_set = "held_out" in split.cleaned.settings()
    return bool(view.find(split.cleaned)) or (is_set and all(map(view.find, inputs_of(split.cleaned))))


def count_split(view: View, split: CorpusSplit) -> tuple[Counts, dict[str, Counts]]:
    """Count a split's pairs, in all and by source. Some are dropped when a source is read, and others in cleaning."""
    cleaned, staged = view.find(split.cleaned), {name: view.get(step) for name, step in split.sources.items()}
    for given in members(split.cleaned.inputs().get("staged", ()))[:1]:
        cleaned = view.get(given) if "apart" in given.settings() else cleaned  # a dev set loses pairs there
    record = cleaned.facts(CorpusRecord) if cleaned else CorpusRecord(read=0, kept=0)
    digests = [artifact.digest for artifact in staged.values()]
    sources = {}
    for name, artifact in staged.items():
        dropped = Counter(record.dropped_by_source.get(artifact.digest, {}) if digests[1:] else record.dropped)
        times = digests.count(artifact.digest)  # a source given twice was counted as one
        dropped = Counter({reason: count // times for reason, count in dropped.items()})
        mended = {language: count // times for language, count in record.detokenised.get(artifact.digest, {}).items()}
        sources[name] = replace(_counts([artifact], dropped, cleaned), detokenised=mended)
    in_all = dict(sum(map(Counter, record.detokenised.values()), Counter[str]()))
    return replace(_counts(list(staged.values()), Counter(record.dropped), cleaned), detokenised=in_all), sources


@dataclass(frozen=True)
class KeptApart:
    """What one experiment's models lose of a language's pairs to the sets of other languages."""

    experiment: str
    language: str
    split: str
    counts: Counts


def kept_apart(view: View, trials: Iterable[Trial]) -> list[KeptApart]:
    """Count the pairs that each experiment dropped for other languages' sets, where it dropped any."""
    found: dict[object, KeptApart] = {}
    for experiment, own in grouped((each for each in trials if each.trains), lambda each: each.experiment).items():
        for step in {step for trial in own for step in _for_other_languages(trial.model)}:
            if (artifact := view.find(step)) and (counts := _counts([artifact], Counter())).dropped:
                place = experiment, step.settings()["language"], step.settings()["apart"]
                found[*place, artifact.digest] = KeptApart(*place, counts)
    return sorted(found.values(), key=lambda each: (each.experiment, each.language, each.split, each.counts.kept))


def _for_other_languages(reader: Step) -> Iterator[Step]:
    """Yield the last steps, on the way to the text that a step reads, that dropped pairs for other languages' sets.

    The way never leads through a model, whose pairs are another experiment's.
    """
    for text in (each for each in inputs_of(reader) if each.kind == "corpus"):
        settings = text.settings()
        if "apart" in settings:
            if any(each.settings()["held_out"] != settings["language"] for each in members(text.inputs()["sets"])):
                yield text
        elif "clean" not in settings and "split" not in settings:
            yield from _for_other_languages(text)


def _counts(staged: list[Artifact], in_cleaning: Counter[str], cleaned: Artifact | None = None) -> Counts:
    records = [artifact.facts(CorpusRecord) for artifact in staged]
    read, dropped = sum(each.read for each in records), sum((Counter(each.dropped) for each in records), Counter[str]())
    dropped += in_cleaning
    folders = [
        artifact.folder.address(_DROPPED) for artifact in (*staged, cleaned) if artifact and artifact.names(_DROPPED)
    ]
    return Counts(read, read - dropped.total(), dict(dropped), folders)
