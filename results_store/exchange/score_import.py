"""Storing an outside metric's sentence scores, each with the very text that it was computed on."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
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
_Matches = dict[ImportedScore, Scored]


def import_scores(
    view: View, studies: Sequence[Study], name: str, path: Path, *, lower_is_better: bool, replace: bool
) -> int:
    """Store the scores at `path`, and return the number of translations scored. Nothing is stored unless all is right.

    To `replace` is to drop all that was ever imported under this name.
    """
    workspace = view.workspace
    workspace.refuse_bundle("can only be read")
    taken = {*RESULT_COLUMNS, *studies[0].variants, *(axis for trial in studies[0].trials for axis in trial.axes)}
    if problem := name_problem(name, taken):
        raise StoreError(problem)
    matches = _matches(view, set_texts(view, studies), name, score_files(name, path))
    if known := None if replace else definitions(workspace).get(name):
        _check_against_stored(view, known, matches, lower_is_better)
    definition = known or Definition(
        name=name,
        lower_is_better=lower_is_better,
        is_fraction=all(np.abs(each.scores).max() <= _LARGEST_FRACTION for each in matches.values()),
        is_comet=all(each.is_comet for each in matches.values()),
    )
    for _, stored in list(workspace.each_artifact(ImportedScore.kind)) if replace else ():
        if stored.manifest.recipe.settings == {"imported": name}:
            workspace.discard(stored.folder.path)
    workspace.root.write_record(definition.file, definition)
    view = workspace.view()
    for step, scored in matches.items():
        if not view.find(step):
            record = ScoreRecord(score=float(scored.scores.mean()), signature=definition.signature)
            store_score(view, step, record, np.column_stack([scored.scores, np.ones(len(scored.scores))]))
    return len(matches)


def lacking(view: View, study: Study, name: str) -> int:
    """How many of a study's translations of test sets have no such score."""
    steps = [each.step for own in set_texts(view, [study]) for each in own.translations.values() if each.is_test]
    return sum(not view.find(ImportedScore(name, step)) for step in steps)


def _matches(view: View, sets: Sequence[SetText], name: str, files: Iterable[Scored]) -> _Matches:
    """Find each file's translations by their text alone. A file's name only helps to say what is wrong with it."""
    stored: dict[str, list[tuple[SetText, Step]]] = {}
    for own in sets:
        for translation in own.translations.values():
            stored.setdefault(text_digest(hypotheses(view, translation.step)), []).append((own, translation.step))
    found: dict[str | None, tuple[ImportedScore, Scored]] = {}
    for scored in files:
        alike = stored.get(text_digest(scored.hypotheses), [])
        steps = [
            step for own, step in alike if own.sources == scored.sources and scored.references in (None, own.references)
        ]
        if not steps:
            raise _mismatch(view, scored, (alike or stored.get(scored.stem, []))[:1], sets)
        for step in (ImportedScore(name, each) for each in steps):
            _, first = found.setdefault(view.fingerprint(step), (step, scored))
            if not _agree(first.scores, scored.scores):
                raise StoreError(f"{first.place} and {scored.place} give one translation different scores; remove one")
    return dict(found.values())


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
                line = next(n for n, (one, other) in enumerate(zip_longest(theirs, ours), 1) if one != other)
                return StoreError(
                    f"{scored.place}: these scores are for other {what}, which differ from line {line}; {_AGAIN}"
                )
    return StoreError(
        f"{scored.place}: these scores are for other hypotheses than any in {view.workspace.location}; {_AGAIN}"
    )


def _check_against_stored(view: View, known: Definition, matches: _Matches, lower_is_better: bool) -> None:
    way_out = f"give another name, or --replace to drop all earlier {known.name} scores"
    if lower_is_better and not known.lower_is_better:
        raise StoreError(f"{known.name} was imported as higher-is-better; {way_out}")
    for step, scored in matches.items():
        if (stored := view.find(step)) and not _agree(stored_statistics(stored)[:, 0], scored.scores):
            raise StoreError(f"{scored.place}: this translation has other {known.name} scores already; {way_out}")


def _agree(first: Scores, second: Scores) -> bool:
    return bool(np.allclose(first, second, rtol=_ROUNDING, atol=_ROUNDING))
