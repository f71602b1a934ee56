"""The command among pipes, signals and terminals."""

import os
import pty
import signal
import subprocess

import pytest

from tests.support.project import LEXGRID, Project

ESCAPED = r"""experiments: {"a\e[2J\x9b": {kind: bilingual, languages: [gu], grid: {vocab: [char]}}}"""


@pytest.mark.parametrize("module", ["typer", "pydantic", "pyarrow"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_an_interruption_during_an_import_is_no_traceback(tmp_path, module, number):
    (tmp_path / f"{module}.py").write_text(
        f"import signal\ntry: signal.raise_signal({number:d})\nexcept KeyboardInterrupt: raise ImportError('as numpy')"
    )
    done = Project(tmp_path).run("plan", "grid.yaml", env={"PYTHONPATH": str(tmp_path)}, status=130)
    assert done.stderr == "Interrupted. Run the same command again to continue.\n"


@pytest.mark.parametrize(
    ("redirection", "status", "said"), [(">&-", 0, ""), ("2>&-", 0, ""), ("> /dev/full", 1, "The disk is full")]
)
def test_output_that_goes_nowhere(tmp_path, redirection, status, said):
    Project(tmp_path)
    done = subprocess.run(f"{LEXGRID} plan grid.yaml {redirection}", shell=True, cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr.decode().partition(";")[0]) == (status, said)
    assert done.stderr.count(b"\n") == bool(said)


def test_a_reader_that_has_left_is_no_traceback(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    assert Project(tmp_path).start("plan", "grid.yaml", stdout=writer).communicate()[1] == ""
    os.close(writer)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("decode.length_penalty=1e300", "less than or equal to 100"),
        ("resources.cpu=1e-9", "greater than or equal to 0.0001"),
        ("resources.gpu=1e-9", "cannot be reserved"),
    ],
)
def test_a_number_that_cannot_be_computed_with_is_refused(tmp_path, setting, message):
    assert message in Project(tmp_path).run("plan", "grid.yaml", "--set", setting, status=2).stderr


@pytest.mark.slow
def test_no_control_code_in_a_name_reaches_a_terminal(tmp_path):
    project = Project(tmp_path, ESCAPED)
    project.work("train.max_updates=1", "decode.max_length_ratio=1e308")
    commands = ["plan grid.yaml", "report", "report --format=markdown", "results", "logs gu", "translate nothing"]
    for command in [*commands, "results --format=json", "launch grid.yaml --only=b"]:
        ours, theirs = pty.openpty()
        process = project.start(*command.split(), stdout=theirs, stderr=theirs, env={"NO_COLOR": "1", "TERM": "dumb"})
        os.close(theirs)
        shown = subprocess.run(["cat"], stdin=ours, capture_output=True).stdout.decode()
        os.close(ours)
        process.communicate()
        assert "[2J" in shown, command
        assert "\x1b[2J" not in shown and "\x9b" not in shown, command
