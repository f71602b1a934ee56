"""Which of the languages that a file declares are the two that the grid asks for."""

from collections.abc import Collection, Iterable

from preprocess.errors import DataError
from preprocess.readers.base import Reading
from preprocess.text.language_names import names_language
from preprocess.text.languages import OFTEN_PLAIN, code_language, fits, fitting, parsed

CHOOSE_VARIETY = "write one of them in the grid, or add checked: true to the source to mix them"


def declared(written: str) -> str:
    """The code of a language that a file declares by code or by name."""
    return written if parsed(written) else names_language(written) or written


def meant_codes(reading: Reading, units: Iterable[Collection[str]]) -> tuple[list[str], list[str]]:
    """The file's codes for the source language and for the target, best first, from the codes of each unit."""
    (language, target), units = reading.codes, list(units)
    own = [unit for unit in units if fitting(language, unit) or len(unit) < 2] or units
    codes = all_codes(own)
    # Between two varieties of one language, the code that says more chooses first.
    if len(fitting(language, codes)) > len(fitting(target, codes)):
        targets = _meant(target, codes, reading)
        return _meant(language, [code for code in codes if code not in targets], reading), targets
    sources = _meant(language, codes, reading)
    return sources, _meant(target, [code for code in codes if code not in sources], reading)


def all_codes(units: Iterable[Collection[str]]) -> list[str]:
    return list(dict.fromkeys(code for unit in units for code in unit if code))


def no_pair(reading: Reading, units: Iterable[Collection[str]]) -> DataError:
    wanted, held = " and ".join(reading.codes), sorted(all_codes(units))
    return DataError(f"{reading.file}: no unit has both {wanted}; its languages are {held}")


def _meant(wanted: str, codes: list[str], reading: Reading) -> list[str]:
    best = fitting(wanted, codes)
    if reading.source.checked:
        return [*best, *(code for code in codes if fits(wanted, code))]
    if len(languages := {*map(code_language, best)}) > 1:
        raise DataError(f"{reading.file}: {' and '.join(best)} could each be {wanted}; {CHOOSE_VARIETY}")
    alike = (*languages, *OFTEN_PLAIN) if code_language(wanted) in languages else languages
    return [*best, *(code for code in codes if fits(wanted, code) and code_language(code) in alike)]
