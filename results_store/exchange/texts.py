"""Stored translations as an outside metric sees them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from preprocess.text.normalisation import first_references
from results_store.direction import Direction
from results_store.scoring.respelling import delivered
from results_store.storage.evaluations import stored_references
from results_store.storage.records import HYPOTHESES, EvaluationRecord
from results_store.storage.step import Step, digest_of
from results_store.storage.workspace import View
from results_store.studies.sentences import given_set, given_sources
from results_store.studies.study import Study

SOURCES_FILE, REFERENCES_FILE, HYPOTHESES_SUFFIX = "sources.txt", "references.txt", ".hyp"


@dataclass
class SetText:
    """A dev or test set in one direction, with its translations."""

    name: str
    sources: list[str]
    references: list[str]
    """Each sentence's first reference that is not blank."""
    further_references: list[list[str]]
    translations: dict[str, "Translation"] = field(default_factory=dict)
    """The distinct translations of the set, by their digests."""


@dataclass
class Translation:
    step: Step
    trials: dict[str, None] = field(default_factory=dict)
    is_test: bool = False


def plain(lines: Iterable[str]) -> list[str]:
    """Write lines as `comet-score` reads them back: stripped, and with nothing that Python takes for a line break."""
    return [" ".join(line.splitlines()).strip() for line in lines]


def text_digest(lines: Iterable[str]) -> str:
    return digest_of(plain(lines))[:12]


def hypotheses(view: View, step: Step) -> list[str]:
    return plain(view.get(step).lines(HYPOTHESES))


def set_texts(view: View, studies: Iterable[Study]) -> list[SetText]:
    """Collect the sets that finished trials translated. Identical translations count once."""
    sets: dict[tuple[str, bool], SetText] = {}
    for trial, name, direction, step, is_test in _translations(view, studies):
        given, stored = view.get(given_set(step)), view.get(step)
        if (given.digest, direction.is_reversed) not in sets:
            references = stored_references(stored)
            sources, first = plain(given_sources(given, direction)), plain(first_references(references))
            sets[given.digest, direction.is_reversed] = SetText(name, sources, first, [*map(plain, references[1:])])
        found = sets[given.digest, direction.is_reversed].translations.setdefault(stored.digest, Translation(step))
        found.trials[trial], found.is_test = None, found.is_test or is_test
    return list(sets.values())


def _translations(view: View, studies: Iterable[Study]) -> Iterator[tuple[str, str, Direction, Step, bool]]:
    for study in studies:
        for trial in study.finished_trials(view):
            for each in trial.scored:
                pair = f"{each.direction.source}-{each.direction.target}"
                for name, step, is_test in ((each.test_set, each.test, True), ("dev", each.dev, False)):
                    if step and view.get(step).facts(EvaluationRecord).sentences:
                        written = delivered(view, trial.written(step))
                        yield trial.name, f"{pair}.{name}", each.direction, written, is_test
