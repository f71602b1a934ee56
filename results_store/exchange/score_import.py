"""Storing an outside metric's sentence scores, each with the very text that it was computed on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from results_store.analysis.imported_scores import ImportedScore
from results_store.errors import StoreError
from results_store.exchange.score_files import Scored, score_files
from results_store.exchange.texts import SetText, hypotheses, set_texts, text_digest
from results_store.scoring.imported import Definition, definitions, name_problem
from results_store.scoring.metric import Scores
from results_store.scoring.scorer import RESULT_COLUMNS
from results_store.scoring.scores import store_score, stored_statistics
from results_store.storage.records import ScoreRecord
from results_store.storage.step import Step
from results_store.storage.workspace import View
from results_store.studies.study import Study

_ROUNDING = 1e-3
"""A neural metric gives other last digits in another batch."""
_LARGEST_FRACTION = 2
"""COMET's scores may stray beyond 1."""
_AGAIN = "export again with `lexgrid scores export`, and score those files unchanged"


@dataclass(frozen=True)
class _Match:
    place: str
    step: ImportedScore
    scores: Scores
    is_comet: bool


def import_scores(
    view: View, studies: Sequence[Study], name: str, path: Path, *, lower_is_better: bool = False, replace: bool = False
) -> int:
    """Gives the number of translations that were scored. Nothing is stored unless all is right.

    To `replace` is to drop all that was ever imported under this name.
    """
    workspace = view.workspace
    workspace.refuse_bundle("can only be read")
    taken = {*RESULT_COLUMNS, *studies[0].variants, *(axis for trial in studies[0].trials for axis in trial.axes)}
    if problem := name_problem(name, taken):
        raise StoreError(problem)
    matches = _distinct(view, _matches(view, set_texts(view, studies), name, score_files(name, path)))
    if known := None if replace else definitions(workspace).get(name):
        _check_against_stored(view, known, matches, lower_is_better)
    definition = known or Definition(
        name=name,
        lower_is_better=lower_is_better,
        is_fraction=all(np.abs(each.scores).max() <= _LARGEST_FRACTION for each in matches),
        is_comet=all(each.is_comet for each in matches),
    )
    for _, stored in list(workspace.each_artifact(ImportedScore.kind)) if replace else ():
        if stored.manifest.recipe.settings == {"imported": name}:
            workspace.discard(stored.folder.path)
    definition.store(workspace)
    view = workspace.view()
    for match in matches:
        if not view.find(match.step):
            record = ScoreRecord(score=float(match.scores.mean()), signature=definition.signature)
            store_score(view, match.step, record, np.column_stack([match.scores, np.ones(len(match.scores))]))
    return len(matches)


def lacking(view: View, study: Study, name: str) -> int:
    """How many of a study's translations of test sets have no such score."""
    steps = [each.step for own in set_texts(view, [study]) for each in own.translations.values() if each.is_test]
    return sum(not view.find(ImportedScore(name, step)) for step in steps)


def _matches(view: View, sets: Sequence[SetText], name: str, files: Iterable[Scored]) -> Iterator[_Match]:
    """By the text alone. A file's name only helps to say what is wrong with it."""
    stored: dict[str, list[tuple[SetText, Step]]] = {}
    for own in sets:
        for translation in own.translations.values():
            stored.setdefault(text_digest(hypotheses(view, translation.step)), []).append((own, translation.step))
    for scored in files:
        alike = stored.get(text_digest(scored.hypotheses), [])
        steps = [
            step for own, step in alike if own.sources == scored.sources and scored.references in (None, own.references)
        ]
        if not steps:
            raise _mismatch(view, scored, (alike or stored.get(scored.stem, []))[:1], sets)
        yield from (
            _Match(scored.place, ImportedScore(name, step), np.array(scored.scores), scored.is_comet) for step in steps
        )


def _mismatch(
    view: View, scored: Scored, nearest: Sequence[tuple[SetText, Step]], sets: Sequence[SetText]
) -> StoreError:
    meant = [own for own, _ in nearest] or [own for own in sets if own.sources[:1] == scored.sources[:1]]
    if meant and all(len(own.sources) != len(scored.scores) for own in meant):
        counts = f"has {len(scored.scores)} scores, and {meant[0].name} has {len(meant[0].sources)} sentences"
        return StoreError(f"{scored.place} {counts}; {_AGAIN}")
    for own, step in nearest:
        sides = {
            "hypotheses": (scored.hypotheses, hypotheses(view, step)),
            "sources": (scored.sources, own.sources),
            "references": (scored.references or own.references, own.references),
        }
        for what, (theirs, ours) in sides.items():
            if theirs != ours:
                line = next(
                    (n for n, pair in enumerate(zip(theirs, ours, strict=False), 1) if pair[0] != pair[1]),
                    min(len(theirs), len(ours)) + 1,
                )
                return StoreError(
                    f"{scored.place}: these scores are for other {what}, which differ from line {line}; {_AGAIN}"
                )
    return StoreError(
        f"{scored.place}: these scores are for other hypotheses than any in {view.workspace.location}; {_AGAIN}"
    )


def _distinct(view: View, matches: Iterable[_Match]) -> list[_Match]:
    found: dict[str | None, _Match] = {}
    for match in matches:
        if not _agree((first := found.setdefault(view.fingerprint(match.step), match)).scores, match.scores):
            raise StoreError(f"{first.place} and {match.place} give one translation different scores; remove one")
    return list(found.values())


def _check_against_stored(view: View, known: Definition, matches: Sequence[_Match], lower_is_better: bool) -> None:
    way_out = f"give another name, or --replace to drop all earlier {known.name} scores"
    if lower_is_better and not known.lower_is_better:
        raise StoreError(f"{known.name} was imported as higher-is-better; {way_out}")
    for match in matches:
        if (stored := view.find(match.step)) and not _agree(stored_statistics(stored)[:, 0], match.scores):
            raise StoreError(f"{match.place}: this translation has other {known.name} scores already; {way_out}")


def _agree(first: Scores, second: Scores) -> bool:
    return bool(np.allclose(first, second, rtol=_ROUNDING, atol=_ROUNDING))
