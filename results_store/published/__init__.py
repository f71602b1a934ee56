"""Other people's figures, to show beside ours. Each shipped set is a CSV of scores and a JSON of the rest."""

import json
from pathlib import Path

from pydantic import BaseModel

from results_store.errors import StoreError

_FOLDER = Path(__file__).parent


class Published(BaseModel, frozen=True):
    source: str
    """A citation, or the file's name."""
    scores: str
    """The text of a results file."""
    corpora: dict[str, dict[str, int]] = {}
    """Sentence pairs, by language and split."""
    cosines: dict[str, dict[str, float]] = {}
    """Cosines between embeddings, by the labels of a row and a column."""


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.csv"))


def load_published(name: str) -> Published:
    """`name` is a path, or that of a shipped set."""
    if name in shipped_names():
        rest = json.loads((_FOLDER / f"{name}.json").read_bytes())
        return Published(scores=(_FOLDER / f"{name}.csv").read_text(encoding="utf-8"), **rest)
    if not (path := Path(name).expanduser()).is_file():
        raise StoreError(f"there is no file {path}; give a CSV of results, or one of: {', '.join(shipped_names())}")
    try:
        return Published(source=path.name, scores=path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise StoreError(f"{path}: this is not UTF-8; save it as CSV UTF-8") from None
