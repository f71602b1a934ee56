"""A whole survey: from the files to the sets that a grid can use, or to the questions that must be answered first."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from preprocess.ingest.discovery.candidates import candidates
from preprocess.ingest.discovery.findings import Candidate, File, Survey, SurveyOptions
from preprocess.ingest.discovery.inventory import inventory
from preprocess.ingest.discovery.labelling import by_language, with_splits
from preprocess.ingest.discovery.lone_sides import take_blind_sets, third_language_pairs
from preprocess.ingest.discovery.names import Naming
from preprocess.ingest.discovery.reading import read_sets, without_copies
from preprocess.ingest.discovery.texts import take_texts
from preprocess.text.languages import are_related, code_language

_RIVAL_TARGETS = 3


def survey(place: Path, options: SurveyOptions, *, is_target_given: bool) -> Survey:
    result, found, used = _first_look(place, options)
    if not is_target_given and (question := _other_target(place, result, used)):
        return Survey(result.root, options, questions={"the target": question})
    languages = [list(with_splits(own, result)) for own in by_language(found, result)]
    if languages and not result.questions and all(each.split != "train" for own in languages for each in own):
        result.questions["--train"] = (
            "every set that can be read is named as dev or test data, which is never trained on unasked; add "
            "training data, or name the files to train on, as in --train 'FILE'"
        )
    for own in languages:
        _take_sets(own, result)
    take_blind_sets(result)
    for file in (file for each in result.found for file in each.files):  # it may be a side of several sets
        result.left_out.pop(file.label, None)
        result.lost.pop(file.label, None)
    if result.found:
        take_texts(result)
        result.with_third_language += third_language_pairs(result)
    if not result.questions:
        _ask_before_holding_out(result)
    for flag, patterns in options.patterns.items():
        for pattern in (each for each in patterns if (flag, each) not in result.matched):
            result.questions[f"--{flag} {pattern}"] = "no file has such a name; see those above"
    return result


def _first_look(place: Path, options: SurveyOptions) -> tuple[Survey, list[Candidate], int]:
    """Find the candidates, and count the files that are in them or are only undecided."""
    result = Survey(place if place.is_dir() else place.parent, options)
    files = list(inventory(place, result))
    found = list(candidates(files, result))
    return result, found, sum(not result.left_out.get(file.label) for file in files)


def _other_target(place: Path, own: Survey, fewest: int) -> str | None:
    """A question, if a language that the files name would use more of them than the default target does."""
    named = Counter(word.code for file in own.lost.values() for word in file.name.words if word.code)
    used = {(default := own.options.naming.written_target): fewest}
    for code, _ in named.most_common(_RIVAL_TARGETS):
        rival = replace(own.options, naming=Naming(code, own.options.naming.renamed))
        used.setdefault(code, _first_look(place, rival)[2])
    if (most := max(used.values())) == fewest:
        return None
    best = " or ".join(f"--target {code}" for code, count in used.items() if count == most)
    return f"{best} would use {most} files, and --target {default}, the default, {fewest}; give the one that you mean"


def _take_sets(sets: Sequence[Candidate], survey: Survey) -> None:
    """A language has one dev set. Without training data it must have a test set too."""
    splits = {each.split for each in sets}
    if "train" not in splits and splits != {"dev", "test"}:
        for each in sets:
            survey.leave_out(each.files, f"it is a {each.split} set, and {each.code} has no training data; see --train")
            survey.lost[each.label] = each.files[0]
        return
    taken = without_copies(list(read_sets(sets, survey)), survey)
    devs = [each for each in taken if each.split == "dev"]
    devs = [each for each in devs if survey.flagged_splits(*each.files)] or devs
    if others := " and ".join(each.label for each in devs[1:]):
        survey.ask(devs[0].files, f"it and {others} could each be the dev set; choose one with --dev")
    for each in taken:
        if each.split == "dev" and each not in devs:
            survey.leave_out(each.files, "another is the dev set; --test would make this a test set")
        else:
            survey.found.append(each)
            survey.notes += [f"{each.label}: {note}" for note in each.notes]


def _ask_before_holding_out(survey: Survey) -> None:
    """A set that is split off the training data must not take the place of one that was given."""
    had = {(each.code, each.split) for each in survey.found}
    lacking = {(code, split) for code, own in had if own == "train" for split in ("dev", "test")} - had
    untrained = [each.files[0] for each in survey.found if (each.code, "train") not in had]

    def named(file: File) -> list[str]:
        return [word.code for word in file.name.languages(survey.options.target)]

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
