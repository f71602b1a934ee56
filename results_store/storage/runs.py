"""Who is working on what, and what failed. This saves duplicate work; no result depends on it."""

import os
import re
import socket
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Self

import psutil
from pydantic import BaseModel

from results_store.storage.artifact import RECORD, new_id
from results_store.storage.step import digest_of
from results_store.storage.workspace import Workspace

BEAT_SECONDS = 5
STALE_SECONDS = 45
WARNING = "warning: "
"""A line of a log that starts so is also shown by the launch."""
_MADE = ".of."
_SPARE = "~"
"""What ends the name of a running log's second copy. A kill in mid-write leaves one of the two whole."""


class Progress(BaseModel, frozen=True):
    activity: str = "starting"
    updates: int = 0
    max_updates: int = 0
    validations: int = 0
    loss: float | None = None
    dev_bleu: float | None = None
    """The BLEU of the last validation, which is greedy. A result's `dev_bleu` is of beam search."""
    best_bleu: float | None = None
    patience_left: int | None = None
    tokens_per_second: float | None = None
    seconds_per_update: float | None = None
    """The mean time of an update, with its share of the validations."""
    stop_metric: str = "BLEU"
    """The label of `train.stop_on`."""
    stop_score: float | None = None
    """The last dev score under `train.stop_on`, where that is not BLEU."""
    best_stop_score: float | None = None
    recent_loss: float | None = None
    """The loss of the last second's updates. `loss` is that of the updates before the last validation."""
    dev_chrf: float | None = None
    """The chrF of the last validation, if its BLEU was no evidence."""

    @property
    def seconds_left(self) -> float | None:
        """The time until `max_updates`, at the pace so far."""
        return self.seconds_per_update * (self.max_updates - self.updates) if self.seconds_per_update else None

    @property
    def merits(self) -> tuple[float | None, float | None]:
        """The last and the best validation, under the metric that training stops on."""
        return (self.dev_bleu, self.best_bleu) if self.stop_score is None else (self.stop_score, self.best_stop_score)

    def scores(self) -> str:
        last, best = self.merits
        chrf = "" if self.dev_chrf is None else f", chrF {self.dev_chrf:.2f}"
        return f"greedy dev {self.stop_metric} {last:.2f} (best {best:.2f}){chrf}, patience {self.patience_left}"


class RunRecord(BaseModel, frozen=True):
    trial: str
    task: str = ""
    """What the launch calls this run. A trial has several at once while its teacher translates."""
    fingerprint: str
    """The fingerprint of the artifact being made."""
    host: str
    pid: int
    beat: float
    log: str
    """The log's path within the workspace."""
    progress: Progress = Progress()
    failure: str | None = None
    damaged: str | None = None
    """The folder of the artifact whose damage is the failure."""
    disk_full: bool = False
    lacked_memory: bool = False
    """Whether its worker is ending for a shortage of memory, which may pass."""
    warnings: tuple[str, ...] = ()
    driver: tuple[str, int] | None = None
    """The host and the process of the launch, without which the run ends."""

    def is_live(self) -> bool:
        if self.failure or time.time() - self.beat > STALE_SECONDS:
            return False
        processes = filter(None, [(self.host, self.pid), self.driver])
        return all(host != socket.gethostname() or _is_alive(pid) for host, pid in processes)


class Run:
    """One process's work on one trial, with its log. While entered, it keeps a heartbeat."""

    def __init__(self, workspace: Workspace, trial: str, fingerprint: str, *, echo: bool = False) -> None:
        self._root, self._echo = workspace.root, echo
        name = new_id()
        self._name = f"runs/{name}.json"
        self._lines: list[str] = []
        self._ended = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)
        self.record = RunRecord(
            trial=trial,
            task=trial,
            fingerprint=fingerprint,
            host=socket.gethostname(),
            pid=os.getpid(),
            beat=time.time(),
            log=f"logs/{_log_prefix(trial)}{name}{_MADE}{fingerprint}.log",
        )

    def __enter__(self) -> Self:
        self.log(f"{self.record.trial} on {self.record.host}")
        self._beat()
        self._heart.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        self._heart.join()
        with suppress(OSError):
            self._root.remove_file(self.record.log + _SPARE)
        if self.record.failure:
            self._beat()
        else:
            self._root.remove_file(self._name)

    def note(self, **fields: object) -> None:
        """Change fields of the record; the next beat publishes them."""
        self.record = self.record.model_copy(update=fields)

    def log(self, line: str) -> None:
        self._lines.append(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {line}\n")
        if line.startswith(WARNING):
            self.note(warnings=(*self.record.warnings, line.removeprefix(WARNING)))
        if self._echo:
            print(line, flush=True)
        with suppress(OSError):  # on a full disk it is the result's own write that reports
            for name in (self.record.log + _SPARE, self.record.log):
                self._root.write(name, "".join(self._lines).encode())

    def _beat(self) -> None:
        with suppress(OSError):
            self._root.write_record(self._name, self.record.model_copy(update={"beat": time.time()}))

    def _keep_beating(self) -> None:
        while not self._ended.wait(BEAT_SECONDS):
            self._beat()


def current_runs(workspace: Workspace) -> dict[str, RunRecord]:
    """For each fingerprint, the live run if there is one, or else the last run if it failed."""
    folder = workspace.root / "runs"
    records = [record for name in folder.names(RECORD) if (record := folder.read_record(name, RunRecord))]
    last = {record.fingerprint: record for record in records}
    failed = {fingerprint: record for fingerprint, record in last.items() if record.failure}
    return failed | {record.fingerprint: record for record in records if record.is_live()}


def forget_failures(workspace: Workspace, fingerprints: set[str]) -> None:
    """Clear the way for another try at these artifacts. The logs stay."""
    folder = workspace.root / "runs"
    for name in folder.names(RECORD):
        record = folder.read_record(name, RunRecord)
        if record and record.fingerprint in fingerprints and not record.is_live():
            folder.remove_file(name)


def trial_log(workspace: Workspace, trial: str, fingerprints: Collection[str | None] | None = None) -> str:
    """Join a trial's logs, oldest first. With `fingerprints`, leave out runs known to have made other artifacts."""
    names = (workspace.root / "logs").names(rf"{re.escape(_log_prefix(trial))}.*\.log")
    if fingerprints is not None:
        names = [name for name in names if name.removesuffix(".log").partition(_MADE)[2] in ("", *fingerprints)]
    return "".join(read_log(workspace, name) for name in names)


def read_log(workspace: Workspace, name: str) -> str:
    copies = [b""]
    for each in (name, name + _SPARE):
        with suppress(FileNotFoundError):
            copies.append(workspace.root.read(f"logs/{each}"))
    return max(copies, key=len).decode(errors="replace")


class StopRequest:
    """A file in the workspace by which a launch asks its trials to save their work and end."""

    def __init__(self, workspace: Workspace, launch: str) -> None:
        self._folder, self._name = workspace.root / "stops", launch

    def make(self) -> None:
        self._folder.write(self._name, b"")

    def stands(self) -> bool:
        return self._folder.has(self._name)

    def withdraw(self) -> None:
        self._folder.remove_file(self._name)


def _log_prefix(trial: str) -> str:
    return f"{digest_of(trial)[:12]}-"


def _is_alive(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
