"""The record of a launched study, from which results and reports need nothing but the workspace."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from pydantic import BaseModel

from results_store.direction import Direction
from results_store.errors import StoreError
from results_store.published import Published
from results_store.scoring.scorer import BleuSettings, MetricVariant
from results_store.storage.artifact import RECORD, new_id
from results_store.storage.frozen import as_recorded
from results_store.storage.step import Inputs, Step, changed, digest_of, members
from results_store.storage.workspace import Workspace
from results_store.studies.anonymity import confidential
from results_store.studies.contests import Contest
from results_store.studies.relabelling import relabelled
from results_store.studies.study import CorpusSplit, MainTable, Study
from results_store.studies.trial import Evaluation, Trial

_PARTS = (Study, Trial, Evaluation, CorpusSplit)
_FROM_THE_STUDY = ("target", "variants", "edition")  # each trial has them too
_REVERSED = "outward"  # how format 1 marks an evaluation's direction
_OPTIONAL = ("variants", "origin", "overrides", "only")
_IF_ANY = ("tables", "guests", "contests")
_LATER = ("edition", "rivals", "guest_contests")


class _StepRecord(BaseModel):
    kind: str
    version: int
    settings: dict[str, Any]
    inputs: dict[str, list[int]] = {}
    """Here and in the study, a step is given by its place in the launch's list of steps."""
    unordered: list[str] = []
    budget: int | None = None


class _LaunchRecord(BaseModel):
    study: dict[str, Any]
    steps: list[_StepRecord]
    more: dict[str, Any] = {}
    """The study's `_OPTIONAL` fields. They stand apart so that every reader of format 1 can open the record."""
    later: dict[str, Any] = {}
    """The study's `_LATER` fields, which stand apart for the same reason."""


@dataclass(eq=False)
class _RecordedStep(Step):
    record: _StepRecord
    steps: list[Step]

    def __post_init__(self) -> None:
        self.kind, self.version = self.record.kind, self.record.version

    def settings(self) -> Mapping[str, Any]:
        return self.record.settings

    def inputs(self) -> Inputs:
        groups = {role: [self.steps[number] for number in group] for role, group in self.record.inputs.items()}
        return {role: frozenset(group) if role in self.record.unordered else group for role, group in groups.items()}

    def budget(self) -> int | None:
        return self.record.budget


def record_launch(workspace: Workspace, study: Study) -> None:
    folder, content = workspace.root / "launches", study_as_record(study)
    if [content] != [*map(folder.read, folder.names(RECORD)[-1:])]:
        folder.write(f"{new_id()}.json", content)


def study_as_record(study: Study) -> bytes:
    numbers: dict[Step, int] = {}
    steps: list[_StepRecord] = []

    def number(step: Step) -> int:
        if step not in numbers:
            inputs = step.inputs()
            record = _StepRecord(
                kind=step.kind,
                version=step.version,
                settings=dict(step.settings()),
                inputs={role: numbered(group) for role, group in inputs.items()},
                unordered=[role for role, group in inputs.items() if isinstance(group, frozenset)],
                budget=step.budget(),
            )
            numbers[step] = len(steps)
            steps.append(record)
        return numbers[step]

    def numbered(group: Step | Sequence[Step] | frozenset[Step]) -> list[int]:
        found = [*map(number, members(group))]
        return sorted(found) if isinstance(group, frozenset) else found

    def plain(value: object) -> object:
        if isinstance(value, Step):
            return number(value)
        if isinstance(value, BleuSettings):
            return changed(value)
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json")
        part = next(part for part in _PARTS if isinstance(value, part))
        left_out = {Trial: _FROM_THE_STUDY, Evaluation: ("direction", "bleu", "role")}.get(part, ())
        written = {field.name: getattr(value, field.name) for field in fields(part) if field.name not in left_out}
        if isinstance(value, Evaluation):
            reverse = {_REVERSED: True, "bleu": value.bleu} if value.direction.is_reversed else {}
            role = {} if value.role == "test" else {"role": value.role}
            return {"language": value.language, **written, **reverse, **role}
        if isinstance(value, Trial) and not value.members:
            del written["members"]
        return written

    written = json.loads(json.dumps(confidential(study), default=plain))
    more = {name: written.pop(name) for name in _OPTIONAL}
    more |= {name: value for name in _IF_ANY if (value := written.pop(name))}
    later = {name: value for name in _LATER if (value := written.pop(name))}
    record = _LaunchRecord(study=written, steps=steps, more=more, later=later)
    return record.model_dump_json(exclude_defaults=True).encode()


