"""What is allowed, but is more often a mistake than meant."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

import pyarrow as pa

from orchestrator.data.corpus_steps import Staged
from orchestrator.data.leak_steps import SplitOff
from orchestrator.data.output_steps import OutputFile
from orchestrator.data.step import shards
from orchestrator.kinds.trial import PlannedTrial
from preprocess.errors import ChangedShardError
from preprocess.ingest.inspection import inspect
from preprocess.text.languages import script_code
from preprocess.text.scripts import ORIGINAL, ROMANISED, SCRIPTS, changes, native_script
from preprocess.text.transliteration import merged_letters
from results_store.direction import Direction
from results_store.scoring.references import finds_no_words, looks_tokenised
from results_store.storage.outages import patient
from results_store.storage.records import CorpusRecord
from results_store.storage.step import closure
from results_store.storage.workspace import View

_MOST_SHOWN = 4
_MOST_SCORED = 3000
_UNTOKENISE = "give them as plain text, or its scores will not compare with others'"


def data_warnings(view: View, sources: Sequence[Staged], trials: Sequence[PlannedTrial]) -> Iterator[str]:
    """Nothing once all trials are done: it has been said, and saying it costs a second."""
    if trials and not any(trial.first_missing(view) for trial in trials):
        return
    held_out = closure(each.held_out for trial in trials for each in trial.evaluations)
    split = {source for step in held_out if isinstance(step, SplitOff) for source in step.staged}
    for source in (each for each in sources if not isinstance(each, OutputFile)):
        with suppress(ChangedShardError):  # the launch finds it, and rebuilds it
            pairs, written = patient(shards(staged := view.get(source))[0].read)(), source.reading.source
            dropped = (f"dropped as misaligned: {note}" for note in staged.facts(CorpusRecord).notes)
            yield from (f"{source.place}: {written}: {each}" for each in (*dropped, *inspect(pairs, source.reading)))
            if (source.reading.split != "train" and not written.only_side) or source in split:
                yield from (f"{source.place}: {each}" for each in _of_references(pairs, source, trials))
    scorings = (trial.scoring(each.test, "bleu") for trial in trials for each in trial.evaluations)
    for target, tokenize in sorted({(scoring.target, scoring.bleu.tokenize) for scoring in scorings}):
        if finds_no_words(tokenize, target):
            yield f"{target} is written without spaces, which bleu.tokenize: {tokenize} needs; leave that key out"
    for language, script in sorted({(language, trial.script) for trial in trials for language in trial.languages}):
        if not (native := native_script(language)):
            if script != ORIGINAL and not changes(script, language):
                is_latin = script in ROMANISED and script_code(language) == "Latn"
                why = "is in Latin letters" if is_latin else "has no Indic script"
                yield f"{language} {why}, and stays as it is under script: {script}"
        elif script in SCRIPTS and changes(script, language) and (merged := merged_letters(native, script)):
            examples = ", ".join(f"{' '.join(letters)} → {into}" for into, letters in [*merged.items()][:_MOST_SHOWN])
            yield f"writing {language} in {script} merges letters, such as {examples}"


def _of_references(pairs: pa.Table, source: Staged, trials: Sequence[PlannedTrial]) -> Iterator[str]:
    """The source is a dev or test set, or one is split off it."""
    (sources, *targets), reading = (each.to_pylist() for each in pairs.slice(0, _MOST_SCORED).columns), source.reading
    used = {each.direction for trial in trials for each in trial.evaluations if each.language == reading.languages[0]}
    for direction in sorted(used, key=lambda each: each.is_reversed) or [Direction(*reading.languages)]:
        written, name = reading.source, str(reading.source)
        if written.source and written.target:
            name = PurePosixPath(written.source if direction.is_reversed else written.target[0]).name
        if looks_tokenised(sources if direction.is_reversed else targets[0]):
            yield f"{name}: its references look tokenised; {_UNTOKENISE}"
