"""A whole survey: from the files to the sets that a grid can use, or to the questions that must be answered first."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from preprocess.ingest.discovery.candidates import candidates
from preprocess.ingest.discovery.findings import File, Survey, Wishes
from preprocess.ingest.discovery.inventory import inventory
from preprocess.ingest.discovery.labelling import by_language
from preprocess.ingest.discovery.names import Naming
from preprocess.ingest.discovery.splits import take_sets, with_splits
from preprocess.text.languages import are_related, code_language

_RIVAL_TARGETS = 3


def survey(place: Path, wishes: Wishes, *, is_target_given: bool) -> Survey:
    result = Survey(place if place.is_dir() else place.parent, wishes)
    files = list(inventory(place, result))
    found = list(candidates(files, result))
    if not is_target_given and (question := _other_target(place, files, result)):
        return Survey(result.root, wishes, questions={"the target": question})
    languages = [list(with_splits(own, result)) for own in by_language(found, result)]
    if languages and not result.questions and all(each.split != "train" for own in languages for each in own):
        result.questions["--train"] = (
            "every set that can be read is named as dev or test data, which is never trained on unasked; add "
            "training data, or name the files to train on, as in --train 'FILE'"
        )
    for own in languages:
        take_sets(own, result)
    for file in (file for each in result.found for file in each.files):  # it may be a side of several sets
        result.left_out.pop(file.label, None)
        result.lost.pop(file.label, None)
    if not result.questions:
        _ask_before_holding_out(result)
    for flag, patterns in wishes.patterns.items():
        for pattern in (each for each in patterns if (flag, each) not in result.matched):
            result.questions[f"--{flag} {pattern}"] = "no file has such a name; see those above"
    return result


def _other_target(place: Path, files: Sequence[File], own: Survey) -> str | None:
    """A question, if a language that the files name would leave out fewer of them than the default target does."""
    named = Counter(word.code for file in own.lost.values() for word in file.name.words if word.code)
    used = {own.wishes.naming.written_target: _used(files, own)}
    for code, _ in named.most_common(_RIVAL_TARGETS):
        rival = Survey(own.root, replace(own.wishes, naming=Naming(code, own.wishes.naming.renamed)))
        renamed = list(inventory(place, rival))
        list(candidates(renamed, rival))
        used.setdefault(code, _used(renamed, rival))
    (default, fewest), most = next(iter(used.items())), max(used.values())
    if most == fewest:
        return None
    best = " or ".join(f"--target {code}" for code, count in used.items() if count == most)
    return f"{best} would use {most} files, and --target {default}, the default, {fewest}; give the one that you mean"


def _used(files: Sequence[File], survey: Survey) -> int:
    """Those that were not left out, and those that are only undecided."""
    return sum(not survey.left_out.get(file.label) for file in files)


def _ask_before_holding_out(survey: Survey) -> None:
    """A set that is split off the training data must not take the place of one that was given."""
    had = {(each.code, each.split) for each in survey.found}
    lacking = {(code, split) for code, own in had if own == "train" for split in ("dev", "test")} - had
    untrained = [each.files[0] for each in survey.found if (each.code, "train") not in had]

    def named(file: File) -> list[str]:
        return [word.code for word in file.name.languages(survey.wishes.target) if word.code]

    def may_be(file: File, code: str, split: str) -> bool:
        is_ours = any(are_related(each, code) for each in named(file)) or not (named(file) or file in untrained)
        return is_ours and split in (survey.flagged_splits(file) or file.name.splits())

    for code, split in sorted(lacking):
        if any(may_be(file, code, split) for file in survey.skipped):
            continue
        for file in (file for file in (*survey.lost.values(), *untrained) if may_be(file, code, split)):
            why = survey.left_out.get(file.label, "its language has no training data")
            others = [each for each in named(file)[:1] if code_language(each) != code_language(code)]
            same = "".join(f"--language {each}={code} if the two are one language, or else " for each in others)
            skip = f"--skip {shlex.quote(file.location.name)}"
            survey.ask([file], f"{why}. Give {same}{skip} to have a {split} set split off the training data")
