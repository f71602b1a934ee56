import re

import pytest

from preprocess.text.scripts import SCRIPTS
from results_store.report.romanisation import is_indic, with_stand_ins


@pytest.mark.parametrize("script", SCRIPTS)
def test_every_character_of_a_script_has_a_stand_in_and_every_letter_a_sound(script):
    block = map(chr, range(SCRIPTS[script].first, SCRIPTS[script].first + 128))
    spelt = {each: with_stand_ins(each, str.isascii) for each in block if is_indic(each)}
    assert len(spelt) > 70
    assert [each for each, latin in spelt.items() if not re.fullmatch(r"[a-z\d./' ()]*", latin)] == []
    assert [each for each, latin in spelt.items() if each.isalpha() and len(latin) > 5 and "(" not in latin] == []


@pytest.mark.parametrize(
    ("text", "latin"),
    [
        ("ઍલન ઑ", "elana o"),
        ("ਪੰਜਾਬ ਪੱਕਾ", "pamjaaba pakkaa"),
        ("ශ්\u200dරී ලංකාව බැ", "shrii lamkaava bae"),
        ("കൗമാരം അവൻ", "kaumaaram avan"),
        ("ৰাম ক\u09c7\u09be ৳৫", "raama ko (rupee sign)5"),
        ("ॐ डॉ॰ ౸", "om ddo. 0"),
    ],
)
def test_letters_whose_unicode_names_are_no_sounds_are_spelt_by_sound(text, latin):
    assert with_stand_ins(text, str.isascii) == latin