def study_from_record(content: bytes) -> Study:
    return _study(_LaunchRecord.model_validate_json(content))


def last_launch(workspace: Workspace) -> Study:
    if study := next(launches(workspace), None):
        return study
    raise StoreError(
        f"nothing has been launched in {workspace.location}; run `lexgrid launch GRID`, or give another --workspace"
    )


def launches(workspace: Workspace) -> Iterator[Study]:
    """Read the launched studies, newest first."""
    folder = workspace.root / "launches"
    records = (folder.read_record(name, _LaunchRecord) for name in reversed(folder.names(RECORD)))
    return map(_study, filter(None, records))


def grid_identities(studies: Sequence[Study]) -> list[str]:
    """Name the grid file of each launch. A record that lacks its `origin` takes that of one with the same content."""
    contents = [digest_of([study.name, study.grid]) for study in studies]
    origins = {content: study.origin for content, study in zip(contents, studies, strict=True) if study.origin}
    return [study.origin or origins.get(content, content) for content, study in zip(contents, studies, strict=True)]


def _study(launch: _LaunchRecord) -> Study:
    steps: list[Step] = []
    steps.extend(_RecordedStep(record, steps) for record in launch.steps)

    def linked(written: dict[str, Any], *roles: str) -> dict[str, Any]:
        def link(value: Any) -> Any:
            return {key: steps[number] for key, number in value.items()} if isinstance(value, dict) else steps[value]

        return written | {role: link(written[role]) for role in roles if written.get(role) is not None}

    study: dict[str, Any] = {"edition": 1} | launch.study | launch.more | launch.later
    study["variants"] = {name: MetricVariant(**variant) for name, variant in study.get("variants", {}).items()}

    def evaluation(written: dict[str, Any]) -> Evaluation:
        direction = Direction(written.pop("language"), study["target"])
        typed: dict[str, Any] = {"direction": direction}
        if written.pop(_REVERSED, False):
            typed = {"direction": direction.reversed(), "bleu": as_recorded(BleuSettings, written["bleu"])}
        return Evaluation(**linked(written | typed, "test", "dev", "held_out", "leaks"))

    def trial(written: dict[str, Any]) -> Trial:
        typed = {
            "languages": tuple(written["languages"]),
            "members": tuple(written.get("members", ())),
            "bleu": as_recorded(BleuSettings, written["bleu"]),
            "evaluations": tuple(map(evaluation, written["evaluations"])),
            **{name: study[name] for name in _FROM_THE_STUDY},
        }
        return Trial(**linked(written | typed, "model", "analysis", "token_counts"))

    study["metrics"] = tuple(study["metrics"])
    study["published"] = (study["published"] and Published(**study["published"])) or None
    study |= {name: [*map(trial, study.get(name, ()))] for name in ("trials", "guests", "rivals")}
    study["tables"] = [MainTable(**table) for table in study.get("tables", ())]
    study |= {name: [Contest(**each) for each in study.get(name, ())] for name in ("contests", "guest_contests")}
    if "origin" not in study:
        study["trials"] = relabelled(study["trials"], study["grid"].get("experiments", {}))
    study["corpora"] = [CorpusSplit(**linked(each, "cleaned", "sources")) for each in study["corpora"]]
    return Study(**study)
