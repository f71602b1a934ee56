"""A file named `.xml`, whose outermost element says which format it has."""

from collections.abc import Callable

from preprocess.errors import DataError
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading, Records
from preprocess.readers.markup import tmx, wmt, xliff
from preprocess.readers.markup.elements import root_name

_Format = tuple[Callable[[Reading], Records], Callable[[Reading], list[str]]]
_BY_ROOT: dict[str, _Format] = {
    "dataset": (wmt.read_wmt, wmt.wmt_languages),
    "tmx": (tmx.read_tmx, tmx.tmx_languages),
    "xliff": (xliff.read_xliff, xliff.xliff_languages),
}
_ONE_SIDE = ("mteval", "srcset", "refset", "tstset")


def read_xml(reading: Reading) -> Records:
    return _format(reading)[0](reading)


def xml_languages(reading: Reading) -> list[str]:
    return _format(reading)[1](reading)


def is_one_side(file: Location) -> bool:
    return root_name(file) in _ONE_SIDE


def _format(reading: Reading) -> _Format:
    (file,) = reading.locations
    if (root := root_name(file)) in _BY_ROOT:
        return _BY_ROOT[root]
    if root in _ONE_SIDE:
        raise DataError(f"{file}: holds one language; give it and its translation as {{source: A, target: B}}")
    raise DataError(f"{file}: XML that starts with <{root}> is not WMT's, IWSLT's, TMX or XLIFF; convert it to TSV")
