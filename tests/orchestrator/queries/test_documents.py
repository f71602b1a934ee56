"""How `translate` takes text apart and joins it again."""

import pytest

from orchestrator.queries.documents import halves, joined, paragraphs, sentences


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["Dr. Smith left.  ", "Why? ", "See www.Example.com/a?B=1 now."]),
        ("de", ["Er kam bzw. Sie kam. ", "Gut."]),
        ("hch", ["ne 'iki ta. ", "'ena ti."]),
        ("hi", ["वह घर गया।", "हम आए ॥ १ ॥ ", "अब चलो"]),
        ("zh", ["你好。", "我很好!", "走吧"]),
        ("en", ["word " * 99 + "end."]),
    ],
)
def test_a_line_is_split_where_its_sentences_end(language, expected):
    assert sentences("".join(expected), language) == expected


@pytest.mark.parametrize(
    ("language", "unit", "end"),
    [("en", "word ", " "), ("en", "one two three four five, ", ", "), ("zh", "我们走", ""), ("th", "ที่นี่", "่")],
)
def test_a_sentence_longer_than_any_in_training_is_parted_at_its_best_breaks(language, unit, end):
    parts = sentences(text := unit * 692, language)
    assert "".join(parts) == text
    assert all(20 < len(part) < 260 and part.endswith(end) for part in parts)


def test_halving_keeps_a_letter_with_its_marks():
    assert halves("कि" * 5) in [("कि" * 2, "कि" * 3), ("कि" * 3, "कि" * 2)]


@pytest.mark.parametrize(
    ("sources", "translations", "expected"),
    [
        (["A.  ", "B. ", "C."], ["a.", "b.", "c."], "a.  b. c."),
        (["A. ", "B."], ["“你好。”", "走吧。"], "“你好。”走吧。"),
        (["你好。", "走吧。"], ["Hello.", "Go."], "Hello. Go."),
        (["A. ", "B."], ["สวัสดี", "ไป"], "สวัสดี ไป"),
        (["A. ", "B."], ["안녕.", "가자."], "안녕. 가자."),
    ],
)
def test_translations_are_joined_as_their_script_joins_sentences(sources, translations, expected):
    assert joined(sources, translations) == expected


@pytest.mark.parametrize(
    "parts",
    [
        ("\t- [x] ", "Done", " \r"),
        ("> 2.1. ", "A - b", ""),
        ("## ", "1990. A year", ""),
        ("(iv) ", "Go", ""),
        ("", "-5 degrees", ""),
        ("", "A. Smith came", ""),
        ("  \r", "", ""),
    ],
)
def test_indentation_markers_and_line_ends_are_kept_from_the_model(parts):
    (found,) = paragraphs(["".join(parts)], 1, unwrap=False)
    assert (found.opening, found.text, found.closing) == parts


DOCUMENT = """\
A title
This one is wrapped by a well-
known editor, and was sent to
Mary on the next day by mail.
    An indented line starts the next one,
As books have it.

# A heading that is as long as the lines
- an item of a list that is long and that
  Goes on
- another
-----
> a quotation
> of two lines
name\tvalue

我们今天一起去
公园。"""


def test_wrapped_lines_are_joined_and_nothing_else_is():
    found = paragraphs(DOCUMENT.split("\n"), 1, unwrap=True)
    assert [(each.lines, each.opening + each.text) for each in found] == [
        ("1", "A title"),
        ("2-4", "This one is wrapped by a well-known editor, and was sent to Mary on the next day by mail."),
        ("5-6", "    An indented line starts the next one, As books have it."),
        ("7", ""),
        ("8", "# A heading that is as long as the lines"),
        ("9-10", "- an item of a list that is long and that Goes on"),
        ("11", "- another"),
        ("12", "-----"),
        ("13-14", "> a quotation of two lines"),
        ("15", "name\tvalue"),
        ("16", ""),
        ("17-18", "我们今天一起去公园。"),
    ]
