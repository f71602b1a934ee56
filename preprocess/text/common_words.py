"""Telling some much-translated languages by their commonest words.

A language identifier would name one for any text, and so a wrong one for most languages that lexgrid is used for.
"""

from collections import Counter
from collections.abc import Sequence

import regex

from preprocess.text.languages import broad_language

_COMMONEST = {
    "ar": "في من على إلى أن التي الذي هذا عن مع هذه كان",
    "de": "der die und den von zu das mit sich ist nicht ein eine auf für im dem auch",
    "en": "the of and to is you that it with for this are be have has not was were he she they we what from by at my "
    "your his i",
    "es": "el los del las y con una más pero sus fue muy hay también cuando yo ella",
    "fa": "در به از است را این با برای که آن شده",
    "fr": "le les des et est une du dans qui pour pas au sur ce sont avec je",
    "hi": "है के में की और से हैं नहीं था लिए यह किया",
    "id": "yang dan dengan untuk ini itu tidak dari dalam akan adalah",
    "it": "di che per è della non sono gli nel anche alla delle questo",
    "mr": "आहे आणि आहेत नाही केले त्या हे मध्ये आपण असे किंवा केली",
    "ne": "छ र पनि छन् भएको गरेको लागि थियो यो गर्न हुन्छ छैन",
    "nl": "het een van niet op zijn met voor dat ook ik",
    "pt": "os da do em um uma não com é dos ao mais foi são",
    "ru": "и что это он как но из его с к был она",
    "uk": "і що це та але як від він її з був",
    "ur": "کے میں کی ہے اور سے کا نے ہیں کو",
}
_LIKE_ENGLISH = ("ang", "bzj", "enm", "gul", "jam", "kri", "pcm", "sco", "wes")
_LEAST_SHARE, _ENGLISH_SHARE, _FEWEST_WORDS = 0.06, 0.15, 4


def is_more_like(language: str, lines: Sequence[str], others: Sequence[str], *, surely: bool = False) -> bool:
    """Whether `lines` are clearly in the language, and `others` clearly not. A few lines cannot show it `surely`."""
    fewest = _FEWEST_WORDS if surely else 1
    return _share(_words(lines), language, fewest) > max(_LEAST_SHARE, 3 * _share(_words(others), language))


def other_language(lines: Sequence[str], language: str) -> str | None:
    """The language that the lines are clearly in, if they are not in this one.

    A language without a list may share its words with a listed neighbour, and so is only told from English.
    """
    words, own = _words(lines), broad_language(language)
    if own not in _COMMONEST:
        return "en" if own not in _LIKE_ENGLISH and _share(words, "en", _FEWEST_WORDS) > _ENGLISH_SHARE else None
    share, likeliest = max((_share(words, each, _FEWEST_WORDS), each) for each in _COMMONEST)
    return likeliest if share > max(_LEAST_SHARE, 4 * _share(words, own)) else None


def _words(lines: Sequence[str]) -> Counter[str]:
    return Counter(regex.findall(r"[\p{L}\p{M}]+", " ".join(lines).casefold()))


def _share(words: Counter[str], language: str, fewest: int = 1) -> float:
    """The share of the language's commonest words, or 0 unless `fewest` of them occur. A long one counts as two."""
    found = [word for word in _COMMONEST.get(broad_language(language), "").split() if word in words]
    is_varied = len(found) + sum(len(word) > 2 for word in found) >= fewest
    return sum(words[word] for word in found) / words.total() if is_varied else 0
