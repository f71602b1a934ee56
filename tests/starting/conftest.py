import pytest
from ruamel.yaml import YAML

from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from tests.support.project import Project


@pytest.fixture
def init(tmp_path):
    def run(files, *flags, status=0):
        for name, content in files.items():
            (path := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        done = Project(tmp_path, languages=()).run("init", "data", "--out", "new.yaml", *flags, status=status)
        assert (tmp_path / "new.yaml").exists() == (status == 0)
        done.said = " ".join((done.stdout + done.stderr).split())
        assert [name for name in files if name.partition("/")[0] not in done.said] == []
        done.sets = sets_of(tmp_path / "new.yaml") if status == 0 else None
        return done

    return run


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
            elif split == "test" and not given.keys() & {"file", "source"}:
                found |= {f"{language} {name}": short(source) for name, source in given.items()}
            elif split not in ("holdout", "name"):
                found[f"{language} {split}"] = short(given)
    return found
