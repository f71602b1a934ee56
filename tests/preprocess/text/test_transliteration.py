import re
import unicodedata
from itertools import permutations

import pytest
from indicnlp.transliterate.unicode_transliterate import UnicodeIndicTransliterator

from preprocess.text.scripts import SCRIPTS
from preprocess.text.transliteration import revised_letters, transliterate
from tests.support.shared import shared_file

MISPLACED = "ৎৰৱൺൻർൽൾൿੰ"  # outside the common layout, so the library makes other signs of them or leaves them
RARE = {"UE", "UUE", "OE", "OOE", "AW", "INVERTED CANDRABINDU", "CANDRA LONG E", "PRISHTHAMATRA E", "ACUTE ACCENT"}


def indicnlp(text, source, target):
    return UnicodeIndicTransliterator.transliterate(text, SCRIPTS[source].indicnlp, SCRIPTS[target].indicnlp)


def is_assigned(text):
    return all(unicodedata.category(letter) != "Cn" for letter in text)


def is_well_formed(text, source, target):
    clean = unicodedata.is_normalized("NFC", text) and not set(text) & set(MISPLACED + revised_letters(source, target))
    return clean and is_assigned(indicnlp(text, source, target))


def test_every_letter_is_indicnlps_where_that_is_well_formed_and_never_unassigned():
    for source, target in permutations(SCRIPTS, 2):
        for letter in filter(is_assigned, (chr(SCRIPTS[source].first + offset) for offset in range(128))):
            assert is_assigned(transliterate(letter, source, target))
            if is_well_formed(letter, source, target):
                assert transliterate(letter, source, target) == indicnlp(letter, source, target)


@pytest.mark.parametrize(
    ("code", "source", "target"),
    [("guj", "gujarati", "devanagari"), ("ben", "bengali", "devanagari"), ("hin", "devanagari", "gujarati")],
)
def test_real_text_is_indicnlps(code, source, target):
    lines = shared_file(f"data/ntrex/newstest2019-ref.{code}.txt").read_text().splitlines()
    lines = [line for line in lines if is_well_formed(line, source, target)]
    assert len(lines) > 100
    assert [transliterate(line, source, target) for line in lines] == [indicnlp(line, source, target) for line in lines]


@pytest.mark.parametrize(
    ("text", "source", "target", "expected"),
    [
        ("ગુજરાત 2, ok।", "gujarati", "devanagari", "गुजरात 2, ok।"),
        ("\u0995\u09c7\u09be", "bengali", "devanagari", "को"),  # a two-part vowel, decomposed
        ("হঠাৎ", "bengali", "devanagari", "हठात्"),
        ("\u095b", "devanagari", "gujarati", "જ\u0abc"),  # a nukta letter
        ("സൗകര്യം", "malayalam", "devanagari", "सौकर्यं"),
        ("ෆ අඹ", "sinhala", "devanagari", "फ\u093c अम्ब"),
        ("ਪੱਕਾ ਅੱਖ", "gurmukhi", "devanagari", "पक्का अक्ख"),
        ("ସ୍ୱର", "oriya", "devanagari", "स्वर"),
        ("ౘ ൘", "telugu", "devanagari", "च ൘"),
        ("൘", "malayalam", "devanagari", "൘"),  # a fraction, where Devanagari has qa
        ("ॲप", "devanagari", "gujarati", "ઍપ"),
    ],
)
def test_letters_outside_the_common_layout_are_spelt_out(text, source, target, expected):
    assert transliterate(text, source, target) == expected


@pytest.mark.parametrize("source", [name for name in SCRIPTS if name != "devanagari"])
def test_no_letter_is_left_behind_or_becomes_a_sign_that_only_devanagari_has(source):
    for letter in filter(is_assigned, (chr(SCRIPTS[source].first + offset) for offset in range(128))):
        written, name = transliterate(letter, source, "devanagari"), unicodedata.name(letter)
        assert written != letter or " LETTER " not in name or "VEDIC" in name, name
        signs = {re.sub("^DEVANAGARI (VOWEL )?(SIGN )?", "", unicodedata.name(each)) for each in written}
        assert not signs & RARE, name
