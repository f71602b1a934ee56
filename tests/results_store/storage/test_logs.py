import pytest

from results_store.storage.folder import Folder
from results_store.storage.runs import Run, trial_log
from results_store.storage.workspace import Workspace


@pytest.mark.parametrize("writes", [0, 1])
def test_a_kill_while_a_line_is_logged_loses_no_earlier_line(tmp_path, monkeypatch, writes):
    workspace, write, left = Workspace(tmp_path), Folder.write, iter(range(writes))
    (run := Run(workspace, "trial", "abc")).log("first")

    def killed(folder, name, content):
        is_cut = next(left, None) is None
        write(folder, name, b"" if is_cut else content)
        if is_cut:
            raise SystemExit

    monkeypatch.setattr(Folder, "write", killed)
    with pytest.raises(SystemExit):
        run.log("second")
    assert trial_log(workspace, "trial").count("first") == 1


def test_a_run_that_ends_leaves_one_file(tmp_path):
    with Run(Workspace(tmp_path), "trial", "abc") as run:
        run.log("first")
    assert [each.suffix for each in (tmp_path / "logs").iterdir()] == [".log"]
