"""`import lexgrid`, as far as it needs no Ray. Launching is in end_to_end/test_python_launch.py."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import torch

import lexgrid
from tests.support.project import MARKUP, Project

TRIAL = "together/gu+hi/script=devanagari,vocab=120,temperature=1.5/seed=1"
SIDES = "together,script=devanagari", "together,script=original"


@pytest.fixture
def here(studied, monkeypatch):
    monkeypatch.chdir(studied.folder)
    return studied


def test_a_plan_is_the_commands(here):
    plan = lexgrid.plan(Path("grid.yaml"), cpus=2, set={"experiments.together.train.lr": np.float64(2e-2)})
    command = ["plan", "grid.yaml", "--cpus=2", "--set=experiments.together.train.lr=2e-2"]
    assert {"trials": plan.trials, "estimate": plan.estimate} == json.loads(here.run(*command, "--json").stdout)
    assert {trial["state"] for trial in plan.trials} == {"done", "pending"}
    assert str(plan) == here.run(*command).stdout


@pytest.mark.parametrize(
    "changes", [{"seeds": range(3, 6)}, {"seeds": np.arange(3, 6)}, ["seeds=[3,4,5]"], "seeds=[3,4,5]"]
)
def test_changes_may_be_written_as_python_or_as_on_the_command_line(tmp_path, changes):
    assert {trial["seed"] for trial in lexgrid.plan("quickstart", set=changes, workspace=tmp_path).trials} == {3, 4, 5}


def test_results_are_the_commands_rows_in_an_arrow_table(studied, monkeypatch):
    assert lexgrid.results(workspace=studied.workspace).to_pylist() == studied.rows() != []
    monkeypatch.setenv("LEXGRID_WORKSPACE", str(studied.workspace))
    one_seed = lexgrid.results(studied.folder / "grid.yaml", set={"seeds": 2})
    assert set(one_seed["seed"].to_pylist()) == {2}


def test_a_report_is_the_commands_in_every_format(here):
    report = lexgrid.report(metric="chrf")
    printed = json.loads(here.run("report", "--metric=chrf", "--format=json").stdout)
    assert {"tables": report.tables, "findings": report.findings} == printed
    for form in ("terminal", "markdown", "latex"):
        assert str(lexgrid.report(format=form)) == here.run("report", "--format", form).stdout


def test_a_notebook_gets_tables_in_which_names_stay_text(here):
    html = lexgrid.report()._repr_html_()
    assert ("<table>" in html, "Does multilinguality help?" in html, "<script>" in html) == (True, True, False)
    assert MARKUP.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") in html


def test_a_results_file_is_reported_on_and_written(tmp_path):
    (file := tmp_path / "mine.csv").write_text("experiment,language,bleu\nx,gu,12.5\n")
    (table,) = lexgrid.report(from_csv=file, out=tmp_path / "out").tables
    assert table["rows"][0]["cells"][0]["mean"] == 12.5
    assert "12.50" in (tmp_path / "out/index.html").read_text()


def test_a_comparison_is_the_commands(here):
    found, printed = lexgrid.compare(*SIDES), json.loads(here.run("compare", *SIDES, "--json").stdout)
    assert (found.comparisons, found.caveats) == (printed["comparisons"], printed["caveats"])
    assert str(found) == here.run("compare", *SIDES).stdout
    assert "95% interval" in found._repr_html_()


def test_a_model_gives_its_stored_hypotheses_in_any_thread_and_leaves_torchs_random_numbers_alone(here):
    (row,) = (row for row in here.rows() if (row["trial"], row["language"]) == (TRIAL, "gu"))
    before, stored = torch.get_rng_state(), Path(row["hypotheses"]).read_text().splitlines()
    with ThreadPoolExecutor(1) as pool, Path("test.gu-en.gu").open() as lines:
        model = pool.submit(lexgrid.load_model, "together,script=devanagari,vocab=120,seed=1").result()
        assert (model.name, pool.submit(model.translate, lines).result()) == (TRIAL, stored)
    assert torch.equal(torch.get_rng_state(), before)
    assert (model.translate([]), model.translate([""], language="Gujarati", beam=1)) == ([], [""])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lexgrid.plan("absent.yaml"), lexgrid.UsageError, "no grid file absent.yaml"),
        (lambda: lexgrid.plan("grid.yaml", set={"train.lrr": 1}), lexgrid.UsageError, 'did you mean "lr"'),
        (lambda: lexgrid.plan("grid.yaml", gpus=0), lexgrid.UsageError, "gpus is 0; give 1 or more"),
        (lambda: lexgrid.results(workspace="empty"), lexgrid.StoreError, "nothing has been launched"),
        (lambda: lexgrid.report(format="tex"), lexgrid.UsageError, 'did you mean "latex"'),
        (lambda: lexgrid.compare("togther", "together"), lexgrid.UsageError, 'did you mean "together"'),
        (lambda: lexgrid.load_model("together"), lexgrid.UsageError, "fits 8 trials"),
        (lambda: lexgrid.load_model(TRIAL).translate("કમ"), lexgrid.UsageError, "takes a list"),
        (lambda: lexgrid.load_model(TRIAL).translate(["a", np.nan]), lexgrid.UsageError, "line 2 is nan"),
        (lambda: lexgrid.load_model(TRIAL).translate(["a"], beam=0), lexgrid.UsageError, "beam: input should be"),
        (lambda: lexgrid.launch("grid.yaml", only="absent"), lexgrid.UsageError, 'no experiment "absent"'),
        (lambda: lexgrid.launch("grid.yaml", set={"corpora.gu.dev.source": Path("b")}), lexgrid.DataError, "no file"),
    ],
)
def test_a_mistake_raises_one_of_lexgrids_errors(here, call, error, message):
    with pytest.raises(error, match=re.escape(message)) as raised:
        call()
    assert isinstance(raised.value, lexgrid.LexgridError)


@pytest.mark.slow
@pytest.mark.parametrize("first", ["import preprocess, lexgrid", "import lexgrid, preprocess"])
def test_a_script_keeps_its_own_preprocess_py(studied, tmp_path, first):
    (tmp_path / "preprocess.py").write_text("print('mine')\ndef clean(): return 'cleaned'")
    (script := tmp_path / "script.py").write_text(f"""{first}
