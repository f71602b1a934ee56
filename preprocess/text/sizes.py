"""Sizes as people write them: 500, 4k, 4K or 4000."""

import math
import re
from decimal import Decimal
from typing import Annotated

from pydantic import BeforeValidator, Field

SIZE_PATTERN = "^[0-9][0-9_.]*[kKmM]?$"
"""What an editor lets pass for a size."""
_SUFFIXES = {"": 1, "k": 1000, "m": 1_000_000}


def parse_size(value: object) -> int:
    if (size := _number(str(value))) is None or size != size.to_integral_value():
        raise ValueError(f'"{value}" is not a size; write a whole number, such as 500, 4k or 4000')
    return int(size)


def size_or(*words: str) -> BeforeValidator:
    """The validator of a setting that is a size or one of these words."""

    def parse(value: object) -> int | str:
        try:
            return str(value).lower() if str(value).lower() in words else parse_size(value)
        except ValueError as error:
            raise ValueError(f"{error}, or {', '.join(words)}") from None

    return BeforeValidator(parse)


def format_size(size: int) -> str:
    return f"{size // 1000}k" if size and size % 1000 == 0 else str(size)


def magnitude(value: str) -> float:
    """A key to sort sizes and shares by. `bytes` and `char` come first, and any other word last."""
    if re.fullmatch(r"\d+\.?\d*e-\d+", value):  # a small share is printed so, but no size may be
        return float(value)
    if (number := _number(value)) is not None:
        return float(number)
    return {"bytes": -1, "char": 0}.get(value, math.inf)


def _number(text: str) -> Decimal | None:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([km]?)", text.lower())
    return Decimal(match[1]) * _SUFFIXES[match[2]] if match else None


Size = Annotated[int, BeforeValidator(parse_size)]
PositiveSize = Annotated[Size, Field(gt=0)]
