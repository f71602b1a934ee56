"""The formats of a source's `file`, by their suffix. A new one is a module in `readers`, and an entry here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal


@dataclass(frozen=True, kw_only=True)
class FileFormat:
    """Functions are given by name, since readers import the `Source` that this table checks. Each takes a `Reading`."""

    module: str
    """In `preprocess.readers`."""
    read: str
    """Yields the pairs."""
    preview: str
    """For `init`. It gives a table's first rows, or the languages that any other file declares."""
    is_table: bool = False
    names_columns: bool = False
    """Whether a table's columns always have names, which are then the first row of its preview."""
    is_read_by_line: bool = True

    def function(self, name: str) -> Callable[..., Any]:
        return getattr(import_module(f"preprocess.readers.{self.module}"), name)


_DELIMITED = FileFormat(module="delimited", read="read_delimited", preview="first_rows", is_table=True)
_STRUCTURED = FileFormat(
    module="structured", read="read_structured", preview="first_records", is_table=True, names_columns=True
)
_GETTEXT = FileFormat(module="gettext", read="read_gettext", preview="catalogue_languages")

FORMATS = {
    "tsv": _DELIMITED,
    "csv": _DELIMITED,
    "jsonl": _STRUCTURED,
    "parquet": replace(_STRUCTURED, is_read_by_line=False),
    "tmx": FileFormat(module="tmx", read="read_tmx", preview="tmx_languages", is_read_by_line=False),
    "po": _GETTEXT,
    "mo": replace(_GETTEXT, is_read_by_line=False),
}

if TYPE_CHECKING:  # a type checker takes no Literal that is computed
    Format = str
else:
    Format = Literal[tuple(FORMATS)]
