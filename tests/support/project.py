"""A user's folder: toy corpora, a grid, a workspace, and the `lexgrid` command run in it.

Starting Ray or importing torch costs more than a tiny model does. So a test takes the cheapest of these that shows its
point: the finished `studied` workspace, `Project.work` without Ray, the shared `cluster`, and then a Ray of its own.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import chdir, suppress
from pathlib import Path

import psutil
from typer.testing import CliRunner

from orchestrator.commands.cli import app
from results_store.storage.runs import current_runs, read_log
from results_store.storage.workspace import Workspace
from tests.support import in_process
from tests.support.toy import toy_pairs

LEXGRID = str(Path(sys.executable).with_name("lexgrid"))
STARTED = []
"""The commands of the current test. They are killed after it, since one that it left behind may train for ever."""
CASES = Path(__file__).parents[1] / "cases"
SETTINGS = """\
model: {layers: 1, dim: 32, ffn: 48, heads: 2, dropout: 0.05, attention_dropout: 0.05}
train: {lr: 1e-2, warmup: 20, batch_tokens: 256, accumulate: 1, validate_every: 50, max_updates: 150, precision: fp32}
decode: {beam: 2}
resources: {device: cpu}
"""
EXPERIMENTS = """\
experiments:
  alone:
    kind: bilingual
    languages: [gu]
    grid: {vocab: [100]}
  together:
    kind: multilingual
    languages: [gu, hi]
    grid: {script: [original, devanagari], vocab: [120]}
"""
TEACHER = "  base: {kind: bilingual, languages: [gu], grid: {vocab: [100], direction: [from-en]}}\n"
STUDENT = "  back: {kind: back_translation, parent: base, train: {max_updates: 10}}\n"
MARKUP = r"=<script>window.hacked=1</script>_%&\[bold]$^{"
WHOLE_STUDY = f"""\
seeds: [1, 2]
published: sannigrahi-bawden-2023
experiments:
  '{MARKUP}': {{kind: bilingual, languages: [gu], grid: {{vocab: [100]}}, train: {{max_updates: 20}}}}
  together:
    {{kind: multilingual, languages: [gu, hi], grid: {{script: [original, devanagari], vocab: [char, 120]}}, train: {{max_updates: 300, validate_every: 100}}}}
  transfer:
    {{kind: fewshot, parent: together, where: {{vocab: 120}}, languages: [mr, bn], grid: {{examples: [0, 100]}}, train: {{max_updates: 20}}}}
  switching:
    {{kind: script_switch, parent: together, where: {{script: original, vocab: 120}}, into: {{gu: bengali}}, grid: {{share: [0, 0.5, 1]}}}}
  embeddings: {{kind: embeddings, parent: together, where: {{script: original, vocab: char}}, scripts: [gujarati, devanagari]}}
