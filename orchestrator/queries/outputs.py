"""What `outputs` writes: the translations of a selection's best setting on dev, as files to submit."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from orchestrator.errors import UsageError
from orchestrator.messages import tell
from orchestrator.planning.selection import named_languages, select
from orchestrator.queries.reporting import known_metric
from orchestrator.queries.studies import Query
from preprocess.text.language_names import Labels
from results_store.analysis.results import Evidence, collect_results
from results_store.analysis.seed_groups import best_of, seed_groups
from results_store.direction import Direction
from results_store.exchange.texts import plain
from results_store.grouping import grouped
from results_store.merit import WITHOUT_EVIDENCE
from results_store.report.contents import available_metrics
from results_store.report.wording import counted, listed
from results_store.storage.records import HYPOTHESES, CorpusRecord
from results_store.storage.source_memory import file_sha256
from results_store.storage.workspace import View
from results_store.studies.study import Study
from results_store.studies.trial import Evaluation, Trial

_LISTING = ".lexgrid-outputs"
"""Each file that was written, after its checksum. Only a file that still has it is replaced."""
_FIELD = re.compile(r"\{(set|source|target|language)\}")
_NOT_IN_A_NAME = re.compile(r"[/\\\x00-\x1f]")


class _Choice(NamedTuple):
    trial: Trial
    why: str


class _File(NamedTuple):
    name: str
    evaluation: Evaluation
    evidence: Evidence


def write_outputs(query: Query, selection: str, folder: Path, name: str | None, metric: str | None) -> list[Path]:
    """Write a file for each language pair and test set, and say what was chosen. Any refusal precedes all writing."""
    pattern = "{set}.{source}-{target}.txt" if name is None else name
    if stray := re.search(r"\{[^{}]*\}|[{}]", _FIELD.sub("", pattern)):
        raise UsageError(f"--name: {stray[0]} stands for nothing; use {{set}}, {{source}}, {{target}} or {{language}}")
    query.tell_doubts()
    view, study, skipped = query.view, query.study, query.study.search(query.view).skipped
    metric = known_metric(query, metric or available_metrics(view, study, study.metrics)[0])
    trials = [trial for trial in select(study.trials, selection) if trial.name not in skipped]
    files, said = list[_File](), list[str]()
    for direction, candidates in _candidates(trials, selection, study.labels).items():
        pair = _pair(direction, study.labels)
        if not (finished := [trial for trial in candidates if not trial.first_missing(view)]):
            raise UsageError(f'"{selection}" fits no finished trial for {pair}; see `lexgrid status`, or narrow it')
        trial, why = _chosen(view, replace(study, trials=finished), direction, metric)
        said.append(f"{pair}: {trial.name}, {why}.")
        if waiting := len(candidates) - len(finished):
            said.append(f"warning: the choice for {pair} leaves out {counted(waiting, 'unfinished trial')}")
        own = [each for each in trial.evaluations if each.direction == direction]
        for each in [each for each in own if each.role != "dev"] or own:
            files.append(file := _File(_name(pattern, each, study.labels), each, Evidence(view, trial, each, ())))
            said += _remarks(file, folder)
    for first, *others in grouped(files, lambda file: file.name.casefold()).values():
        if others:
            both = (f"{each.test_set} of {_pair(each.direction, study.labels)}" for _, each, _ in (first, others[0]))
            raise UsageError(
                f"--name: {' and '.join(both)} would both be {first.name}; tell them apart with {{set}}, {{source}} "
                "and {target}"
            )
    replaced = _write(folder, {name: plain(evidence.translation.lines(HYPOTHESES)) for name, _, evidence in files})
    tell(*said, *(f"Replaced the earlier {name}, which had other translations." for name in replaced))
    return [folder / file.name for file in files]


def _candidates(trials: Sequence[Trial], selection: str, labels: Labels) -> dict[Direction, list[Trial]]:
    """The trials of each language pair that has a test set. If none has, the dev sets are what there is to write."""
    languages = named_languages(trials, selection)
    every = [(trial, each) for trial in trials for each in trial.evaluations if each.language in languages]
    if not every:
        raise UsageError(
            f'"{selection}" selects nothing that translates; see `lexgrid status`, and choose other trials'
        )
    tested = [(trial, each) for trial, each in every if each.role != "dev"] or every
    found = {
        direction: list(dict.fromkeys(trial for trial, _ in own))
        for direction, own in grouped(tested, lambda pair: pair[1].direction).items()
    }
    if untested := listed(_pair(each.direction, labels) for _, each in every if each.direction not in found):
        tell(f"There is no test set for {untested}, and so no file.")
    return found


def _chosen(view: View, study: Study, direction: Direction, metric: str) -> _Choice:
    """Choose among the study's trials as a row of a main table does, and take the first seed."""
    trials = {trial.name: trial for trial in study.trials}
    results = [each for each in collect_results(view, study.on_dev(), [metric]) if each.direction == direction]
    settings = [each for each in seed_groups(results, metric) if each.finished]
    if not settings or sum(len(each.finished) for each in settings) < len(trials):
        if len(trials) == 1:
            return _Choice(study.trials[0], "the only trial")
        scored = {result.trial for each in settings for result in each.finished}
        lacking = next(name for name in trials if name not in scored)
        raise UsageError(
            f"{lacking} has no dev {metric} to be chosen by; narrow the selection, or give another --metric"
        )
    # The most lenient way of counting BLEU would always win.
    best = best_of(settings := [each for each in settings if each.scorer == settings[0].scorer])
    why = f"the best of {len(settings)} settings" if settings[1:] else "the only setting"
    why += f", with a dev {best.unit} of {best.text()}"
    if settings[1:] and best.lacks_evidence:
        why += f" (that {WITHOUT_EVIDENCE}, so chrF decides)"
    return _Choice(
        trials[best.first.trial], f"the first of {len(best.results)} seeds of {why}" if best.results[1:] else why
    )


