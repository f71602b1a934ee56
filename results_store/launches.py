"""The record of a launched study, from which results and reports need nothing but the workspace."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from results_store.artifact import new_id
from results_store.errors import StoreError
from results_store.scores import BleuSettings, MetricName
from results_store.step import Inputs, Step, members
from results_store.study import Evaluation, Study, Trial
from results_store.workspace import Workspace


class _StepRecord(BaseModel):
    kind: str
    version: int
    settings: dict[str, Any]
    inputs: dict[str, list[int]] = {}
    """Here and below, a step is given by its place in the launch's list of steps."""
    unordered: list[str] = []
    budget: int | None = None


class _EvaluationRecord(BaseModel):
    language: str
    test_set: str
    test: int
    dev: int
    held_out: int
    leaks: dict[str, int]


class _TrialRecord(BaseModel):
    name: str
    experiment: str
    kind: str
    languages: tuple[str, ...]
    axes: dict[str, Any]
    seed: int
    parent: str | None
    bleu: BleuSettings
    model: int
    evaluations: list[_EvaluationRecord]


class _LaunchRecord(BaseModel):
    name: str
    target: str
    metrics: tuple[MetricName, ...]
    grid: dict[str, Any]
    trials: list[_TrialRecord]
    steps: list[_StepRecord]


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
    numbers: dict[Step, int] = {}
    steps: list[_StepRecord] = []

    def number(step: Step) -> int:
        if step not in numbers:
            inputs = step.inputs()
            record = _StepRecord(
                kind=step.kind,
                version=step.version,
                settings=dict(step.settings()),
                inputs={role: [*map(number, members(group))] for role, group in inputs.items()},
                unordered=[role for role, group in inputs.items() if isinstance(group, frozenset)],
                budget=step.budget(),
            )
            numbers[step] = len(steps)
            steps.append(record)
        return numbers[step]

    def flat(value: Any) -> Any:
        if isinstance(value, Step):
            return number(value)
        if isinstance(value, Study | Trial | Evaluation):
            return flat(vars(value))
        if isinstance(value, Mapping):
            return {key: flat(item) for key, item in value.items()}
        return [*map(flat, value)] if isinstance(value, list | tuple) else value

    launch = _LaunchRecord.model_validate({**flat(study), "steps": steps})
    (workspace.root / "launches").write(f"{new_id()}.json", launch.model_dump_json(exclude_defaults=True).encode())


def last_launch(workspace: Workspace) -> Study:
    folder = workspace.root / "launches"
    for name in reversed(folder.names()):
        if launch := folder.read_record(name, _LaunchRecord):
            return _study(launch)
    raise StoreError(
        f"nothing has been launched in {workspace.location}; run `lexgrid launch GRID`, or give another --workspace"
    )


def _study(launch: _LaunchRecord) -> Study:
    steps: list[Step] = []
    steps.extend(_RecordedStep(record, steps) for record in launch.steps)

    def evaluation(record: _EvaluationRecord) -> Evaluation:
        linked: dict[str, Any] = {role: steps[getattr(record, role)] for role in ("test", "dev", "held_out")}
        linked["leaks"] = {language: steps[number] for language, number in record.leaks.items()}
        return Evaluation(**vars(record) | linked)

    def trial(record: _TrialRecord) -> Trial:
        linked: dict[str, Any] = {
            "model": steps[record.model],
            "evaluations": tuple(map(evaluation, record.evaluations)),
        }
        return Trial(**vars(record) | linked)

    trials = [*map(trial, launch.trials)]
    return Study(name=launch.name, target=launch.target, metrics=launch.metrics, grid=launch.grid, trials=trials)
