"""One small corpus in four languages, to lay out as files."""

import json
from xml.sax.saxutils import escape

from tests.support.project import CASES

FILES = CASES / "files"
TEXT = {
    language: (FILES / path).read_text().splitlines()
    for language, path in {
        "en": "sgm/train.en",
        "de": "sgm/train.de",
        "gu": "test-only/train.gu",
        "hi": "refs/train.hi",
    }.items()
}
EN, DE, GU, HI = ("\n".join(lines) + "\n" for lines in TEXT.values())
TRAIN = {"train.gu": GU, "train.en": EN}
TRAINED = {"gu train": "train.gu train.en"}


def table(form, head=""):
    return head + "".join(
        form.format(n=n, **dict(zip(TEXT, row, strict=True))) + "\n"
        for n, row in enumerate(zip(*TEXT.values(), strict=True))
    )


def rows(*languages):
    return [*zip(*(TEXT[language] for language in languages), strict=True)]


def vocabulary(text, form):
    words = sorted({word for word in text.split() if len(word) > 3})[:15]
    return "".join(form.format(word=word, rank=rank, count=99 - rank) + "\n" for rank, word in enumerate(words))


def sgml(text):
    return (
        "<srcset><doc docid='a'>\n"
        + "".join(f"<seg id='{n}'>{line}</seg>\n" for n, line in enumerate(text.splitlines()))
        + "</doc></srcset>"
    )


def catalogue(pairs, *header):
    """A gettext catalogue of these translations and messages."""
    entries = [("".join(f"{line}\n" for line in header), ""), *pairs]
    return "".join(f"msgid {_quoted(message)}\nmsgstr {_quoted(text)}\n\n" for text, message in entries)


def _quoted(text):
    return json.dumps(text, ensure_ascii=False)


def memory(units):
    """TMX, from each unit's texts by their codes."""
    sides = (
        "".join(f'<tuv xml:lang="{code}"><seg>{escape(text)}</seg></tuv>' for code, text in unit.items())
        for unit in units
    )
    return f"<tmx><body>{''.join(f'<tu>{each}</tu>' for each in sides)}</body></tmx>"


def halves(text):
    lines = text.splitlines(keepends=True)
    return "".join(lines[:20]), "".join(lines[20:])
