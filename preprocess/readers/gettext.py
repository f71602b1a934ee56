"""gettext catalogues. The messages are the target side, unless the catalogue is a translation into the target."""

import gettext
import re
import struct
from statistics import mode
from typing import Any

from preprocess.errors import DataError
from preprocess.ingest.sources import codec_name
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.files import INVALID, open_bytes, read_lines, source_lines
from preprocess.readers.varieties import declared, meant_codes
from preprocess.text.languages import parsed

_HEADER_LINES = 1000


def read(reading: Reading) -> Records:
    catalogue = _catalogue(reading)
    codes = _languages(catalogue)
    own, is_into_target = meant_codes(reading, [codes])
    if codes and not (own or is_into_target or reading.source.checked):
        raise DataError(f"{reading.file}: its header says {codes[0]}, not {reading.codes[0]}; give another")
    singular, plural = _forms(catalogue, reading)
    for entry in catalogue:
        forms = [text for _, text in sorted(entry.msgstr_plural.items())]
        pairs = [(entry.msgstr, entry.msgid)]
        if forms:  # a language with one form has it for the plural
            by_form = {singular % len(forms): entry.msgid, plural % len(forms): entry.msgid_plural}
            pairs = [(forms[form], message) for form, message in by_form.items()]
        for translation, message in pairs:
            if entry.obsolete or "fuzzy" in entry.flags or not translation:
                yield Skipped("untranslated", [translation, message])
            else:
                yield (message, translation) if is_into_target else (translation, message)


def preview(reading: Reading) -> list[str]:
    return _languages(_catalogue(reading))


def _languages(catalogue: Any) -> list[str]:
    written = catalogue.metadata.get("Language", "")
    return [code for code in map(declared, (written, written.partition("@")[0])) if parsed(code)][:1]


def _forms(catalogue: Any, reading: Reading) -> tuple[int, int]:
    """The plural forms for one thing and for most numbers of things. Without a rule, the first and the last."""
    rule = re.search(r"\bplural\s*=([^;]+)", catalogue.metadata.get("Plural-Forms", ""))
    if not rule or rule[1].strip() == "EXPRESSION":  # as a template has it
        return 0, -1
    try:
        form = gettext.c2py(rule[1].strip())
        return form(1), mode(map(form, range(2, 101)))
    except (ValueError, ArithmeticError) as error:
        raise DataError(f"{reading.file}: its Plural-Forms is wrong ({error}); check it with msgfmt") from None


def _catalogue(reading: Reading) -> Any:
    import polib

    file = reading.file
    try:
        if reading.source.file_format == "mo":
            with open_bytes(file) as stream:
                return polib.mofile(stream.read())
        # polib would end a line at each of these.
        lines = (re.sub("[\r\v\f\x1c-\x1e\x85\u2028\u2029]", " ", line) for line in _lines(reading))
        return polib.pofile("\n".join([*lines, ""]), encoding="utf-8")
    except (OSError, ValueError, struct.error) as error:
        raise DataError(f"{file}: this is not a gettext catalogue ({error}); check it with msgfmt") from None


def _lines(reading: Reading) -> list[str]:
    """Use the header's charset only if the source's encoding fails, since editors recode and keep the header."""
    lines = list(read_lines(reading.file, reading.source.encoding, "surrogateescape"))
    stated = re.search(r"charset=(?!CHARSET)([\w-]+)", "".join(lines[:_HEADER_LINES]))
    if stated and any(map(INVALID.search, lines)):
        reading = reading.with_keys(encoding=codec_name(stated[1]))
    return list(source_lines(reading.file, reading))
