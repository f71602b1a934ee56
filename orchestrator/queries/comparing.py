"""What `compare` finds, for the command and the Python interface alike."""

from collections.abc import Sequence
from dataclasses import replace

from orchestrator.errors import UsageError
from orchestrator.grid.document import suggestion
from orchestrator.messages import tell
from orchestrator.planning.selection import named_languages, select, terms
from orchestrator.queries.answers import Comparison, TextFormat
from orchestrator.queries.reporting import known_metric
from orchestrator.queries.studies import Query
from results_store.analysis.frequencies import Frequencies
from results_store.analysis.results import collect_results
from results_store.analysis.seed_groups import SeedGroup, seed_groups
from results_store.grouping import grouped
from results_store.report.conclusions import comparisons
from results_store.report.conclusions.comparisons import Alternative, are_paired
from results_store.report.conclusions.findings import finding
from results_store.report.conclusions.questions import Question
from results_store.report.contents import available_metrics
from results_store.report.tables.differences import BREAKDOWNS, Differences
from results_store.report.wording import setting_words
from results_store.storage.workspace import View
from results_store.studies.study import Study


def compared(
    query: Query,
    first: str,
    second: str,
    metric: str | None,
    pooled: bool,
    by: Sequence[str],
    examples: int,
    form: TextFormat,
) -> Comparison:
    """Test one selection against the other, and show where the best settings of the two differ."""
    wanted = [word.strip() for each in by for word in each.split(",")]
    for word in wanted:
        if word not in BREAKDOWNS:
            raise UsageError(f'--by: no breakdown by "{word}"; {suggestion(word, BREAKDOWNS)}')
    if examples < 0:
        raise UsageError(f"examples is {examples}; give 1 or more, or leave it out")
    view, study, doubts = query.view, query.study, query.tell_doubts()
    metric = known_metric(query, metric or available_metrics(view, study, study.metrics)[0])
    question = _question(query, first, second, metric)
    if pooled and not any(question.pooled_effects()):
        raise UsageError(
            f'"{first}" and "{second}" have no setting in common that was scored alike; narrow them, or leave out '
            "--pooled"
        )
    found = finding(question, best=not pooled, pooled=pooled)
    details, frequencies = [], Frequencies(view, study)
    if wanted or examples:
        for comparison in map(comparisons.Comparison, question.contrasts) if pooled else found.comparisons:
            place = _place(comparison.setting)
            if not are_paired(*comparison.pair):
                tell(
                    f"warning: {place} is not broken down, as its sides were scored on different sentences or in "
                    "different ways"
                )
                continue
            details.append(Differences(comparison, frequencies, wanted, examples))
            if "frequency" in wanted and not details[-1].frequencies:
                tell(
                    f"warning: {place} has no training text to count words in; give it a `train` source if it lacks "
                    "one, and run `lexgrid prepare`"
                )
    return Comparison(replace(found, caveats=[*doubts, *found.caveats]), form, details)


def _question(query: Query, first: str, second: str, metric: str) -> Question:
    ours, theirs = (_by_test_set(query.view, query.study, selection, metric) for selection in (first, second))
    if not (common := [place for place in ours if place in theirs]):
        have = (f'"{name}" has {", ".join(side)}' for name, side in ((first, ours), (second, theirs)))
        raise UsageError(f"{' and '.join(have)}; choose two selections with a test set in common")
    one, other = map(_in_words, (first, second))
    contrasts = [(Alternative(one, ours[place]), Alternative(other, theirs[place])) for place in common]
    return Question("compare", f"Is {first} better than {second}?", contrasts, f"Is {one} better than {other}?")


def _in_words(selection: str) -> str:
    """Return `multilingual with the Devanagari script`, which can stand in a paper."""
    names = [value for key, value in terms(selection) if key in ("", "experiment", "language")]
    axes = {key: value for key, value in terms(selection) if key not in ("", "experiment", "language")}
    return " with ".join(filter(None, ["/".join(names), setting_words(axes)]))


def _by_test_set(view: View, study: Study, selection: str, metric: str) -> dict[str, list[SeedGroup]]:
    skipped = study.search(view).skipped
    trials = [trial for trial in select(study.trials, selection) if trial.name not in skipped]
    results = collect_results(view, replace(study, trials=trials), [metric])
    languages = named_languages(trials, selection)
    settings = [each for each in seed_groups(results, metric) if each.finished and each.first.language in languages]
    if not settings:
        raise UsageError(f'"{selection}" fits no trial with a finished test score; see `lexgrid status`')
    return grouped(settings, _place)


def _place(setting: SeedGroup) -> str:
    return f"{setting.first.pair_text} ({setting.first.test_set})".removesuffix(" (test)")
