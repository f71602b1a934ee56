"""Knowing a grid's raw files: from memory when planning, by reading them when launching."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from orchestrator.data_steps import Staged
from orchestrator.errors import UsageError
from preprocess.sources import Source
from results_store.source_memory import SourceMemory
from results_store.workspace import Workspace


class RawFiles:
    def __init__(self, workspace: Workspace) -> None:
        self._memory = SourceMemory(workspace)

    def remembered(self, source: Source) -> Sequence[str | None]:
        return [*map(self._memory.recall, source.files())]

    def learn(self, steps: Iterable[Staged]) -> None:
        """Read the files that are new or have changed. One that is gone is no loss if it was staged before."""
        problems = []
        for step in steps:
            for path in step.reading.source.files():
                if Path(path).is_file():
                    self._memory.learn(path)
                elif not self._memory.recall(path):
                    problems.append(f"{step.place}: there is no file {path}; correct the path")
        if problems:
            raise UsageError("\n".join(dict.fromkeys(problems)))
