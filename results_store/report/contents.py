"""Which tables a study's report holds."""

from collections.abc import Sequence

from results_store.report.score_tables import score_tables
from results_store.report.table import Table
from results_store.results import collect_results
from results_store.scores import MetricName
from results_store.study import Study
from results_store.workspace import View


def study_tables(view: View, study: Study, metrics: Sequence[MetricName]) -> list[Table]:
    results = collect_results(view, study, metrics)
    return [table for metric in metrics for table in score_tables(results, metric, study.target)]
