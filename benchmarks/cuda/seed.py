"""The recipe `low-resource` on a GPU: how many trials share a card best, and the whole `seed` grid."""

import subprocess
import time
from pathlib import Path
from typing import Any

from benchmarks.cuda.study import TINY
from benchmarks.support.corpora import held_out_news, news, write_grid
from benchmarks.support.measuring import CORES, LEXGRID, Bench, run_quietly, seconds
from benchmarks.support.without_ray import prepared
from results_store.analysis.rows import result_rows
from results_store.storage.workspace import Workspace
from results_store.studies.launches import last_launch

_LANGUAGES = ("bho_Deva", "mag_Deva", "hne_Deva", "mni_Beng", "kas_Arab", "kas_Deva")
_AT_ONCE = (1, 2, 4, 8)
_REHEARSAL: dict[str, Any] = TINY | {"train": TINY["train"] | {"max_updates": 4}}


def sharing(bench: Bench) -> None:
    """Trials of `low-resource` an hour, cut to 2,000 updates, with one to eight of them on the card."""
    corpus = (
        _corpus(bench.shared, "mag_Deva")
        if bench.shared
        else {"train": news(bench, "hi"), **held_out_news(bench, "hi")}
    )
    language = "mag_Deva" if bench.shared else "hi"
    grid: dict[str, Any] = {
        "extends": "low-resource",
        "corpora": {language: corpus},
        "experiments": {"shared": {"kind": "bilingual", "languages": [language], "grid": {"vocab": ["auto"]}}},
        **(_REHEARSAL if bench.rehearsal else {"train": {"max_updates": 2000}}),
    }
    workspace, rates = Workspace(bench.scratch / "workspace"), {}
    for count in _AT_ONCE[: 2 if bench.rehearsal else None]:
        resources = {"gpu": 0 if bench.rehearsal else 1 / count, "cpu": min(1, CORES / count)}
        file = write_grid(bench.scratch, grid | {"seeds": [*range(count, 2 * count)], "resources": resources})
        prepared(file, workspace)
        rates[count] = (
            3600 * count / _seconds_of_trials([*LEXGRID, "launch", str(file), "--workspace", workspace.location])
        )
        print(f"{count} at a time: {rates[count]:.0f} an hour, {rates[count] / rates[1]:.2f}x", flush=True)


def whole_grid(bench: Bench) -> None:
    """The 40 trials of `seed`, from local copies of its corpora, with default settings."""
    if not bench.shared:
        print("left out, as it needs --shared")
        return
    grid = {"extends": "seed", "corpora": {code: _corpus(bench.shared, code) for code in _LANGUAGES}}
    file, workspace = (
        write_grid(bench.scratch, grid | (_REHEARSAL if bench.rehearsal else {})),
        bench.scratch / "workspace",
    )
    only = ["--only=kashmiri"] if bench.rehearsal else []
    elapsed = seconds(lambda: run_quietly([*LEXGRID, "launch", file, "--workspace", workspace, *only]))
    study = last_launch(store := Workspace(workspace))
    for row in result_rows(store.view(), study):
        print(f"{row['trial']} {row['language']}: chrF++ {row['chrf++']:.2f}, BLEU {row['bleu']:.2f}")
    print(f"{len(study.selected_trials())} trials in {elapsed:.0f} s, with their data")


def _corpus(shared: Path, language: str) -> dict[str, dict[str, Path]]:
    files = {"train": "seed/{}.gz", "dev": "flores200/dev/{}.dev", "test": "flores200/devtest/{}.devtest"}
    return {
        split: {"source": shared / "data" / name.format(language), "target": shared / "data" / name.format("eng_Latn")}
        for split, name in files.items()
    }


def _seconds_of_trials(command: list[str]) -> float:
    """From the first trial's start to the last one's end, which leaves out Ray's own start."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as launch:
        said = [(time.perf_counter(), line) for line in launch.stderr or ()]
    if launch.returncode or any("warning" in line and "seed=" in line for _, line in said):
        raise RuntimeError("".join(line for _, line in said))
    times = [at for at, line in said if ": started" in line or " done)" in line]
    return times[-1] - times[0]
