"""The study of Seed, and its published figures."""

import csv
import io

import yaml

from orchestrator.planning.selection import select
from orchestrator.queries.studies import Query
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


def test_the_recipe_trains_on_any_corpus_and_scales_its_vocabulary(tmp_path):
    project, grid = Project(tmp_path), tmp_path / "grid.yaml"
    corpora = yaml.safe_load(grid.read_text())["corpora"]
    own = {"kind": "bilingual", "languages": ["gu"], "grid": {"vocab": ["auto"]}}
    grid.write_text(yaml.safe_dump({"extends": "low-resource", "corpora": corpora, "experiments": {"own": own}}))
    project.work("train.max_updates=2", "train.warmup=1", "decode.beam=1", "decode.max_length_ratio=0")
    assert [row["updates"] for row in project.rows()] == [2]
    trials = [project.prepared(*each).trials[0] for each in (["tokeniser.auto_factor=1"], [])]
    view = Workspace(project.workspace).view()
    smaller, recipes = (view.get(trial.model.vocabulary).manifest.facts["size"] for trial in trials)
    assert smaller < recipes


def test_seed_has_a_trial_for_every_published_figure(tmp_path):
    trials = Query("seed", (), str(tmp_path), False).plan.trials
    rows = list(csv.DictReader(io.StringIO(load_published("maillard-etal-2023").scores)))
    assert (len(trials), len(rows)) == (40, 21)
    for row in rows:
        selection = f"bilingual,{row['language']},direction={row['direction']},data.pairs={row['data.pairs']}"
        assert len(select(trials, selection)) == 1
