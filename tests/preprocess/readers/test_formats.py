"""Workbooks, and the formats that are XML or SGML."""

import re
from datetime import date

import pytest
from pydantic import ValidationError

from preprocess.errors import DataError
from preprocess.ingest.sources import Source
from preprocess.readers.base import Reading
from preprocess.readers.registry import reading_options
from tests.support.archives import edited, workbook

SHEET = "xl/worksheets/sheet1.xml"
TWO = [("क", "a"), ("ख", "b")]


def sgml(*documents):
    body = "".join(
        f'<DOC docid="{name}" sysid=x>\n<p>\n'
        + "".join(f'<seg id="{n}">{text}</seg>\n' for n, text in enumerate(texts, 1))
        + "</DOC>\n"
        for name, *texts in documents
    )
    return f'<refset setid="x">\n{body}</refset>\n'


def test_sgml_keeps_bare_signs_and_undoes_escapes(records):
    texts = ["R&D &copy=1", "a <b and c> d", " &lt;i&gt; &amp;amp; &#2325; ", "", "<![CDATA[&amp;]]>", "a\nb"]
    found = records({"a.hi.sgm": sgml(["d", *"कखगघचछ"]), "a.en.sgm": sgml(["d", *texts])})
    assert [target for _, target in found] == ["R&D &copy=1", "a <b and c> d", "<i> &amp; क", "", "&amp;", "a\nb"]


def test_sgml_pairs_by_id_and_a_repeated_document_is_a_further_reference(records):
    files = {"a.sgm": sgml(["1", "क"], ["2", "ख"]), "b.sgm": sgml(["2", "b"], ["1", "a"], ["2", "c"])}
    assert records(files) == [("क", "a", ""), ("ख", "b", "c")]
    assert records(files, "train") == TWO


def test_one_side_of_a_set_in_sgml_may_be_lines_and_a_name_need_not_say_so(records):
    assert records({"a.sgm": sgml(["1", "क", "ख"]), "b.sgm": "a\nb\n"}) == TWO
    assert records({"a.hi": sgml(["1", "क", "ख"]), "b.en": "a\nb\n"}, format="sgml") == TWO


def test_iwslts_xml_and_tag_files(records):
    talk = '<?xml version="1.0"?>\n<mteval><srcset><doc docid="7"><url>a?b&c</url><title>T</title>\n'
    sides = {
        f"tst.{n}.xml": f'{talk}<seg id="1"> {a} </seg><seg id="2">{b}</seg></doc></srcset></mteval>'
        for n, (a, b) in enumerate(zip(*TWO, strict=True))
    }
    assert records(sides) == TWO
    head = '<doc docid="1">\n<url>x</url>\n<keywords>k</keywords>\n<talkid>1</talkid>\n<title>t</title>\n'
    source = f'{head}<transcript>\nक\nख</transcript>\n<translator href="x">y</translator>\n</doc>\n'
    assert (
        records({"train.tags.hi-en.hi": source, "train.tags.hi-en.en": f"{head}a\nb\n<reviewer></reviewer>\n"}) == TWO
    )


def test_only_sides_that_are_no_plain_lines_get_another_fingerprint():
    def options(name, **keys):
        return reading_options(Reading(Source(source=name, target="b", **keys), ("hi", "en"), "test"))

    assert options("a.txt") == options("a.sgm", format="text") == {}
    assert options("a.sgm")["formats"] == ["sgml", "text"]


def wmt(*documents):
    def side(tag, language, text, more=""):
        return f'<{tag} lang="{language}" {more}><p><seg id="1">{text}</seg></p></{tag}>'

    body = "".join(
        f"<doc>{side('src', *source)}{side('hyp', 'en', 'wrong')}"
        + "".join(side("ref", language, text, f'translator="{name}"') for name, (language, text) in references.items())
        + "</doc>"
        for source, references in documents
    )
    return f"<dataset><collection>{body}</collection></dataset>"


