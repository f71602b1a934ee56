"""30 kills and stops in preparation, training and commit; no result may be lost, doubled or changed."""

import json
import random
import re
import subprocess
import time
from collections import Counter
from contextlib import suppress
from glob import glob
from pathlib import Path

import psutil

from benchmarks.many_trials import TINY
from benchmarks.support.corpora import shuffled_grid
from benchmarks.support.measuring import LEXGRID, Bench
from benchmarks.support.without_ray import launched
from results_store.analysis.rows import result_rows
from results_store.errors import StoreError
from results_store.storage.artifact import MANIFEST, Manifest
from results_store.storage.runs import current_runs
from results_store.storage.workspace import Workspace
from results_store.studies.launches import last_launch

KILLS, _MOST_SECONDS = 30, 3600
_LONG_UPDATE_SECONDS = 15
_IN_DATA_JOB, _IN_LONG_UPDATE = "worker in a data job", "SIGTERM in a long update"
_FEWEST = {_IN_DATA_JOB: 6, _IN_LONG_UPDATE: 3}
_DATA_KINDS = ("corpus", "words", "token_ids")
_EXPERIMENTS = {
    "parent": {"kind": "multilingual", "languages": ["gu", "hi"], "grid": {"script": ["devanagari"], "vocab": [300]}},
    "child": {"kind": "fewshot", "parent": "parent", "languages": ["mr"], "grid": {"examples": [0, 100]}},
}
_KINDS = ("staged", "corpus", "words", "vocabulary", "token_ids", "checkpoint", "model", "evaluation", "score")
_Outcome = dict[tuple[str, str], tuple[object, ...]]


def run(bench: Bench) -> None:
    settings = json.loads(json.dumps(TINY))
    settings["train"] |= {"max_updates": 200, "validate_every": 50, "lr": 1e-2, "warmup": 10}
    sizes = dict.fromkeys(("gu", "hi", "mr"), 500)
    grid = shuffled_grid(bench, bench.scratch, sizes, 20, experiments=_EXPERIMENTS, seeds=[1, 2], **settings)
    launched(grid, Workspace(bench.scratch / "undisturbed"))
    stored = _committed(bench.scratch / "undisturbed")
    expected, kills, chance = _outcome(bench.scratch / "undisturbed"), Counter[str](), random.Random(0)
    deadline, grids = time.monotonic() + _MOST_SECONDS, 0
    while _wants_more(kills):
        if time.monotonic() > deadline:
            raise RuntimeError(f"too few kills and stops found their target: {dict(kills)}")
        workspace, seen, grids = bench.scratch / f"soak-{grids}", _Outcome(), grids + 1
        while not _disturbed_launch(grid, workspace, kills, chance):
            if not seen.items() <= (seen := _outcome(workspace)).items() <= expected.items():
                raise RuntimeError(f"a result was lost or changed after {dict(kills)}")
            if time.monotonic() > deadline:
                raise RuntimeError(f"the grid does not finish, after {dict(kills)}")
        if _outcome(workspace) != expected:
            raise RuntimeError(f"the results differ after {dict(kills)}")
        if (found := _committed(workspace)) != stored:
            raise RuntimeError(f"stored too often: {found - stored}; too seldom: {stored - found}; after {dict(kills)}")
    print(f"{kills.total()} kills and stops in {grids} runs of the grid: {dict(kills)}")
    print(f"each run ended as the undisturbed one, with its {stored.total()} committed attempts")


def _wants_more(kills: Counter[str]) -> bool:
    return kills.total() < KILLS or any(kills[kind] < fewest for kind, fewest in _FEWEST.items())


