"""Runs the data steps' jobs as a Ray Data pipeline, one shard to a block."""

import pickle
from collections.abc import Sequence
from typing import Any

import ray.data

from preprocess.errors import DataError
from preprocess.work import Job


def run_on_ray(jobs: Sequence[Job]) -> list[Any]:
    """Each job reads and writes its own shard, since Ray's writer appends under random names in no fixed order."""
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    items = [{"number": number, "job": pickle.dumps(job)} for number, job in enumerate(jobs)]
    finished = ray.data.from_items(items, override_num_blocks=len(items)).map(process_shard)
    results: list[Any] = [None] * len(jobs)
    for row in finished.iter_rows():
        results[row["number"]] = result = pickle.loads(row["result"])
        if isinstance(result, DataError | OSError):
            raise result
    return results


def process_shard(row: dict[str, Any]) -> dict[str, Any]:
    try:
        result = pickle.loads(row["job"]).run()
    except (DataError, OSError) as error:  # handed back, as Ray would bury the message in its own traceback
        result = error
    return {"number": row["number"], "result": pickle.dumps(result)}
