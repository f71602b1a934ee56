"""gettext catalogues. The messages are the target side, unless the catalogue is a translation into the target."""

import re
import struct
from typing import Any

from preprocess.errors import DataError
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.files import open_bytes, source_lines
from preprocess.text.languages import names_language


def read_gettext(reading: Reading) -> Records:
    catalogue = _catalogue(reading)
    language = _language(catalogue)
    if language not in (None, reading.language, reading.target):
        raise DataError(f"{reading.locations[0]}: its header says {language}, not {reading.language}; give another")
    for entry in catalogue:
        forms = [text for _, text in sorted(entry.msgstr_plural.items())] or [entry.msgstr]
        messages = [entry.msgid, entry.msgid_plural][-len(forms) :] if entry.msgid_plural else [entry.msgid]
        # Of several plural forms, the first and the last answer to the singular and the plural.
        for translation, message in zip([forms[0], forms[-1]], messages, strict=False):
            if entry.obsolete or "fuzzy" in entry.flags or not translation:
                yield Skipped("untranslated", [translation, message])
            else:
                yield (message, translation) if language == reading.target else (translation, message)


def catalogue_language(reading: Reading) -> str | None:
    return _language(_catalogue(reading))


def catalogue_languages(reading: Reading) -> list[str | None]:
    return [catalogue_language(reading)]


def _language(catalogue: Any) -> str | None:
    return names_language(catalogue.metadata.get("Language", "").partition("@")[0])


def _catalogue(reading: Reading) -> Any:
    import polib

    (file,) = reading.locations
    try:
        if reading.source.file_format == "mo":
            with open_bytes(file) as stream:
                return polib.mofile(stream.read())
        # polib would end a line at each of these.
        lines = (re.sub("[\r\v\f\x1c-\x1e\x85\u2028\u2029]", " ", line) for line in source_lines(file, reading))
        return polib.pofile("\n".join([*lines, ""]), encoding="utf-8")
    except (OSError, ValueError, struct.error) as error:
        raise DataError(f"{file}: this is not a gettext catalogue ({error}); check it with msgfmt") from None
