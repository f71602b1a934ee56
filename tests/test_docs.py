import re
from pathlib import Path

from typer.main import get_command

from orchestrator.cli import app
from tests.support.reference import key_tables

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_the_grid_reference_has_exactly_the_schemas_keys_defaults_and_meanings():
    written = [line for line in (ROOT / "docs/grid.md").read_text().split("\n") if line.startswith("| `")]
    assert written == [row for table in key_tables().values() for row in table]


def test_every_command_and_flag_is_in_the_manual():
    manual = (ROOT / "docs/commands.md").read_text()
    for name, command in get_command(app).commands.items():
        assert f"`{name}" in manual
        assert [flag for each in command.params for flag in each.opts if flag[0] == "-" and flag not in manual] == []


def test_links_lead_somewhere():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
