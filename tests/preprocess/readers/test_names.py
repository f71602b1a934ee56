from preprocess.readers.names import read_names

PEERS = ("gu", "hi", "ne")


def names(language, split):
    return [english for _, english in read_names(language, "en", split, PEERS)]


def test_the_held_out_names_are_the_same_in_every_language_and_trained_on_in_none():
    held_out = names("gu", "dev") + names("gu", "test")
    assert len(set(held_out)) == len(held_out) > 200
    for language in PEERS:
        assert names(language, "dev") + names(language, "test") == held_out
        assert not set(names(language, "train")) & set(held_out)