def test_wmts_xml_has_a_reference_for_each_translator_and_one_direction(records):
    from_english = (("en", "z"), {"A": ("hi", "ज")})
    both = wmt(
        (("hi", "क"), {"B": ("en", "aa"), "A": ("en", "a")}),
        from_english,
        (("hi", "ख"), {"B": ("en", "b")}),
        (("hi", "ग"), {}),
    )
    assert records({"a.xml": both}) == [("क", "a", "aa"), "untranslated", ("ख", "", "b"), "untranslated"]
    assert records({"a.xml": both}, "train")[::2] == TWO
    assert records({"a.xml": wmt(from_english)}) == [("ज", "z")]


XLIFF_1 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en-US" target-language="hi-IN"><body>
<group><trans-unit><source><g>a</g><ph>&lt;br&gt;</ph></source><target>क<x/></target><alt-trans><target>x</target></alt-trans></trans-unit></group>
<trans-unit><source>b c</source><seg-source><mrk mtype="seg" mid="1">b</mrk> <mrk mtype="seg" mid="2">c</mrk></seg-source>
<target><mrk mtype="seg" mid="1">ख</mrk><mrk mtype="seg" mid="2"/></target></trans-unit>
<trans-unit><source>d</source><alt-trans><target>x</target></alt-trans></trans-unit>
<trans-unit><source>e</source><target state="needs-translation">e</target></trans-unit></body></file>
<file source-language="en" target-language="de"><body><trans-unit><source>f</source><target>g</target></trans-unit></body></file></xliff>"""  # noqa: E501
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="hi" trgLang="en"><file><unit>
<segment><source><pc>क</pc></source><target>a<ph/></target></segment><ignorable><source> </source></ignorable>
<segment state="final"><source>ख</source><target>b</target></segment>
<segment state="initial"><source>ग</source><target>ग</target></segment></unit></file></xliff>"""


def test_xliff_gives_only_finished_translations_into_its_language(records):
    assert records({"a.sdlxliff": XLIFF_1}) == [*TWO, *["untranslated"] * 4]
    assert records({"a.xlf": XLIFF_2}) == records({"a.xml": XLIFF_2.encode("utf-16")}) == [*TWO, "untranslated"]


def test_a_workbook_gives_what_its_cells_show(records):
    rows = [["My corpus"], [], [None, "English", "Hindi"], [1, "a", "क", None, "a note"], [2, 7, "ख"], [3, None, "ग"]]
    rows += [[4, date(2020, 1, 2), "घ"], [5, True, "च"], [6, "a_x000D_\nb", "छ"], [7, "end"]]
    book = edited(
        workbook(empty=[], data=rows), "xl/worksheets/sheet2.xml", lambda xml: re.sub('ref="A1:.*?"', 'ref="A1"', xml)
    )
    expected = [("क", "a"), ("ख", "7"), ("ग", ""), ("घ", "2020-01-02"), ("च", "TRUE"), ("छ", "a\r\nb"), ("", "end")]
    assert (
        records({"a.xlsx": book}, columns=["hindi", "english"]) == records({"a.xlsm": book}, columns=[3, 2]) == expected
    )


def test_a_formula_gives_its_saved_result_and_is_never_run(records):
    book = workbook(data=[["hi", "en"], ["क", "=1+1"], ["ख", "=2+2"], ["ग", "#NAME?"], ["घ", "d", "=3+3"]])
    book = edited(
        book, SHEET, lambda xml: re.sub(r'(<c r="B2")><f>1\+1</f><v ?/?>(</v>)?', r'\1 t="str"><f>1+1</f><v>a</v>', xml)
    )
    book = edited(book, "xl/vbaProject.bin", lambda _: 'Sub Auto_Open()\nShell "touch ran"\nEnd Sub')
    assert records({"a.xlsm": book}, "train", columns=["hi", "en"]) == [("क", "a"), "no_value", "no_value", ("घ", "d")]
    with pytest.raises(DataError, match="row 3 holds an error, or a formula with no saved result"):
        records({"a.xlsx": book}, columns=["hi", "en"])


