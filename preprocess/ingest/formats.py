"""The formats of a source's `file`, by their suffix. A new one is a module in `readers`, and an entry here."""

from typing import TYPE_CHECKING, Literal, NamedTuple


class FileFormat(NamedTuple):
    module: str
    """The name of its module in `preprocess.readers`, which cannot be imported here as it imports this table.

    The module has two functions of a `Reading`. `read` yields the pairs. `preview` gives `init` a table's first rows,
    or the language codes that any other file declares.
    """
    is_table: bool = False
    names_columns: bool = False
    """Whether a table's columns always have names, which are then the first row of its preview."""
    is_read_by_line: bool = True


FORMATS = {
    "tsv": FileFormat("tables.delimited", is_table=True),
    "csv": FileFormat("tables.delimited", is_table=True),
    "xlsx": FileFormat("tables.workbook", is_table=True, is_read_by_line=False),
    "jsonl": FileFormat("tables.structured", is_table=True, names_columns=True),
    "parquet": FileFormat("tables.structured", is_table=True, names_columns=True, is_read_by_line=False),
    "tmx": FileFormat("markup.tmx", is_read_by_line=False),
    "xliff": FileFormat("markup.xliff", is_read_by_line=False),
    "xml": FileFormat("markup.any_xml", is_read_by_line=False),
    "po": FileFormat("gettext"),
    "mo": FileFormat("gettext", is_read_by_line=False),
}
OTHER_SUFFIXES = {
    "xlsm": "xlsx",
    **dict.fromkeys(("json", "ndjson"), "jsonl"),
    **dict.fromkeys(("xlf", "sdlxliff", "mqxliff"), "xliff"),
}
SIDE_FORMATS = ("text", "sgml", "tags", "table")
"""The formats of `source` and `target`, which hold one language each."""
TABBED = (".txt", ".tab")
"""A `file` with one of these suffixes is TSV."""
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
