"""A workbook's numbers, dates and times as its cells show them in English."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

from preprocess.readers.tables.columns import Shown

_LOCAL_DATE = "mm-dd-yy"  # each computer shows it in its own way
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')
_DIGITS = re.compile(r"[0#?](?:[0#?,./ -]*[0#?])?(?:[Ee][+-]0+|(?<=/)\d+)?|(?i:general)|@")


def as_shown(value: float | date | time | timedelta, form: str) -> str:
    if not isinstance(value, int | float):
        return _date_or_time(value, form)
    sections = form.split(";")
    place = 1 if value < 0 and sections[1:] else 2 if value == 0 and sections[2:] else 0
    hidden = _LITERAL.sub(lambda literal: "\0" * len(literal[0]), section := sections[place])
    text = _literal(section)
    if found := _DIGITS.search(hidden):
        digits = _digits(abs(Decimal(str(value))) * 100 ** hidden.count("%"), found[0])
        text = _literal(section[: found.start()]) + digits + _literal(section[found.end() :])
    shown = Shown(("-" if value < 0 and not place else "") + text.strip())
    shown.value = value
    return shown


def _literal(form: str) -> str:
    """Quoted text and a currency's sign stay. Colours and padding go."""
    return _LITERAL.sub(lambda found: "".join(filter(None, found.groups())), form)


def _digits(number: Decimal, form: str) -> str:
    whole, _, decimals = form.upper().partition("E")[0].partition(".")
    if form[0] not in "0#?":
        return str(number).lower()
    if "/" in form:
        units = int(number) if " " in form else 0
        part = Fraction(number - units).limit_denominator(10 ** len(form.partition("/")[2]) - 1)
        return " ".join(map(str, filter(None, [units, part]))) or "0"
    if "E" in form.upper():
        return f"{float(number):.{len(decimals)}E}"
    units_text, _, rest = f"{number.quantize(Decimal(10) ** -len(decimals), ROUND_HALF_UP):f}".partition(".")
    written = f"{int(units_text):,}" if "," in whole else units_text.lstrip("0").zfill(whole.count("0"))
    for place, sign in enumerate(reversed(whole)):  # as in a telephone number
        written = f"{written[:-place]}{sign}{written[-place:]}" if sign in " -" else written
    rest = rest.rstrip("0").ljust(decimals.count("0"), "0")
    return f"{written}.{rest}" if rest else written


def _date_or_time(value: date | time | timedelta, form: str) -> str:
    from xlsx2html.format import dt

    form = re.sub(r"\[\$[^\]]*\]", "", form.split(";")[0])
    if isinstance(value, timedelta):
        return dt.format_timedelta(value, form)
    if isinstance(value, time):
        return dt.format_time(value, form, locale="en")
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return str(moment.date()) if form == _LOCAL_DATE else dt.format_datetime(moment, form, locale="en")
