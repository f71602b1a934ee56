"""What is allowed, but is more often a mistake than meant."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from orchestrator.data.corpus_steps import Staged
from orchestrator.kinds.base import PlannedTrial
from preprocess.inspection import inspect
from preprocess.scripts import ORIGINAL, changes, native_script
from preprocess.shards import SHARDS, Shard
from preprocess.transliteration import merged_letters
from results_store.errors import DamagedError
from results_store.workspace import View

_MOST_SHOWN = 4


def data_warnings(view: View, sources: Sequence[Staged], trials: Sequence[PlannedTrial]) -> Iterator[str]:
    """Nothing once all trials are done: it has been said, and saying it costs a second."""
    if trials and not any(trial.first_missing(view) for trial in trials):
        return
    for source in sources:
        staged = view.get(source)
        with suppress(DamagedError):  # the launch finds it, and rebuilds it
            first = Shard(staged.folder.filesystem, staged.checked_path(staged.names(SHARDS)[0]))
            for warning in inspect(first.read(), source.reading):
                yield f"{source.place}: {source.reading.source}: {warning}"
    for language, script in sorted({(language, trial.script) for trial in trials for language in trial.languages}):
        if not (native := native_script(language)):
            if script != ORIGINAL:
                yield f"{language} has no Indic script, and stays as it is under script: {script}"
        elif changes(script, language) and (merged := merged_letters(native, script)):
            examples = ", ".join(f"{' '.join(letters)} → {into}" for into, letters in [*merged.items()][:_MOST_SHOWN])
            yield f"writing {language} in {script} merges letters, such as {examples}"
