"""What a grid that `init` wrote holds."""

from ruamel.yaml import YAML

from orchestrator.data.corpus_steps import Staged
from orchestrator.grid.document import read_grid
from orchestrator.planning.data_summary import all_splits
from orchestrator.planning.plan import make_plan
from preprocess.ingest.staging import vetted
from preprocess.readers.registry import read


def sets_of(grid):
    """By language and split: the files' names and any columns. The grid must plan."""
    make_plan(read_grid(str(grid)), lambda source: [])

    def short(source):
        if isinstance(source, dict | list):
            return " ".join(map(short, source.values() if isinstance(source, dict) else source))
        return str(source).removeprefix("data/")

    found = {}
    for language, corpus in YAML(typ="safe").load(grid)["corpora"].items():
        for split, given in corpus.items():
            if split == "train":
                found[f"{language} train"] = "; ".join(map(short, given))
            elif split == "test" and not given.keys() & {"file", "source", "target"}:
                found |= {f"{language} {name}": short(source) for name, source in given.items()}
            elif split not in ("holdout", "name"):
                found[f"{language} {split}"] = short(given)
    return found


def pairs_of(grid):
    """By language and split: the pairs that the grid's sources give, as a launch reads them."""
    found = {}
    for split in all_splits(make_plan(read_grid(str(grid)), lambda source: [])):
        for reading in (each.reading for each in split.sources.values() if isinstance(each, Staged)):
            rows = (row for chunk in vetted(reading, read(reading)) for row in chunk.pairs.to_pylist())
            found.setdefault((split.language, reading.split), []).extend(tuple(row.values()) for row in rows)
    return found
