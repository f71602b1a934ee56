"""A launch's progress on standard error: live on a terminal, and plain lines elsewhere."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from types import TracebackType
from typing import Self

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from orchestrator.execution.agenda import Outcome
from orchestrator.execution.forecast import Forecast, Training
from orchestrator.shown_warnings import ShownWarnings
from preprocess.addresses import without_secrets
from results_store.grouping import grouped
from results_store.printable import printable
from results_store.report.wording import capitalised, counted
from results_store.storage.runs import Progress, RunRecord
from results_store.studies.rates import duration_text

_TICK_SECONDS = _FORECAST_SECONDS = 1.0
_HEARTBEAT_SECONDS = (30.0, 600.0)
"""A heartbeat follows a silence of a tenth of the launch's age, within these bounds."""
_MOST_CAUSES = 3


class Display:
    def __init__(self, console: Console, shown: ShownWarnings | None = None, command: str = "") -> None:
        """Warnings that were `shown` before are only counted, with the `command` that shows them in full."""
        self._console, self._shown, self._command = console, shown, command
        self._is_live = console.is_interactive
        """Whether progress is redrawn in place. Otherwise it is told in lines."""
        self._stage, self._stages = "planning", set[str]()
        self._running: dict[str, RunRecord] = {}
        self._translating: dict[str, tuple[int, int]] = {}
        self._done = self._failed = self._skipped = self._total = self._repeated = 0
        self._warned: set[str] = set()
        self._forecast, self._forecast_at, self._time_left = Forecast({}), 0.0, ""
        self._began = self._said_at = time.monotonic()
        self._closed, self._ticker = threading.Event(), threading.Thread(target=self._keep_ticking, daemon=True)
        self._spinner = Spinner("dots")
        self._live = Live(console=console, get_renderable=self._render, refresh_per_second=2, transient=True)

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start(refresh=True)
        self._ticker.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._closed.set()
        self._ticker.join()
        self._live.stop()
        self._count_repeated()
        if self._shown and not error:
            self._shown.store()

    def _keep_ticking(self) -> None:
        while not self._closed.wait(_TICK_SECONDS):
            with suppress(OSError):  # the terminal or the pipe may be gone
                self.tick(time.monotonic())

    def tick(self, now: float) -> None:
        """Say how far the launch has come, if nothing has been said for a while."""
        least, most = _HEARTBEAT_SECONDS
        if not self._is_live and now - self._said_at >= min(max(least, (now - self._began) / 10), most):
            running = [*self._teaching(), *(f"{name}: {_state(run.progress)}" for name, run in self._running.items())]
            others = [f"{len(running) - 1} more running"] if running[1:] else []
            self.say(" · ".join([self._headline(), *running[:1], *others]))

    def say(self, line: str, style: str = "") -> None:
        self._said_at = time.monotonic()
        self._console.print(Text(printable(without_secrets(line)), style), soft_wrap=True)

    def warn(self, warning: str) -> None:
        if warning in self._warned:
            return
        self._warned.add(warning)
        if not self._shown or self._shown.note(warning):
            self.say(f"warning: {warning}", "yellow")
        else:
            self._repeated += 1

    def _count_repeated(self) -> None:
        if count := self._repeated:
            self._repeated = 0
            line = f"{capitalised(counted(count, 'warning'))} as before; see: {self._command}"
            self._console.print(Text(printable(line), "yellow"), soft_wrap=True)  # `say` would cut an s3:// address

    def stage(self, name: str, detail: str = "") -> None:
        """Plain lines name each stage once, however often the launch returns to it."""
        if name not in self._stages and not self._is_live:
            self.say(name)
        self._stages.add(name)
        self._stage = detail or name

    def count(self, done: int, total: int, skipped: int) -> None:
        self._done, self._failed, self._skipped, self._total = done, 0, skipped, total
        self._count_repeated()
        left_out = f"{skipped} skipped, " if skipped else ""
        self.say(f"{total} trials: {done} done, {left_out}{total - done - skipped} to run")

    def expect(self, trainings: Mapping[str, Training]) -> None:
        """Note the trainings that are about to run, from which the time left is forecast."""
        self._forecast, self._time_left = Forecast(trainings), ""

    def progress(self, record: RunRecord) -> None:
        before, now = self._running.get(record.trial), record.progress
        self._running = self._running | {record.trial: record}  # a new dictionary, as another thread draws the old
        for warning in record.warnings:
            self.warn(f"{record.trial}: {warning}")
        self._forecast.note(record.trial, now, len(self._running))
        self._renew_time_left()
        if not before and not self._is_live:
            self.say(f"{record.trial}: started")

    def translated(self, trial: str, done: int, total: int) -> None:
        """Show how many sentences a trial's teacher has translated. Plain lines tell of the start and the end."""
        before = self._translating.get(trial)
        self._translating = self._translating | {trial: (done, total)}
        if total and not self._is_live and (not before or before[0] < done == total):
            self.say(_translated(trial, done, total))

    def _renew_time_left(self) -> None:
        if time.monotonic() > self._forecast_at + _FORECAST_SECONDS and (left := self._forecast.seconds()) is not None:
            self._forecast_at, self._time_left = time.monotonic(), f" · up to {duration_text(left)} of training left"

    def put_back(self, trial: str, why: str) -> None:
        self._forget(trial)
        self.say(f"{trial}: {why}", "yellow")

    def paused(self, trial: str, why: str) -> None:
        self._forget(trial)
        if not self._is_live:
            self.say(f"{trial}: {why}")

    def ended(self, outcome: Outcome) -> None:
        self._forget(outcome.trial)
        self._forecast.forget(outcome.trial)
        self._translating = {name: counts for name, counts in self._translating.items() if name != outcome.trial}
        if outcome.state == "skipped":
            self._skipped += 1
            self.say(f"{outcome.trial}: skipped, as {outcome.cause}", "dim")
            return
        if outcome.state == "done":
            self._done += 1
        else:
            self._failed += 1
        count = f"({self._done}/{self._total} done)"
        if outcome.state != "done":
            self.say(f"{outcome.trial}: {outcome.state} {count}: {outcome.cause}", "red")
        elif not self._is_live:
            self.say(f"{outcome.trial}: {outcome.scores or 'finished'} {count}")

    def _forget(self, trial: str) -> None:
        self._running = {name: record for name, record in self._running.items() if name != trial}

    def _headline(self) -> str:
        counts = f" · {self._done}/{self._total} trials done" if self._total else ""
        counts += f", {self._skipped} skipped" if self._skipped else ""
        failures = f", {self._failed} failed or blocked" if self._failed else ""
        return f"{self._stage}{counts}{failures}{self._time_left if self._running else ''}"

    def _render(self) -> RenderableType:
        self._spinner.update(text=Text(printable(self._headline())))
        return Group(self._spinner, *self._details())

    def _teaching(self) -> list[str]:
        return [_translated(name, done, total) for name, (done, total) in self._translating.items() if done < total]

    def _details(self) -> list[Text]:
        table = progress_table(self._running.values(), self._console.width) if self._running else ()
        return [*(Text(printable(line)) for line in self._teaching()), *table]


