"""The product patches no library and uses only Ray's public names, so that it runs on a range of releases."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("orchestrator", "trainables", "results_store", "preprocess")
FORBIDDEN = re.compile(
    r"""
    \b(import|from)\ (unittest|mock)\b
    | \b(ray|tune)(\.\w+)*\._[a-z]        # a private module or attribute, even in a string
    | \bfrom\ ray\S*\ import\ (\([^)]*|.*)\b_[a-zA-Z]
    | \b_private/
    | [(\s]_[a-z]\w*=                     # an argument such as _temp_dir
    """,
    re.VERBOSE,
)


def test_the_product_uses_no_mock_and_no_private_part_of_ray():
    sources = [ROOT / "lexgrid.py", *(path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))]
    found = {path: use[0] for path in sources if (use := FORBIDDEN.search(path.read_text(encoding="utf-8")))}
    assert not found
