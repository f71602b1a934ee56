import pytest

from preprocess.corpus import synthetic
from preprocess.corpus.leaks import HeldOutText
from preprocess.corpus.noising import noised_copies
from preprocess.corpus.shards import text_table
from preprocess.corpus.synthetic import Pairing, Translated, flaw, picks, shuffle, write_pairs
from tests.support.toy import as_shards, finish, folder, written_pairs

SENTENCE = "Le chat de ma voisine dort au soleil toute la journée."


@pytest.mark.parametrize(
    ("sentence", "translation", "expected"),
    [
        (SENTENCE, "My neighbour's cat sleeps in the sun all day.", ""),
        (SENTENCE, "", "empty"),
        (SENTENCE, SENTENCE.upper().replace(".", " ."), "copied"),
        (SENTENCE, "The cat of the cat of the cat of the cat of the cat", "looping"),
        (SENTENCE, "猫在睡觉在睡觉在睡觉在睡觉在睡觉在睡觉", "looping"),
        (SENTENCE, "The cat sleeps in the sun, and the dog sleeps in the shade.", ""),
        ("Non, non, non, non, non, non, non !", "No, no, no, no, no, no, no!", ""),
        ("Oui.", "Yes.", ""),
    ],
)
def test_useless_translations_are_told_from_useful_ones(sentence, translation, expected):
    assert flaw(sentence, translation) == expected


def test_a_sample_has_its_size_lies_within_larger_ones_and_depends_on_the_seed():
    sizes = [[7, 7], [10] * 30]

    def taken(wanted, seed=1):
        return {(each.text, each.shard, row) for each in picks(sizes, wanted, seed) for row in range(each.size)}

    assert [len(taken(wanted)) for wanted in (5, 45, 1000, None)] == [5, 45, 314, 314]
    assert taken(5) < taken(14) < taken(45) < taken(None)
    assert {text for text, _, _ in taken(14)} == {0}
    assert len(picks(sizes, 45, 1)) == 6
    assert taken(45) != taken(45, seed=2)


def test_shuffling_keeps_each_sentence_once_and_mixes_all_parts_of_a_text(tmp_path, monkeypatch):
    monkeypatch.setattr(synthetic, "SHARD_SENTENCES", 50)
    pairs = [(f"source {number // 2}", f"target {number}") for number in range(2000)]
    into = folder(tmp_path / "shuffled")
    _, sizes = finish(shuffle(as_shards(tmp_path, pairs, rows=100), "source", into))
    files = sorted((tmp_path / "shuffled/shards").iterdir())
    numbers = [[int(line.split()[1]) for line in into.shard(int(f.stem)).read()["source"].to_pylist()] for f in files]
    assert [*map(len, numbers)] == sizes
    assert sorted(number for own in numbers for number in own) == [*range(1000)]
    assert max(sizes) <= 50
    assert all(max(own) - min(own) > 500 for own in numbers)


def test_flawed_and_held_out_translations_are_dropped_and_counted(tmp_path):
    dev = "The harbour was closed after the storm."
    lines = {"eins": "one", "zwei": "", "Drei": "drei", "vier": "four " * 20, "fünf": dev.lower(), "sechs": "“six”"}
    given = folder(tmp_path / "given")
    given.shard(0).write(text_table(source=[*lines]))
    given.shard(1).write(text_table(translation=[*lines.values()]))
    held_out = HeldOutText((as_shards(tmp_path / "dev", [("Der Hafen war zu.", dev)]),), "en", True, "near")
    pairing = Pairing("en", False, held_out, seed=1)
    rows = finish(write_pairs([Translated(given.shard(0), given.shard(1), 6)], pairing, folder(tmp_path / "pairs")))
    assert (rows.read, rows.kept, rows.dropped) == (6, 2, {"empty": 1, "copied": 1, "looping": 1, "leaked": 1})
    assert written_pairs(tmp_path / "pairs/shards") == [("eins", "one"), ("sechs", '"six"')]
    assert "copied\tDrei\tdrei\n" in (tmp_path / "pairs/dropped/000000.txt").read_text()


def test_a_script_without_spaces_loses_a_few_characters_at_a_time():
    line = "今天天气很好我们一起去公园散步然后回家吃饭再看一本书" * 2
    (pair,) = noised_copies("zh", 0.3, False, text_table(source=[line])).to_pylist()
    assert pair["target"] == line
    assert len(line) / 3 < len(pair["source"]) < len(line)
