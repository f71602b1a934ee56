"""A launch's progress on standard error: live on a terminal, and plain lines elsewhere."""

import io
import threading
import time
from collections.abc import Iterable, Mapping, Sized
from types import TracebackType
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from orchestrator.execution.agenda import Outcome
from orchestrator.execution.forecast import Forecast, Training
from preprocess.addresses import without_secrets
from results_store.printable import printable
from results_store.storage.runs import Progress, RunRecord
from results_store.studies.rates import duration_text

_NOTEBOOK_SECONDS = _FORECAST_SECONDS = 1.0


class Display:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._is_live = console.is_interactive
        """Whether progress is redrawn in place. Otherwise each event gets a line."""
        self._stage = "planning"
        self._running: dict[str, RunRecord] = {}
        self._translating: dict[str, tuple[int, int]] = {}
        self._done = self._failed = self._skipped = self._total = 0
        self._warned: set[str] = set()
        self._forecast, self._forecast_at, self._time_left = Forecast({}), 0.0, ""
        self._spinner = Spinner("dots")
        self._live = Live(console=console, get_renderable=self._render, refresh_per_second=2, transient=True)

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start(refresh=True)
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._live.stop()

    def say(self, line: str, style: str = "") -> None:
        self._console.print(Text(printable(without_secrets(line)), style), soft_wrap=True)

    def warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            self.say(f"warning: {warning}", "yellow")

    def stage(self, name: str) -> None:
        if name != self._stage and not self._is_live:
            self.say(name)
        self._stage = name

    def count(self, done: int, total: int, skipped: int) -> None:
        self._done, self._failed, self._skipped, self._total = done, 0, skipped, total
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
        if self._is_live:
            self._renew_time_left()
        elif not before:
            self.say(f"{record.trial}: started")
        elif now.recent_loss is not None and before.progress.recent_loss is None and not now.validations:
            self.say(f"{record.trial}: loss {now.recent_loss:.2f} at first; {_at_most(now.seconds_left)}")
        elif now.validations > before.progress.validations:
            self.say(f"{record.trial}: update {now.updates}/{now.max_updates}, {now.scores()}")

    def translated(self, trial: str, done: int, total: int) -> None:
        """Show how many sentences a trial's teacher has translated. Plain lines tell of each quarter."""
        before = self._translating.get(trial)
        self._translating = self._translating | {trial: (done, total)}
        if total and not self._is_live and (not before or 4 * done // total > 4 * before[0] // total):
            self.say(_translated(trial, done, total))

    def _renew_time_left(self) -> None:
        if time.monotonic() > self._forecast_at + _FORECAST_SECONDS and (left := self._forecast.seconds()) is not None:
            self._forecast_at, self._time_left = time.monotonic(), f" · {_at_most(left)}"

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
        if outcome.state != "done" or not self._is_live:
            style = "" if outcome.state == "done" else "red"
            self.say(f"{outcome.trial}: {outcome.state} ({self._done}/{self._total} done)", style)

    def _forget(self, trial: str) -> None:
        self._running = {name: record for name, record in self._running.items() if name != trial}

    def _headline(self) -> Text:
        counts = f" · {self._done}/{self._total} trials done" if self._total else ""
        counts += f", {self._skipped} skipped" if self._skipped else ""
        failures = f", {self._failed} failed or blocked" if self._failed else ""
        return Text(printable(f"{self._stage}{counts}{failures}{self._time_left if self._running else ''}"))

    def _render(self) -> RenderableType:
        self._spinner.update(text=self._headline())
        return Group(self._spinner, *self._details())

    def _details(self) -> list[RenderableType]:
        going = (_translated(name, done, total) for name, (done, total) in self._translating.items() if done < total)
        table = [progress_table(self._running.values())] if self._running else []
        return [*(Text(printable(line)) for line in going), *table]


class NotebookDisplay(Display):
    """Redraws one output of the cell. rich's own live display would need the ipywidgets extension."""

    def __init__(self) -> None:
        super().__init__(Console(stderr=True, force_jupyter=False, force_interactive=False))
        self._is_live, self._ended = True, threading.Event()
        self._painter = threading.Thread(target=self._keep_drawing, daemon=True)

    def __enter__(self) -> Self:
        from IPython.display import display

        self._output = display(self._picture(), raw=True, display_id=True)
        self._painter.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._ended.set()
        self._painter.join()
        self._stage, self._running, self._translating = "stopped" if error else "finished", {}, {}
        self._output.update(self._picture(), raw=True)

    def _keep_drawing(self) -> None:
        while not self._ended.wait(_NOTEBOOK_SECONDS):
            self._output.update(self._picture(), raw=True)

    def _picture(self) -> dict[str, str]:
        console = Console(file=(text := io.StringIO()), force_jupyter=False, color_system=None, width=120)
        console.print(Group(self._headline(), *self._details()))
        return {"text/plain": text.getvalue()}


def failure_lines(failure: Outcome) -> list[str]:
    return [f"{failure.trial} {failure.state}: {failure.cause}", *([f"  log: {failure.log}"] if failure.log else [])]


def unfinished_note(failures: Sized) -> str:
    return f"{len(failures)} trials did not finish. Launch again to retry them; the rest are kept."


def progress_table(records: Iterable[RunRecord]) -> Table:
    records = list(records)
    metrics = {record.progress.stop_metric for record in records if record.progress.updates} or {"score"}
    headings = ("updates", f"greedy dev {' or '.join(sorted(metrics))}", "best", "patience", "loss", "left")
    figures = [Column(name, justify="right", no_wrap=True) for name in headings]
    table = Table(Column("trial", overflow="fold"), *figures, box=None, pad_edge=False)
    for record in records:
        table.add_row(*map(Text, [printable(record.trial), *_figures(record.progress)]))
    return table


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


def _at_most(seconds: float | None) -> str:
    return f"up to {duration_text(seconds or 0)} of training left"
