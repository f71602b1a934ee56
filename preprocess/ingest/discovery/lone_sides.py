"""Which of the files that have no partner are blind test sets, and which are translated into a third language."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import PurePosixPath

from preprocess.ingest.discovery.findings import Candidate, File, Survey
from preprocess.ingest.discovery.pairing import MonolingualFile, named_language, set_key, side_keys
from preprocess.ingest.discovery.reading import read_sets
from preprocess.ingest.discovery.texts import SIDE_WORDS
from preprocess.readers.tables.headers import SOURCE_WORDS
from preprocess.text.languages import canonical_language

_READING_DIRECTION = {"source": "to", "target": "from"}


def take_blind_sets(survey: Survey) -> None:
    """Take each lone test file that the models will read, unless its other side may be among the files left out."""
    unused = [*survey.lost.values(), *survey.skipped]
    tests = [file for file in unused if (survey.flagged_splits(file) or file.name.splits()) == ["test"]]
    corpora = {file: _corpora_of(file, survey) for file in tests}
    for code in dict.fromkeys(each.code for each in survey.found):
        sides = {file: _blind_side(file, survey) for file in tests if code in corpora[file]}
        sets = [each for file in sides if (each := _blind_set(file, code, sides, survey))]
        for found in read_sets(sets, survey):
            if any(each.title == found.title for each in survey.found if (each.code, each.split) == (code, "test")):
                found = replace(found, title=f"{found.title}-blind")
            survey.found.append(found)
            survey.notes += [f"{found.label}: {note}" for note in found.notes]


def _blind_set(file: File, code: str, sides: dict[File, str | None], survey: Survey) -> Candidate | None:
    """`sides` has the test files of this corpus that were left out, each with its side if it could be a blind set."""
    if not (side := sides[file]):
        return None
    assert isinstance(file, MonolingualFile)
    given = (other for each in survey.found if (each.code, each.split) == (code, "test") for other in each.files)
    others = [
        each.label
        for each in sides
        if sides[each] != side and (each not in survey.skipped or set_key(each) == set_key(file))
    ]
    if same := next((each for each in given if isinstance(each, MonolingualFile) and each.lines == file.lines), None):
        why = f"it repeats {same.label}"
    elif survey.options.direction not in ("both", _READING_DIRECTION[side]):
        why = f"it has no translation, and is a blind set only with --direction {_READING_DIRECTION[side]} or both"
    elif others and not survey.flagged_splits(file):
        why = f"{others[0]} may be its other side; name the two alike, or else make it a blind set with --test"
    else:
        return Candidate([file], {side: str(file.location), **side_keys([file])}, code, split="test")
    survey.left_out[file.label] = why
    return None


def _blind_side(file: File, survey: Survey) -> str | None:
    """Which side a file is, unless it is named as references or as a system's translations."""
    if file not in survey.alone or not (word := named_language(file)):
        return None
    if any(each.text in SIDE_WORDS - SOURCE_WORDS for each in file.name.parts[-1]):
        return None
    return "target" if word.language == survey.options.target else "source"


def _corpora_of(file: File, survey: Survey) -> set[str]:
    """The corpora that a file is for: the one that its name says, or else those in the nearest folder that has any."""
    target, codes = survey.options.target, {canonical_language(each.code): each.code for each in survey.found}
    own = [word for word in [named_language(file)] if word and word.language != target]
    for word in (*own, *file.name.languages(target)):
        if word.language in codes or not word.in_folder:
            return {codes[word.language]} if word.language in codes else set()
    sets = [(each.code, each.label) for each in survey.found]
    # A language that was left out keeps the files of its folder.
    sets += [("", each.label) for each in survey.lost.values() if each not in survey.alone]
    for folder in _path(file.label).parents:
        if near := {code for code, label in sets if _path(label).is_relative_to(folder)}:
            return near - {""}
    return set()


def _path(label: str) -> PurePosixPath:
    return PurePosixPath(label.replace("::", "/"))


def third_language_pairs(survey: Survey) -> Iterator[Candidate]:
    """Yield the training sets that pair a corpus's language with one that the grid does not have."""
    codes = {canonical_language(each.code): each.code for each in survey.found if each.split == "train"}
    lone = [
        (file, word)
        for file in survey.alone
        if isinstance(file, MonolingualFile) and (word := named_language(file))
        if {*file.name.splits()} <= {"train"} and not file.is_named_monolingual
    ]
    ours = [(file, codes[word.language]) for file, word in lone if word.language in codes]
    others = [(file, word.code) for file, word in lone if word.language not in (*codes, survey.options.target)]
    for (file, code), (other, third) in product(ours, others):
        if set_key(file) == set_key(other):
            sides = {"source": str(file.location), "target": str(other.location)}
            survey.left_out[other.label] = f"it pairs {code} with {third}; the grid has this source as a comment"
            yield Candidate([file, other], sides | side_keys([file, other]) | {"paired_with": third}, code)
