"""The study of Seed, and its published figures."""

import csv
import io

from orchestrator.planning.selection import select
from orchestrator.queries.studies import planned
from results_store.published import load_published
from results_store.storage.workspace import Workspace
from tests.support.archives import seed_sources
from tests.support.network.server import serving
from tests.support.project import Project

SHRUNK = """\
model: {layers: 1, dim: 16, ffn: 16, heads: 2}
train: {warmup: 1, batch_tokens: 256, max_updates: 2}
decode: {beam: 1, max_length_ratio: 0}
experiments: {bilingual: {grid: {data.pairs: [all]}}}
"""


def test_seed_runs_on_miniatures_of_its_sources_and_shows_the_published_figures(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "grid.yaml").write_text(f"extends: seed\n{SHRUNK}")
    with serving(files := seed_sources()) as server:
        project.work(f"mirror={server.url}")
    assert sorted(server.requests) == sorted(files)
    assert "16 done" in project.run("status").stdout
    tables = {table["name"]: table for table in project.tables()}
    for name, figures in {
        "bilingual/test/chrf++/published": [24.1, 28.8, 28.2, 21.9, 22.8, 19.8],
        "bilingual/test/from-en/chrf++/published": [21.9, 27.1, 26.1, 18.7, 19.2, 10.5],
    }.items():
        assert [cell["published"] for row in tables[name]["rows"] for cell in row["cells"]] == figures


def test_seed_has_a_trial_for_every_published_figure(tmp_path):
    trials = planned("seed", (), Workspace(tmp_path)).trials
    rows = list(csv.DictReader(io.StringIO(load_published("maillard-etal-2023").scores)))
    assert (len(trials), len(rows)) == (40, 21)
    for row in rows:
        selection = f"bilingual,{row['language']},direction={row['direction']},data.pairs={row['data.pairs']}"
        assert len(select(trials, selection)) == 1
