"""What each format's own rules say that a file holds."""

import json
from datetime import date, datetime, time, timedelta

import pytest

from preprocess.errors import DataError
from preprocess.readers.tables.number_formats import as_shown
from tests.support.archives import workbook
from tests.support.layouts import catalogue, memory

TWO = [("क", "a"), ("ख", "b")]


@pytest.mark.parametrize(
    ("rule", "forms", "expected"),
    [
        ("n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2", 3, "0 1"),
        ("n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5", 6, "1 4"),
        ("n%100==1 ? 1 : n%100==2 ? 2 : n%100==3 || n%100==4 ? 3 : 0", 4, "1 0"),
        ("n > 1", 2, "0 1"),
        ("0", 1, "0"),
    ],
)
def test_the_singular_and_the_plural_are_chosen_by_plural_forms(records, rule, forms, expected):
    entry = 'msgid "one"\nmsgid_plural "many"\n' + "".join(f'msgstr[{n}] "{n}"\n' for n in range(forms))
    found = records({"a.po": catalogue([], f"Plural-Forms: nplurals={forms}; plural={rule};") + entry})
    assert found == [*zip(expected.split(), ["one", "many"][-len(found) :], strict=True)]


@pytest.mark.parametrize(("stated", "real"), [("KOI8-R", "koi8-r"), ("CP1251", "cp1251"), ("ISO-8859-5", "utf-8")])
def test_a_catalogue_is_read_in_its_charset_unless_an_editor_has_recoded_it(records, stated, real):
    text = catalogue([("дом", "house")], f"Content-Type: text/plain; charset={stated}")
    assert records({"a.po": text.encode(real)}, language="ru") == [("дом", "house")]


def test_a_catalogue_of_another_variety_is_refused(records):
    with pytest.raises(DataError, match="its header says pt_PT, not pt_BR"):
        records({"a.po": catalogue([("casa", "house")], "Language: pt_PT")}, language="pt_BR")


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ('><target state-qualifier="tm-suggestion">x</target>', None),
        ('><target state="translated" state-qualifier="rejected-grammar">x</target>', None),
        ('><target state="final" state-qualifier="fuzzy-match">x</target>', "x"),
        (' approved="yes"><target state-qualifier="mt-suggestion">x</target>', "x"),
        ('><target state-qualifier="exact-match">x</target>', "x"),
        ('><target equiv-trans="no">x</target>', None),
        ('><target>x <x equiv-text="{{name}}"/><x ctype="x-b" equiv-text="&lt;b>"/>y</target>', "x {{name}}y"),
        ('><target>x<x ctype="lb"/>y<ph equiv="%s"/></target>', "x y%s"),
        ('><target><mrk mtype="x-mq-tc" tctype="del">x</mrk><mrk mtype="x-mq-tc" tctype="ins">y</mrk></target>', "y"),
        (
            '><seg-source><mrk mtype="seg" mid="1">a</mrk></seg-source><target><mrk mtype="seg" mid="1">x</mrk>'
            '</target><seg-defs><seg id="1" conf="Draft" origin="mt"/></seg-defs>',
            None,
        ),
    ],
)
def test_xliff_gives_what_a_translator_accepted(records, unit, expected):
    body = f"<trans-unit{unit}<source>a</source></trans-unit>"
    found = records({"a.xlf": f'<xliff><file source-language="en" target-language="hi">{body}</file></xliff>'})
    assert found == [(expected, "a") if expected else "untranslated"]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ('<ph type="lb"/>', "x y"),
        ("<ph>&lt;BR /></ph>", "x y"),
        (r"<ut>\line</ut>", "x y"),
        ("<bpt>&lt;b></bpt>", "xy"),
    ],
)
def test_a_line_break_in_a_memory_is_a_space(records, code, text):
    assert records({"a.tmx": memory([{"hi": "x@y", "en": "a"}]).replace("@", code)}) == [(text, "a")]


