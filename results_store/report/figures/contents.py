"""Which figures a report holds."""

from collections.abc import Iterator

from results_store.analysis.corpus_counts import count_split
from results_store.analysis.seed_groups import varying
from results_store.axes.registry import axis_of
from results_store.report.contents import Report, Stored
from results_store.report.figures import forest, scores, sharing, training
from results_store.report.figures.style import Drawing
from results_store.report.tables.sharing import analyses, analysis_label


def drawings(report: Report) -> Iterator[Drawing]:
    """Yield the figures that have something to show, and first those that answer the study's questions."""
    sizes = _training_pairs(report.stored) if report.stored else {}
    yield from forest.forest(report.findings)
    for group in report.groups:
        for key in sorted(varying(group), key=lambda key: axis_of(key).is_amount):
            yield scores.against_axis(group, key, sizes)
    for group in report.groups:
        yield from scores.heat_map(group)
        yield from sharing.overlap_against_score(group, report.overlaps)
    if not report.stored:
        return
    view, study = report.stored.view, report.stored.study
    for trials in training.trained(report.results):
        yield from training.sampling(trials, sizes)
        yield from training.learning_curves(trials)
    for trial, *_ in analyses(view, study):
        if trial.analysis:
            yield sharing.projection(trial, view.get(trial.analysis), analysis_label(trial, study))


def _training_pairs(stored: Stored) -> dict[str, int]:
    prepared = (split for split in stored.study.corpora if split.name == "train" and stored.view.find(split.cleaned))
    return {split.language: count_split(stored.view, split)[0].kept for split in prepared}