class NotebookDisplay(Display):
    """Redraws one output of the cell. rich's own live display would need the ipywidgets extension."""

    def __init__(self, shown: ShownWarnings, command: str) -> None:
        super().__init__(Console(stderr=True, force_jupyter=False, force_interactive=False, width=120), shown, command)
        self._is_live = True

    def __enter__(self) -> Self:
        from IPython.display import display

        self._output = display(self._picture(), raw=True, display_id=True)
        return super().__enter__()

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        super().__exit__(kind, error, trace)
        self._stage, self._running, self._translating = "stopped" if error else "finished", {}, {}
        self.tick(0)

    def tick(self, now: float) -> None:
        self._output.update(self._picture(), raw=True)

    def _picture(self) -> dict[str, str]:
        return {"text/plain": "".join(f"{line}\n" for line in (printable(self._headline()), *self._details()))}


def failure_lines(failures: Sequence[Outcome]) -> list[str]:
    """Name one trial for each of the first few causes, failures before the trials that they block."""
    ordered = sorted(failures, key=lambda each: each.state != "failed")
    causes = grouped(ordered, lambda each: each.cause if each.state == "failed" else "")
    lines = []
    for first, *alike in [*causes.values()][:_MOST_CAUSES]:
        lines += [f"{first.trial}{f' and {len(alike)} more' if alike else ''} {first.state}: {first.cause}"]
        lines += [f"  log: {first.log}"] if first.log else []
    return lines


def unfinished_note(failures: Sequence[Outcome]) -> str:
    return f"{capitalised(counted(len(failures), 'trial'))} did not finish. Launch again to retry; the rest are kept."


def progress_table(records: Iterable[RunRecord], room: int) -> Iterator[Text]:
    """Where names and figures do not fit side by side, each name has a line of its own."""
    records = list(records)
    metrics = {record.progress.stop_metric for record in records if record.progress.updates} or {"score"}
    headings = ["updates", f"greedy dev {' or '.join(sorted(metrics))}", "best", "patience", "loss", "left"]
    rows = [headings, *(_figures(record.progress) for record in records)]
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    names = ["trial", *(printable(record.trial) for record in records)]
    longest = max(map(cell_len, names))
    for name, row in zip(names, rows, strict=True):
        figures = "".join(map(str.rjust, row, widths)).rstrip()
        if longest + sum(widths) <= room:
            figures = name + " " * (longest - cell_len(name)) + figures
        elif row is not headings:
            yield Text(name, overflow="fold")
        yield Text(figures, "bold" if row is headings else "")


def _state(progress: Progress) -> str:
    if progress.activity != "training":
        return progress.activity
    loss = [] if progress.recent_loss is None else [f"loss {progress.recent_loss:.2f}"]
    scores = [progress.scores()] if progress.validations else []
    return ", ".join([f"update {progress.updates}/{progress.max_updates}", *loss, *scores])


def _figures(progress: Progress) -> list[str]:
    updates = f"{progress.updates}/{progress.max_updates}" if progress.activity == "training" else progress.activity
    last, best, loss = ("" if value is None else f"{value:.2f}" for value in (*progress.merits, progress.recent_loss))
    last += "" if progress.dev_chrf is None else f" (chrF {progress.dev_chrf:.1f})"
    patience = "" if progress.patience_left is None else str(progress.patience_left)
    seconds = progress.seconds_left if progress.activity == "training" else None
    return [updates, last, best, patience, loss, "" if seconds is None else _clock(seconds)]


def _translated(trial: str, done: int, total: int) -> str:
    return f"{trial}: its teacher has translated {done:,} of {total:,} sentences"


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
