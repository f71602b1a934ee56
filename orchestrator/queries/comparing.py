"""Two selections of trials, as a question that a report can answer."""

from dataclasses import replace

from orchestrator.errors import UsageError
from orchestrator.planning.selection import named_languages, select
from results_store.analysis.results import collect_results
from results_store.analysis.seed_groups import SeedGroup, seed_groups
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Contrast, Side
from results_store.report.conclusions.questions import Question
from results_store.storage.workspace import View
from results_store.studies.study import Study


def asked(view: View, study: Study, first: str, second: str, metric: str) -> Question:
    ours, theirs = (_by_test_set(view, study, selection, metric) for selection in (first, second))
    if not (common := [place for place in ours if place in theirs]):
        have = (f'"{name}" has {", ".join(side)}' for name, side in ((first, ours), (second, theirs)))
        raise UsageError(f"{' and '.join(have)}; choose two selections with a test set in common")
    contrasts = [Contrast(place, Side(first, ours[place]), Side(second, theirs[place])) for place in common]
    return Question("compare", f"Is {first} better than {second}?", contrasts)


def _by_test_set(view: View, study: Study, selection: str, metric: str) -> dict[str, list[SeedGroup]]:
    skipped = study.search(view).skipped
    trials = [trial for trial in select(study.trials, selection) if trial.name not in skipped]
    results = collect_results(view, replace(study, trials=trials), [metric])
    languages = named_languages(trials, selection)
    settings = [each for each in seed_groups(results, metric) if each.finished and each.first.language in languages]
    if not settings:
        raise UsageError(f'"{selection}" fits no trial with a finished test score; see `lexgrid status`')
    return grouped(settings, lambda each: f"{each.first.pair_text} ({each.first.test_set})".removesuffix(" (test)"))
