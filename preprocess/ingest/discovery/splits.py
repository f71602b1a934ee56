"""One language's sets: the split of each, by its rows, the flags or its names, and which of them the grid takes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from preprocess.ingest.discovery.findings import Candidate, Found, Survey
from preprocess.ingest.discovery.reading import MOST_COUNTED, Contents, contents
from preprocess.readers.tables.headers import TARGET_WORDS

_Read = tuple[Found, Contents]
_COPIED = 0.99


def with_splits(sets: Sequence[Candidate], survey: Survey) -> Iterator[Candidate]:
    named = [
        [each.split] if each.split else survey.flagged_splits(*each.files) or each.files[0].name.splits()
        for each in sets
    ]
    for each, splits in zip(sets, named, strict=True):
        if len(splits) > 1:
            flags = " and --".join(splits)
            survey.ask(each.files, f"it is named as {' and as '.join(splits)} data; give one of --{flags} for it")
        elif not splits and ["train"] in named and _has_references(each):
            survey.ask(each.files, "it has references, as a test set has; name it with --train, --dev or --test")
        else:
            yield replace(each, split=splits[0] if splits else "train")


def take_sets(sets: Sequence[Candidate], survey: Survey) -> None:
    """A language has one dev set. Without training data it must have a test set too."""
    splits = {each.split for each in sets}
    if "train" not in splits and splits != {"dev", "test"}:
        for each in sets:
            why = f"it is a {each.split} set, and {each.code} has no training data; see --train"
            survey.leave_out(each.files, why)
            survey.lost[each.files[0].label] = each.files[0]
        return
    taken = _without_copies(list(_read_all(sets, survey)), survey)
    devs = [found for found, _ in taken if found.split == "dev"]
    devs = [each for each in devs if survey.flagged_splits(*each.files)] or devs
    if others := devs[1:]:
        labels = " and ".join(each.files[0].label for each in others)
        survey.ask(devs[0].files, f"it and {labels} could each be the dev set; choose one with --dev")
    for found, held in taken:
        if found.split == "dev" and found not in devs:
            survey.leave_out(found.files, "another is the dev set; --test would make this a test set")
        else:
            survey.found.append(found)
            survey.notes += [f"{found.files[0].label}: {note}" for note in held.notes]


def _read_all(sets: Sequence[Candidate], survey: Survey) -> Iterator[_Read]:
    titles = Counter(each.files[0].name.title() for each in sets if each.split == "test")
    for each in sets:
        name, code, split = each.files[0].name, str(each.code), each.split or "train"
        title = name.title(whole=titles[name.title()] > 1 or not name.title()) or split
        written = each.source | ({"checked": True} if "checked" in survey.flags(*each.files) else {})
        for source in _one_target_each(written) if split == "train" else [written]:
            with survey.trying(*each.files, is_set=True):
                held = contents(source, code, split, survey.wishes)
                yield (
                    Found(code, split, held.source, len(held.hashes), each.files, title, held.sample, each.called),
                    held,
                )


def _without_copies(sets: list[_Read], survey: Survey) -> list[_Read]:
    """A training set is a copy if a larger one has nearly all its pairs. Any other set is if its like equals it."""

    def holds(whole: _Read, part: _Read) -> bool:
        (a, own), (b, other) = whole, part
        is_named_apart = a.split == "test" and a.files[0].name.title() != b.files[0].name.title()
        is_tokenised = other.spaces > own.spaces
        if a.split != b.split or b.pairs >= MOST_COUNTED or (is_named_apart and not is_tokenised):
            return False
        shared = np.isin(other.hashes, own.hashes).mean()
        return bool(shared > _COPIED if a.split == "train" else shared == 1 and a.pairs == b.pairs)

    def rank(each: _Read) -> tuple[int, ...]:
        """Of equals, the one that is asked for, that is not tokenised, and that is named as a split."""
        files, spaces = each[0].files, each[1].spaces
        return (
            -each[0].pairs,
            not survey.flagged_splits(*files),
            spaces,
            not files[0].name.splits(),
            len(files[0].label),
        )

    kept: list[_Read] = []
    for each in sorted(sets, key=rank):
        if whole := next((other[0] for other in kept if holds(other, each)), None):
            survey.leave_out(each[0].files, f"it repeats {whole.files[0].label}")
        else:
            kept.append(each)
    return [each for each in sets if any(each is other for other in kept)]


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
    own, *targets = source.get("columns", [None]) if "file" in source else [None]
    return [source | {"columns": [own, each]} for each in targets] or [source]
