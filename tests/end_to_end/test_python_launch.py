"""`lexgrid.launch`, from a notebook and from scripts. test_privacy.py has it start its own Ray."""

import signal
import subprocess
import sys

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

import lexgrid
from tests.support.project import STARTED, Project, live_runs, wait_for


def test_a_notebook_launches_a_grid_and_shows_its_progress_and_its_table(cluster, tmp_path, monkeypatch):
    project = Project(tmp_path).prepare()
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    longer = {"train.max_updates": 600}  # so that it is drawn while it runs
    code = f"import lexgrid\nlexgrid.launch('grid.yaml', only='alone', set={longer}, address={cluster.address!r})"
    notebook, drawn = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), []

    class Watching(NotebookClient):
        def process_message(self, message, *arguments):
            if message["msg_type"] == "update_display_data":
                drawn.append(message["content"]["data"]["text/plain"])
            return super().process_message(message, *arguments)

    Watching(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs, (row,) = notebook.cells[0].outputs, project.rows()
    assert [each for each in drawn if row["trial"] in each and "greedy dev BLEU" in each]
    progress = [each.data["text/plain"] for each in outputs if each.output_type == "display_data"]
    assert progress == ["finished · 1/1 trials done\n"]
    assert "<h3>summary: BLEU</h3>" in outputs[-1].data["text/html"]
    assert f"<td>{row['bleu']:.2f}</td>" in outputs[-1].data["text/html"]


def test_a_failed_trial_is_raised_with_its_cause_and_the_rest_is_kept(launched, cluster, monkeypatch, capsys):
    monkeypatch.chdir(launched.folder)
    with pytest.raises(lexgrid.TrialError, match=r"(?s)One trial did not finish.*the loss diverged.*log: "):
        lexgrid.launch("grid.yaml", set={"experiments.alone.train.lr": 1e30}, address=cluster.address)
    assert "3 trials: 2 done, 1 to run" in capsys.readouterr().err
    assert set(lexgrid.results()["experiment"].to_pylist()) == {"together"}


@pytest.mark.parametrize(
    ("number", "caught"),
    [(signal.SIGINT, b"KeyboardInterrupt"), (signal.SIGTERM, b"SystemExit"), (signal.SIGKILL, b"")],
)
def test_trials_save_their_work_when_the_script_is_interrupted_or_killed(cluster, tmp_path, number, caught):
    project = Project(tmp_path).prepare()
    endless = {"train": {"max_updates": "1m", "validate_every": "1m"}}
    (tmp_path / "script.py").write_text(f"""import lexgrid, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
try: lexgrid.launch("grid.yaml", only="alone", set={endless}, address={cluster.address!r})
except BaseException as error: print(type(error).__name__)
""")
    STARTED.append(script := subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, stdout=subprocess.PIPE))
    wait_for(lambda: [run for run in live_runs(project) if run.progress.updates])
    family = psutil.Process(script.pid).children(recursive=True)
    script.send_signal(number)
    assert script.communicate(timeout=120)[0].strip() == caught
    assert not psutil.wait_procs(family, timeout=120)[1]
    assert list(project.workspace.glob("checkpoint/*/*/*/manifest.json"))
