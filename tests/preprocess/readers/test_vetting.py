"""What is dropped from a source or refused as it is read, and what is only warned of."""

import json
import random
import re
from collections import Counter

import pytest

from preprocess.corpus.alignment import misaligned
from preprocess.corpus.shards import SHARD_ROWS, text_table
from preprocess.errors import DataError
from preprocess.ingest.inspection import inspect
from preprocess.ingest.sources import Source
from preprocess.ingest.staging import vetted
from preprocess.readers.base import Reading
from preprocess.readers.registry import read
from tests.support.layouts import TEXT
from tests.support.project import Project, write_pairs
from tests.support.shared import shared_file


def sides(count=600):
    """Whose lengths go together as those of real translations do."""
    chance = random.Random(0)
    words = [chance.lognormvariate(2.7, 0.45) for _ in range(count)]
    return ([word * round(each * chance.lognormvariate(0, 0.15)) for each in words] for word in ("घर ", "word "))


def vet(*texts, language="hi", target="en", split="train", **keys):
    """The pairs that are kept, and the counts of the others."""
    reading = Reading(Source(source="a.src", target="a.tgt", **keys), (language, target), split)
    return outcome(reading, zip(*texts, strict=True))


def outcome(reading, records):
    chunks = list(vetted(reading, records))
    kept = [tuple(row.values()) for chunk in chunks for row in chunk.pairs.to_pylist()]
    return kept, dict(Counter(each.reason for chunk in chunks for each in chunk.skipped))


def test_a_shift_is_found_where_it_starts_and_ends():
    source, target = sides()
    (lost,) = misaligned(text_table(source=source, target=[*target[:200], *target[201:400], "word", *target[400:]]))
    assert (lost.first, lost.last, lost.shift) == (pytest.approx(200, abs=3), pytest.approx(399, abs=3), -1)


def test_every_misaligned_stretch_of_training_data_is_dropped_in_any_shard():
    source, target = sides(SHARD_ROWS + 2000)
    starts = [*range(1000, 9000, 1000), SHARD_ROWS + 500]
    for start in starts:
        target[start : start + 100] = target[start : start + 100][::-1]
    kept, dropped = vet([f"{n} {line}" for n, line in enumerate(source)], target)
    lost = set(range(len(source))) - {int(line.split()[0]) for line, _ in kept}
    assert len(lost ^ {start + n for start in starts for n in range(100)}) < 60
    assert dropped == {"misaligned": len(lost)}


@pytest.mark.parametrize(("split", "lost"), [("dev", 500), ("test", 500), ("train", 100)])
def test_a_misaligned_held_out_set_is_refused_and_so_is_a_source_that_mostly_is(split, lost):
    source, target = sides()
    shifted = [*target[:lost], "a", "b", *target[lost:-2]]
    with pytest.raises(DataError, match=r"2 lines below its source.*checked: true"):
        vet(source, shifted, split=split)
    assert vet(source, shifted, split=split, checked=True) == ([*zip(source, shifted, strict=True)], {})


def test_sorted_noisy_gappy_and_loose_translations_and_lists_of_words_lose_nothing():
    (source, target), chance = sides(3000), random.Random(1)
    assert vet(*zip(*sorted(zip(source, target, strict=True), key=lambda pair: len(pair[1])), strict=True))[1] == {}
    gappy = [target[n - 9] if n % 8 == 0 else "" if n % 11 == 0 else line for n, line in enumerate(target)]
    glossed = [line + "gloss " * chance.choice([0, 0, 0, 6, 20]) for line in target]
    glossed[900:960] = glossed[900:960][::-1]  # as a dictionary's entries may be, by chance
    assert (vet(source, gappy)[1], vet(source, glossed)[1]) == ({}, {})
    assert vet(["घ" * (2 + n % 7) for n in range(900)], ["w" * (2 + n % 11) for n in range(900)])[1] == {}


