"""A study's records and translations in one small file, from which every report and comparison can be made again."""

import hashlib
import io
import json
import os
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from results_store.analysis.frequencies import Frequencies, stand_in, words
from results_store.analysis.imported_scores import ImportedScore
from results_store.errors import StoreError
from results_store.grouping import grouped
from results_store.scoring.imported import definitions
from results_store.scoring.respelling import delivered
from results_store.scoring.scores import STATISTICS
from results_store.storage.artifact import MANIFEST, Artifact, new_id
from results_store.storage.bundled import CHECKSUMS, MARKER, TOP
from results_store.storage.records import HYPOTHESES, REFERENCES
from results_store.storage.runs import current_runs
from results_store.storage.step import Step, closure
from results_store.storage.workspace import View
from results_store.studies.anonymity import FolderNames, anonymous, anonymous_failure, resolved_grid
from results_store.studies.launches import study_as_record
from results_store.studies.sentences import SHARDS, given_set
from results_store.studies.staleness import DOUBTS
from results_store.studies.study import Study
from results_store.studies.trial import Trial

_WHOLE_KINDS = ("embeddings", "token_counts")
_PRESET = 2
"""The level of xz. Its window holds a dozen translations of one set, which stand together and are much alike."""
_File = tuple[str, bytes]


def write_bundle(view: View, study: Study, path: Path, doubts: Sequence[str]) -> int:
    """Write the bundle with the `doubts` as notes, and count its finished trials. It appears only once it is whole."""
    view.workspace.refuse_bundle("is small already")
    if os.path.lexists(path):
        raise StoreError(f"{path} exists; remove it, or give another name")
    finished = study.finished_trials(view)
    if not finished:
        raise StoreError("no trial of this grid has finished; run `lexgrid launch` first")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".lexgrid-{new_id()}")
    try:
        with tarfile.open(partial, "w:xz", preset=_PRESET, format=tarfile.GNU_FORMAT) as archive:
            _pack(archive, _files(view, study, finished, doubts))
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)
    return len(finished)


def _pack(archive: tarfile.TarFile, files: Iterator[_File]) -> None:
    """Add the files and their checksums to the archive. A file whose content is there already becomes a hard link."""
    checksums: dict[str, str] = {}
    holders: dict[str, str] = {}

    def add(name: str, content: bytes) -> None:
        entry, checksums[name] = tarfile.TarInfo(f"{TOP}/{name}"), hashlib.sha256(content).hexdigest()
        if (first := holders.setdefault(checksums[name], entry.name)) != entry.name:
            entry.type, entry.linkname = tarfile.LNKTYPE, first
        else:
            entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))

    for name, content in files:
        if name not in checksums:
            add(name, content)
    add(CHECKSUMS, "".join(f"{checksum}  {name}\n" for name, checksum in checksums.items()).encode())


