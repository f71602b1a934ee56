"""Pairing files that hold one language each. Two are of one set if their names differ in nothing but the language."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import filterfalse
from typing import NamedTuple

from preprocess.ingest.discovery.content import Lines, target_among
from preprocess.ingest.discovery.findings import Candidate, File, NoCorpusError, Survey, SurveyOptions, UndecidedError
from preprocess.ingest.discovery.names import EVERYDAY_WORDS, Word
from preprocess.ingest.sources import Column, Source
from preprocess.readers.tables.headers import ROLE_WORDS, SOURCE_WORDS, TARGET_WORDS
from preprocess.text.language_names import is_well_known

_FILLERS = {"corpus", "data", "lines", "parallel", "sentences", "side", "text"}


@dataclass(frozen=True, eq=False)
class MonolingualFile(File):
    lines: Lines
    format: str
    table_column: Column | None = None

    @property
    def is_source(self) -> bool | None:
        """Whether its name says `src` and not `ref`, or the like. None if it has no such word."""
        return next((word.text in SOURCE_WORDS for word in reversed(self.name.words) if word.text in ROLE_WORDS), None)

    @property
    def is_named_monolingual(self) -> bool:
        """Whether its name says that it has no translation, so that `mono.de` does not pair with `mono.en`."""
        words = {word.text for part in self.name.parts[self.name.outer :] for word in part}
        return bool(words & {"mono", "monolingual"}) and {*self.name.splits()} <= {"train"}


class _Rule(Enum):
    """A way of reading names. Each is tried on the files that those before it have not paired."""

    PLAIN = "Every code names a language."
    WELL_KNOWN = "Rare codes are mere words, as in `train.gu.xyz`."
    LOOSE = "A folder may repeat the language, as in `gu/train.gu`, and a word such as `corpus` does not count."
    BY_ROLE = "`src` and `tgt` tell the sides apart."
    EVERYDAY = "A code that is also an English word is that word, unless it ends the name: `train.gu_no_tags`."


class _Parsed(NamedTuple):
    """A file, with its name split into the `word` for its language and the `key` of its set."""

    file: MonolingualFile
    word: Word | None
    key: tuple[str, ...]
    unnumbered: tuple[str, ...]
    """The key without the number of a reference, as in `dev.en.0` and `ref.A.en`."""


def paired(files: Sequence[MonolingualFile], survey: Survey) -> Iterator[Candidate]:
    options, used = survey.options, set[MonolingualFile]()
    left = [file for file in files if not file.is_named_monolingual or survey.flagged_splits(file)]
    for rule in _Rule:
        for sources, targets in _sets([*filter(None, (_parsed(file, rule) for file in left))], options.target):
            used.update(own := [each.file for each in (*sources, *targets)])
            with survey.trying(*own):
                yield _candidate(sources, targets, options)
                why = f"it is a further translation, and a set has one source: {sources[0].file.label}"
                survey.leave_out([each.file for each in sources[1:]], why)
        left = [file for file in left if file not in used]
    for file in (file for file in files if file not in used):
        survey.alone.append(file)
        survey.leave_out([file], _why_alone(file, options.target), is_loss=True)


def _parsed(file: MonolingualFile, rule: _Rule) -> _Parsed | None:
    own = None if rule is _Rule.BY_ROLE else _own_language(file, rule)
    if not own and not (rule is _Rule.BY_ROLE and file.is_source is not None):
        return None
    directions = [word for two in file.name.directions() for word in two]
    key, unnumbered, may_be_numbered = [], [], False
    for word in file.name.words:
        repeats = own and word.language == own.language and not any(word is each for each in directions)
        if word is own or word.text in ROLE_WORDS or (rule is _Rule.LOOSE and (repeats or word.text in _FILLERS)):
            may_be_numbered = word is own or word.text in TARGET_WORDS
            continue
        key.append(word.text)
        is_number = len(word.text) == 1 or (word.text.isdecimal() and len(word.text) == 2)
        if not (may_be_numbered and is_number):
            unnumbered.append(word.text)
        may_be_numbered = False
    return _Parsed(file, own, tuple(key), tuple(unnumbered))


def _own_language(file: File, rule: _Rule) -> Word | None:
    """The last language that the name has, unless that ends a direction, as in `de-en.src`."""
    words, directions = file.name.words, file.name.directions()
    named = [word for word in words if word.language and (rule is not _Rule.WELL_KNOWN or is_well_known(word.text))]
    if rule is _Rule.EVERYDAY:
        named = [word for word in named if word.text not in EVERYDAY_WORDS or word is words[-1]]
    ends_direction = len(named) > 1 and any(a is named[-2] and b is named[-1] for a, b in directions)
    follows_direction = len(named) > 2 and any(b is named[-2] for _, b in directions)
    return named[-1] if named and (follows_direction or not ends_direction) else None


def _sets(files: Sequence[_Parsed], target: str) -> Iterator[tuple[list[_Parsed], list[_Parsed]]]:
    """For each set and language, the files in that language and those in the target."""

    def is_target(each: _Parsed) -> bool:
        return each.word.language == target if each.word else not each.file.is_source

    targets: dict[tuple[str, ...], list[_Parsed]] = defaultdict(list)
    sources: dict[tuple[tuple[str, ...], str | None], list[_Parsed]] = defaultdict(list)
    for each in filter(is_target, files):
        for key in {each.key, each.unnumbered}:
            targets[key].append(each)
    for each in filterfalse(is_target, files):
        has_plain_partner = any(other.key == each.unnumbered for other in targets.get(each.unnumbered, ()))
        key = each.unnumbered if has_plain_partner and each.key not in targets else each.key
        sources[key, each.word.language if each.word else None].append(each)
    for (key, _), own in sources.items():
        partners = targets.get(key, [])
        if all({each.file.is_source for each in side} == {True, False} for side in (own, partners)):
            # Both directions have this name, and each has its `src` and its `ref`.
            for role in (True, False):
                opposite = [each for each in partners if each.file.is_source is not role]
                yield [each for each in own if each.file.is_source is role], opposite
        elif partners:
            yield own, partners


def _candidate(sources: Sequence[_Parsed], targets: Sequence[_Parsed], options: SurveyOptions) -> Candidate:
    for side in (sources, targets):
        if len({each.key for each in side}) < len(side):
            labels = " and ".join(each.file.label for each in side)
            raise UndecidedError(f"{labels} could each be one side of the same set; leave out all but one with --skip")
    first, others = min(sources, key=lambda each: each.key), sorted(targets, key=lambda each: each.key)
    files, named = [each.file for each in (first, *others)], first.word
    if not named:
        named, files = next(first.file.name.languages(options.target), None), _with_target_last(files, options)
    source, *references = (str(file.location) for file in files)
    written: dict[str, object] = {"source": source, "target": references if references[1:] else references[0]}
    written |= side_keys(files)
    return Candidate(files, written, named.code if named else "", files[0].lines, bool(named and named.in_folder))


def side_keys(files: Sequence[MonolingualFile]) -> dict[str, object]:
    """The keys that a source needs in order to read these files, beside their paths."""
    keys: dict[str, object] = {}
    source, *references = (str(file.location) for file in files)
    if columns := [file.table_column or 1 for file in files if any(each.table_column for each in files)]:
        keys["columns"] = columns if len({*columns}) > 1 else columns[:1]
    implied = Source.model_construct(source=source, target=(*references,), columns=(*columns,)).side_formats
    if unsaid := [file.format for file, form in zip(files, implied, strict=True) if file.format != form]:
        keys["format"] = unsaid[0]
    return keys


def set_key(file: File) -> list[str]:
    """What the names of two sides of one set have in common."""
    own = named_language(file)
    return [word.text for word in file.name.words if word is not own and word.text not in ROLE_WORDS]


def _with_target_last(files: list[MonolingualFile], options: SurveyOptions) -> list[MonolingualFile]:
    """Order a `src` and its `tgt`, either of which may be in the grid's target."""
    name = files[0].name
    direction = [word.language for two in name.directions()[:1] for word in two]
    if direction and options.target not in direction:
        raise NoCorpusError(
            f"it is between {' and '.join(direction)}, and the target is {options.target}; see --target"
        )
    place = target_among([file.lines for file in files[:2]], options.target, options.stated_language(name))
    if place is None and direction:
        place = direction.index(options.target)
    if place is None and not options.language:
        raise UndecidedError(
            f"no name says which side is {options.target}; if {files[1].label} is, give the other's --language"
        )
    return files[1::-1] if place == 0 else files


def named_language(file: File) -> Word | None:
    """The word that names the language of a file without a partner. No folder overrules the file's own code."""
    word = _own_language(file, _Rule.EVERYDAY) or _own_language(file, _Rule.PLAIN)
    return None if word and word.in_folder and file.name.ends_in_unknown_code else word


def _why_alone(file: MonolingualFile, target: str) -> str:
    if not (own := named_language(file)):
        return f"its name says no language; name the two sides of a set alike, such as train.gu and train.{target}"
    if file.is_named_monolingual:
        return f"it is monolingual text in {own.code}, and no corpus has that language"
    wanted = "another language" if own.language == target else f"{target}, the --target"
    table = "; if it is a table with commas or semicolons, name it .csv" if file.location.suffix == ".txt" else ""
    return f"it seems to be in {own.code}, but no file of the same name is in {wanted}{table}"
