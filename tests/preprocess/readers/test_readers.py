import bz2
import csv
import gzip
import io
import json
import re
from xml.sax.saxutils import escape

import polib
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from preprocess.errors import DataError
from preprocess.ingest.sources import Source
from preprocess.readers.base import Reading, Skipped
from preprocess.readers.registry import read
from preprocess.text.normalisation import normalise
from tests.support.shared import shared_file

PAIRS = [("नल", "NA"), ('"घर', 'a "b; c, d'), ("जल\u2028वन\x85तट", "null"), ("सच", "007"), ("मन", "=1+1")]


def pairs_of(language="hi", **source):
    source = {key: str(value) if key in ("file", "source", "target") else value for key, value in source.items()}
    return [row for row in read(Reading(Source(**source), (language, "en"), "train")) if not isinstance(row, Skipped)]


def as_csv(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator="\r\n").writerows(rows)
    return text.getvalue().replace("\r\n", "\n")


def as_tmx(pairs):
    unit = '<tu><tuv xml:lang="EN-us"><seg>{1}</seg></tuv>\n<tuv xml:lang="hi-IN"><seg>{0}<ph>x</ph></seg></tuv></tu>\n'
    return f"<tmx><body>\n{''.join(unit.format(*map(escape, pair)) for pair in pairs)}</body></tmx>\n"


FORMATS = {
    "plain.tsv": (lambda pairs: "".join(f"{a}\t{b}\n" for a, b in pairs), {"columns": [1, 2], "header": False}),
    "titled.tsv": (
        lambda pairs: "My corpus\n\nEnglish\tHindi\n" + "".join(f"{b}\t{a}\n" for a, b in pairs),
        {"columns": [2, 1]},
    ),
    "commas.csv": (lambda pairs: as_csv([("hi", "en"), *pairs]), {"columns": ["hi", "en"], "separator": ","}),
    "semicolons.csv": (lambda pairs: as_csv([("hi", "en"), *pairs], ";"), {"columns": ["hi", "en"]}),
    "nested.jsonl": (
        lambda pairs: "".join(json.dumps({"t": {"en": b, "hi": a}}, ensure_ascii=False) + "\n" for a, b in pairs),
        {"columns": ["t.hi", "t.en"]},
    ),
    "memory.tmx": (as_tmx, {}),
}
RESAVED = {
    "as it is": str.encode,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no final newline": lambda text: text[:-1].encode(),
    "blank lines at the end": lambda text: f"{text}\n\n".encode(),
}


@pytest.mark.parametrize("resave", RESAVED)
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_pairs_however_it_is_saved(tmp_path, name, resave):
    write, options = FORMATS[name]
    (file := tmp_path / name).write_bytes(RESAVED[resave](write(PAIRS)))
    assert pairs_of(file=file, **options) == PAIRS


SENTENCES = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\n\t\0"), max_size=20)


@settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck), database=None)
@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=6))
def test_alignment_holds_for_any_unicode_text(tmp_path, texts):
    pairs = [(f"क{n}{source}.", f"a{n}{target}.") for n, (source, target) in enumerate(texts)]

    def words(rows):
        return [[side.split() for side in row] for row in rows]

    for name in ("plain.tsv", "titled.tsv", "commas.csv", "nested.jsonl"):
        write, options = FORMATS[name]
        (tmp_path / name).write_bytes(write(pairs).encode())
        assert words(pairs_of(file=tmp_path / name, **options)) == words(pairs), name
    for name, side in zip("ab", zip(*pairs, strict=True), strict=True):
        (tmp_path / name).write_bytes("\n".join([*side, ""]).encode())
    assert pairs_of(source=tmp_path / "a", target=tmp_path / "b") == pairs
    cleaned = normalise([source for source, _ in pairs], "hi", punctuation=True)
    assert len("\n".join(cleaned).splitlines()) == len(pairs)


