import pytest

from tests.support.grids import sets_of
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
        unmentioned = [name for name in files if name.partition("/")[0] not in done.said]
        assert unmentioned == [] or "the target:" in done.said
        done.sets = sets_of(tmp_path / "new.yaml") if status == 0 else None
        return done

    return run
