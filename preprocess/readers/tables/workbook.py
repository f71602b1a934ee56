"""Excel workbooks. A formula gives the result that was saved with it; neither it nor a macro is ever run."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from typing import Any

from preprocess.errors import BrokenFileError, DataError
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading, Records
from preprocess.readers.files import SizeLimit, checked_length, open_bytes
from preprocess.readers.markup.elements import check_limits
from preprocess.readers.tables.columns import NoValue
from preprocess.readers.tables.number_formats import as_shown
from preprocess.readers.tables.rows import table_records, typical_rows
from preprocess.text.tables import LOOK_AHEAD, Row

_MOST_ROWS = 1 << 20  # Excel's own limit
_MOST_COLUMNS = 512
_AS_CSV = "save the sheet as CSV"


def read(reading: Reading) -> Records:
    return table_records(_rows(reading), reading)


def preview(reading: Reading) -> list[list[str]]:
    return typical_rows(_rows(reading))


def filled_sheets(file: Location) -> list[str]:
    """The names of the sheets that hold something and are not hidden."""
    with _opened(file) as (book, _):
        return _filled(book)


def _rows(reading: Reading) -> Iterator[Row]:
    """Yield rows of one width. A cell beyond those of the first rows is a note in the margin."""
    with _opened(reading.file) as (values, formulas):
        name = _chosen_sheet(values, reading)
        rows = _texts(values[name], formulas[name], reading.file)
        first = list(islice(rows, LOOK_AHEAD))
        width = max((len(cells) for _, cells in first), default=0)
        yield from ((number, [*cells, *[""] * width][:width]) for number, cells in chain(first, rows))


def _chosen_sheet(book: Any, reading: Reading) -> str:
    wanted, names = reading.source.sheet, [sheet.title for sheet in book.worksheets]
    if wanted and wanted not in names:
        raise DataError(f'{reading.file}: has no sheet "{wanted}"; choose from {names}')
    chosen = [wanted] if wanted else _filled(book) or names[:1]
    if len(chosen) != 1:
        raise DataError(f"{reading.file}: has the sheets {chosen}; name one as the source's sheet")
    return chosen[0]


def _filled(book: Any) -> list[str]:
    shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    return [
        sheet.title for sheet in shown if any(cell.value for row in islice(_cells(sheet), _MOST_ROWS) for cell in row)
    ]


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs state too few rows, and openpyxl would believe them
    return (row[:_MOST_COLUMNS] for row in sheet.iter_rows())


def _texts(values: Any, formulas: Any, file: Location) -> Iterator[Row]:
    limit, size = SizeLimit(file), 0
    for number, row in enumerate(zip(_cells(values), _cells(formulas), strict=True), 1):
        if number > _MOST_ROWS:
            raise DataError(f"{file}: a sheet has over {_MOST_ROWS:,} rows, which no workbook can; {_AS_CSV}")
        cells = [checked_length(_text(*cell), f"{file}:{number}") for cell in zip(*row, strict=True)]
        while cells and not cells[-1].strip():
            cells.pop()
        limit.check(size := size + sum(map(len, cells)), _AS_CSV)  # any number of cells may share one stored text
        if cells:
            yield number, cells


def _text(cell: Any, formula: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if cell.data_type == "e" or (value is None and formula.data_type == "f" and cell.data_type != "str"):
        return NoValue(value or formula.value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str | None):
        return unescape(value or "")
    return as_shown(value, cell.number_format)


@contextmanager
def _opened(file: Location) -> Iterator[tuple[Any, Any]]:
    """The workbook with its formulas' results, and with the formulas: only that tells a blank from a lost result."""
    from openpyxl import load_workbook

    with open_bytes(file) as stream, ExitStack() as stack:
        try:
            _check_parts(zipfile.ZipFile(stream), file)
            with warnings.catch_warnings(action="ignore"):  # of the styles and extensions that it leaves out
                values, formulas = (
                    stack.enter_context(
                        closing(load_workbook(stream, read_only=True, data_only=saved, keep_links=False))
                    )
                    for saved in (True, False)
                )
            yield values, formulas
        except DataError:
            raise
        except Exception as error:  # openpyxl has no class of its own for a damaged file
            raise BrokenFileError(
                f"{file}: cannot be read as a workbook ({error}); open it, and save it as .xlsx without a password"
            ) from None


def _check_parts(archive: zipfile.ZipFile, file: Location) -> None:
    """Check the sizes of a workbook's parts before openpyxl holds some of them in memory."""
    SizeLimit(file).check(sum(part.file_size for part in archive.infolist()), _AS_CSV)
    for part in archive.infolist():
        if part.filename.endswith((".xml", ".rels")):
            with archive.open(part) as stream:
                check_limits(stream, file, records=("row", "si", "c"))