@pytest.mark.parametrize(
    ("texts", "codes", "message"),
    [
        ("en hi", "hi en", "its sides are swapped"),
        ("en de", "de en", "its sides are swapped"),
        ("en de", "bzd en", "its sides are swapped"),
        ("gu en", "be en", "a.src is in the script Gujr, and be is written in Cyrl"),
        ("gu de", "gu en", "a.tgt is in German, not in en"),
        ("de en", "fr en", "a.src is in German, not in fr"),
        ("en en", "sw en", "a.src is in English, not in sw"),
    ],
)
def test_a_side_in_the_wrong_script_or_language_is_refused_unless_it_is_checked(texts, codes, message):
    lines, keys = [TEXT[each] for each in texts.split()], dict(zip(("language", "target"), codes.split(), strict=True))
    with pytest.raises(DataError, match=message):
        vet(*lines, **keys)
    assert len(vet(*lines, **keys, checked=True)[0]) == 40


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("▁{} ▁.", "a.tgt is split into subword pieces"),
        ("un@@ {}", "a.tgt is split into subword pieces"),
        ('<s id="1">{}</s>', "a.tgt is markup throughout"),
    ],
)
def test_subword_pieces_and_markup_throughout_are_refused_unless_they_are_checked(form, message):
    lines = TEXT["hi"], [*map(form.format, TEXT["en"])]
    with pytest.raises(DataError, match=message):
        vet(*lines, split="test")
    assert len(vet(*lines, checked=True)[0]) == len(vet(*lines, format="text")[0]) == 40


@pytest.mark.parametrize(("text", "code"), [("de", "gsw"), ("hi", "bho"), ("en", "sco"), ("en", "en_GB")])
def test_a_language_is_not_taken_for_its_larger_neighbour(text, code):
    assert len(vet(TEXT[text], TEXT["en"], language=code)[0]) == 40


@pytest.mark.parametrize("marker", ["__NULL__", "_ _ NULL _ _", "#N/A", "#ERROR!", "nan", "NaN", "<missing>", "None"])
def test_a_marker_is_dropped_from_training_and_keeps_only_its_place_in_a_test_set(marker):
    texts = ["घर", marker, TEXT["hi"][0]], ["house", "It stands for a whole sentence.", marker]
    assert vet(*texts) == ([("घर", "house")], {"missing": 2})
    assert vet(*texts, split="test") == ([("घर", "house"), ("", ""), ("", "")], {"missing": 2})


def test_a_word_that_could_be_a_marker_is_text_beside_a_word_and_a_marked_reference_is_blank():
    pairs = [("कोई नहीं", "None"), ("नान", "nan"), ("खाली", "<empty>")]
    assert vet(*zip(*pairs, strict=True)) == (pairs, {})
    assert vet(["घर"], ["__NULL__"], ["house"], split="test") == ([("घर", "", "house")], {})


def test_verses_are_joined_whichever_side_has_the_range():
    source, target = ["क ख ग", "<range>", "<range>", "घ", "च", "<range>"], ["a", "b", "c", "d e", "<range>", "<range>"]
    assert vet(source, target) == ([("क ख ग", "a b c"), ("घ च", "d e")], {"joined": 4})


@pytest.mark.parametrize(("blank", "named"), [(0, "a.src"), (1, "a.tgt")])
def test_a_blank_side_is_blamed_on_its_own_file(blank, named):
    texts = [["घर", "नल"], ["house", "tap"]]
    texts[blank][1] = " "
    reading = Reading(Source(source="a.src", target="a.tgt"), ("hi", "en"), "test")
    assert f"in {named} is blank in pair 2" in next(inspect(text_table(source=texts[0], target=texts[1]), reading))
    texts[blank][0] = ""
    with pytest.raises(DataError, match=f"{named} is blank throughout"):
        vet(*texts)


