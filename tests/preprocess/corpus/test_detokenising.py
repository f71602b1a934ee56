import pytest

from preprocess.corpus.detokenising import detokenised, learn_rules

SPANISH = ["Sí, lo sé. ¿Y tú?"]
ENGLISH = [
    "It's late, and she's gone. Tom's dog doesn't say 'no' to us.",
    "That's a well-known place: who's in, what's up, how's Al's cat?",
]
GLOTTAL = ["Tak'a mip'u sut'iri, lak'ani pit'uña.", "Nok'ulla rap'ima, kut'api sik'uta wat'ena mup'aki."]
FRENCH = ["Il dit : « oui », et l'homme part. Vraiment ?"]


def mended(line, guide, language="xx"):
    rules = learn_rules([line] * 12, guide * 12, language)
    return detokenised([line], rules)[0] if rules else None


@pytest.mark.parametrize(
    ("line", "guide", "plain"),
    [
        ("Dijo : “ ¿ Vienes ? ” , y ( luego ) ¡ ya ! Sí . . .", SPANISH, "Dijo: “¿Vienes?”, y (luego) ¡ya! Sí..."),
        ('Es " uno " o " dos " , el 5 % , $ 3 y .5 .', SPANISH, 'Es "uno" o "dos", el 5%, $3 y .5.'),
        ("It &apos;s &quot; up @-@ to &quot; &#91; me &#93; .", ENGLISH, 'It\'s "up-to" [me].'),
        ("Ann ’ s well - known , he said ' not so ' twice .", ENGLISH, "Ann’s well-known, he said 'not so' twice."),
        ("She 's here , it 's late .", [], "She's here, it's late."),
        ("Lup 'ana, tik ’ uri (@ ana _ 9) 6: 30.", GLOTTAL, "Lup'ana, tik’uri (@ana_9) 6:30."),
        ("Ma 'bula n'a k'i , ra t'o be' ni .", SPANISH, "Ma 'bula n'a k'i, ra t'o be' ni."),
        ("Il dit : « l' eau » , non ? Oui .", FRENCH, "Il dit : « l'eau », non ? Oui."),
        ("Er sagt „ ja “ , und geht .", [], "Er sagt „ja“, und geht."),
        ("यह घर है , वह जल है ।", ["घर, जल।"], "यह घर है, वह जल है।"),
        ("我们 走 吧 ， 好 。", ["好，我们走。"], "我们走吧，好。"),
    ],
)
def test_tokenised_text_gets_the_guides_spacing(line, guide, plain):
    assert mended(line, guide) == plain


@pytest.mark.parametrize(
    ("line", "guide"),
    [
        ("Sí , lo sé .", ["No , no lo sé ."]),
        ("Ça va ? Oui ! Il dit : « non » ; voilà.", FRENCH),
        ("Ça va ?", []),
        ("यह घर है, वह जल है ।", ["घर, जल।"]),
        ("Cannot open 'this' or 'that' file &amp; folder.", ENGLISH),
        ("Cannot open '%s' for you.", ENGLISH),
        ("Ne 'aku 'iwa tu.", SPANISH),
        ("Be' to ye' ku.", ["Ye' tso' e'ta ni'ka be' ku."]),
    ],
)
def test_text_that_is_not_tokenised_or_whose_guide_is_too_has_no_rules(line, guide):
    assert mended(line, guide) is None


def test_french_keeps_its_spaces_without_a_guide():
    assert mended("Oui , il dit : « non » ! Bien .", [], "fr") == "Oui, il dit : « non » ! Bien."


def test_a_few_stray_spaces_are_no_evidence():
    assert learn_rules(["Sí , lo sé ."] * 12 + SPANISH * 100, SPANISH, "es") == ()
