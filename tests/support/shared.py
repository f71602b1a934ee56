"""Real corpora and acceptance grids, which lie beside the checkout where they are present."""

from pathlib import Path

import pytest


def shared_file(name):
    path = Path(__file__).parents[3] / "shared" / name
    if not path.exists():
        pytest.skip(f"no ../shared/{name}")
    return path