"""  # noqa: E501


def write_pairs(stem, language, pairs):
    for code, side in zip((language, "en"), zip(*pairs, strict=True), strict=True):
        Path(f"{stem}.{code}").write_text("".join(f"{line}\n" for line in side), encoding="utf-8")


class Project:
    def __init__(self, folder, experiments=EXPERIMENTS, languages=("gu", "hi")):
        self.folder, self.workspace = folder, folder / "lexgrid-workspace"
        folder.mkdir(exist_ok=True)
        corpora = "corpora:\n"
        for language in languages:
            pairs = toy_pairs(660, language=language)
            corpora += f"  {language}:\n"
            for split, part in {"train": pairs[60:], "dev": pairs[:20], "test": pairs[20:60]}.items():
                stem = f"{split}.{language}-en"
                write_pairs(folder / stem, language, part)
                corpora += f"    {split}: {{source: {stem}.{language}, target: {stem}.en}}\n"
        (folder / "grid.yaml").write_text(corpora + SETTINGS + experiments, encoding="utf-8")

    def start(self, *arguments, env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [LEXGRID, *map(str, arguments)]
        env = os.environ | (env or {})
        STARTED.append(subprocess.Popen(command, cwd=self.folder, text=True, env=env, **pipes | options))
        return STARTED[-1]

    def run(self, *arguments, status=0, text="", env=None):
        """In this process, which saves a second or more, unless it is given an environment or may start Ray.

        With a `status` of None, it may also refuse.
        """
        if env is None and arguments[0] not in ("launch", "prepare"):
            with chdir(self.folder):
                done = CliRunner().invoke(app, [*map(str, arguments)], input=text, catch_exceptions=False)
            code, out, err = done.exit_code, done.stdout, done.stderr
        else:
            process = self.start(*arguments, env=env)
            out, err = process.communicate(text, timeout=1200)
            code = process.returncode
        assert code == status or (status is None and code in (0, 2)), err
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(arguments, status, out, err)

    def prepare(self):
        """The data steps in this process, which spares a test about trials the start of Ray Data."""
        self.prepared()
        return self

    def prepared(self, *overrides):
        return in_process.prepared(self.folder / "grid.yaml", Workspace(self.workspace), overrides)

    def staged(self, *overrides, said=None):
        return in_process.staged(self.folder / "grid.yaml", Workspace(self.workspace), overrides, said)

    def warnings_of(self, *overrides):
        """What a launch says before it starts Ray."""
        self.staged(*overrides, said=(said := io.StringIO()))
        return said.getvalue()

    def work(self, *overrides):
        """What a launch does, in this process, for tests that are not about Ray."""
        return in_process.launched(self.folder / "grid.yaml", Workspace(self.workspace), overrides)

    def rows(self, *arguments):
        return json.loads(self.run("results", "--format", "json", *arguments).stdout)

    def tables(self, *arguments):
        return json.loads(self.run("report", "--format=json", *arguments).stdout)["tables"]

    def states(self, *arguments):
        trials = json.loads(self.run("plan", "grid.yaml", "--json", *arguments).stdout)["trials"]
        return {trial["name"]: trial["state"] for trial in trials}

    def made(self, kind):
        """The committed attempts."""
        return set(self.workspace.glob(f"{kind}/*/*/manifest.json"))

    def outcome(self):
        """All that a disturbed run must have in common with an undisturbed one."""
        return {
            (row["trial"], row["language"]): (row["updates"], row["stopped_by"], Path(row["hypotheses"]).read_text())
            for row in self.rows()
        }

    def logs(self):
        return "".join(read_log(Workspace(self.workspace), path.name) for path in self.workspace.glob("logs/*.log"))

    def weights(self):
        return self.digests("model")

    def digests(self, kind):
        return sorted(json.loads(manifest.read_text())["digest"] for manifest in self.made(kind))


def case(name, folder):
    """A project with the files of one of `CASES`."""
    project = Project(folder, languages=())
    shutil.copytree(CASES / name, folder, dirs_exist_ok=True)
    return project


def taught_project(folder, experiments=TEACHER + STUDENT, lines=300, texts=("en",)):
    """Its monolingual files have so many distinct sentences, none of which is in a dev or test set."""
    written = ", ".join(f"{code}: mono.{code}" for code in texts)
    project = Project(folder, f"monolingual: {{{written}}}\nexperiments:\n{experiments}")
    pairs = toy_pairs(lines + 60, seed=7, language="gu")[60:]
    for code, side in zip(("gu", "en"), zip(*pairs, strict=True), strict=True):
        (folder / f"mono.{code}").write_text("".join(f"{line}\n" for line in side), encoding="utf-8")
    return project


def live_runs(project):
    return [run for run in current_runs(Workspace(project.workspace)).values() if run.is_live()]


def has_checkpoint(project):
    """An empty manifest is still being written, and a kill would rightly lose its checkpoint."""
    with suppress(FileNotFoundError):  # a later one has replaced it
        return any(path.stat().st_size for path in project.workspace.glob("checkpoint/*/*/*/manifest.json"))


def wait_for(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def make_way(*runs):
    """For trials that never end: they now get little more than the time that no other test wants."""
    for run in runs:
        for thread in psutil.Process(run.pid).threads():
            with suppress(ProcessLookupError):  # the thread ended meanwhile
                os.setpriority(os.PRIO_PROCESS, thread.id, 15)
