"""Results from a CSV: one that `lexgrid results` wrote, or figures from a paper."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from preprocess.text.languages import names_language
from preprocess.text.sizes import format_size, parse_size
from results_store.analysis.results import Result
from results_store.errors import StoreError
from results_store.report.kinds.registry import likely_kind
from results_store.scoring.imported import Definition
from results_store.scoring.registry import METRICS
from results_store.scoring.scorer import RESULT_COLUMNS, SIGNATURE, BleuSettings, Scorer
from results_store.storage.records import ScoreRecord
from results_store.studies.naming import axis_text


def read_results(text: str, name: str, variants: Collection[str] = ()) -> list[Result]:
    """Every column that `lexgrid results` does not reserve is an axis. `name` is for messages.

    A column is a variant of a metric if it is among `variants`, or if another holds its signature.
    """
    rows = list(_rows(text, name, variants))
    if not rows:
        raise StoreError(f"{name}: there is no result under the header; add a row for each score")
    used = {(row["experiment"], column) for _, row in rows for column, value in row.items() if value}
    results, seen, metrics = [], dict[object, str](), _metrics(rows[0][1], variants)
    reserved = {*RESULT_COLUMNS, *metrics, *(metric + SIGNATURE for metric in metrics)}
    for place, row in rows:
        axes = {key: _axis(row[key]) for key in row if key not in reserved and (row["experiment"], key) in used}
        results.append(result := _result(row, axes, metrics, place))
        key = (result.experiment, result.language, result.scope, str(axes), result.seed)
        if seen.setdefault(key, place) != place:
            raise StoreError(f"{place}: this repeats {seen[key]}; remove one, or add a seed column")
    return results


def _metrics(header: Collection[str], variants: Collection[str]) -> list[str]:
    return [column for column in header if column in (*METRICS, *variants) or column + SIGNATURE in header]


def _rows(text: str, name: str, variants: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    reader = csv.reader(io.StringIO(text), strict=True)
    try:
        header = [heading.strip() for heading in next(reader, [])]
        if not {"experiment", "language"} <= set(header) or not _metrics(header, variants):
            raise StoreError(
                f"{name}:1: the header must name experiment, language and a metric ({', '.join(METRICS)}), with commas"
            )
        if len(set(named := [*filter(None, header)])) < len(named):
            raise StoreError(f"{name}:1: two columns have the same name; rename one")
        for cells in reader:
            if any(values := [re.sub(r"^'(?=[-=+@])", "", cell.strip()) for cell in cells]):
                if len(values) != len(header):
                    raise StoreError(f"{name}:{reader.line_num}: {len(values)} fields; the header has {len(header)}")
                yield f"{name}:{reader.line_num}", dict(zip(header, values, strict=True))
    except csv.Error as error:
        raise StoreError(f"{name}:{reader.line_num}: this is not valid CSV ({error}); check its quotes") from None


def _axis(text: str) -> str:
    """As lexgrid prints it: `4k` for `4K` and `4000`, `0` for `0.0`."""
    if text.endswith(("K", "000")):
        with suppress(ValueError):
            return format_size(parse_size(text))
    return axis_text(float(text)) if re.fullmatch(r"\d+\.\d+|[\d.]+e-\d+", text) and text.count(".") < 2 else text


def _result(row: Mapping[str, str], axes: dict[str, str], metrics: Collection[str], place: str) -> Result:
    def number(column: str) -> float:
        try:
            if math.isfinite(value := float(row[column])):
                return value
        except ValueError:
            pass
        raise StoreError(f'{place}: {column} is "{row[column]}"; give a number such as 12.34, or leave it empty')

    if not row["experiment"] or not row["language"]:
        raise StoreError(f"{place}: the experiment or the language is empty; fill it in")
    signature, (outward, target) = row.get("signature", ""), _way(row)
    return Result(
        experiment=row["experiment"],
        kind=row.get("kind") or likely_kind(row["experiment"], axes),
        trial=row.get("trial") or place,
        language=row["language"],
        test_set=row.get("test_set") or "test",
        axes=axes,
        seed=int(number("seed")) if row.get("seed") else None,
        bleu=BleuSettings(tokenize="char" if "tok:char" in signature else "13a"),
        test={
            metric: ScoreRecord(
                score=number(metric), signature=signature if metric == "bleu" else row.get(metric + SIGNATURE, "")
            )
            for metric in metrics
            if row.get(metric)
        },
        dev={"bleu": ScoreRecord(score=number("dev_bleu"), signature="")} if row.get("dev_bleu") else {},
        scorers={name: scorer for name in metrics if (scorer := _scorer(name, row.get(name + SIGNATURE, "")))},
        outward=outward,
        target=target,
    )


def _scorer(name: str, signature: str) -> Scorer | None:
    """Of a column whose signature says that it is counted otherwise than BLEU: in other units, or downwards."""
    if signature.startswith("imported:"):
        return Scorer(name, imported=Definition.signed(name, signature))
    return Scorer("ter") if "|asian:" in signature else None


def _way(row: Mapping[str, str]) -> tuple[bool, str]:
    """Whether the row's language is the one written, and the other language if the row says."""
    source, written, direction = (row.get(key, "") for key in ("source_language", "target_language", "direction"))
    if written and (names_language(written) or written) == (names_language(row["language"]) or row["language"]):
        return True, source
    if not written and direction.lower().startswith("from-"):
        return True, direction.partition("-")[2]
    return False, written
