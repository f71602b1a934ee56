import json

from tests.support.archives import paper_sources
from tests.support.network.server import serving
from tests.support.project import Project

SHRUNK = [
    "seeds=[1]",
    "model={layers: 1, dim: 16, ffn: 16, heads: 2}",
    "train={warmup: 2, batch_tokens: 256, max_updates: 3}",
    "decode={beam: 1, max_length_ratio: 0}",
    "resources.device=cpu",
    "experiments.bilingual.grid.vocab=[char]",
    "experiments.multilingual.grid={vocab: [char], temperature: [1.5]}",
    "experiments.fewshot.grid.examples=[0, 50, all]",
    "experiments.switching={where: {vocab: char}, grid: {share: [0, 0.5]}}",
    "experiments.embeddings.where.vocab=char",
]


def test_the_papers_grid_runs_on_miniatures_of_its_sources(tmp_path, cluster):
    project = Project(tmp_path)
    with serving(files := paper_sources()) as server:
        changes = [f"--set={change}" for change in (f"mirror={server.url}", *SHRUNK)]
        done = project.run("launch", "paper", *changes, "--address", cluster.address, "--reuse-workers")
    assert sorted(server.requests) == sorted(files)
    assert "swapped" not in done.stderr
    assert "21 done" in project.run("status").stdout
    tables = {table["name"]: table for table in json.loads(project.run("report", "--format=json").stdout)["tables"]}
    kept = {row["labels"]["pair"]: row["cells"][1]["value"] for row in tables["corpora"]["rows"]}
    assert kept == {"gu–en": 200, "hi–en": 120, "ne–en": 240, "mr–en": 200, "bn–en": 280}
    assert {"corpora/published", "multilingual/test/bleu/published", "fewshot/test/bleu/published"} < tables.keys()