def test_blank_lines_keep_their_place_in_aligned_files(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress("क\n\n\nख\rग\tघ\n\n".encode()))
    (tmp_path / "b.bz2").write_bytes(bz2.compress(b"a\nb\n\nc"))
    expected = [("क", "a"), ("", "b"), ("", ""), ("ख\rग\tघ", "c")]
    assert pairs_of(source=tmp_path / "a.gz", target=tmp_path / "b.bz2") == expected


def test_parquet_quoted_newlines_scores_and_further_references(tmp_path):
    pq.write_table(pa.table({"s": ["क", "ख"], "t": ["a", "b"], "u": ["c", None], "q": [1, 2]}), tmp_path / "a.parquet")
    best = {"column": "q", "value": 1.5}
    assert pairs_of(file=tmp_path / "a.parquet", columns=["s", 2, "u"], min_score=best) == [("ख", "b", "")]
    (tmp_path / "a.csv").write_text('hi,en\nक,"a\nb"\nख,c\n')
    assert pairs_of(file=tmp_path / "a.csv", columns=["hi", "en"]) == [("क", "a\nb"), ("ख", "c")]


@pytest.mark.parametrize("suffix", ["po", "mo"])
def test_gettext_gives_only_finished_translations(tmp_path, suffix):
    catalogue = polib.POFile()
    catalogue.metadata = {"Language": "hi_IN", "Content-Type": "text/plain; charset=UTF-8"}
    catalogue.append(polib.POEntry(msgid="cat", msgid_plural="cats", msgstr_plural={0: "फल", 1: "फलों"}))
    catalogue.extend([polib.POEntry(msgid="dog", msgstr="दम", flags=["fuzzy"]), polib.POEntry(msgid="eel")])
    (catalogue.save if suffix == "po" else catalogue.save_as_mofile)(str(file := tmp_path / f"a.{suffix}"))
    assert pairs_of(file=file) == [("फल", "cat"), ("फलों", "cats")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "क\ta\n".encode("utf-16"), "a.tsv:1: this is not utf-8 text; save the file as UTF-8, or give"),
        ("a.tsv", "क\ta\nख\t".encode() + b"caf\xe9\n", "a.tsv:2: this is not utf-8 text"),
        ("a.tsv", "क\ta\nख\tb\tc\nग\td\n".encode(), "a.tsv:2: has 3 columns where the table has 2"),
        ("a.tsv", "क\ta\rख\tb\r".encode(), "a.tsv:1: its lines end in CR alone"),
        ("a.tsv", "mine\tyours\nक\ta\nख\tb\n".encode(), "a.tsv:1: this row is not in the script of the rest"),
        ("a.csv", 'क,a\nख,"b\nग,c\n'.encode(), "a.csv:2: this is not valid CSV"),
        ("a.jsonl", b'{"a": 1, "b": 2}\n{"a":', "a.jsonl:2: this is not JSON"),
        ("a.tsv.gz", gzip.compress(b"a\tb\n" * 99, mtime=0)[:-9], "a.tsv.gz: cannot be read"),
        ("a.parquet", b"<html>", "cannot be read as Parquet"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_place(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=re.escape(message)):
        pairs_of(file=tmp_path / name, columns=[1, 2])


def test_an_encoding_key_reads_what_excel_calls_unicode_text(tmp_path):
    (tmp_path / "a.txt").write_text("क\ta\r\n", encoding="utf-16")
    assert pairs_of(file=tmp_path / "a.txt", format="tsv", columns=[1, 2], encoding="utf-16") == [("क", "a")]


def test_real_corpora_have_their_known_sizes():
    data = shared_file("data")
    ntrex = pairs_of(source=data / "ntrex/newstest2019-ref.hin.txt", target=data / "ntrex/newstest2019-src.eng.txt")
    assert len(ntrex) == 1997
    assert not any("\r" in side for pair in ntrex for side in pair)
    for split, size in (("dev", 997), ("devtest", 1012)):
        folder = data / "flores200" / split
        assert len(pairs_of(source=folder / f"hin_Deva.{split}", target=folder / f"eng_Latn.{split}")) == size
    assert len(pairs_of(file=data / "tico19/all.en-hi.tmx")) == 3071
