"""30 kills at random moments of preparation, training and commit; no result may be lost, doubled or changed."""

import json
import random
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.invented_text import write_grid
from benchmarks.many_trials import TINY
from benchmarks.measuring import LEXGRID, Bench
from benchmarks.without_ray import launched
from results_store.errors import StoreError
from results_store.launches import last_launch
from results_store.rows import result_rows
from results_store.workspace import Workspace

KILLS, _MOST_SECONDS = 30, 3600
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
    grid = write_grid(bench.shared, bench.scratch, sizes, 20, experiments=_EXPERIMENTS, seeds=[1, 2], **settings)
    launched(grid, Workspace(bench.scratch / "undisturbed"))
    expected, kills, chance = _outcome(bench.scratch / "undisturbed"), Counter[str](), random.Random(0)
    deadline, grids = time.monotonic() + _MOST_SECONDS, 0
    while kills.total() < KILLS:
        workspace, seen, grids = bench.scratch / f"soak-{grids}", _Outcome(), grids + 1
        while not _disturbed_launch(grid, workspace, kills, chance):
            if not seen.items() <= (seen := _outcome(workspace)).items() <= expected.items():
                raise RuntimeError(f"a result was lost or changed after {dict(kills)}")
            if time.monotonic() > deadline:
                raise RuntimeError(f"the grid does not finish, after {dict(kills)}")
        if _outcome(workspace) != expected:
            raise RuntimeError(f"the results differ after {dict(kills)}")
    print(f"{kills.total()} kills in {grids} runs of the grid, which all ended as the undisturbed one: {dict(kills)}")


def _disturbed_launch(grid: Path, workspace: Path, kills: Counter[str], chance: random.Random) -> bool:
    """Whether it finished. Kills follow the start of an artifact, and so often fall within its commit."""
    command = [*LEXGRID, "launch", str(grid), "--workspace", str(workspace), "--reuse-workers"]
    launch, known = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), _attempts(workspace)
    while launch.poll() is None:
        new, known = (now := _attempts(workspace)) - known, now
        time.sleep(chance.uniform(0, 0.04))
        kind = min(new).relative_to(workspace).parts[0] if new else ""
        if kind and kills.total() < KILLS and chance.random() < (0.4 if kind in ("checkpoint", "model") else 0.15):
            with suppress(psutil.Error):
                family = launch.children(recursive=True)
                workers = [each for each in family if each.name().startswith("ray::") and _is_busy(each)]
                victim = chance.choice(workers) if workers and chance.random() < 0.65 else launch
                victim.kill()
                kills[f"{'driver' if victim is launch else 'worker'} at {kind}"] += 1
                if victim is launch:
                    launch.wait()
                    for survivor in psutil.wait_procs(family, timeout=30)[1]:
                        survivor.kill()
    return bool(launch.returncode == 0)


def _is_busy(worker: psutil.Process) -> bool:
    return bool(worker.name().startswith(("ray::Transl", "ray::Map", "ray::Read")))


def _attempts(workspace: Path) -> set[Path]:
    return {path for kind in _KINDS for path in workspace.glob(f"{kind}/*/*")}


def _outcome(location: Path) -> _Outcome:
    try:
        rows = result_rows(view := (workspace := Workspace(location)).view(), study := last_launch(workspace))
    except StoreError:
        if any(location.glob("model/*")):
            raise
        return {}
    weights = {trial.name: model.digest for trial in study.trials if (model := view.find(trial.model))}
    found = {
        (row["trial"], row["language"]): (row["updates"], weights[row["trial"]], Path(row["hypotheses"]).read_bytes())
        for row in rows
    }
    if len(found) < len(rows):
        raise RuntimeError("a result is there twice")
    return dict(found)
