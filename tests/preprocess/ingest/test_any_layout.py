"""One corpus, in any format and layout: `init` and the readers give back its pairs and languages, or refuse."""

import csv
import gzip
import io
import json
import random
from xml.sax.saxutils import escape

import polib
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from preprocess.ingest.formats import FORMATS
from preprocess.text.languages import canonical_language
from tests.support.archives import tarred, workbook, zipped
from tests.support.grids import pairs_of
from tests.support.layouts import TEXT, catalogue, memory
from tests.support.project import Project

VARIETIES = [  # each with its codes, its headings, and the first letter of its script
    [("prs fa-AF", "Dari", "ب"), ("pes fa", "Persian", "ب")],
    [("pt_BR pt-br", "Brazilian Portuguese|Portuguese (Brazil)", "a"), ("pt_PT pt-PT", "European Portuguese", "a")],
    [("zh_TW zh-Hant-TW", "Chinese (Taiwan)", "一"), ("zh_CN zh-CN", "Chinese (China)", "一")],
    [("twi tw", "Twi", "a"), ("aka ak", "Akan", "a")],
    [("arz arz_Arab", "Egyptian Arabic", "ب"), ("ar arb_Arab", "Arabic", "ب")],
    [("mag mag_Deva", "Magahi", "क"), ("hi hin", "Hindi|हिन्दी", "क")],
    [("hsb", "Upper Sorbian", "a"), ("oto", "Hñähñu", "a")],
]
ODDITIES = ['say "so"', '"all of it"', "a, b; c", "R&D <b>", "007", "it's 25%", "back\\slash", "NA"]
WORDS = " ".join(TEXT["en"]).replace(".", "").lower().split()
SIZES = {"train": 60, "dev": 25, "test": 25}
RUNS = 240


def corpus(chance, varieties):
    """By split: rows of an English sentence and its translation into each variety."""

    def row():
        english, odd = chance.choices(WORDS, k=chance.randint(4, 16)), chance.choice([*ODDITIES, *[""] * 20])
        words = (
            [("".join(chr(ord(a) + chance.randrange(12)) for _ in f"{word}xx")) for word in english]
            for *_, a in varieties
        )
        return [" ".join(filter(None, [*side, odd])) + "." for side in (english, *words)]

    return {split: [row() for _ in range(size)] for split, size in SIZES.items()}


def delimited(rows, **style):
    csv.writer(text := io.StringIO(), lineterminator="\n", **style).writerows(rows)
    return text.getvalue()


def as_records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(as_records(rows)), stream := io.BytesIO())
    return stream.getvalue()


def xliff(code, pairs):
    units = (f"<trans-unit><source>{escape(b)}</source><target>{escape(a)}</target></trans-unit>" for a, b in pairs)
    return f'<xliff><file source-language="en-US" target-language="{code}">{"".join(units)}</file></xliff>'


def segments(lines):
    return "".join(f'<seg id="{n}">{escape(line)}</seg>\n' for n, line in enumerate(lines, 1))


def wmt(code, pairs):
    source, target = map(segments, zip(*pairs, strict=True))
    return f'<dataset><doc id="a"><src lang="{code}">{source}</src><ref lang="en">{target}</ref></doc></dataset>'


def compiled(code, pairs):
    return polib.pofile(catalogue(pairs, f"Language: {code}", "Content-Type: text/plain; charset=UTF-8")).to_binary()


TABLES = [
    ("tsv", lambda rows: "".join("\t".join(row) + "\n" for row in rows)),
    ("tsv", lambda rows: delimited(rows, delimiter="\t")),
    ("txt", lambda rows: delimited(rows, delimiter="\t", quoting=csv.QUOTE_ALL)),
    ("csv", delimited),
    ("csv", lambda rows: delimited([["My corpus"], *rows], delimiter=";")),
    ("xlsx", lambda rows: workbook(Sheet=rows)),
    ("jsonl", lambda rows: "".join(json.dumps({"translation": each}) + "\n" for each in as_records(rows))),
    ("json", lambda rows: json.dumps(as_records(rows), ensure_ascii=False, indent=1)),
    ("parquet", parquet),
]
DECLARING = [
    ("tmx", lambda code, pairs: memory({"en": b, code: a} for a, b in pairs)),
    ("xliff", xliff),
    ("xml", wmt),
    ("po", lambda code, pairs: catalogue(pairs, f"Language: {code}")),
    ("mo", compiled),
]
SIDES = [
    ("{split}.{code}", lambda lines: "".join(f"{line}\n" for line in lines)),
    ("{code}/{split}.txt", lambda lines: "\n".join(lines)),
    ("{split}.{code}.sgm", lambda lines: f'<srcset><doc docid="a">\n{segments(lines)}</doc></srcset>\n'),
    ("train.tags.{code}", lambda lines: "<url>a</url>\n<title>b</title>\n" + "\n".join(lines)),
]