def _name(pattern: str, evaluation: Evaluation, labels: Labels) -> str:
    way = evaluation.direction
    codes = {"source": way.source, "target": way.target, "language": way.language}
    values = {key: labels.code(code) for key, code in codes.items()} | {"set": evaluation.test_set}
    name = _FIELD.sub(lambda field: _NOT_IN_A_NAME.sub("_", values[field[1]]), pattern)
    if _NOT_IN_A_NAME.search(name) or name in ("", ".", "..", _LISTING):
        raise UsageError(f'--name: "{name}" is no name for a file in the folder; give one such as {{set}}.{{target}}')
    return name


def _pair(direction: Direction, labels: Labels) -> str:
    return f"{labels.code(direction.source)}→{labels.code(direction.target)}"


def _remarks(file: _File, folder: Path) -> Iterator[str]:
    name, evaluation, evidence = file
    record = evidence.evaluation
    yield f"  {folder / name}: {counted(record.sentences, 'line')}"
    if evaluation.role == "dev":
        yield f"warning: {name} translates the dev set, as there is no test set in this direction"
        if lost := sum(evidence.given.facts(CorpusRecord).dropped.values()):
            yield f"warning: {name} lacks {counted(lost, 'line')} that the dev set shares with a test set"
    if record.truncated_sources:
        yield f"warning: in {name}, the model read only the start of {counted(record.truncated_sources, 'long line')}"
    for trained_on, count in evidence.leaks.items():
        if count:
            yield f"warning: the model saw {counted(count, 'sentence')} of {name} in {trained_on}"


def _write(folder: Path, files: Mapping[str, Sequence[str]]) -> list[str]:
    """Write the lines of each file, and return the names of those that held other lines before."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; give a folder")
    listing, written = folder / _LISTING, set[str]()
    with suppress(FileNotFoundError):
        written = set(listing.read_text(encoding="utf-8", errors="replace").split("\n")[:-1])
    contents = {name: "".join(f"{line}\n" for line in lines).encode() for name, lines in files.items()}
    marks = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    replaced = []
    for name in (name for name in files if os.path.lexists(folder / name)):
        path = folder / name
        mark = file_sha256(path) if path.is_file() and not path.is_symlink() else None
        if mark != marks[name]:
            if f"{mark} {name}" not in written:
                raise UsageError(
                    f"{path} is not from lexgrid, or was changed, and would be replaced; move it, or write elsewhere"
                )
            replaced.append(name)
    folder.mkdir(parents=True, exist_ok=True)
    written |= {f"{mark} {name}" for name, mark in marks.items()}
    listing.write_text("".join(f"{line}\n" for line in sorted(written)), encoding="utf-8")
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return replaced
