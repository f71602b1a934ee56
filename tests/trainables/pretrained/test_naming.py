"""Each family's codes. The tiny NLLB, M2M-100 and mBART-50 have the real lists of languages."""

from dataclasses import replace

import pytest

from preprocess.errors import DataError
from results_store.direction import Direction


def ways(*written):
    return [Direction(*each.split(">")) for each in written]


@pytest.mark.parametrize(
    ("family", "way", "source", "target"),
    [
        ("nllb", "gu>en", "guj_Gujr", "eng_Latn"),
        ("nllb", "es>ay", "spa_Latn", "ayr_Latn"),
        ("nllb", "ne>ar", "npi_Deva", "arb_Arab"),
        ("nllb", "zh>zh_Hant", "zho_Hans", "zho_Hant"),
        ("nllb", "ks>ks_Deva", "kas_Arab", "kas_Deva"),
        ("nllb", "fa>prs", "pes_Arab", "prs_Arab"),
        ("nllb", "pt_BR>mag", "por_Latn", "mag_Deva"),
        ("m2m100", "gu>en", "__gu__", "__en__"),
        ("m2m100", "zh>pt_BR", "__zh__", "__pt__"),
        ("mbart50", "gu>en", "gu_IN", "en_XX"),
        ("mbart50", "ar>zh", "ar_AR", "zh_CN"),
        ("opus", "hi>en", "", ""),
        ("opus-multi", "en>gu", ">>guj<<", ""),
        ("opus-multi", "de>zh", ">>cmn_Hans<<", ""),
        ("madlad", "en>hi", "<2hi>", ""),
        ("madlad", "en>hi_Latn", "<2hi_Latn>", ""),
        ("t5", "en>de", "translate English to German: ", ""),
        ("mt5", "gu>en", "translate Gujarati to English: ", ""),
        ("byt5", "en>mag", "translate English to Magahi: ", ""),
    ],
)
def test_each_family_names_a_direction_as_its_documentation_says(published, family, way, source, target):
    assert published(family).start(*ways(way)) == (source, target)


@pytest.mark.parametrize(
    ("family", "way", "said"),
    [
        ("nllb", "bgc>en", r"no evident code to read Haryanvi; .*`codes: \{bgc: hin_Deva\}`"),
        ("nllb", "es>qu", r"`codes: \{qu: quy_Latn\}`"),
        ("nllb", "en>no", r"`codes: \{no: nob_Latn\}`"),
        ("nllb", "en>gu_Deva", "no evident code to write"),
        ("m2m100", "en>mag", r"`codes: \{mag: hi\}`"),
        ("mbart50", "mag>en", r"`codes: \{mag: hi_IN\}`"),
        ("opus", "en>hi", r"to read English \(it reads hi\); check `direction`"),
        ("opus-multi", "en>mag", r"`codes: \{mag: hin\}`"),
        ("madlad", "mag>en", r"`codes: \{mag: hi\}`"),
    ],
)
def test_an_unknown_language_is_refused_with_a_related_code(published, family, way, said):
    with pytest.raises(DataError, match=said):
        published(family).start(*ways(way))


def test_t5_is_held_to_the_languages_that_it_lists_unless_the_grid_vouches_for_others(published):
    def listing(**keys):
        naming = published("t5", **keys)
        return replace(naming, pin=naming.pin.model_copy(update={"reads": ["en"], "writes": ["de", "fr"]}))

    for way in ways("de>en", "en>gu"):
        with pytest.raises(DataError, match=r"`codes: \{(de: German|gu: Gujarati)\}`"):
            listing().start(way)
    assert listing(codes={"gu": "Gujarati"}).start(*ways("en>gu")).source == "translate English to Gujarati: "
    assert listing(prompt="{target} {{please}}:").start(*ways("en>gu")).source == "Gujarati {please}: "


@pytest.mark.parametrize(("family", "code"), [("nllb", "hin_Deva"), ("m2m100", "__hi__"), ("mbart50", "hi_IN")])
def test_a_language_under_codes_stands_for_each_familys_code_of_it(published, family, code):
    assert published(family, {"bgc": "hi"}).start(*ways("bgc>en")).source == code


def test_a_code_that_the_model_lacks_is_refused_also_for_fine_tuning(published):
    naming = published("nllb", {"bgc": "hin_Dev"})
    for use in (lambda way: naming.start(way), lambda way: naming.trained_on([way])):
        with pytest.raises(DataError, match='no code "hin_Dev"'):
            use(*ways("bgc>en"))


@pytest.mark.parametrize(
    ("family", "codes", "trained", "new"),
    [
        ("nllb", {}, ["gu>en", "en>mag"], {}),
        ("nllb", {"ar": "ary_Arab", "qu": "quy_Latn"}, ["ar>qu"], {}),
        ("nllb", {}, ["bgc>en", "en>bgc"], {"bgc_Deva": "hin_Deva"}),
        ("nllb", {"bgc": "mai_Deva"}, ["en>bgc"], {"bgc_Deva": "mai_Deva"}),
        ("nllb", {"hch": "es", "tar": "es"}, ["es>hch", "es>tar"], {"hch_Latn": "spa_Latn", "tar_Latn": "spa_Latn"}),
        ("nllb", {}, ["en>pt_PT", "en>pt"], {"por_Latn_PT": "por_Latn"}),
        ("m2m100", {}, ["en>mag"], {"mag": "hi"}),
        ("mbart50", {}, ["mag>en"], {"mag_XX": "hi_IN"}),
        ("opus", {}, ["gu>en"], {}),
        ("opus", {}, ["gu>en", "en>gu"], {"gu": ""}),
        ("opus-multi", {}, ["en>mag"], {"mag": "hin"}),
        ("madlad", {}, ["mag>en"], {}),
        ("madlad", {}, ["en>mag"], {"mag": "hi"}),
        ("t5", {}, ["en>mag"], {}),
    ],
)
def test_fine_tuning_makes_a_token_for_each_language_that_lacks_one(published, family, codes, trained, new):
    naming = published(family, codes).trained_on(ways(*trained))
    assert naming.added.codes == new
    assert len({naming.start(way) for way in ways(*trained)}) == len(trained)
    assert naming.trained_on(ways(*trained)) == naming