@pytest.mark.parametrize(
    ("tags", "remedy"), [(['<refset setid="x">'], "sgml"), (["<url>x</url>", "<talkid>1</talkid>"], "tags")]
)
def test_tags_of_a_known_format_are_refused_unless_the_source_says_that_they_are_text(tags, remedy):
    texts = ["घर"] * (9 + len(tags)), [*tags, *["a cat"] * 9]
    with pytest.raises(DataError, match=f"a.tgt holds .*add format: {remedy}"):
        vet(*texts)
    assert vet(*texts, format="text")[1] == {}


@pytest.mark.parametrize(
    ("lines", "is_warned"),
    [(["<p>a cat</p>"] * 9, True), (['{"en": "a"}'] * 9, True), (["<b>a</b>", "<Enter> ends it", *["a"] * 9], False)],
)
def test_other_markup_is_warned_of_unless_it_is_rare(lines, is_warned):
    reading = Reading(Source(source="a", target="b"), ("hi", "en"), "train")
    assert any(inspect(text_table(source=["घर"] * len(lines), target=lines), reading)) == is_warned


def test_a_launch_says_where_it_drops_a_stretch_and_prepare_counts_it(tmp_path):
    project, (source, target) = Project(tmp_path), sides()
    write_pairs(tmp_path / "train.hi-en", "hi", list(zip(source, target[:500] + target[501:], strict=False)))
    assert re.search(r"grid.yaml:7: train.hi-en.hi: dropped as misaligned: from about pair 50\d", project.warnings_of())
    project.prepared("clean.max_words=1000")
    project.run("plan", "grid.yaml")
    counts = json.loads(project.run("prepare", "grid.yaml", "--json", "--set=clean.max_words=1000").stdout)
    assert counts["corpora"]["hi"]["train"]["dropped"]["misaligned"] == pytest.approx(99, abs=3)


def real(language, **keys):
    keys = {key: value if key == "columns" else str(value) for key, value in keys.items()}
    return Reading(Source(**keys), (language, "en"), "train")


def test_of_the_real_corpora_only_the_two_that_are_misaligned_lose_a_pair():
    data = shared_file("data")
    corpora = [real("hi", file=data / "tico19/all.en-hi.tmx")]
    corpora += [real(path.stem[3:], file=path, columns=[2, 1]) for path in data.glob("gatitos/*.tsv")]
    for path in [*data.glob("flores200/*/*"), *data.glob("seed/*.gz")]:
        if (code := path.name[:8]) != "eng_Latn":
            corpora.append(real(code, source=path, target=path.with_name(path.name.replace(code, "eng_Latn"))))
    for path in data.glob("ntrex/*-ref.*"):
        corpora.append(real(path.name[-7:-4], source=path, target=path.with_name("newstest2019-src.eng.txt")))
    for path in data.glob("l10n/*/*.en*"):
        code = path.parent.name[:2]
        corpora.append(real(code, source=path.with_name(path.name.replace(".en", f".{code}")), target=path))
    found = {str(each.source): dropped for each in corpora if (dropped := outcome(each, read(each))[1])}
    assert len(corpora) >= 54
    assert found == {"mni_Beng.gz": {"misaligned": 599}, "kas_Deva.gz": {"misaligned": 295}}


def test_in_ntrex_a_lost_line_is_located_and_one_language_is_told_from_another():
    def lines(name):
        return shared_file(f"data/ntrex/newstest2019-{name}.txt").read_text().splitlines()

    hindi, english = lines("ref.hin"), lines("src.eng")
    (found,) = misaligned(text_table(source=hindi[:-1], target=english[:1000] + english[1001:]))
    assert (found.first, found.shift) == (pytest.approx(1000, abs=2), -1)
    for code, name in {"mar": "Marathi", "nep": "Nepali"}.items():
        with pytest.raises(DataError, match=f"is in {name}, not in hi"):
            vet(lines(f"ref.{code}"), english)
