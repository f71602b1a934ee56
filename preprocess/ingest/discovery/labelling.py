"""Each set's source language and split: by the flags, or else by what names them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from babel import localedata

from preprocess.ingest.discovery.content import is_in_script
from preprocess.ingest.discovery.findings import Candidate, Survey, UndecidedError
from preprocess.readers.tables.headers import TARGET_WORDS
from preprocess.text.languages import canonical_language, code_language, parsed
from preprocess.text.scripts import main_script

_WITH_OWN_SCRIPTS = ("pa", "gu", "or", "ta", "te", "kn", "ml", "si")


def by_language(sets: Sequence[Candidate], survey: Survey) -> list[list[Candidate]]:
    """Each language's sets, in the spelling of its first."""
    if flag := survey.options.language:
        chosen = _meant_by(flag, sets)
        sets = [replace(each, code=flag) if each in chosen else each for each in sets]
        if sets and not any(_is_in(each, flag) for each in sets):
            survey.notes.append(f"--language {flag} was not used, as the files name other languages")
    named, settled = {each.code for each in sets if each.code}, defaultdict[str, list[Candidate]](list)
    for each in sets:
        with survey.trying(*each.files):
            code = _with_script(each.code, each.lines) if each.code else _guessed(each, named, survey)
            own = settled[canonical_language(code)]
            own.append(replace(each, code=own[0].code if own else code))
    return list(settled.values())


def with_splits(sets: Sequence[Candidate], survey: Survey) -> Iterator[Candidate]:
    """Give one language's sets their splits: by their rows, or else the flags, or else their names."""
    named = [[each.split] if each.split else survey.flagged_splits(*each.files) or each.name.splits() for each in sets]
    for each, splits in zip(sets, named, strict=True):
        if len(splits) > 1:
            flags = " and --".join(splits)
            survey.ask(each.files, f"it is named as {' and as '.join(splits)} data; give one of --{flags} for it")
        elif not splits and ["train"] in named and _has_references(each):
            survey.ask(each.files, "it has references, as a test set has; name it with --train, --dev or --test")
        else:
            yield replace(each, split=splits[0] if splits else "train")


def _has_references(candidate: Candidate) -> bool:
    words = {word.text for file in candidate.files for word in file.name.parts[-1]}
    is_named = any(word.startswith("ref") for word in words & TARGET_WORDS)
    return is_named or len(candidate.files) > 2 or candidate.files[-1].location.side_format == "sgml"


def _is_in(candidate: Candidate, code: str) -> bool:
    return code_language(candidate.code) == code_language(code)


def _meant_by(flag: str, sets: Sequence[Candidate]) -> list[Candidate]:
    """The flag is for the sets that name no language. Without any, it overrules folders or files that name one."""
    if (unnamed := [each for each in sets if not each.code]) or any(_is_in(each, flag) for each in sets):
        return unnamed
    fitting = [each for each in sets if each.lines and is_in_script(each.lines, flag)]
    groups = ([each for each in fitting if each.is_named_by_folder], fitting)
    return next((group for group in groups if len({code_language(each.code) for each in group}) == 1), [])


def _guessed(candidate: Candidate, named: set[str], survey: Survey) -> str:
    guess = next((each for each in _WITH_OWN_SCRIPTS if is_in_script(candidate.lines, each)), None)
    if not guess or any(code_language(each) != guess and is_in_script(candidate.lines, each) for each in named):
        raise UndecidedError("nothing names its source language; give --language CODE, or --skip the file")
    survey.notes.append(f"{guess} is a guess from the script; if it is wrong, give --language")
    return guess


def _with_script(code: str, lines: Sequence[str]) -> str:
    """Add the script, as in `sr_Latn`, if the language is known to use it or has no usual one."""
    tag, script = parsed(code), main_script(lines)
    if not (tag and script) or tag.script or is_in_script(lines, code):
        return code
    is_likely = localedata.exists(f"{tag.base}_{script}") or tag.likely.region == "ZZ"
    base, joint, rest = code.partition("_")
    return f"{base}_{script}{joint}{rest}" if is_likely else code
