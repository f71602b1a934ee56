"""A finished trial's scores in one line, for a launch's progress."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse

from results_store.analysis.results import Result, collect_results
from results_store.errors import StoreError
from results_store.storage.workspace import Workspace
from results_store.studies.study import Study
from results_store.studies.trial import Trial

_MOST_SCORES = 4


class ScoreLines:
    """It remembers what trials share, so that each line reads only its own trial's records."""

    def __init__(self, workspace: Workspace, study: Study) -> None:
        self._view, self._study = workspace.view(), study
        self._metric = next(filterfalse(study.is_imported, study.metrics), "bleu")

    def of(self, trial: Trial) -> str:
        results = []
        with suppress(StoreError, OSError):  # damage is found and mended where the scores are stored
            results = collect_results(self._view.look_again(), replace(self._study, trials=[trial]), [self._metric])
        text = _scores_text(results, self._metric)
        self._view.forget(trial.result_steps())
        return text


def _scores_text(results: Sequence[Result], metric: str) -> str:
    scored = [each for each in results if metric in each.test]
    has_sets = len({each.test_set for each in scored}) > 1

    def text(result: Result) -> str:
        place = f"{result.pair_text} {result.test_set}" if has_sets or result.is_dev else result.pair_text
        return f"{result.test[metric].score:.2f} for {place}"

    texts = [*map(text, scored[:_MOST_SCORES]), *(["..."] if scored[_MOST_SCORES:] else [])]
    return f"{scored[0].scorer(metric).label} {', '.join(texts)}" if scored else ""
