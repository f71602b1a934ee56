"""A trial as a Ray Tune class Trainable."""

import pickle
from typing import Any

from ray import tune

from trainables.assignment import Assignment
from trainables.trial import run_trial


class TranslationTrial(tune.Trainable):
    """Patience, testing and the commit all happen inside the trial, and its checkpoints go to the workspace.

    Tune only places it and polls it: a trial that Tune stopped would never reach its remaining code.
    """

    def setup(self, config: dict[str, Any]) -> None:
        self._records = run_trial(pickle.loads(config["assignment"]))

    def step(self) -> dict[str, Any]:
        record = next(self._records, None)
        return {"done": True} if record is None else {"record": record.model_dump_json()}

    def cleanup(self) -> None:
        self._records.close()

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory:
        return tune.PlacementGroupFactory([{"CPU": config["cpu"], "GPU": config["gpu"]}])

    def __repr__(self) -> str:
        """The name that the Ray dashboard shows."""
        return getattr(self, "config", {}).get("name", type(self).__name__)


def trial_config(assignment: Assignment, cpu: float, gpu: float) -> dict[str, Any]:
    # Pickled, or Tune would copy and walk the whole graph of steps with every result.
    return {"name": assignment.trial, "cpu": cpu, "gpu": gpu, "assignment": pickle.dumps(assignment)}
