"""Each set's source language: by --language, else by what names it, else by its script."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from preprocess.errors import DataError
from preprocess.ingest.discovery.content import is_in_script, language_by_script
from preprocess.ingest.discovery.findings import Candidate, Survey, UndecidedError
from preprocess.text.languages import script_code


def by_language(sets: Sequence[Candidate], flag: str | None, survey: Survey) -> dict[str, list[Candidate]]:
    if flag:
        chosen = _meant_by(flag, sets)
        sets = [replace(each, language=flag) if each in chosen else each for each in sets]
        if sets and all(each.language != flag for each in sets):
            survey.warnings.append(f"--language {flag} was not used, as the files name other languages")
    named, settled = {each.language for each in sets if each.language}, defaultdict(list)
    for each in sets:
        with survey.trying(*each.files):
            checked = _checked(each, each.language) if each.language else _guessed(each, named)
            settled[str(checked.language)].append(checked)
    survey.warnings += [
        f"the language {language} is a guess from the script; if it is wrong, give --language"
        for language, own in settled.items()
        if any(each.by_script for each in own)
    ]
    return settled


def _meant_by(flag: str, sets: Sequence[Candidate]) -> list[Candidate]:
    """The sets that name no language. Failing those, it overrules folders, or else files, that all name one."""
    if (unnamed := [each for each in sets if not each.language]) or any(each.language == flag for each in sets):
        return unnamed
    fitting = [each for each in sets if each.lines and is_in_script(each.lines, flag)]
    groups = ([each for each in fitting if each.by_folder], fitting)
    return next((group for group in groups if len({each.language for each in group}) == 1), [])


def _guessed(candidate: Candidate, named: set[str]) -> Candidate:
    """The one language of the other sets that has its script; or, if none has, that script's largest."""
    fitting = [each for each in named if is_in_script(candidate.lines, each)]
    if len(fitting) > 1 or not (guess := fitting[0] if fitting else language_by_script(candidate.lines)):
        raise UndecidedError("nothing names its source language; give --language, or --skip the file")
    return replace(candidate, language=guess, by_script=True)


def _checked(candidate: Candidate, language: str) -> Candidate:
    if candidate.lines and not is_in_script(candidate.lines, language):
        raise DataError(
            f"its source is not in {language}'s script ({script_code(language)}); rename it, or give --language, "
            f"with the script if that is unusual, as in {language.partition('_')[0]}_Latn"
        )
    return candidate
