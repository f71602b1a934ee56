"""Runs the data steps' jobs as a Ray Data pipeline, one shard to a block."""

import pickle
import warnings
from collections.abc import Sequence
from typing import Any

import ray.data
from ray.exceptions import OutOfMemoryError, WorkerCrashedError

from preprocess.errors import ChangedShardError, DataError
from preprocess.work import Job

_RETRIES = 5
_HANDED_BACK = (ChangedShardError, DataError, OSError)  # Ray would bury their messages in its own traceback


def run_on_ray(jobs: Sequence[Job], *, beside_trials: bool) -> list[Any]:
    """Each job reads and writes its own shard, since Ray's writer appends under random names in no fixed order.

    Trials may hold every core for hours, and want each as it comes free. So jobs `beside_trials` reserve none. As many
    run at a time as there are idle cores, and at least one.
    """
    options: dict[str, Any] = {"max_retries": _RETRIES}
    if beside_trials:
        idle = int(ray.available_resources().get("CPU", 0))
        options |= {"num_cpus": 0, "compute": ray.data.TaskPoolStrategy(size=max(1, idle))}
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    items = [{"number": number, "job": pickle.dumps(job)} for number, job in enumerate(jobs)]
    with warnings.catch_warnings(action="ignore"):  # Ray means to drop this option, and by default retries for ever
        finished = ray.data.from_items(items, override_num_blocks=len(items)).map(process_shard, **options)
    results: list[Any] = [None] * len(jobs)
    try:
        for row in finished.iter_rows():
            results[row["number"]] = result = pickle.loads(row["result"])
            if isinstance(result, _HANDED_BACK):
                raise result
    except (WorkerCrashedError, OutOfMemoryError):
        raise OSError(f"a data job lost its worker {_RETRIES + 1} times, perhaps for lack of memory") from None
    return results


def process_shard(row: dict[str, Any]) -> dict[str, Any]:
    try:
        result = pickle.loads(row["job"]).run()
    except _HANDED_BACK as error:
        result = error
    return {"number": row["number"], "result": pickle.dumps(result)}
