"""lexgrid's ids against those that each tokeniser gives when it is used as its documentation says."""

from dataclasses import replace

import pytest

from results_store.direction import Direction
from tests.support.pretrained.tiny_models import FAMILIES
from trainables.pretrained.tokeniser import lacking_pieces, read_tokeniser
from trainables.pretrained.tokens import PretrainedTokens

HINDI, ENGLISH, WAY = "कम पद फल", "ant bee cat", Direction("hi", "en")
DOCUMENTED = {
    "nllb": ({"src_lang": "hin_Deva", "tgt_lang": "eng_Latn"}, ""),
    "m2m100": ({"src_lang": "hi", "tgt_lang": "en"}, ""),
    "mbart50": ({"src_lang": "hi_IN", "tgt_lang": "en_XX"}, ""),
    "opus": ({}, ""),
    "opus-multi": ({}, ">>eng<< "),
    "madlad": ({}, "<2en> "),
} | {family: ({}, "translate Hindi to English: ") for family in ("t5", "mt5", "byt5")}
every_family = pytest.mark.parametrize("family", FAMILIES)


@every_family
def test_the_ids_of_both_sides_are_the_tokenisers_own(tiny, published, family):
    (languages, prefix), theirs = DOCUMENTED[family], read_tokeniser(tiny(family))
    for name, code in languages.items():
        setattr(theirs, name, code)
    wanted = theirs(prefix + HINDI, text_target=ENGLISH)
    tokens = PretrainedTokens(read_tokeniser(tiny(family)), published(family))
    assert [[*ids, tokens.specials.end] for ids in tokens.encode([HINDI], WAY)] == [wanted.input_ids]
    assert [[*ids, tokens.specials.end] for ids in tokens.encode_targets([ENGLISH], WAY)] == [wanted.labels]
    assert tokens.decode([wanted.labels]) == [ENGLISH]
    assert tokens.encode([""], WAY) == [[]]


@every_family
def test_added_characters_are_written_back_without_stray_spaces_and_old_text_is_split_as_before(
    tiny, published, family
):
    original, line, way = read_tokeniser(tiny(family)), "કમ antપદ ફ\u200cલ, ŋeŋ³ kʷa", Direction("en", "mag")
    plain, naming = PretrainedTokens(original, published(family)), published(family).trained_on([way])
    pieces = sorted(lacking_pieces(original, line.split(), as_target=True))
    tokens = PretrainedTokens(original, replace(naming, added=naming.added.model_copy(update={"pieces": pieces})))

    assert (plain.unknown_share([line]) == 0) == (family == "byt5") == (not pieces)
    assert tokens.unknown_share([line]) == 0
    assert tokens.decode(tokens.encode_targets([line], way)) == [line]
    before, after = ([each.pieces[one] for one in each.encode([HINDI], WAY)[0]] for each in (plain, tokens))
    assert before == after
    assert len(set(tokens.pieces)) == len(tokens.pieces) == len(plain.pieces) + len(pieces) + len(naming.added.codes)
    if naming.added.codes:
        read = [tokens.pieces[each] for each in (*tokens.source_start(way), *tokens.encode_targets([line], way)[0])]
        assert naming.family.token.format(*naming.added.codes) in read


@every_family
def test_text_that_spells_a_special_token_is_not_read_as_one(tiny, published, family):
    tokens = PretrainedTokens(read_tokeniser(tiny(family)), published(family))
    special = ["</s>", "<pad>", "hin_Deva", "__hi__", "hi_IN", "<2hi>", ">>hin<<"]
    for ids in tokens.spelt([f"{each} ant" for each in special], as_target=False):
        assert not {tokens.pieces[each] for each in ids} & set(special)
        assert tokens.decode([ids])[0].endswith("ant")
