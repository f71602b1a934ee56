"""What a launch says as it goes, and the commands that it suggests."""

import io
import shlex
import time

import pytest
from rich.console import Console

from orchestrator.execution.agenda import Outcome
from orchestrator.execution.display import Display, failure_lines, progress_table
from orchestrator.queries.studies import Query
from results_store.storage.runs import Progress, RunRecord
from tests.support.project import Project

CHECKPOINT = "tuned/de/checkpoint=facebook/nllb-200-distilled-600M,lora.rank=16/seed=1"


def running(trial, updates=7):
    progress = Progress(activity="training", updates=updates, max_updates=90, recent_loss=2.5)
    return RunRecord(trial=trial, fingerprint="", host="", pid=0, beat=0, log="", progress=progress)


def test_plain_progress_is_a_line_for_a_start_for_an_end_and_for_a_long_silence():
    display, now = Display(Console(file=(said := io.StringIO()))), time.monotonic()
    display.count(0, 2, 0)
    for updates in range(8):
        display.stage("preparing the data", "cleaning")
        display.stage("training")
        display.progress(running("a", updates))
        display.progress(running("b", updates))
    for seconds in (20, 60):
        display.tick(now + seconds)
    display.ended(Outcome("a", "done", scores="BLEU 9.00 for gu"))
    assert said.getvalue().splitlines()[1:] == [
        *("preparing the data", "training", "a: started", "b: started"),
        "training · 0/2 trials done · a: update 7/90, loss 2.50 · 1 more running",
        "a: BLEU 9.00 for gu (1/2 done)",
    ]


def test_a_warning_is_spelt_out_once_and_then_counted(tmp_path, monkeypatch):
    (project := Project(tmp_path)).staged()
    monkeypatch.chdir(tmp_path)

    def launch(*warnings):
        console = Console(file=io.StringIO())
        with Query("grid.yaml", (), "lexgrid-workspace", False).display(console) as display:
            for warning in warnings:
                display.warn(warning)
        return console.file.getvalue().splitlines()

    first = ["http://me:secret@host/a is odd", "node host (0123abcd) is slow", "3 lines are long"]
    assert len(launch(*first)) == 3
    new, counted = launch(first[0], "node host (9876fedc) is slow", "4 lines are long")
    assert (new, counted.partition(";")[0]) == ("warning: 4 lines are long", "2 warnings as before")
    assert project.run(*shlex.split(counted.partition("lexgrid ")[2])).stdout.splitlines() == [
        *("warning: http://host/a is odd", "warning: node host is slow", "warning: 4 lines are long"),
        *("Earlier launches also had:", "warning: 3 lines are long"),
    ]
    (record,) = project.workspace.glob("warnings/*")
    record.write_text("{")
    assert len(launch(*first)) == 3


@pytest.mark.parametrize(
    ("overrides", "workspace", "variable", "expected"),
    [
        ([], "lexgrid-workspace", None, "g.yaml"),
        ([], "lexgrid-workspace", "other", "g.yaml --workspace lexgrid-workspace"),
        (["seeds=[1, 2]"], "s3://b/w?region=x", None, "g.yaml --set 'seeds=[1, 2]' --workspace 's3://b/w?region=x'"),
        (["mirror=http://me:secret@host"], "my runs", "my runs", "--workspace 'my runs'"),
    ],
)
def test_a_suggested_command_names_the_study_and_no_secret(monkeypatch, overrides, workspace, variable, expected):
    if variable:
        monkeypatch.setenv("LEXGRID_WORKSPACE", variable)
    assert Query("g.yaml", overrides, workspace, False).command("report") == f"lexgrid report {expected}"


def test_many_failures_take_a_few_lines_with_their_causes_first():
    blocked = [Outcome(f"child{n}", "blocked", f"its parent a{n} has no model") for n in range(50)]
    failed = [Outcome(f"a{n}", "failed", "no memory", f"{n}.log") for n in range(50)]
    assert failure_lines([*blocked, *failed]) == [
        *("a0 and 49 more failed: no memory", "  log: 0.log"),
        "child0 and 49 more blocked: its parent a0 has no model",
    ]


@pytest.mark.parametrize(("room", "count"), [(80, 3), (160, 2)])
def test_a_long_name_stays_whole_and_its_figures_stand_under_their_headings(room, count):
    lines = [line.plain for line in progress_table([running(CHECKPOINT)], room)]
    assert (len(lines), lines[1][: len(CHECKPOINT)]) == (count, CHECKPOINT)
    assert lines[0].index("loss") == lines[-1].index("2.50")
