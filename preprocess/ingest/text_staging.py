"""Raw monolingual text into Parquet shards: a sentence in each row, and otherwise unchanged."""

from collections.abc import Iterable, Iterator

from preprocess.corpus.shards import SHARD_ROWS, Destination, Rows, row_hashes, rows_digest, text_table
from preprocess.errors import DataError
from preprocess.ingest.vetting import check_text
from preprocess.readers.aligned import sides
from preprocess.readers.base import Reading
from preprocess.readers.files import source_lines
from preprocess.readers.tables.columns import matches
from preprocess.text.languages import canonical_language

_SHARD_CHARACTERS = 10_000_000
_REMEDIES = {
    "columns: [NAME]": "column: NAME",
    "check columns and separator": "correct `column`",
    "; or add skip_invalid: true to drop and count such pairs": "",
    ", or add skip_ragged: true to drop such rows": "",
    "add header: true, or header: false if it is a pair": "give `column` as its heading, or remove the row",
}
"""The readers' advice for a corpus, and what takes its place for a source that lacks those keys."""


def stage_text(reading: Reading, destination: Destination, *, paragraphs: bool) -> Rows:
    hashes, count = list[bytes](), 0
    for number, lines in enumerate(vetted_text(reading, paragraphs=paragraphs)):
        try:
            table = text_table(source=lines)
        except UnicodeEncodeError as error:
            raise DataError(f"{reading.file}: {error.object[:60]!r} holds half a character; mend it") from None
        destination.shard(number).write(table)
        hashes.append(row_hashes(table))
        count += len(lines)
    return Rows(rows_digest(hashes), read=count, kept=count)


def vetted_text(reading: Reading, *, paragraphs: bool) -> Iterator[list[str]]:
    """Yield a shard's worth of lines at a time, for a launch and for `init`. The first that have text are checked."""
    has_text, lines = False, _lines(reading)
    for chunk in _chunks(split_sentences(lines, reading.languages[0]) if paragraphs else lines):
        if not has_text and (has_text := any(map(str.strip, chunk))) and not reading.source.checked:
            check_text(chunk, reading)
        yield chunk
    if not has_text:
        raise DataError(f"{reading.file} holds no text; give a file that does")


def _lines(reading: Reading) -> Iterator[str]:
    try:
        yield from sides(reading.with_keys(separator="\0") if _is_one_column(reading) else reading)[0][1]
    except DataError as error:
        message = str(error)
        for advice, own in _REMEDIES.items():
            message = message.replace(advice, own)
        raise type(error)(message) from None


def _is_one_column(reading: Reading) -> bool:
    """Whether a CSV has no heading but its text's. A spreadsheet that parts cells by semicolons leaves commas bare."""
    if reading.file.named_format != "csv":
        return False
    headings = [each for each in reading.source.columns if isinstance(each, str)] or ["text", "sentence"]
    return bool(matches(next(source_lines(reading.file, reading), "").strip('"'), headings))


def split_sentences(paragraphs: Iterable[str], language: str) -> Iterator[str]:
    from sentencex import segment

    base = canonical_language(language).partition("_")[0]
    for line in (line for paragraph in paragraphs for line in paragraph.split("\n")):
        yield from filter(None, map(str.strip, segment(base, line)))


def _chunks(lines: Iterable[str]) -> Iterator[list[str]]:
    chunk, size = list[str](), 0
    for line in lines:
        chunk.append(line.replace("\n", " "))  # as a table's cell may hold one
        if (size := size + len(line)) > _SHARD_CHARACTERS or len(chunk) == SHARD_ROWS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
