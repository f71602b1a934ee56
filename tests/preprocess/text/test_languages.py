"""Which codes, names and headings are one language, and which are two."""

import pytest

from preprocess.readers.tables.headers import heading_language
from preprocess.text.language_names import english_name
from preprocess.text.languages import canonical_language, code_language, fitting, script_code
from preprocess.text.scripts import garbles


@pytest.mark.parametrize(
    "spellings",
    [
        "gu guj gu_IN gu-IN guj_Gujr GU",
        "ne nep npi npi_Deva ne_NP",
        "de ger deu de-DE",
        "en en_XX eng_Latn",
        "prs fa_AF prs_Arab",
        "tw twi",
        "he iw",
        "pt_BR pt-br por_BR",
        "zh_TW zh-Hant-TW cmn_TW",
        "sr_Latn sr@latin srp_Latn",
        "ca_valencia ca-ES-valencia ca@valencia",
        "yue zh-yue",
        "nah nah_Latn",
        "oto OTO",
        "dra_Taml",
        "rsk",
    ],
)
def test_the_spellings_of_one_language_are_the_first(spellings):
    assert {*map(canonical_language, spellings.split())} == {spellings.split()[0]}


@pytest.mark.parametrize(
    "codes",
    [
        "prs pes",
        "twi aka fat",
        "swc swh",
        "pt pt_BR pt_PT",
        "zh_TW zh_CN zh_HK zh_Hant zh",
        "sr hbs cnr sr_Latn",
        "que quz quy",
        "ar arz ar_EG",
        "no nb nn",
        "fr fr_CA",
        "tgl fil",
        "mnk emk",
        "twi_Latn_akua1239 twi_Latn_asan1239",
        "gu gu-x-surti",
    ],
)
def test_close_varieties_stay_apart(codes):
    assert len({*map(canonical_language, codes.split())}) == len(codes.split())


@pytest.mark.parametrize("code", ["", "und", "mul", "xq", "en-hi", "en_source", "hen-ant-dog", "x-mine", "Hindi"])
def test_what_is_no_code_is_no_language(code):
    assert code_language(code) is None


@pytest.mark.parametrize(
    ("wanted", "meant"),
    [("pt", "pt-BR pt-PT"), ("pt_br", "pt-BR"), ("zh_Hant", "zh-TW"), ("zh", "zh-TW zh-CN"), ("sr", ""), ("fa", "")],
)
def test_a_code_fits_the_varieties_that_it_leaves_open(wanted, meant):
    assert fitting(wanted, ["pt-BR", "pt-PT", "zh-TW", "zh-CN", "sr-Latn", "prs"]) == meant.split()


@pytest.mark.parametrize(
    ("heading", "language"),
    [
        ("Egyptian Arabic", "arz"),
        ("Text (Upper Sorbian)", "hsb"),
        ("toba_batak", "bbc"),
        ("Portuguese (Brazil)", "pt_BR"),
        ("Chinese (Traditional)", "zh_Hant"),
        ("Modern Standard Arabic", "ar"),
        ("Dari", "prs"),
        ("Nahuatl", "nah"),
        ("Bengali", "bn"),
        ("translation.id", "id"),
        ("conversation.ja_sentence", "ja"),
        ("EnglishText 2", "en"),
        ("Español", "es"),
        ("हिन्दी", "hi"),
        *((heading, None) for heading in ("Jordanian Street Arabic", "Tonga", "Hindi Notes", "source", "refA", "tgt")),
    ],
)
def test_a_heading_names_a_language_by_all_its_words(heading, language):
    assert heading_language(heading) == language


def test_names_and_scripts_follow_the_variety():
    names = ["Dari", "Brazilian Portuguese", "Sindhi (Devanagari)", "Nahuatl", "Bengali", "oto"]
    assert [*map(english_name, ["prs", "pt_BR", "sd_Deva", "nah", "bn", "oto"])] == names
    assert [*map(script_code, ["zh_TW", "zh_CN", "prs", "pa_PK", "oto"])] == ["Hant", "Hans", "Arab", "Arab", "Latn"]


def test_uroman_is_refused_only_the_scripts_that_it_garbles():
    codes = ["sat", "mni_Mtei", "ja", "chr", "hi", "ks", "am", "ru", "zh", "de"]
    assert [code for code in codes if garbles("uroman", code)] == codes[:4]
