"""Text in another script, and back."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from preprocess.text import romanisers
from preprocess.text.languages import canonical_language
from preprocess.text.normalisation import normalise
from preprocess.text.spelling import respelt, restored
from preprocess.tokens.romanising import romanise_corpus
from tests.support.shared import shared_file
from tests.support.toy import as_shards, finish, folder, written_pairs


@pytest.mark.parametrize(
    ("language", "text", "latin"),
    [
        ("hi", "फ़ाइल खोलें।", "fāila khōlēṁ।"),
        ("gu", "ગુજરાતી", "gujarātī"),
        ("bn", "হয়েছে বিশ্ব উৎস অ্যাপ", "haẏēchē biśba utsa æpa"),
        ("mni", "ৱাখল", "vākhala"),
        ("ta", "தமிழ்", "tamiḻ"),
        ("ne", "भइन् भैन्", "bha꞉in bhain"),
        ("gu", "જ્હોન ઝોન", "j꞉hōna jhōna"),
        ("hi", "पुन:उपयोग", "puna:upayōga"),
        ("hi", "Firefox में %s file", "Firefox mēṁ %s⁎ file⁎"),
        ("gu", "PDFમાં fileમાં મfile", "PDF꞉māṁ file⁎māṁ ma꞉file⁎"),
        ("bn", "২০ 20 1২", "20⁎ 20 1꞉2⁎"),
    ],
)
def test_latin_is_iso_15919_and_has_a_way_back(language, text, latin):
    text = normalise([text], language, punctuation=False)
    assert respelt(text, language, "latin") == [latin]
    assert restored([latin], language, "latin") == text


CONSONANTS = st.sampled_from([*"कखगचजटडतदपबनमयरलवसह", "ज़", "ड़"])
SYLLABLES = st.tuples(CONSONANTS, st.sampled_from(["", "्", *"ािीुूेैोौृ", "ं", "ाँ"])).map("".join)
FOREIGN = st.sampled_from(["file", "a", "h", "OK", "café", "%s", "7", "७", ":", "-", " "])


@given(st.lists(SYLLABLES | FOREIGN | st.sampled_from(["कइ", "काउ", "गए"]), max_size=8))
def test_any_mixture_of_hindi_and_latin_letters_returns(parts):
    text = normalise(["".join(parts)], "hi", punctuation=False)
    assert restored(respelt(text, "hi", "latin"), "hi", "latin") == text


def test_a_latin_word_stays_latin_where_a_model_forgets_its_mark_and_no_mark_is_left():
    assert restored(["Firefox text ⁎ ꞉ kala⁎⁎ kala"], "hi", "latin") == ["Firefox text kala कल"]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("bn", "হঠাৎ উৎসব সত্য কোথায় PDF"),
        ("as", "ঘৰ"),
        ("pa", "ਪੰਜਾਬੀ ਵਿੱਚ ਨਹੀਂ ਕੁੱਝ"),
        ("ml", "അവൻ അവർ വെള്ളം"),
        ("gu", "ફાઇલ open ૧૨"),
    ],
)
@pytest.mark.parametrize("script", ["devanagari", "latin"])
def test_letters_that_only_one_script_has_return(language, text, script):
    text = normalise([text], language, punctuation=False)
    assert respelt(text, language, script) != text == restored(respelt(text, language, script), language, script)


@pytest.mark.parametrize("name", ["hin_Deva", "guj_Gujr", "ben_Beng", "mar_Deva", "npi_Deva"])
def test_all_but_a_thousandth_of_the_words_of_flores_return_from_latin(name):
    language, text = canonical_language(name), shared_file(f"data/flores200/devtest/{name}.devtest").read_text()
    words = " ".join(normalise(text.splitlines(), language, punctuation=True)).split()
    back = restored(respelt(words, language, "latin"), language, "latin")
    assert sum(one != other for one, other in zip(words, back, strict=True)) < len(words) / 1000


@pytest.mark.slow
def test_uroman_takes_any_script_as_the_library_does_and_has_no_way_back():
    lines = {"ru": '"Привет", мир!', "ks": "کٲشُر زَبان۔", "hi": "नेपाल (२०१९) file.", "zh": "你好"}
    assert respelt([lines["ru"]], "ru", "uroman") == ['"Privet", mir!']
    for (language, line), code in zip(lines.items(), ["rus", "kas", "hin", "zho"], strict=True):
        assert respelt([line], language, "uroman") == [romanisers._uroman().romanize_string(line, lcode=code)]
    assert respelt(["café"], "fr", "uroman") == ["café"]
    with pytest.raises(ValueError, match="no way back"):
        restored(["mir"], "ru", "uroman")


def test_a_corpus_is_romanised_a_distinct_word_at_a_time_and_comes_out_as_its_lines_would(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("preprocess.tokens.romanising._WORDS_AT_ONCE", 2)
    monkeypatch.setattr("preprocess.tokens.romanising.respelt", lambda w, *rest: asked.extend(w) or respelt(w, *rest))
    sources = ["घर जल", "", "जल file घर", "वन", "घर"]
    shards = as_shards(tmp_path, [(line, "x") for line in sources], rows=2)
    rows = finish(romanise_corpus(shards, "hi", "latin", folder(tmp_path / "out")))
    assert written_pairs(tmp_path / "out/shards") == [(line, "x") for line in respelt(sources, "hi", "latin")]
    assert (rows.kept, sorted(asked)) == (5, ["", "file", "घर", "जल", "वन"])
    assert len([*(tmp_path / "out").rglob("*.parquet")]) == 3


def test_romanising_leaves_a_programs_logging_as_it_was():
    program = """
import logging
from preprocess.text.romanisers import to_latin
print(to_latin("घर"), logging.root.level, logging.root.handlers)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "ghara 30 []\n"
