"""Which tables a study's report holds."""

from collections.abc import Sequence

from results_store.overlap import overlaps
from results_store.report.analysis_tables import analyses, cosine_table, overlap_tables
from results_store.report.data_tables import sizes_table
from results_store.report.score_tables import score_tables
from results_store.report.table import Table
from results_store.results import collect_results
from results_store.scores import MetricName
from results_store.study import Study
from results_store.workspace import View


def study_tables(view: View, study: Study, metrics: Sequence[MetricName]) -> list[Table]:
    results = collect_results(view, study, metrics)
    return [
        *sizes_table(view, study.corpora, study.target),
        *(table for metric in metrics for table in score_tables(results, metric, study.target)),
        *(cosine_table(view, trials) for trials in analyses(view, study)),
        *overlap_tables(overlaps(view, study)),
    ]