def test_a_memory_gives_one_variety_or_asks_which(records):
    files = {"a.tmx": memory([{"en": "a", "fr-CA": "ca", "fr-FR": "fr"}, {"en-US": "b", "fr-FR": "fr"}])}
    assert records(files, language="fr_FR") == [("fr", "a"), ("fr", "b")]
    assert records(files, language="fr_CA") == [("ca", "a"), "untranslated"]
    with pytest.raises(DataError, match="fr-CA and fr-FR could each be fr"):
        records(files, language="fr")
    assert records(files, language="fr", checked=True) == [("ca", "a"), ("fr", "b")]


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (0.25, "0%", "25%"),
        (0.1234, "0.0%", "12.3%"),
        (7, "000", "007"),
        (2.5, "0", "3"),
        (1.5, "0.00", "1.50"),
        (1.5, "#.##", "1.5"),
        (3.5, "@", "3.5"),
        (-3.5, "General", "-3.5"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (12, '0 "kg"', "12 kg"),
        (3, "[$€-2]\\ 0.0", "€ 3.0"),
        (-5, "_(* #,##0_);[Red]_(* \\(#,##0\\)", "(5)"),
        (0, '0;-0;"nil"', "nil"),
        (1.5, "# ?/?", "1 1/2"),
        (12346, "0.00E+00", "1.23E+04"),
        (5551234, "000-0000", "555-1234"),
        (time(3, 16), "h:mm", "3:16"),
        (timedelta(hours=27, minutes=3), "[h]:mm", "27:03"),
        (datetime(2020, 3, 4), "[$-409]mmmm d, yyyy;@", "March 4, 2020"),
        (date(2020, 3, 4), "mm-dd-yy", "2020-03-04"),
    ],
)
def test_a_number_reads_as_its_cell_shows_it(value, form, shown):
    assert as_shown(value, form) == shown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('क\t"say ""a"""\nख\tb\n', ['say "a"', "b"]),
        ('क\t"a\tb"\nख\tc\n', ["a\tb", "c"]),
        ('क\t"a\nb"\nख\tc\n', ["a\nb", "c"]),
        ('"क"\t"a"\n"ख"\t"b"\n', ["a", "b"]),
        ('क\t"a, b"\nख\t"c, d"\nग\t"e, f"\nघ\tg\n', ["a, b", "c, d", "e, f", "g"]),
        ('क\t"a"\nख\tb\n', ['"a"', "b"]),
        ('क\t"a ""b"""\nख\tsay "c"\n', ['"a ""b"""', 'say "c"']),
        ('क\t"a\nख\tb\nग\tc"\n', ['"a', "b", 'c"']),
    ],
)
def test_a_tsvs_quotes_are_text_unless_a_spreadsheet_wrote_them(records, text, expected):
    assert [target for _, target in records({"a.tsv": text}, columns=[1, 2])] == expected


def test_with_a_separator_a_tsvs_quotes_are_always_text(records):
    assert records({"a.tsv": 'क\t"a ""b"""\n'}, columns=[1, 2], separator="\t") == [("क", '"a ""b"""')]


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def test_tables_of_one_language_pair_by_id_or_else_by_row(records):
    hindi = lines({"id": 1, "text": "क"}, {"id": 2, "text": "ख"})
    assert records({"hi.jsonl": hindi, "en.jsonl": lines({"id": 2, "text": "b"}, {"id": 1, "text": "a"})}) == TWO
    assert records({"hi.jsonl": hindi, "en.jsonl": lines({"text": "a"}, {"text": "b"})}) == TWO
    assert records({"hi.xlsx": workbook(a=[["s"], ["क"], ["ख"]]), "en.csv": "t\na\nb\n"}, columns=["s", "t"]) == TWO
    short = {"hi.jsonl": hindi, "en.jsonl": lines({"id": 2, "text": "b"})}
    assert records(short, "train") == ["untranslated", TWO[1]]
    with pytest.raises(DataError, match=r'en.jsonl: has no row with the id "1"'):
        records(short)
    with pytest.raises(DataError, match='two rows have the id "1"'):
        records({"hi.jsonl": hindi + hindi, "en.jsonl": hindi})


@pytest.mark.parametrize("indent", [None, 2])
def test_json_may_be_one_list_or_hold_one(records, indent):
    rows = [{"hi": source, "en": target} for source, target in TWO]
    assert records({"a.json": json.dumps(rows, indent=indent)}, columns=["hi", "en"]) == TWO
    assert records({"a.json": json.dumps(TWO, indent=indent)}, columns=[1, 2]) == TWO
    assert records({"a.json": json.dumps({"data": rows}, indent=indent)}, columns=["data.hi", "data.en"]) == TWO
    assert records({"a.jsonl": lines(*({**row, "tags": rows} for row in rows))}, columns=["hi", "en"]) == TWO


def test_nan_is_no_word(records):
    assert records({"a.jsonl": lines({"hi": "क", "en": float("nan")})}, columns=["hi", "en"]) == [("क", "")]


def test_where_takes_only_its_rows_and_a_row_without_a_score_is_dropped(records):
    files = {"a.csv": "hi,en,split,q\nक,a,Train,1\nख,b,dev,1\nग,c,train,\nघ,d,test,1\n"}
    keys = {"columns": ["hi", "en"], "min_score": {"column": "q", "value": 1}}
    assert records(files, **keys, where={"column": "split", "value": ["train", "dev"]}) == [*TWO, "no_score"]