import sys
print(len(lexgrid.plan("grid.yaml").trials), bool(lexgrid.launch("grid.yaml").tables), preprocess.clean())
print({{"torch", "ray"}} & sys.modules.keys() or "light")
try: lexgrid.launch("grid.yaml", set=["corpora.gu.dev.source=absent"])
except lexgrid.DataError: print("refused")
if {first.endswith("lexgrid")}: print(len(lexgrid.load_model({TRIAL!r}).translate(["કમ પદ"])))
""")
    printed = subprocess.check_output([sys.executable, script], cwd=studied.folder, text=True).split()
    expected = ["mine", str(len(studied.plan.trials)), "True", "cleaned", "light", "refused"]
    assert printed == expected + ["1"] * first.endswith("lexgrid")


def test_python_m_lexgrid_is_the_command_even_beside_a_preprocess_py(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "preprocess.py").write_text("raise SystemExit('the wrong preprocess')")

    def module(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "lexgrid", *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    assert module("plan", "grid.yaml").stdout == project.run("plan", "grid.yaml").stdout != ""
    assert module("plan", "absent.yaml").returncode == 2
    assert module("--version").stdout == f"lexgrid {version('lexgrid')}\n" == f"lexgrid {lexgrid.__version__}\n"


@pytest.mark.slow
def test_a_thread_may_launch_after_its_scripts_last_line(studied):
    program = """
import threading, lexgrid
def later():
    threading.main_thread().join()
    print(bool(lexgrid.launch("grid.yaml").tables))
threading.Thread(target=later).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=studied.folder, text=True) == "True\n"