def _disturbed_launch(grid: Path, workspace: Path, kills: Counter[str], chance: random.Random) -> bool:
    """Launch, and return whether it finished. Kills follow the start of an artifact, so many fall in its commit."""
    command = [*LEXGRID, "launch", str(grid), "--workspace", str(workspace), "--reuse-workers"]
    with (log := workspace.with_suffix(".log")).open("w") as errors:
        launch = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
    known, written, is_ended, lost = _attempts(workspace), _data_files(workspace), False, 0
    while launch.poll() is None:
        new, known = (now := _attempts(workspace)) - known, now
        by_jobs, written = (files := _data_files(workspace)) - written, files
        time.sleep(chance.uniform(0, 0.01))
        kind = min(new).relative_to(workspace).parts[0] if new else ""
        with suppress(psutil.Error):
            if by_jobs and kills[_IN_DATA_JOB] < KILLS // 3 and chance.random() < 0.3:
                for worker in _workers(launch, "ray::Map"):
                    worker.kill()
                    kills[_IN_DATA_JOB] += 1
            elif kind == "checkpoint" and kills[_IN_LONG_UPDATE] < _FEWEST[_IN_LONG_UPDATE] and chance.random() < 0.3:
                is_ended = True
                kills[_IN_LONG_UPDATE] += _stop_in_long_update(launch, workspace, log)
            elif kind and kills.total() < KILLS and chance.random() < (0.4 if kind in ("checkpoint", "model") else 0.1):
                # A third loss in a row with nothing gained would rightly fail its trial.
                if (workers := _workers(launch, "ray::Transl")) and lost < 2 and chance.random() < 0.65:
                    chance.choice(workers).kill()
                    kills[f"worker at {kind}"] += 1
                    lost += 1
                else:
                    is_ended = True
                    kills[f"driver at {kind}"] += 1
                    _kill_driver(launch)
    if launch.returncode and not is_ended:
        raise RuntimeError(f"a launch failed, though only workers were killed:\n{log.read_text()[-3000:]}")
    return bool(launch.returncode == 0)


def _kill_driver(launch: psutil.Popen) -> None:
    family = launch.children(recursive=True)
    launch.kill()
    launch.wait()
    if survivors := psutil.wait_procs(family, timeout=15)[1]:
        names = [survivor.name() for survivor in survivors]
        for survivor in survivors:
            survivor.kill()
        raise RuntimeError(f"{names} outlived their launch")


def _stop_in_long_update(launch: psutil.Popen, workspace: Path, log: Path) -> int:
    """Send SIGTERM with the trials suspended for longer than Tune would wait. Return 1 if any was in training."""
    held = [psutil.Process(run.pid) for run in current_runs(Workspace(workspace)).values()]
    for worker in held:
        worker.suspend()
    launch.terminate()
    time.sleep(_LONG_UPDATE_SECONDS)
    for worker in held:
        with suppress(psutil.NoSuchProcess):
            worker.resume()
    launch.wait()
    said = log.read_text()
    saved = {int(updates) for updates in re.findall(r"saved at update (\d+)", said)}
    stored = {int(path.parts[-3].partition("-")[0]) for path in workspace.glob(f"checkpoint/*/*/*/{MANIFEST}")}
    if launch.returncode != 130 or "are lost" in said or not saved <= stored:
        raise RuntimeError(f"a stop lost work, or said what is not so; checkpoints: {stored}\n{said[-3000:]}")
    return int(bool(saved))


def _workers(launch: psutil.Popen, title: str) -> list[psutil.Process]:
    return [each for each in launch.children(recursive=True) if each.name().startswith(title)]


def _attempts(workspace: Path) -> set[Path]:
    return {path for kind in _KINDS for path in workspace.glob(f"{kind}/*/*")}


def _data_files(workspace: Path) -> set[str]:
    """Only a data job writes these, so a new one means that a job is in the midst of its work."""
    patterns = (f"{kind}/*/*/{name}" for kind in _DATA_KINDS for name in ("*/*.parquet", "*.bin"))
    return {name for pattern in patterns for name in glob(pattern, root_dir=workspace)}  # noqa: PTH207


def _committed(location: Path) -> Counter[str]:
    """Count the stored attempts by kind and fingerprint, whatever a plan would look for."""
    root, attempts = Workspace(location).root, (path.relative_to(location) for path in location.glob("*/*/*"))
    return Counter(str(path.parent) for path in attempts if (root / str(path)).read_record(MANIFEST, Manifest))


def _outcome(location: Path) -> _Outcome:
    try:
        rows = result_rows(view := (workspace := Workspace(location)).view(), study := last_launch(workspace))
    except StoreError:
        if any(location.glob("model/*")):
            raise
        return {}
    weights = {trial.name: model.digest for trial in study.trials if (model := view.find(trial.model))}
    return {
        (row["trial"], row["language"]): (row["updates"], weights[row["trial"]], Path(row["hypotheses"]).read_bytes())
        for row in rows
    }
