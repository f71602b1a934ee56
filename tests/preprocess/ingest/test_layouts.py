"""What `init` makes of the layouts that corpora come in."""

import codecs
import gzip

import pytest

from tests.support.archives import tarred, workbook
from tests.support.layouts import DE, EN, GU, HI, TRAIN, TRAINED, halves, rows, sgml, table, vocabulary

GU_1, GU_2 = halves(GU)
EN_1, EN_2 = halves(EN)
DE_1, DE_2 = halves(DE)
UNKNOWN = codecs.encode(DE, "rot13")
"""In Latin letters, and in no language that lexgrid can tell."""
PIECES = {"gu": GU.replace(" ", " ▁"), "en": EN.replace("e", "@@ e")}
LAYOUTS = {
    "a tokeniser's vocabularies": (
        {
            **TRAIN,
            **{f"{code}_10.vocab": vocabulary(text, "{word}\t-{rank}.5") for code, text in (("gu", GU), ("en", EN))},
            **{f"dict.{code}.txt": vocabulary(text, "{word} {count}") for code, text in (("gu", GU), ("en", EN))},
            **{f"vocab.{code}": "<unk>\n" + vocabulary(text, "{word}") for code, text in (("gu", GU), ("en", EN))},
        },
        [],
        TRAINED,
    ),
    "a list of words": (
        {"a.gu": vocabulary(GU, "{word}"), "a.en": vocabulary(EN, "{word}")},
        [],
        {"gu train": "a.gu a.en"},
    ),
    "copies in subword pieces": (
        {**TRAIN, "test.gu": GU, "test.en": EN, **{f"test.sp.{code}": text for code, text in PIECES.items()}},
        [],
        TRAINED | {"gu test": "test.gu test.en"},
    ),
    "copies as Moses tokenises them": (
        {
            **{f"{split}.gu": GU for split in ("train", "test")},
            **{f"{split}.en": EN.replace("The ", "Ravi's ") for split in ("train", "test")},
            **{f"{split}.true.gu": GU.replace(".", " .") for split in ("train", "test")},
            **{f"{split}.true.en": EN.replace("The ", "Ravi &apos;s ").lower() for split in ("train", "test")},
        },
        [],
        TRAINED | {"gu test": "test.gu test.en"},
    ),
    "an everyday word after the language": (
        {"GU-ENG.GU_no_tag.txt": GU, "GU-ENG.ENG_no_tag.txt": EN, "a_no_dup.txt": UNKNOWN, "a_en_dup.txt": EN},
        [],
        {"gu train": "GU-ENG.GU_no_tag.txt GU-ENG.ENG_no_tag.txt", "no train": "a_no_dup.txt a_en_dup.txt"},
    ),
    "another set's English": ({"news13.fr": DE, "news14.en": EN, **TRAIN}, [], TRAINED),
    "a pair without the target": (
        {"t.en-de.de": DE, "t.fr-de.de": DE, "t.fr-de.fr": DE, "t.en-de.en": EN},
        ["--target=en"],
        {"de train": "t.en-de.de t.en-de.en"},
    ),
    "rare and collective codes": (
        {
            f"{folder}-spanish/train.{side}": UNKNOWN
            for folder, code in (("bribri", "bzd"), ("nahuatl", "nah"), ("hñähñu", "oto"))
            for side in (code, "es")
        },
        ["--target=es"],
        {
            "bzd train": "bribri-spanish/train.bzd bribri-spanish/train.es",
            "nah train": "nahuatl-spanish/train.nah nahuatl-spanish/train.es",
            "oto train": "hñähñu-spanish/train.oto hñähñu-spanish/train.es",
        },
    ),
    "many ways, and ids": (
        {**TRAIN, "train.hi": HI, "train.id": table("s{n}"), "train.ids": table("{n}")},
        [],
        TRAINED | {"hi train": "train.hi train.en"},
    ),
    "folders": (
        {"gu/a.txt": GU_1, "en/a.txt": EN_1, "gu/b.gu": GU_2, "en/b.en": EN_2},
        [],
        {"gu train": "gu/a.txt en/a.txt; gu/b.gu en/b.en"},
    ),
    "names": (
        {"gujarati_sentences.txt": GU, "English translations.txt": EN},
        [],
        {"gu train": "gujarati_sentences.txt English translations.txt"},
    ),
    "scripts and regions": (
        {"a.en_XX": EN, "a.hin_Deva": HI, "a.pt-br": UNKNOWN, "a.es-419": UNKNOWN, "a.ca@valencia": UNKNOWN},
        [],
        {
            "hin_Deva train": "a.hin_Deva a.en_XX",
            "pt_BR train": "a.pt-br a.en_XX",
            "es_419 train": "a.es-419 a.en_XX",
            "ca_valencia train": "a.ca@valencia a.en_XX",
        },
    ),
    "suffixes": (
        {"a.gu.tok.xyz.gz": gzip.compress(GU.encode()), "a.en.tok.xyz": EN},
        [],
        {"gu train": "a.gu.tok.xyz.gz a.en.tok.xyz"},
    ),
    "shards": (
        {"a.gu.0": GU_1, "a.en.0": EN_1, "a.gu.1": GU_2, "a.en.1": EN_2},
        [],
        {"gu train": "a.gu.0 a.en.0; a.gu.1 a.en.1"},
    ),
    "roles": (
        {"en-de/a.src": EN, "en-de/a.tgt": DE, "fr-de/a.src": DE, "fr-de/a.tgt": DE},
        ["--target=en"],
        {"de train": "en-de/a.tgt en-de/a.src"},
    ),
    "roles and a flag": ({"a.src": DE, "a.tgt": EN}, ["--language=de"], {"de train": "a.src a.tgt"}),
    "both directions": (
        {"a.src.de": DE_1, "a.ref.en": EN_1, "a.src.en": EN_2, "a.ref.de": DE_2},
        [],
        {"de train": "a.src.de a.ref.en; a.ref.de a.src.en"},
    ),
    "every test set": (
        {
            **TRAIN,
            "sources/newstest2020-guen-src.gu.txt": GU,
            **{f"references/newstest2020-guen-ref{n}.en.txt": EN for n in "AB"},
            "test/b.gu": GU,
            "test/b.en": EN,
        },
        [],
        TRAINED
        | {
            "gu newstest2020": "sources/newstest2020-guen-src.gu.txt "
            "references/newstest2020-guen-refA.en.txt references/newstest2020-guen-refB.en.txt",
            "gu b": "test/b.gu test/b.en",
        },
    ),
    "a language that is only tested": (
        {**TRAIN, "dev.hi": HI, "dev.en": EN, "test.hi": HI, "test.en": EN},
        [],
        TRAINED | {"hi dev": "dev.hi dev.en", "hi test": "test.hi test.en"},
    ),
    "a test set of an untrained language": ({**TRAIN, "test.hi": HI, "test.en": EN}, [], TRAINED),
    "dev alone, and a name that beats its folder": (
        {"test/train.gu": GU, "test/train.en": EN, "valid.gu": GU, "valid.en": EN},
        [],
        {"gu train": "test/train.gu test/train.en", "gu dev": "valid.gu valid.en"},
    ),
    "flags beat names": (
        {"test.be": GU, "test.en": EN, "x/a.be": GU, "x/a.en": EN, "b.be": GU, "b.en": EN},
        ["--train=test.*", "--test=x", "--skip=b.be", "--language=gu"],
        {"gu train": "test.be test.en", "gu test": "x/a.be x/a.en"},
    ),
    "a flag beats the language": ({"a.hi": HI, "a.en": EN}, ["--language=bho"], {"bho train": "a.hi a.en"}),
    "a flag is first for what has no name": (
        {"a.hi": HI, "a.en": EN, "b.tsv": table("{hi}\t{en}")},
        ["--language=bho"],
        {"hi train": "a.hi a.en", "bho train": "b.tsv 1 2"},
    ),
    "iwslt": (
        {
            "de-en/train.tags.de-en.de": f"<url>a</url>\n<title>b</title>\n{DE}",
            "de-en/train.tags.de-en.en": f"<url>a</url>\n<title>b</title>\n{EN}",
            "de-en/train.en": EN,
            "de-en/IWSLT14.TED.tst2010.de-en.de.xml": sgml(DE),
            "de-en/IWSLT14.TED.tst2010.de-en.en.xml": sgml(EN),
        },
        [],
        {
            "de train": "de-en/train.tags.de-en.de de-en/train.tags.de-en.en",
            "de test": "de-en/IWSLT14.TED.tst2010.de-en.de.xml de-en/IWSLT14.TED.tst2010.de-en.en.xml",
        },
    ),
    "sgml by another name": ({"a.de": sgml(DE), "a.en": sgml(EN)}, [], {"de train": "a.de a.en sgml"}),
    "an archive": (
        {"a.tgz": tarred({"./x/a.gu": GU.encode(), "./x/a.en": EN.encode(), "x/._a.en": b"\0"})},
        [],
        {"gu train": "a.tgz::x/a.gu a.tgz::x/a.en"},
    ),
    "latin letters, by English's words": (
        {"deu.txt": table("{en}\t{de}\tCC-BY 2.0 Attribution: example.org #{n} (u{n})")},
        [],
        {"deu train": "deu.txt 2 1"},
    ),
    "addresses, scores and labels": (
        {"a.tsv": table("1.{n}\thttp://a.org/{n}\tthe news\t{en}\t{gu}\twww.b.in/{n}")},
        [],
        {"gu train": "a.tsv 5 4"},
    ),
    "a header of many languages": (
        {"a.csv": table("{n},{hi},{en},{gu},{de}", "Title,,,,\nid,Hindi,English,guj_Gujr,Notes\n")},
        [],
        {"hi train": "a.csv Hindi English", "guj_Gujr train": "a.csv guj_Gujr English"},
    ),
    "an unknown header": ({"a.tsv": table("{gu}\t{en}", "left\tright\n")}, [], {"gu train": "a.tsv left right"}),
    "numbered references in a table": (
        {**TRAIN, "test.csv": table("{gu},{en},{en}", "src,ref1,ref2\n")},
        [],
        TRAINED | {"gu test": "test.csv src ref1 ref2"},
    ),
    "columns by a flag": (
        {"es-de.tsv": table("{de}\t{de}")},
        ["--target=es", "--columns=2,1", "--checked=*"],
        {"de train": "es-de.tsv 2 1 True"},
    ),
    "sheets": (
        {"gu.xlsx": workbook(Train=rows("en", "gu"), Test=rows("gu", "en"), Notes=[["to do"]])},
        [],
        {"gu train": "gu.xlsx Train 2 1", "gu test": "gu.xlsx Test 1 2"},
    ),
    "a remark beside the first pair": (
        {"a.tsv": table("{gu}\t{en}\t").replace("\t\n", "\tRemarks\n", 1)},
        [],
        {"gu train": "a.tsv 1 2"},
    ),
    "whole names": (
        {"Egyptian Arabic.txt": "بيت\n" * 40, "upper_sorbian.txt": UNKNOWN, "English.txt": EN},
        [],
        {"arz train": "Egyptian Arabic.txt English.txt", "hsb train": "upper_sorbian.txt English.txt"},
    ),
    "a script that the language is known to use": ({"a.sr": UNKNOWN, "a.en": EN}, [], {"sr_Latn train": "a.sr a.en"}),
    "swapped files": ({"a.de": EN, "a.en": DE}, [], {"de train": "a.en a.de"}),
    "swapped headings": ({"a.tsv": table("{en}\t{gu}", "gu\ten\n")}, [], {"gu train": "a.tsv en gu"}),
    "copies": (
        {**TRAIN, "all.tsv": table("{gu}\t{en}").replace(".", " ."), "part.gu": GU_1, "part.en": EN_1},
        [],
        TRAINED,
    ),
    "a Bible that starts with the New Testament": (
        {"guj-guj2017.txt": "\n" * 999 + GU, "eng-eng-web.txt": "Amen.\n" * 999 + EN},
        [],
        {"guj train": "guj-guj2017.txt eng-eng-web.txt"},
    ),
    "a column of languages": (
        {"a.csv": table("{gu},{en},gu", "source,target,lang\n") + table("{hi},{en},hin")},
        [],
        {"gu train": "a.csv source target lang gu", "hin train": "a.csv source target lang hin"},
    ),
    "a language that starts far down": (
        {"a.csv": table("{gu},,{en}", "gu,hi,en\n") + table("{gu},,{en}") * 5 + table("{gu},{hi},{en}")},
        [],
        {"gu train": "a.csv gu en", "hi train": "a.csv hi en"},
    ),
    "a column of labels": (
        {f"{code}.csv": table(f"{{n}},{{{code}}},good", "id,text,label\n") for code in ("gu", "en")},
        [],
        {"gu train": "gu.csv en.csv text"},
    ),
    "codes that look like something else": (
        {"a.tar": DE, "a.min": DE, "a.en": EN, "b.gu.new": GU, "b.en.new": EN},
        [],
        {"tar train": "a.tar a.en", "min train": "a.min a.en", "gu train": "b.gu.new b.en.new"},
    ),
    "words that hold test": (
        {f"{name}.tsv": table(f"{{gu}}\t{{en}} {name}") for name in ("latest", "testament", "testpairs")},
        [],
        {"gu train": "latest.tsv 1 2; testament.tsv 1 2", "gu test": "testpairs.tsv 1 2"},
    ),
    "a test set in each direction": (
        {
            **TRAIN,
            "test.gu-en.src.gu": GU,
            "test.gu-en.ref.A.en": EN,
            "test.en-gu.src.en": EN_1,
            "test.en-gu.ref.A.gu": GU_1,
        },
        [],
        TRAINED
        | {
            "gu test-gu-en-gu": "test.gu-en.src.gu test.gu-en.ref.A.en",
            "gu test-en-gu-gu": "test.en-gu.ref.A.gu test.en-gu.src.en",
        },
    ),
    "bars": ({"a.gu-en": table("{gu} ||| {en}")}, [], {"gu train": "a.gu-en  |||  1 2"}),
    "utf-16": (
        {"gu.txt": table("{gu}\t{en}").encode("utf-16")},
        ["--encoding=utf-16"],
        {"gu train": "gu.txt 1 2 utf-16"},
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_is_read_as_its_makers_meant(init, name):
    files, flags, expected = LAYOUTS[name]
    assert init(files, *flags).sets == expected
