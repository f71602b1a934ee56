"""A file named `.xml`, whose outermost element says which format it has."""

from types import ModuleType

from preprocess.errors import DataError
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading, Records
from preprocess.readers.markup import tmx, wmt, xliff
from preprocess.readers.markup.elements import root_name

_BY_ROOT = {"dataset": wmt, "tmx": tmx, "xliff": xliff}
_ONE_SIDE = ("mteval", "srcset", "refset", "tstset")


def read(reading: Reading) -> Records:
    return _reader(reading.file).read(reading)


def preview(reading: Reading) -> list[str]:
    return _reader(reading.file).preview(reading)


def is_one_side(file: Location) -> bool:
    return root_name(file) in _ONE_SIDE


def _reader(file: Location) -> ModuleType:
    if (root := root_name(file)) in _BY_ROOT:
        return _BY_ROOT[root]
    if root in _ONE_SIDE:
        raise DataError(f"{file}: holds one language; give it and its translation as {{source: A, target: B}}")
    raise DataError(f"{file}: XML that starts with <{root}> is not WMT's, IWSLT's, TMX or XLIFF; convert it to TSV")
