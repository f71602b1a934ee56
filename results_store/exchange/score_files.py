"""The files of sentence scores that outside metrics write: `comet-score`'s JSON, and plain columns."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from results_store.errors import StoreError
from results_store.exchange.texts import HYPOTHESES_SUFFIX, REFERENCES_FILE, SOURCES_FILE, plain
from results_store.scoring.metric import Scores


@dataclass(frozen=True)
class Scored:
    """One translation's scores, with the text that they are of."""

    place: str
    stem: str
    """The stem of the translation's file, which is a digest of what was exported."""
    sources: list[str]
    hypotheses: list[str]
    references: list[str] | None
    """The references, or None for a metric that uses none."""
    scores: Scores
    is_comet: bool


class _Segment(BaseModel):
    src: str
    mt: str
    ref: str | None = None
    score: float = Field(alias="COMET", allow_inf_nan=False)


def score_files(name: str, path: Path) -> Iterator[Scored]:
    """Read the scores of this name from the exported folder, or from one JSON file."""
    if not path.exists():
        raise StoreError(f"there is no {path}; give the folder that `lexgrid scores export` wrote")
    files = [path] if path.is_file() else sorted(each for each in path.rglob("*") if each.is_file())
    is_empty = True
    for file in files:
        if file == path or file.name == f"{name}.json" or file.name.endswith(f".{name}.json"):
            is_empty = False
            yield from _comet(file)
        elif (stem := _column_stem(file, name)) is not None:
            is_empty = False
            yield _column(file, file.with_name(stem + HYPOTHESES_SUFFIX))
    if is_empty:
        raise StoreError(
            f"{path} holds no scores called {name}; name comet-score's output {name}.json, or write the scores of each "
            f"X{HYPOTHESES_SUFFIX} into X.{name}, one number a line"
        )


def _column_stem(file: Path, name: str) -> str | None:
    """Return `X` for a file called `X.NAME` or `X.hyp.NAME.txt`, and None for any other."""
    stem = file.name.removesuffix(".txt")
    return stem.removesuffix(f".{name}").removesuffix(HYPOTHESES_SUFFIX) if stem.endswith(f".{name}") else None


def _comet(file: Path) -> Iterator[Scored]:
    try:
        systems = TypeAdapter(dict[str, list[_Segment]]).validate_json("\n".join(_lines(file)))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{f'sentence {part + 1}' if isinstance(part, int) else part}: " for part in first["loc"])
        raise StoreError(
            f"{file}: {where}{first['msg'].lower()}; give the JSON that `comet-score --to_json` writes"
        ) from None
    if not systems:
        raise StoreError(f"{file}: it holds no scores; run comet-score again")
    for key, own in systems.items():
        sources, hypotheses = plain(each.src for each in own), plain(each.mt for each in own)
        references = plain(each.ref or "" for each in own) if any(each.ref is not None for each in own) else None
        scores = np.array([each.score for each in own])
        yield Scored(f"{file}, {key}", Path(key).stem, sources, hypotheses, references, scores, is_comet=True)


def _column(file: Path, translation: Path) -> Scored:
    texts = [translation.with_name(SOURCES_FILE), translation, translation.with_name(REFERENCES_FILE)]
    if absent := [each for each in texts if not each.is_file()]:
        raise StoreError(f"{file}: there is no {absent[0]} to say what it scores; keep it beside the exported files")
    sources, hypotheses, references = (plain(_lines(each)) for each in texts)
    cells = [(number, text) for number, line in enumerate(_lines(file), 1) if (text := line.strip())]
    if cells and cells[0][1].strip('"')[:1].isalpha() and cells[0][1].lower() not in ("nan", "inf", "none", "null"):
        del cells[0]  # a heading
    scores = [_number(text, f"{file}:{number}") for number, text in cells]
    if len(scores) != len(hypotheses):
        raise StoreError(
            f"{file} has {len(scores)} scores, and {translation.name} has {len(hypotheses)} lines; give one a line"
        )
    return Scored(str(file), translation.stem, sources, hypotheses, references, np.array(scores), is_comet=False)


def _number(text: str, place: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text.strip('"'))):
            return value
    raise StoreError(f'{place}: "{text[:40]}" is no score; give one number a line, such as 0.85')


def _lines(file: Path) -> list[str]:
    try:
        return file.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    except UnicodeDecodeError:
        raise StoreError(f"{file}: this is not UTF-8; save it as UTF-8") from None
