"""A whole survey, and each set's split: by the flags, else by its files' names, else by their folders'."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from preprocess.ingest.discovery.candidates import candidates
from preprocess.ingest.discovery.findings import Candidate, File, Found, Survey, Wishes
from preprocess.ingest.discovery.inventory import inventory, matches
from preprocess.ingest.discovery.labelling import by_language
from preprocess.ingest.discovery.names import TARGET_WORDS
from preprocess.ingest.discovery.reading import contents
from preprocess.ingest.sources import Split

_SAMPLE, _MOST_NAMED = 3000, 4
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
        found = list(candidates(files, wishes, result, self._is_skipped, self._flagged_splits))
        sets = [list(self._with_splits(own)) for own in by_language(found, wishes.language, result).values()]
        if sets and not result.questions and all(split != "train" for own in sets for _, split in own):
            result.questions.append(
                "every set that can be read is named as dev or test data, which is never trained on unasked; add "
                "training data, or name the files to train on, as in --train 'FILE'"
            )
        for own in sets:
            self._read_all(self._usable(own))
        for label in (label for each in result.found for label in each.files):
            result.left_out.pop(label, None)  # it may be a side of several sets
        self._check_patterns()
        self._warn_of_losses(files)
        return result

    def _check_patterns(self) -> None:
        labels = self._labels | self._survey.left_out.keys()
        for flag, patterns in [*self._wishes.splits.items(), ("skip", self._wishes.skip)]:
            for pattern in patterns:
                if not any(matches(label, [pattern], self._root) for label in labels):
                    self._survey.questions.append(f"--{flag} {pattern}: no file has such a name; see those above")

    def _warn_of_losses(self, files: Sequence[File]) -> None:
        left_out = (file for file in files if file.label in self._survey.left_out and not self._is_skipped(file))
        if not self._survey.questions and (lost := [file.label for file in left_out if file.name.splits()]):
            more = f" and {len(lost) - _MOST_NAMED} more" if len(lost) > _MOST_NAMED else ""
            self._survey.warnings.append(f"left out, though named as a split: {', '.join(lost[:_MOST_NAMED])}{more}")

    def _is_skipped(self, file: File) -> bool:
        self._labels.add(file.label)
        if is_skipped := matches(file.label, self._wishes.skip, self._root):
            self._survey.leave_out([file], "--skip names it")
        return is_skipped

    def _flagged_splits(self, *files: File) -> list[Split]:
        asked = self._wishes.splits.items()
        return [split for split, patterns in asked if any(matches(file.label, patterns, self._root) for file in files)]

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
