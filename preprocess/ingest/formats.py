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
    """For `init`. It gives a table's first rows, or the language codes that any other file declares."""
    is_table: bool = False
    names_columns: bool = False
    """Whether a table's columns always have names, which are then the first row of its preview."""
    is_read_by_line: bool = True

    def function(self, name: str) -> Callable[..., Any]:
        return getattr(import_module(f"preprocess.readers.{self.module}"), name)


_DELIMITED = FileFormat(module="tables.delimited", read="read_delimited", preview="first_rows", is_table=True)
_STRUCTURED = FileFormat(
    module="tables.structured", read="read_structured", preview="first_records", is_table=True, names_columns=True
)
_GETTEXT = FileFormat(module="gettext", read="read_gettext", preview="catalogue_languages")

FORMATS = {
    "tsv": _DELIMITED,
    "csv": _DELIMITED,
    "xlsx": FileFormat(
        module="tables.workbook", read="read_workbook", preview="first_rows", is_table=True, is_read_by_line=False
    ),
    "jsonl": _STRUCTURED,
    "parquet": replace(_STRUCTURED, is_read_by_line=False),
    "tmx": FileFormat(module="markup.tmx", read="read_tmx", preview="tmx_languages", is_read_by_line=False),
    "xliff": FileFormat(module="markup.xliff", read="read_xliff", preview="xliff_languages", is_read_by_line=False),
    "xml": FileFormat(module="markup.any_xml", read="read_xml", preview="xml_languages", is_read_by_line=False),
    "po": _GETTEXT,
    "mo": replace(_GETTEXT, is_read_by_line=False),
}
OTHER_SUFFIXES = {
    "xlsm": "xlsx",
    **dict.fromkeys(("json", "ndjson"), "jsonl"),
    **dict.fromkeys(("xlf", "sdlxliff", "mqxliff"), "xliff"),
}
SIDE_FORMATS = ("text", "sgml", "tags", "table")
"""Those of `source` and `target`, which hold one language each."""
TABBED = (".txt", ".tab")
"""As a `file`, these are TSV."""
ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_UNREADABLE = {
    "xls xlsb ods numbers": "a spreadsheet, but not in .xlsx; save it as .xlsx or CSV",
    "doc docx odt rtf pages pdf pptx epub": "a document, not aligned sentences; copy them into two columns of a sheet",
    "htm html": "a web page; download the corpus's own file, or copy its sentences into two columns of a sheet",
    "srt vtt ass": "subtitles, which are aligned by time; align their sentences first, and save them as TSV",
    "7z rar zst lz4": "packed in a way that lexgrid does not open; unpack it first",
    "arrow feather pkl pickle npy npz db sqlite h5": "a program's own data; export it as Parquet, JSON Lines or CSV",
    "png jpg jpeg gif mp3 wav flac mp4": "a picture or a recording; give its text",
    "bin idx model": "a model or binarised data; give the text that it was made from",
}
UNREADABLE = {f".{suffix}": cause for suffixes, cause in _UNREADABLE.items() for suffix in suffixes.split()}
"""What a file with such a suffix is, and the remedy."""

if TYPE_CHECKING:  # a type checker takes no Literal that is computed
    Format = str
else:
    Format = Literal[(*FORMATS, *SIDE_FORMATS)]
