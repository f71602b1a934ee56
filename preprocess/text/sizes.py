"""Sizes as people write them: 500, 4k, 4K or 4000."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import BeforeValidator, Field

_SUFFIXES = {"": 1, "k": 1000, "m": 1_000_000}


def parse_size(value: object) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([km]?)", str(value).lower())
    size = Decimal(match[1]) * _SUFFIXES[match[2]] if match else None
    if size is None or size % 1:
        raise ValueError(f'"{value}" is not a size; write a whole number, such as 500, 4k or 4000')
    return int(size)


def size_or(word: str) -> BeforeValidator:
    """For a setting that is a size or one word."""

    def parse(value: object) -> int | str:
        try:
            return word if str(value).lower() == word else parse_size(value)
        except ValueError as error:
            raise ValueError(f"{error}, or {word}") from None

    return BeforeValidator(parse)


def format_size(size: int) -> str:
    return f"{size // 1000}k" if size and size % 1000 == 0 else str(size)


Size = Annotated[int, BeforeValidator(parse_size)]
PositiveSize = Annotated[Size, Field(gt=0)]
