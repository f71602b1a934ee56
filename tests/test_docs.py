import inspect
import os
import re
import subprocess
import tomllib
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import pytest
import sentencepiece
from packaging.requirements import Requirement
from packaging.version import Version
from typer.main import get_command

import lexgrid
from orchestrator.commands.cli import app
from orchestrator.kinds.registry import KINDS
from tests.grid_reference import PAGE, key_tables, kind_rows, renewed

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
TOPS = ("orchestrator", "preprocess", "results_store", "trainables", "benchmarks", "tests")


def test_the_grid_reference_has_exactly_the_schemas_keys_defaults_and_meanings():
    assert PAGE.read_text() == renewed(PAGE.read_text()), "run python -m tests.grid_reference"


@pytest.mark.parametrize("kind", KINDS)
def test_the_manual_gives_a_kind_exactly_its_own_keys_and_axes(kind):
    keys, axes = re.search(rf"(?m)^\| `{kind}` \|[^|]+\|([^|]+)\|([^|]+)\|$", PAGE.read_text()).groups()
    written = {*re.findall(r"`(\w+)`", keys), *(f"grid.{axis}" for axis in re.findall(r"`(\w+)`", axes))}
    assert written | ({"where", "best", "per"} if "parent" in written else set()) == set(kind_rows(KINDS[kind]))


def commands(group=None, prefix=""):
    """By their whole names, such as `scores export`."""
    found = {}
    for name, command in (group or get_command(app)).commands.items():
        found |= commands(command, f"{name} ") if hasattr(command, "commands") else {prefix + name: command}
    return found


@pytest.mark.parametrize("name", commands())
def test_the_manual_gives_a_command_exactly_its_own_flags(name):
    manual = (ROOT / "docs/commands.md").read_text()
    described = re.search(rf"(?m)^\| `{name}[ `].*", manual)[0]
    flags = {flag for each in commands()[name].params for flag in each.opts if flag.startswith("-")}
    assert set(re.findall(r"`(--[a-z-]+)", described)) == flags - {"--workspace", "--set"}


def test_every_command_argument_and_key_is_explained_in_whole_sentences():
    texts = [each.help for command in commands().values() for each in (command, *command.params)]
    tables = [*key_tables().values(), *(kind_rows(kind).values() for kind in KINDS.values())]
    texts += [row.split(" | ")[-1].removesuffix(" |") for table in tables for row in table]
    assert [
        text for text in texts if not (text and text[0].isupper() and text.endswith(".") and len(text.split()) > 3)
    ] == []


def test_every_public_name_and_keyword_of_the_python_interface_is_in_the_manual():
    manual = (ROOT / "docs/python.md").read_text()
    functions = filter(inspect.isfunction, (getattr(lexgrid, name) for name in lexgrid.__all__))
    names = {*lexgrid.__all__, *(name for function in functions for name in inspect.signature(function).parameters)}
    assert [name for name in names if not re.search(rf"[`( ]{name}[`(),=]", manual)] == []


def test_no_folder_has_more_than_about_a_dozen_modules():
    counts = Counter(path.parent for top in TOPS for path in (ROOT / top).rglob("*.py") if path.stem[0] != "_")
    assert [folder for folder, count in counts.items() if count > 13] == []


def leads_somewhere(folder, link):
    name, _, anchor = link.partition("#")
    if not anchor or not (folder / name).exists():
        return (folder / name).exists()
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", (folder / name).read_text()))
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_to_its_heading():
    links = [
        (page, page.name + link if link.startswith("#") else link)
        for page in PAGES
        for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', page.read_text())
    ]
    assert any("#" in link for _, link in links)
    assert [(page.name, link) for page, link in links if not leads_somewhere(page.parent, link)] == []


def test_code_and_grids_name_only_pages_that_exist():
    files = [path for top in (*TOPS, "grids") for end in ("py", "yaml") for path in (ROOT / top).rglob(f"*.{end}")]
    named = {link for path in files for link in re.findall(r"docs/[\w-]+\.md[#\w-]*", path.read_text())}
    assert "docs/paper.md" in named
    assert [link for link in named if not leads_somewhere(ROOT, link)] == []


def test_the_architecture_names_only_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs/architecture.md").read_text())
    assert "orchestrator/execution/loop.py" in paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("runs_out", [True, False])
def test_the_slurm_recipe_saves_and_requeues_at_the_time_limit_and_only_then(tmp_path, runs_out):
    recipe = re.search(r"(?s)```bash\n(#!/bin/bash.*?)```", (ROOT / "docs/cluster.md").read_text())[1]
    saving = "trap 'sleep 0.3; echo saved >> calls; exit 130' TERM; sleep 0.5; kill -USR1 $PPID; sleep 9 & wait"
    for name in ("ray", "srun", "scontrol", "openssl", "lexgrid"):
        rest = (saving if runs_out else "sleep 0.5") if name == "lexgrid" else ""
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >> calls\n{rest}\n')
        (tmp_path / name).chmod(0o755)
    slurm = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "7", "SLURMD_NODENAME": "slurms-name"}
    subprocess.run(["bash", "-c", recipe], cwd=tmp_path, env=slurm, timeout=60)
    calls = (tmp_path / "calls").read_text()
    assert calls.endswith("saved\nscontrol requeue 7\n") if runs_out else "scontrol" not in calls
    assert re.search("srun .*--cpus-per-task=16 --exclude=slurms-name .*ray start", calls)


def test_the_tested_versions_are_within_the_declared_bounds_and_private_interfaces_have_an_upper_one():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    bounds = {each.name: each.specifier for each in map(Requirement, declared) if not each.marker}
    assert [name for name, bound in bounds.items() if version(name) not in bound] == []
    for name in ("torch", "sacrebleu", "uroman"):
        tested = Version(version(name))
        assert f"{tested.major}.{tested.minor + 1}" not in bounds[name]
    generated = Path(sentencepiece.__file__).with_name("sentencepiece_model_pb2.py").read_text()
    for needed in re.findall(r"Protobuf Python Version: (\S+)", generated):  # before 0.2.3 it names none
        assert Version(next(iter(bounds["protobuf"])).version) >= Version(needed)
