"""Normalised text gets back the spelling of a sample that it is not part of."""

import unicodedata

import pytest

from preprocess.text.normalisation import normalise, typography_of
from preprocess.text.typography import with_typography
from results_store.scoring.scorer import Scorer
from tests.support.shared import shared_file


def respelt(lines, sample, language):
    rules = typography_of([sample], language, punctuation=True)
    return [with_typography(line, rules) for line in normalise(lines, language, punctuation=True)]


def nfd(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("language", "sample", "line"),
    [
        ("en", ["It’s a “book”.", "Say ‘no’ — well…"], "“We’re ‘done’ now”. Dogs’ well-fed — yes…"),
        ("en", ["He left—fast.", "In 1–2, 3–4 or 5–6 days.", "A well-fed cat."], "A so-so year—1914–1918."),
        ("tar", ["ra’íchali ’lá ko", "we’é"], "Ne a’lá re’pá ’wé"),
        ("de", ["Er sagt „ja“ – oft."], "„Nein“ sagt sie – nie."),
        (
            "fr",
            ["Il dit\xa0: «\xa0c’est bon\xa0» et part\u202f!", "Soit 5\xa0% ici."],
            "Elle a\xa0: «\xa0l’eau\xa0» à 9\xa0% près\u202f!",
        ),
        ("zh", ["他说：“好。”"], "她问：“去吗？”我说：“去。”"),
        ("bn", ["মে\u09dfে বা\u09dcি"], "আষা\u09dd মাসে যা\u09df কোথা\u09df"),
        ("vi", [nfd("Tiếng Việt")], nfd("Cảm ơn bạn")),
        ("ko", [nfd("한국")], nfd("말씀")),
        ("ar", ["ر\u0651\u064eب"], "بر\u0651\u064e"),
        ("ja", ["はい\u3000そう"], "いいえ\u3000ちがう"),
    ],
)
def test_each_distinction_that_cleaning_removes_comes_back(language, sample, line):
    assert normalise([line], language, punctuation=True) != [line]
    assert respelt([line], sample, language) == [line]


def test_a_rare_spelling_and_a_dash_among_hyphens_change_nothing():
    sample = ['He said "no".', 'A "well-fed" cat.', "She said “yes” in 1914–1918, and it's so."]
    assert respelt(['It\'s a "so-so" 3-4 day.'], sample, "en") == ['It\'s a "so-so" 3-4 day.']


@pytest.mark.parametrize(("code", "language", "before"), [("fra", "fr", 85), ("deu", "de", 95)])
def test_real_news_comes_back_nearly_whole(code, language, before):
    lines = shared_file(f"data/ntrex/newstest2019-ref.{code}.txt").read_text().splitlines()
    sample, test = lines[:500], lines[500:1000]
    plain, restored = normalise(test, language, punctuation=True), respelt(test, sample, language)
    scores = [Scorer("bleu", "13a").measure(each, [test])[0].score for each in (plain, restored)]
    assert scores[0] < before < 99 < scores[1]
