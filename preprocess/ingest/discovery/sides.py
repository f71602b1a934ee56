"""Pairing files that hold one language each. Two are of one set if their names differ in nothing but the language."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from preprocess.ingest.discovery.content import Lines, the_target_among
from preprocess.ingest.discovery.findings import Candidate, File, NoCorpusError, Survey, UndecidedError, Wishes
from preprocess.ingest.discovery.names import EVERYDAY_WORDS, Word
from preprocess.ingest.sources import Column, Source
from preprocess.readers.tables.headers import ROLE_WORDS, SOURCE_WORDS, TARGET_WORDS
from preprocess.text.language_names import is_well_known

_FILLERS = {"corpus", "data", "lines", "parallel", "sentences", "side", "text"}


@dataclass(frozen=True, eq=False)
class Side:
    file: File
    lines: Lines
    format: str
    column: Column | None = None
    """If it is a table."""

    @property
    def is_source(self) -> bool | None:
        """By a word such as `src` or `ref`, if it has one."""
        return next(
            (word.text in SOURCE_WORDS for word in reversed(self.file.name.words) if word.text in ROLE_WORDS), None
        )


class _Way(NamedTuple):
    """Of reading names. Each is tried on the files that those before it have not paired."""

    well_known: bool = False
    """Rare codes are mere words, as in `train.gu.xyz`."""
    loosely: bool = False
    """A folder may repeat the language, as in `gu/train.gu`, and a word such as `corpus` does not count."""
    by_role: bool = False
    """`src` and `tgt` tell the sides apart."""
    everyday: bool = False
    """A code that is also an English word is that word, unless it ends the name: `train.gu_no_tags`."""


_WAYS = (_Way(), _Way(well_known=True), _Way(loosely=True), _Way(by_role=True), _Way(everyday=True))


class _Read(NamedTuple):
    side: Side
    own: Word | None
    """What names its language."""
    key: tuple[str, ...]
    """The other words."""
    unnumbered: tuple[str, ...]
    """Those but the number of a reference, as in `dev.en.0` and `ref.A.en`."""


def paired(sides: Sequence[Side], survey: Survey) -> Iterator[Candidate]:
    left, wishes = list(sides), survey.wishes
    for way in _WAYS:
        used = set[Side]()
        for sources, targets in _sets([*filter(None, (_read(side, way) for side in left))], wishes.target):
            used.update(each.side for each in (*sources, *targets))
            with survey.trying(*(each.side.file for each in (*sources, *targets))):
                yield _candidate(sources, targets, wishes)
                why = f"it is a further translation, and a set has one source: {sources[0].side.file.label}"
                survey.leave_out([each.side.file for each in sources[1:]], why)
        left = [side for side in left if side not in used]
    for side in left:
        survey.leave_out([side.file], _why_alone(side, wishes.target), is_loss=True)


def _read(side: Side, way: _Way) -> _Read | None:
    own, words = None if way.by_role else _own_language(side, way), side.file.name.words
    if not own and not (way.by_role and side.is_source is not None):
        return None
    directions = [word for two in side.file.name.directions() for word in two]
    key, unnumbered, may_be_numbered = [], [], False
    for word in words:
        repeats = own and word.language == own.language and not any(word is each for each in directions)
        if word is own or word.text in ROLE_WORDS or (way.loosely and (repeats or word.text in _FILLERS)):
            may_be_numbered = word is own or word.text in TARGET_WORDS
            continue
        key.append(word.text)
        is_number = len(word.text) == 1 or (word.text.isdecimal() and len(word.text) == 2)
        unnumbered += [] if may_be_numbered and is_number else [word.text]
        may_be_numbered = False
    return _Read(side, own, tuple(key), tuple(unnumbered))


def _own_language(side: Side, way: _Way) -> Word | None:
    """The last that is named, unless that ends a direction, as in `de-en.src`."""
    words = side.file.name.words
    named = [word for word in words if word.language and (not way.well_known or is_well_known(word.text))]
    if way.everyday:
        named = [word for word in named if word.text not in EVERYDAY_WORDS or word is words[-1]]
    directions = side.file.name.directions()
    ends_direction = len(named) > 1 and any(a is named[-2] and b is named[-1] for a, b in directions)
    follows_direction = len(named) > 2 and any(b is named[-2] for _, b in directions)
    return named[-1] if named and (follows_direction or not ends_direction) else None


def _sets(reads: Sequence[_Read], target: str) -> Iterator[tuple[list[_Read], list[_Read]]]:
    """For each set and language, the files in that language and those in the target."""
    targets: dict[tuple[str, ...], list[_Read]] = defaultdict(list)
    sources: dict[tuple[tuple[str, ...], str | None], list[_Read]] = defaultdict(list)
    is_target = {each.side: each.own.language == target if each.own else not each.side.is_source for each in reads}
    for each in (each for each in reads if is_target[each.side]):
        for key in {each.key, each.unnumbered}:
            targets[key].append(each)
    for each in (each for each in reads if not is_target[each.side]):
        is_further = each.key not in targets and any(
            other.key == each.unnumbered for other in targets.get(each.unnumbered, ())
        )
        sources[each.unnumbered if is_further else each.key, each.own.language if each.own else None].append(each)
    for (key, _), own in sources.items():
        partners = targets.get(key, [])
        if all({each.side.is_source for each in files} == {True, False} for files in (own, partners)):
            # Both directions have this name, and each has its `src` and its `ref`.
            for role in (True, False):
                yield (
                    [a for a in own if a.side.is_source is role],
                    [b for b in partners if b.side.is_source is not role],
                )
        elif partners:
            yield own, partners


def _candidate(sources: Sequence[_Read], targets: Sequence[_Read], wishes: Wishes) -> Candidate:
    for files in (sources, targets):
        if len({each.key for each in files}) < len(files):
            labels = " and ".join(each.side.file.label for each in files)
            raise UndecidedError(f"{labels} could each be one side of the same set; leave out all but one with --skip")
    (first, *_), others = sorted(sources, key=lambda each: each.key), sorted(targets, key=lambda each: each.key)
    sides, named = [first.side, *(each.side for each in others)], first.own
    if not named:
        sides, named = _by_role(sides, wishes)
    source, *references = (str(side.file.location) for side in sides)
    written: dict[str, object] = {"source": source, "target": references if references[1:] else references[0]}
    if columns := [side.column or 1 for side in sides if any(each.column for each in sides)]:
        written["columns"] = columns if len({*columns}) > 1 else columns[:1]
    forms = zip(
        sides,
        Source.model_construct(source=source, target=(*references,), columns=(*columns,)).side_formats,
        strict=True,
    )
    if unsaid := [side.format for side, form in forms if side.format != form]:
        written["format"] = unsaid[0]
    language, by_folder = (named.code, named.in_folder) if named else (None, False)
    return Candidate([side.file for side in sides], written, language, sides[0].lines, by_folder)


def _by_role(sides: list[Side], wishes: Wishes) -> tuple[list[Side], Word | None]:
    """A `src` and its `tgt`, with the one in the grid's target last; and what names the other's language."""
    name = sides[0].file.name
    named = next(name.languages(wishes.target), None)
    direction = [word.language for two in name.directions()[:1] for word in two]
    if direction and wishes.target not in direction:
        raise NoCorpusError(
            f"it is between {' and '.join(map(str, direction))}, and the target is {wishes.target}; see --target"
        )
    place = the_target_among([side.lines for side in sides[:2]], wishes.target, wishes.stated_language(name))
    if place is None and direction:
        place = direction.index(wishes.target)
    if place is None and not wishes.language:
        raise UndecidedError(
            f"no name says which side is {wishes.target}; if {sides[1].file.label} is, give the other's --language"
        )
    return sides[1::-1] if place == 0 else sides, named


def _why_alone(side: Side, target: str) -> str:
    if not (own := _own_language(side, _Way(everyday=True)) or _own_language(side, _Way())):
        return f"its name says no language; name the two sides of a set alike, such as train.gu and train.{target}"
    wanted = "another language" if own.language == target else f"{target}, the --target"
    table = "; if it is a table with commas or semicolons, name it .csv" if side.file.location.suffix == ".txt" else ""
    return f"it seems to be in {own.code}, but no file of the same name is in {wanted}{table}"
