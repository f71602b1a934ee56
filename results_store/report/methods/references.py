"""BibTeX entries as a list of references for people."""

import re
import unicodedata

_ACCENTS = {"'": "\u0301", "`": "\u0300", '"': "\u0308", "^": "\u0302", "~": "\u0303", "v": "\u030c", "c": "\u0327"}


def references(bibliography: str) -> list[str]:
    """Write each entry as `Matt Post. 2018. A Call for Clarity. Proceedings of …`."""
    found = []
    for entry in re.split(r"(?m)^@", bibliography)[1:]:
        fields = {key: _plain(value) for key, value in re.findall(r"(?m)^ +(\w+) = \{(.*)\},$", entry)}
        names = (" ".join(reversed(name.split(", "))) for name in fields.pop("author").split(" and "))
        parts = [", ".join(names).replace(", others", " et al"), fields.pop("year"), fields.pop("title")]
        found.append(f"{'. '.join(parts)}. {' '.join(fields.values())}.")
    return found


def _plain(latex: str) -> str:
    text = re.sub(r"\{\\(['`\"^~vc])\{?(\w)", lambda found: found[2] + _ACCENTS[found[1]], latex)
    return unicodedata.normalize("NFC", re.sub("[{}]", "", text).replace(r"\L", "Ł").replace("--", "–"))
