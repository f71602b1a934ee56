"""Each set's language and split: by the flags, else by its files' names, else by their folders'."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from preprocess.errors import DataError
from preprocess.ingest.discovery.candidates import candidates
from preprocess.ingest.discovery.content import is_in_script, language_by_script
from preprocess.ingest.discovery.findings import Candidate, File, Found, Survey, UndecidedError, Wishes
from preprocess.ingest.discovery.inventory import inventory, matches
from preprocess.ingest.discovery.names import TARGET_WORDS
from preprocess.ingest.discovery.reading import contents
from preprocess.ingest.sources import Split
from preprocess.text.languages import script_code

_SAMPLE = 3000
_Set = tuple[Candidate, Split]


def survey(place: Path, wishes: Wishes) -> Survey:
    return _Surveyor(place, wishes).run()


class _Surveyor:
    def __init__(self, place: Path, wishes: Wishes) -> None:
        self._place, self._wishes, self._survey = place, wishes, Survey()
        self._root = place if place.is_dir() else place.parent
        self._labels: set[str] = set()

    def run(self) -> Survey:
        result, wishes = self._survey, self._wishes
        files = list(inventory(self._place, wishes.target, result))
        by_language: dict[str, list[Candidate]] = {}
        for each in self._as_flagged([*candidates(files, wishes, result, self._is_skipped, self._flagged_splits)]):
            with result.trying(*each.files):
                settled = _with_language(each)
                by_language.setdefault(str(settled.language), []).append(settled)
        sets = {language: list(self._with_splits(own)) for language, own in by_language.items()}
        if sets and not result.questions and all(split != "train" for own in sets.values() for _, split in own):
            result.questions.append(
                "every set that can be read is named as dev or test data, which is never trained on unasked; add "
                "training data, or name the files to train on, as in --train 'FILE'"
            )
        for own in sets.values():
            self._read_all(self._usable(own))
        for flag, patterns in [*wishes.splits.items(), ("skip", wishes.skip)]:
            unmatched = [
                each
                for each in patterns
                if not any(matches(label, [each], self._root) for label in self._labels | result.left_out.keys())
            ]
            result.questions += [f"--{flag} {each}: no file has such a name; see those above" for each in unmatched]
        guessed = dict.fromkeys(each.language for each in result.found if each.by_script)
        result.warnings += [
            f"the language {each} is a guess from the script; if it is wrong, give --language" for each in guessed
        ]
        for found in result.found:
            for label in found.files:
                result.left_out.pop(label, None)  # it may be a side of several sets
        for file in files:
            if (splits := file.name.splits()) and file.label in result.left_out and not self._is_skipped(file):
                result.warnings.append(f"{file.label} is named as {splits[0]} data, and is left out")
        return result

    def _is_skipped(self, file: File) -> bool:
        self._labels.add(file.label)
        if is_skipped := matches(file.label, self._wishes.skip, self._root):
            self._survey.leave_out([file], "--skip names it")
        return is_skipped

    def _flagged_splits(self, *files: File) -> list[Split]:
        asked = self._wishes.splits.items()
        return [split for split, patterns in asked if any(matches(file.label, patterns, self._root) for file in files)]

    def _as_flagged(self, sets: list[Candidate]) -> list[Candidate]:
        """--language is for sets that name none. Failing those, it overrules folders, or files, that all name one."""
        if not (language := self._wishes.language):
            return sets
        chosen = [each for each in sets if not each.language]
        if not chosen and all(each.language != language for each in sets):
            named = [each for each in sets if each.lines and is_in_script(each.lines, language)]
            groups = ([each for each in named if each.by_folder], named)
            if (
                not (chosen := next((group for group in groups if len({each.language for each in group}) == 1), []))
                and sets
            ):
                self._survey.warnings.append(f"--language {language} was not used, as it fits no one set of the files")
        return [replace(each, language=language) if each in chosen else each for each in sets]

    def _with_splits(self, sets: Sequence[Candidate]) -> Iterator[_Set]:
        """Of one language."""
        named = [self._flagged_splits(*each.files) or each.files[0].name.splits() for each in sets]
        for each, splits in zip(sets, named, strict=True):
            if len(splits) > 1:
                self._survey.ask(
                    each.files,
                    f"it is named as {' and as '.join(splits)} data; give one of --{' and --'.join(splits)} for it",
                )
            elif not splits and ["train"] in named and _has_references(each):
                self._survey.ask(
                    each.files, "it has references, as a test set has; name it with --train, --dev or --test"
                )
            else:
                yield each, splits[0] if splits else "train"

    def _usable(self, sets: list[_Set]) -> list[_Set]:
        """Of one language, which has one dev set. Without training data it must have a test set too."""
        devs = [each for each, split in sets if split == "dev"]
        chosen = [each for each in devs if self._flagged_splits(*each.files)] or devs
        splits = {split for _, split in sets}
        if "train" not in splits and (len(chosen) != 1 or "test" not in splits):
            for each, split in sets:
                self._survey.leave_out(
                    each.files, f"it is a {split} set, and {each.language} has no training data; see --train"
                )
            return []
        if len(chosen) > 1:
            files = [file for each in chosen for file in each.files]
            others = " and ".join(each.files[0].label for each in chosen[1:])
            self._survey.ask(files, f"it and {others} could each be the dev set; choose one with --dev")
            chosen = []
        unused = [each for each in devs if each not in chosen]
        for each in unused:
            self._survey.leave_out(each.files, "--dev names another dev set; --test would make this a test set")
        return [(each, split) for each, split in sets if each not in unused]

    def _read_all(self, sets: list[_Set]) -> None:
        titles = Counter(each.files[0].name.title() for each, split in sets if split == "test")
        for each, split in sets:
            name = each.files[0].name
            title = name.title(whole=titles[name.title()] > 1 or not name.title()) or split
            for source in _one_target_each(each.source) if split == "train" else [each.source]:
                with self._survey.trying(*each.files):
                    self._read(each, source, split, title)

    def _read(self, candidate: Candidate, written: dict[str, Any], split: Split, title: str) -> None:
        language, labels = str(candidate.language), [file.label for file in candidate.files]
        held = contents(written, language, split, self._wishes)
        self._survey.warnings += [f"{labels[0]}: {warning}" for warning in held.warnings]
        sample = held.first[:_SAMPLE]
        self._survey.found.append(
            Found(language, split, held.source, held.pairs, candidate.by_script, labels, title, sample)
        )


def _with_language(candidate: Candidate) -> Candidate:
    if not (language := candidate.language):
        if not (guess := language_by_script(candidate.lines)):
            raise UndecidedError("nothing names its source language; give --language, or --skip the file")
        return replace(candidate, language=guess, by_script=True)
    if candidate.lines and not is_in_script(candidate.lines, language):
        raise DataError(
            f"its source is not in {language}'s script ({script_code(language)}); rename it, or give --language, "
            f"with the script if that is unusual, as in {language.partition('_')[0]}_Latn"
        )
    return candidate


def _has_references(candidate: Candidate) -> bool:
    file = candidate.files[-1]
    is_named = any(
        word.text.startswith("ref") and word.text in TARGET_WORDS
        for each in candidate.files
        for word in each.name.parts[-1]
    )
    return is_named or len(candidate.files) > 2 or file.location.suffix in (".sgm", ".sgml", ".xml")


def _one_target_each(source: dict[str, Any]) -> list[dict[str, Any]]:
    """Training takes each further translation as a source of its own."""
    if isinstance(source.get("target"), list):
        return [source | {"target": each} for each in source["target"]]
    own, *targets = source.get("columns", [None])
    return [source | {"columns": [own, each]} for each in targets] or [source]
