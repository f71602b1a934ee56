"""How a data step hands its parallel parts to whoever runs them."""

from collections.abc import Callable, Generator, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar


class Job(NamedTuple):
    """A call that any worker can make. Equal jobs are run once.

    Ray repeats the job of a lost worker, so a job may write its own outputs, but never change or remove its inputs.
    """

    function: Callable[..., Any]
    arguments: tuple[Hashable, ...]

    def run(self) -> Any:
        return self.function(*self.arguments)


_Outcome = TypeVar("_Outcome")
Work = Generator[list[Job], list[Any], _Outcome]
"""A generator that yields rounds of jobs, is sent each round's results in the same order, and returns its outcome."""

Runner = Callable[[Sequence[Job]], list[Any]]


def job(function: Callable[..., Any], *arguments: Hashable) -> Job:
    return Job(function, arguments)


def run_together(works: Sequence[Work[None]], runner: Runner) -> None:
    """Advance all works round by round, so that small steps fill the workers between them."""
    replies: dict[Work[None], Any] = dict.fromkeys(works)
    try:
        while replies:
            rounds = {}
            for work, reply in replies.items():
                try:
                    rounds[work] = work.send(reply)
                except StopIteration:
                    continue
            jobs = list(dict.fromkeys(job for jobs in rounds.values() for job in jobs))
            results = dict(zip(jobs, runner(jobs) if jobs else [], strict=True))
            replies = {work: [results[job] for job in jobs] for work, jobs in rounds.items()}
    finally:
        for work in works:
            work.close()
