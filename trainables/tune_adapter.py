"""A trial as a Ray Tune class Trainable."""

import pickle
from typing import Any

from ray import tune
from ray.util.metrics import Gauge

from trainables.assignment import Assignment
from trainables.trial import run_trial

_METRICS = {
    "dev_bleu": "Greedy dev BLEU at the last validation.",
    "loss": "Training loss before the last validation, in nats per target token.",
    "tokens_per_second": "Target tokens trained on per second.",
    "updates": "Updates made.",
}


class TranslationTrial(tune.Trainable):
    """Patience, testing and the commit all happen inside the trial, and its checkpoints go to the workspace.

    Tune only places it and polls it: a trial that Tune stopped would never reach its remaining code.
    """

    def setup(self, config: dict[str, Any]) -> None:
        self._records = run_trial(pickle.loads(config["assignment"]))
        self._gauges = {name: Gauge(f"lexgrid_{name}", text, ("trial",)) for name, text in _METRICS.items()}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self.cleanup()
        self.setup(new_config)
        return True

    def step(self) -> dict[str, Any]:
        if (record := next(self._records, None)) is None:
            return {"done": True}
        for name, gauge in self._gauges.items():
            if (value := getattr(record.progress, name)) is not None:
                gauge.set(value, {"trial": record.trial})
        return {"record": record.model_dump_json()}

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
    return {"name": assignment.name, "cpu": cpu, "gpu": gpu, "assignment": pickle.dumps(assignment)}
