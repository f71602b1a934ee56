"""Released functions, classes and methods. If a test here fails, add to `MOVES` or mend the code, never the lists.

A line is a path with its parameters, where `:` marks one that is keyword-only and `?` one that has a default. The list
of a later release holds only what it added.
"""

import ast
import inspect
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

from _lexgrid_moves import MOVES

ROOT = Path(__file__).parents[2]
RELEASED = [line for file in Path(__file__).parent.glob("interface-*.txt") for line in file.read_text().splitlines()]


def old_calls(parameters):
    """All by position, all by name, and only those that were required. Each value is its parameter's name."""
    plain = [(each.rstrip(":?"), each) for each in parameters.split(", ") if each and each[0] != "*"]
    yield [name for name, each in plain if ":" not in each], {name: name for name, each in plain if ":" in each}
    yield [], {name: name for name, _ in plain}
    yield [], {name: name for name, each in plain if "?" not in each}


def problem(line):
    path, is_callable, parameters = line.removesuffix(")").partition("(")
    try:
        found = resolve_name(path)
        for positional, named in old_calls(parameters) if is_callable else ():
            bound = inspect.signature(found).bind(*positional, **named).arguments
            if misplaced := [name for name, value in bound.items() if isinstance(value, str) and value != name]:
                return f"{path}: {misplaced[0]} has changed its place"
    except (ImportError, AttributeError, TypeError) as error:
        return f"{path}: {error}"
    return None


def test_all_that_was_released_is_importable_under_its_old_path_and_takes_its_old_arguments():
    assert len(RELEASED) > 700
    assert [*filter(None, map(problem, RELEASED))] == []


@pytest.mark.parametrize(
    "line",
    [
        "preprocess.sizes:gone()",
        "preprocess.gone:parse_size(value)",
        "preprocess.sizes:parse_size(text)",
        "preprocess.sizes:parse_size(value?)",
        "preprocess.scripts:changes(language, script)",
    ],
)
def test_a_break_would_be_noticed(line):
    assert problem(line)


def test_an_old_path_gives_the_very_thing_that_is_at_the_new_one():
    assert [old for old, new in MOVES.items() if resolve_name(old) is not resolve_name(new)] == []


def test_an_old_path_works_as_a_programs_first_import():
    program = """
from results_store.report.cells import Setting, grouped
import preprocess.sizes
from orchestrator import upkeep
print(Setting.__name__, preprocess.sizes.parse_size("4k"), upkeep.find_damage.__module__)
"""
    printed = subprocess.check_output([sys.executable, "-P", "-c", program], text=True)
    assert printed.split() == ["SeedGroup", "4000", "orchestrator.execution.damage"]


def test_lexgrid_itself_uses_no_old_path_which_would_hide_an_import_from_the_linters():
    packages = {old.partition(".")[0] for old in MOVES}
    nodes = (
        node
        for path in [ROOT / "lexgrid.py", *(path for package in packages for path in (ROOT / package).rglob("*.py"))]
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom)
    )
    used = {
        f"{node.module}{end}" for node in nodes for each in node.names for end in ("", f".{each.name}", f":{each.name}")
    }
    assert used & MOVES.keys() == set()