def test_a_sheet_is_chosen_by_its_name(records):
    assert records({"a.xlsx": workbook(one=[("ज", "z")], two=TWO)}, columns=[1, 2], sheet="two") == TWO


def test_tabbed_txt_json_lines_named_json_and_decimal_commas(records):
    assert records({"a.txt": "a\tक\nb\tख\n"}, columns=[2, 1]) == TWO
    assert records({"a.json": '{"hi": "क", "en": "a"}\n{"en": "b", "hi": "ख"}'}, columns=["hi", "en"]) == TWO
    scored = records({"a.csv": "क;a;1,062\nख;b;1,5\nग;c;0,9\n"}, columns=[1, 2], min_score={"column": 3, "value": 1.05})
    assert scored == [*TWO, "low_score"]


TABLE = {"columns": [1, 2]}
GOOD = sgml(["d", "क", "ख"])


@pytest.mark.parametrize(
    ("files", "keys", "message"),
    [
        ({"a.sgm": GOOD, "b.sgm": sgml(["d", "a"])}, {}, 'b.sgm: lacks segment 2 of document "d", which a.sgm has'),
        ({"a.sgm": GOOD, "b.sgm": sgml(["e", "a", "b"])}, {}, "b.sgm: lacks segment 1"),
        ({"a.sgm": GOOD, "b.sgm": GOOD.replace("</seg>", "", 1)}, {}, "b.sgm:4: this <seg> is not closed"),
        ({"a.sgm": GOOD, "b.sgm": GOOD[:-24]}, {}, "b.sgm:5: this <seg> is not closed"),
        ({"a.sgm": GOOD, "b.sgm": GOOD.replace('"2"', '"1"')}, {}, "b.sgm:5: an earlier segment"),
        ({"a.sgm": GOOD, "b.xml": "<html>404</html>"}, {}, "b.xml:1: has no <seg> elements"),
        ({"a.hi": "क\n", "b.pdf": b"%PDF-1.4\n%\xe2\xe3\n"}, {}, "b.pdf:2: this is not utf-8 text; it is a document"),
        ({"a.xml": GOOD.replace("sysid=x", "")}, {}, "a.xml: holds one language"),
        ({"a.xml": "<resources/>"}, {}, "XML that starts with <resources> is not WMT's"),
        ({"a.xml": ""}, {}, "this is not well-formed XML"),
        ({"a.xml": wmt((("de", "x"), {"A": ("en", "y")}))}, {}, "no references between hi and en; it has de into en"),
        ({"a.xlf": XLIFF_2.replace('"hi"', '"gu"')}, {}, "its languages are ['en', 'gu']"),
        ({"a.xlf": XLIFF_2.replace("Lang", "")}, {}, "does not say its languages"),
        ({"a.xlsx": workbook(one=TWO, two=TWO)}, TABLE, "has the sheets ['one', 'two']; name one"),
        ({"a.xlsx": workbook(one=TWO)}, TABLE | {"sheet": 2019}, "has no sheet \"2019\"; choose from ['one']"),
        ({"a.xlsx": "क,a"}, TABLE, "cannot be read as a workbook"),
        ({"a.xlsx": edited(workbook(one=TWO), SHEET, lambda xml: xml[:-40])}, TABLE, "not well-formed XML"),
        ({"a.json": '[\n  {"a": 1},\n]'}, TABLE, "a.json:3: this is not JSON"),
        ({"a.tsv": "version https://git-lfs.github.com/spec/v1\n"}, TABLE, "git lfs pull"),
        ({"a.xls": ""}, TABLE, "a spreadsheet, but not in .xlsx; save it as"),
        ({"a.zip": ""}, {}, "it is an archive; name a file in it, as a.zip::FILE"),
        ({"a.sgm": ""}, {}, "holds one language"),
        ({"a": "", "b": ""}, {"format": "tsv"}, "format: tsv is not for `source` and `target`"),
        ({"a.csv": ""}, TABLE | {"sheet": "x"}, '"sheet" is for a workbook'),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(records, files, keys, message):
    with pytest.raises((DataError, ValidationError), match=re.escape(message)):
        records(files, **keys)
