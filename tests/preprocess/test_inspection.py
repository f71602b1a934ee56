"""The warnings of sides that are no translations, and of markup."""

import random

import pytest

from preprocess.corpus.alignment import misaligned
from preprocess.corpus.shards import text_table
from preprocess.ingest.inspection import inspect
from preprocess.ingest.sources import Source
from preprocess.readers.base import Reading
from preprocess.readers.registry import read
from preprocess.text.languages import canonical_language
from tests.support.project import Project, write_pairs
from tests.support.shared import shared_file

READING = Reading(Source(source="a", target="b"), "hi", "en", "train")


def sides(count=600):
    """Whose lengths go together as those of real translations do."""
    chance = random.Random(0)
    words = [chance.lognormvariate(2.7, 0.45) for _ in range(count)]
    return ([word * round(each * chance.lognormvariate(0, 0.15)) for each in words] for word in ("घर ", "word "))


def warnings(source, target, *later, reading=READING):
    return " ".join(inspect(text_table(source=source, target=target), reading, later))


def test_a_shift_is_found_where_it_starts_and_ends():
    source, target = sides()
    lost = misaligned(text_table(source=source, target=[*target[:200], *target[201:400], "word", *target[400:]]))
    assert (lost.first, lost.last, lost.shift) == (pytest.approx(200, abs=3), pytest.approx(399, abs=3), -1)
    assert "2 lines below its source" in warnings(source, [*target[:300], "a", "b", *target[300:-2]])


def test_unrelated_sides_are_found_from_the_start_or_from_some_line_on_and_in_any_shard():
    source, target = sides()
    assert misaligned(text_table(source=source, target=target[::-1]))[:2] == (
        pytest.approx(0, abs=9),
        pytest.approx(599, abs=9),
    )
    later = text_table(source=source, target=[*target[:400], *target[:200]])
    assert misaligned(later).first == pytest.approx(400, abs=9)
    assert f"from about pair {601 + misaligned(later).first:,} to" in warnings(source, target, later)


def test_sorted_noisy_and_gappy_translations_and_lists_of_words_raise_no_alarm():
    source, target = sides(3000)
    assert warnings(*zip(*sorted(zip(source, target, strict=True), key=lambda pair: len(pair[1])), strict=True)) == ""
    assert (
        warnings(
            source, [target[n - 9] if n % 8 == 0 else "" if n % 11 == 0 else line for n, line in enumerate(target)]
        )
        == ""
    )
    assert warnings(["घ" * (2 + n % 7) for n in range(900)], ["w" * (2 + n % 11) for n in range(900)]) == ""


@pytest.mark.parametrize(
    ("lines", "remedy"),
    [
        (['<refset setid="x">', *["a cat"] * 9], "add format: sgml"),
        (["<url>x</url>", "<talkid>1</talkid>", *["a cat"] * 99], "add format: tags"),
        (["<p>a cat</p>"] * 9, "remove the markup"),
        (['{"en": "a cat"}'] * 9, "remove the markup"),
        (["<b>a cat</b>", "<Enter> ends it", *["a cat"] * 9], None),
    ],
)
def test_markup_is_warned_of_unless_it_is_rare(lines, remedy):
    found = warnings(["घर"] * len(lines), lines)
    assert found.endswith(remedy) if remedy else found == ""


def test_english_on_the_wrong_side_is_warned_of_in_latin_letters_too():
    german, english = ["Der König sieht ein Boot."], ["The king sees the boat."]
    reading = Reading(READING.source, "de", "en", "train")
    assert "its source side looks like English" in warnings(english, german, reading=reading)
    assert warnings(german, english, reading=reading) == ""


def test_a_launch_of_a_written_grid_warns_with_the_place(tmp_path):
    project, (source, target) = Project(tmp_path), sides()
    write_pairs(tmp_path / "train.hi-en", "hi", list(zip(source, target[1:], strict=False)))
    assert "grid.yaml:7: train.hi-en.hi: from about pair " in project.warnings_of()


def real(language, **files):
    reading = Reading(
        Source(**{key: str(path) for key, path in files.items()}), canonical_language(language), "en", "train"
    )
    return *map(list, zip(*read(reading), strict=True)), reading


def test_of_the_real_corpora_only_the_two_that_are_misaligned_are_warned_of():
    data = shared_file("data")
    corpora = {"tico": real("hi", file=data / "tico19/all.en-hi.tmx")}
    for path in [*data.glob("flores200/*/*"), *data.glob("seed/*.gz")]:
        if (code := path.name[:8]) != "eng_Latn":
            corpora[path.name] = real(code, source=path, target=path.with_name(path.name.replace(code, "eng_Latn")))
    for path in data.glob("ntrex/*-ref.*"):
        corpora[path.name] = real(path.name[-7:-4], source=path, target=path.with_name("newstest2019-src.eng.txt"))
    for path in data.glob("l10n/*/*.en*"):
        code = path.parent.name[:2]
        corpora[path] = real(code, source=path.with_name(path.name.replace(".en", f".{code}")), target=path)
    found = {name: said for name, (a, b, reading) in corpora.items() if (said := warnings(a, b, reading=reading))}
    assert len(corpora) >= 49
    assert {name: said[:30] for name, said in found.items()} == {
        "mni_Beng.gz": "from about pair 1,562 to 1,922",  # the Meitei of line 1,801 translates line 2,245
        "kas_Deva.gz": "from about pair 4,028 to 4,111",
    }


def test_a_line_lost_in_the_middle_of_ntrex_is_located():
    folder = shared_file("data") / "ntrex"
    source, target, _ = real(
        "hi", source=folder / "newstest2019-ref.hin.txt", target=folder / "newstest2019-src.eng.txt"
    )
    found = misaligned(text_table(source=source[:-1], target=target[:1000] + target[1001:]))
    assert (found.first, found.shift) == (pytest.approx(1000, abs=2), -1)