def lay_out(chance, varieties, splits):
    """The files, by their names."""
    codes = ["en", *(chance.choice(each[0].split()) for each in varieties)]
    names = ["English", *(chance.choice(each[1].split("|")) for each in varieties)]
    heads, order = chance.choice([codes, names]), chance.sample(range(3), 3)
    (suffix, table), (ending, declaring) = chance.choice(TABLES), chance.choice(DECLARING)

    def ordered(rows):
        return [[row[place] for place in order] for row in (heads, *rows)]

    def files(layout, split, rows):
        columns = dict(zip(codes, zip(*rows, strict=True), strict=True))
        pairs = {code: [*zip(columns[code], columns["en"], strict=True)] for code in codes[1:]}
        match layout:
            case "sides":
                name, write = sides if "tags" not in sides[0] or split == "train" else SIDES[0]
                return {name.format(split=split, code=code): write(lines) for code, lines in columns.items()}
            case "a table":
                return {f"{split}.{suffix}": table(ordered(rows))}
            case "a table for each pair":
                head = [] if suffix in ("tsv", "xlsx") else [("source", "target")]
                return {f"{code}-en/{split}.{suffix}": table([*head, *own]) for code, own in pairs.items()}
            case "a table for each language":
                numbered = {code: [[f"s{n}", line] for n, line in enumerate(own)] for code, own in columns.items()}
                shuffled = {code: chance.sample(own, len(own)) for code, own in numbered.items()}
                return {f"{split}/{code}.{suffix}": table([["id", "text"], *own]) for code, own in shuffled.items()}
            case "declared":
                return {f"{split}{n}.{ending}": declaring(*each) for n, each in enumerate(pairs.items())}
            case _:
                return {f"{split}.tmx": memory(dict(chance.sample([*zip(codes, row, strict=True)], 3)) for row in rows)}

    layouts = ["sides", "a table", "a table for each pair", "a table for each language", "declared", "a memory"]
    layout, sides = chance.choice([*layouts, "a split column", "sheets"]), chance.choice(SIDES)
    if layout == "sheets":
        return {"book.xlsx": workbook(**{split: ordered(rows) for split, rows in splits.items()})}
    if layout == "a split column":
        rows = [[*row, split] for split, own in splits.items() for row in ordered(own)[1:]]
        return {f"all.{suffix}": table([[*ordered([])[0], "split"], *rows])}
    return {name: text for split, rows in splits.items() for name, text in files(layout, split, rows).items()}


def saved(chance, files):
    """As Windows may save them, and compressed or packed."""
    style = chance.choice([("\n", "utf-8"), ("\r\n", "utf-8-sig")])
    files = {
        name: each if isinstance(each, bytes) else each.replace("\n", style[0]).encode(style[1])
        for name, each in files.items()
    }
    packings = [files, files, {f"{name}.gz": gzip.compress(each) for name, each in files.items()}]
    return chance.choice([*packings, {"all.zip": zipped(files)}, {"all.tgz": tarred(files)}])


def case(seed):
    chance = random.Random(seed)
    splits = corpus(chance, varieties := chance.choice(VARIETIES))
    files = lay_out(chance, varieties, splits)
    expected = {
        (canonical_language(codes.split()[0]), split): sorted((row[place], row[0]) for row in rows)
        for place, (codes, *_) in enumerate(varieties, 1)
        for split, rows in splits.items()
    }
    return files, saved(chance, files), expected


@pytest.mark.parametrize("part", range(4))
def test_init_and_the_readers_give_back_the_corpus_or_refuse(tmp_path, part):
    refused = {}
    for seed in range(part, RUNS, 4):
        names, files, expected = case(seed)
        for name, content in files.items():
            (path := tmp_path / f"{seed}/data" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        done = Project(folder := tmp_path / str(seed), languages=()).run("init", "data", "--out=new.yaml", status=None)
        if (folder / "new.yaml").exists():
            found = {key: sorted(pairs) for key, pairs in pairs_of(folder / "new.yaml").items()}
            assert found == expected, (seed, list(names))
        else:
            refused[seed] = list(names), done.stderr
    assert {seed: why for seed, why in refused.items() if "Hñähñu" not in why[1]} == {}


def test_the_runs_cover_every_format():
    names = [name for seed in range(RUNS) for name in case(seed)[0]]
    suffixes = {name.rpartition(".")[2] for name in names}
    assert suffixes >= {*FORMATS, "json", "txt", "sgm"}
    assert any(".tags." in name for name in names)