def _files(view: View, study: Study, finished: list[Trial], doubts: Sequence[str]) -> Iterator[_File]:
    root, folders = view.workspace.root, FolderNames(study)

    def manifest(artifact: Artifact) -> bytes:
        """A decision's facts have the names of trials."""
        facts = (
            {"facts": folders.put_in(artifact.manifest.facts)} if artifact.manifest.recipe.kind == "decision" else {}
        )
        return artifact.manifest.model_copy(update=facts).model_dump_json().encode()

    def stored(artifact: Artifact, *names: str) -> Iterator[_File]:
        folder = artifact.folder.path.removeprefix(f"{root.path}/")
        for name in names:
            yield f"{folder}/{name}", manifest(artifact) if name == MANIFEST else artifact.read(name)

    yield MARKER, root.read(MARKER)
    yield "resolved-grid.yaml", resolved_grid(study).encode()
    yield "launches/0.json", study_as_record(anonymous(study))
    yield from [(DOUBTS, "\n".join(doubts).encode())] if doubts else []
    yield from ((each.file, root.read(each.file)) for each in definitions(view.workspace).values())
    failed = [run for run in study.runs_by_trial(view, current_runs(view.workspace)).values() if run.failure]
    for number, run in enumerate(failed):
        yield f"runs/{number}.json", anonymous_failure(run, view.workspace.location, folders).model_dump_json().encode()
    scores = dict(_scores(view, study, finished))
    searches = [*study.search(view).steps(), *study.guest_search(view).steps()]
    contests = [each for each in (*study.contests, *study.guest_contests) if each.best]
    names = {name for contest in contests for entrant in contest.entrants for name in entrant.judged}
    judged = [each for each in (*study.trials, *study.rivals) if each.name in names and not each.first_missing(view)]
    translations = [_text(view, trial, step) for trial in finished for step in trial.translations()]
    translations += [_text(view, trial, each.dev) for trial in judged for each in trial.evaluations if each.dev]
    for artifact in filter(None, map(view.find, [*_steps(study), *searches, *translations, *scores])):
        yield from stored(
            artifact, MANIFEST, *(artifact.names() if artifact.manifest.recipe.kind in _WHOLE_KINDS else ())
        )

    for own in grouped(translations, lambda step: view.get(given_set(step)).digest).values():
        given = view.get(given_set(own[0]))
        yield from stored(given, *given.names(SHARDS))
        yield from (file for artifact in map(view.get, own) for file in stored(artifact, *artifact.names()))
    yield from (file for step, is_needed in scores.items() if is_needed for file in stored(view.get(step), STATISTICS))
    yield from _frequencies(view, study, finished)


def _text(view: View, trial: Trial, translation: Step) -> Step:
    return delivered(view, trial.written(translation))


def _steps(study: Study) -> list[Step]:
    """List the steps that a report looks up. Their manifests lead from the grid to its results."""
    steps = [step for split in study.corpora for step in (split.cleaned, *split.sources.values())]
    return closure([*steps, *(step for trial in (*study.shown_trials, *study.rivals) for step in trial.needed_steps())])


def _scores(view: View, study: Study, finished: list[Trial]) -> Iterator[tuple[Step, bool]]:
    """Yield each stored score, and whether its statistics are packed too. Others can be computed from the text.

    A report needs a test score's statistics for significance, and a dev BLEU's to tell whether it is evidence. Those
    of an imported score cannot be computed.
    """
    imported = definitions(view.workspace)
    for trial in finished:
        tests = {evaluation.test for evaluation in trial.evaluations}
        for step in trial.translations():
            text = _text(view, trial, step)
            own = {name: trial.scoring(step, name).as_stored(view) for name in study.stored_metrics}
            for name, each in own.items():
                if view.find(each):
                    yield each, name in study.shown_metrics and (step in tests or each.metric == "bleu")
            yield from ((kept, True) for name in imported if view.find(kept := ImportedScore(name, text)))


def _frequencies(view: View, study: Study, finished: list[Trial]) -> Iterator[_File]:
    """Yield the training frequencies of just the words that the scored references and translations have."""
    frequencies = Frequencies(view, study)
    tests = [(trial, each) for trial in finished for each in (*trial.scored, *trial.on_dev().scored)]
    for direction, own in grouped(tests, lambda pair: pair[1].direction).items():
        if (counts := frequencies.of(direction)) is None:
            continue
        texts = {
            artifact.manifest.files[name].sha256: (artifact, name)
            for artifact in (view.get(_text(view, trial, each.test)) for trial, each in own)
            for name in (HYPOTHESES, *artifact.names(REFERENCES))
        }
        spaced = {text for artifact, name in texts.values() for text in artifact.read(name).decode().split()}
        used = sorted({word for text in spaced for word in words(text, direction.target)})
        kept = {word: counts[word] for word in used if word in counts}
        yield stand_in(direction), json.dumps(kept, ensure_ascii=False).encode()
