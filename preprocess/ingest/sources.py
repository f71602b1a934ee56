"""Where a corpus comes from, as the grid writes it."""

import codecs
from itertools import cycle, islice
from pathlib import PurePosixPath
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, model_validator

from preprocess.addresses import without_secrets
from preprocess.ingest.formats import ARCHIVES, FORMATS, OTHER_SUFFIXES, SIDE_FORMATS, TABBED, UNREADABLE, Format
from preprocess.text.languages import OFTEN_PLAIN, Tag, as_written, canonical_language, parsed

Split = Literal["train", "dev", "test"]
FORM_KEYS = ("source", "file", "opus", "builtin")
"""The keys of which a source has exactly one."""
FORMS = "a source is {source: FILE, target: FILE}, {file: FILE}, {opus: CORPUS/VERSION} or {builtin: names}"
COMPRESSIONS = (".gz", ".bz2", ".xz")

_OPUS = "https://object.pouta.csc.fi/OPUS-{corpus}/{version}/moses/{pair}.txt.zip::{corpus}.{pair}.{language}"
_TABLE_KEYS = ("columns", "separator", "header", "skip_ragged", "min_score", "where")


def listed(value: object) -> object:
    """Let a single value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


class Location(NamedTuple):
    container: str
    """A path or a URL."""
    member: str = ""

    @classmethod
    def parse(cls, written: str) -> "Location":
        container, _, member = written.partition("::")
        return cls(container, member)

    @property
    def is_url(self) -> bool:
        return "://" in self.container

    @property
    def container_name(self) -> str:
        return PurePosixPath(without_secrets(self.container)).name

    @property
    def name(self) -> str:
        return PurePosixPath(self.member or self.container_name).name

    @property
    def suffixes(self) -> list[str]:
        return PurePosixPath(self.name.lower()).suffixes

    @property
    def suffix(self) -> str:
        """The last suffix that is not a compression's: `.tsv` of `a.tsv.gz`."""
        return next((each for each in reversed(self.suffixes) if each not in COMPRESSIONS), "")

    @property
    def is_archive(self) -> bool:
        return self.name.lower().endswith(ARCHIVES)

    @property
    def named_format(self) -> str | None:
        named = OTHER_SUFFIXES.get(self.suffix[1:], self.suffix[1:])
        return named if named in FORMATS else None

    @property
    def side_format(self) -> str:
        if self.suffix in (".sgm", ".sgml", ".xml"):
            return "sgml"
        if self.named_format in ("jsonl", "parquet", "xlsx"):
            return "table"
        return "tags" if self.name.startswith("train.tags.") else "text"

    @property
    def why_no_text(self) -> str | None:
        """What its name says that it is, with the remedy, if that is neither text nor a format."""
        if self.is_archive:
            remedy = "unpack it" if self.member else f"name a file in it, as {self.name}::FILE"
            return f"it is an archive; {remedy}"
        return f"it is {UNREADABLE[self.suffix]}" if self.suffix in UNREADABLE else None

    def __str__(self) -> str:
        return f"{self.container}::{self.member}" if self.member else self.container


def opus_code(written: str) -> str:
    """A code as OPUS writes it: with its region, unless that is the one which OPUS means by the plain code."""
    tag = parsed(language := canonical_language(written)) or Tag(language)
    if language in OFTEN_PLAIN:
        return tag.base
    return f"{tag.base}_{tag.region}" if tag.region else language


def codec_name(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f'unknown encoding "{name}"; give one such as utf-16 or cp1252') from None
    return codecs.lookup(name).name


Column = Annotated[int, Field(ge=1, strict=True)] | str
_Sha256 = Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{64}$", to_lower=True)]
_OpusCode = Annotated[str, StringConstraints(pattern="^[A-Za-z0-9_-]+$")]
_Address = Annotated[str, StringConstraints(pattern="^https?://")]


class MinScore(BaseModel, frozen=True, extra="forbid"):
    column: Column = Field(description="The name or number of the column that holds the score.")
    value: float = Field(description="The lowest score that a row may have and still be kept.")


class Where(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    column: Column = Field(description="The name or number of the column to look at, such as `split`.")
    value: Annotated[tuple[str, ...], BeforeValidator(listed)] = Field(
        min_length=1, description="What a row must have there, such as `train`. Give a list to allow several."
    )


class Source(BaseModel, frozen=True, extra="forbid"):
    source: str | None = Field(
        None,
        description="A file of source sentences, one on each line, in SGML or in a table. It goes with `target`. A "
        "test set with only one of the two is blind: it is translated, and never scored.",
    )
    target: Annotated[tuple[str, ...], BeforeValidator(listed)] = Field(
        (),
        description="A file with the translation of each sentence of `source`. A dev or test set may list several "
        "files, one for each reference.",
    )
    file: str | None = Field(
        None, description="One file that holds both sides: a table, TMX, XLIFF, WMT's XML or a gettext catalogue."
    )
    opus: str | None = Field(
        None,
        pattern="^[^/ ]+/[^/ ]+$",
        description="A corpus to download from OPUS, with its version, such as `GNOME/v1`.",
    )
    opus_codes: tuple[_OpusCode, _OpusCode] | None = Field(
        None,
        description="The codes that the OPUS corpus uses for the source and the target language, such as `[pt_br, "
        "en]`, if they are not the usual ones.",
    )
    builtin: Literal["names"] | None = Field(
        None,
        description="A small corpus that needs no download. The only one is `names`, which has names of places, "
        "languages and currencies.",
    )
    format: Format | None = Field(
        None,
        description="The format of `file`, such as `tsv`, or that of `source` and `target`: `text`, `sgml`, `tags` or "
        "`table`. It is needed only if a file's name does not say it.",
    )
    sheet: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        description="The name of the workbook's sheet to read. It is needed only if several sheets hold something.",
    )
    columns: tuple[Column, ...] = Field(
        (),
        description="Which columns of a table hold the source, the target and any further references. Give their "
        "names, or their numbers counted from 1. With a table for each language, give one for all, or one for each.",
    )
    separator: str | None = Field(
        None,
        min_length=1,
        description="The text between a table's columns. Without it, a TSV has tabs, and a CSV may have commas, "
        "semicolons or tabs. With it, a TSV's quotes are always text.",
    )
    header: bool | None = Field(
        None,
        description="Whether the table starts with a header row, when `columns` are numbers. Without it, lexgrid "
        "tells from the first rows.",
    )
    skip_ragged: bool = Field(
        False,
        description="Drop and count the training rows that have the wrong number of columns. Otherwise such a row is "
        "an error.",
    )
    skip_invalid: bool = Field(
        False,
        description="Drop and count the training pairs that are not valid in the file's encoding. Otherwise such a "
        "pair is an error.",
    )
    min_score: MinScore | None = Field(
        None, description="Keep only the rows of a table that have a high enough score, as in a mined corpus."
    )
    where: Where | None = Field(
        None, description="Read only some rows of a table, as when one of its columns names each row's split."
    )
    checked: bool = Field(
        False,
        description="You have checked its languages and its alignment, so lexgrid neither refuses it nor drops pairs "
        "on those grounds.",
    )
    encoding: Annotated[str, AfterValidator(codec_name)] = Field(
        "utf-8", description="The character encoding of the text, such as `utf-16` or `cp1252`."
    )
    sha256: Annotated[tuple[_Sha256, ...], BeforeValidator(listed)] = Field(
        (), description="The checksum that the file or archive must have. Give a list if the source has several files."
    )
    also_at: Annotated[tuple[_Address, ...], BeforeValidator(listed)] = Field(
        (), description="Other web addresses of the same file or archive. They are tried in turn if its download fails."
    )
    exclude_leaks: bool = Field(
        True,
        description="For a test set: drop the training pairs that share a sentence with it. Set it to `false` to add "
        "a test set without retraining; shared sentences are then only counted.",
    )
    weight: float = Field(
        1,
        gt=0,
        le=1000,
        strict=True,
        description="For a training source: how often one pass over the training data sees its pairs. With 0.5, each "
        "pass sees half of them. A pair that several sources share counts as one of the source with the most weight.",
    )
    tag: bool = Field(
        False,
        description="For a training source: put a token of its own before each of its source sentences, so that the "
        "model can tell these pairs from the others. Dev and test sentences get no such token.",
    )
    paired_with: Annotated[str, AfterValidator(as_written)] | None = Field(
        None,
        description="For a training source: the language of its other side, if that is not the grid's `target`. Its "
        "pairs get a token that names this language, so that no model takes it for the target.",
    )

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        has_sides = bool(self.source or self.target)
        if has_sides + sum(each is not None for each in (self.file, self.opus, self.builtin)) != 1:
            raise ValueError(FORMS)
        if self.only_side and self.target[1:]:
            raise ValueError("a set without `source` is blind, and has one file; add the source, or keep one target")
        if self.format and not self.builtin and (self.format in FORMATS) != bool(self.file):
            kind, formats = ("`file`", FORMATS) if self.file else ("`source` and `target`", SIDE_FORMATS)
            raise ValueError(f"format: {self.format} is not for {kind}; give {' | '.join(formats)}")
        if self.file and not self.file_format:
            raise ValueError(_formatless(Location.parse(self.file)))
        if self.sheet and self.file_format != "xlsx":
            raise ValueError('"sheet" is for a workbook; remove it')
        if self.file_format == "xlsx" and (stray := sorted({"separator", "encoding"} & self.model_fields_set)):
            raise ValueError(f'"{stray[0]}" is not for a workbook; remove it')
        form = FORMATS.get(self.file_format or "")
        is_table, has_tables = bool(form and form.is_table), has_sides and "table" in self.side_formats
        if not (is_table or has_tables) and (stray := [key for key in _TABLE_KEYS if key in self.model_fields_set]):
            raise ValueError(f'"{stray[0]}" is for tables; remove it')
        if has_tables and (self.min_score or self.skip_ragged):
            raise ValueError('"min_score" and "skip_ragged" are for a table that holds both sides; remove them')
        if has_tables and len(self.columns) not in (0, 1, len(self.locations)):
            raise ValueError("give one column for all of these tables, or one for each")
        if is_table and len(set(self.columns)) < max(2, len(self.columns)):
            raise ValueError("a table needs two different columns: [SOURCE, TARGET], by name or by number from 1")
        if self.file_format == "csv" and len(self.separator or ",") > 1:
            raise ValueError("a CSV separator is one character; give format: tsv for a longer one")
        if self.sha256 and len(self.sha256) != (count := len(self.containers)):
            raise ValueError(f"this source has {count} files; give a sha256 for each, in their order")
        if self.opus_codes and not self.opus:
            raise ValueError('"opus_codes" is for an OPUS corpus; remove it')
        if self.skip_invalid and (self.builtin or (form and not form.is_read_by_line)):
            raise ValueError('"skip_invalid" is for files that are read line by line; remove it')
        known = {address for each in self.containers for address in self.addresses(each)}
        if stray := [each for each in self.also_at if Location.parse(each).container not in known]:
            raise ValueError(f"also_at: {stray[0]} stands for none of this source's downloads; keep the file's name")
        return self

    def addresses(self, container: Location) -> list[str]:
        """The addresses of one of its files or archives. If it has several, `also_at` is matched to them by name."""
        is_alone = len(self.containers) == 1
        others = (Location(Location.parse(each).container) for each in self.also_at if container.is_url)
        same = (each.container for each in others if is_alone or each.container_name == container.container_name)
        # Some of OPUS's corpora write `zh_CN`, and others `zh_cn`.
        folder, _, name = container.container.rpartition("/")
        lower = [f"{folder}/{name.lower()}"] if self.opus and name != name.lower() else []
        return [container.container, *lower, *same]

    @property
    def only_side(self) -> Literal["source", "target"] | None:
        """The side that a blind test set has. It is read as pairs whose other side is blank."""
        if bool(self.source) == bool(self.target):
            return None
        return "source" if self.source else "target"

    @property
    def file_format(self) -> str | None:
        if not self.file:
            return None
        file = Location.parse(self.file)
        is_tabbed = self.separator or file.suffix in TABBED
        return self.format or file.named_format or ("tsv" if is_tabbed else None)

    @property
    def side_formats(self) -> list[str]:
        """The format of each location, for a source that has no `file`."""
        return [
            self.format or ("table" if self.columns and each.named_format in ("csv", "tsv") else each.side_format)
            for each in self.locations
        ]

    @property
    def side_columns(self) -> list[Column | None]:
        """The column to read in each location that is a table."""
        return list(islice(cycle(self.columns or [None]), len(self.locations)))

    @property
    def references(self) -> int:
        return max(1, len(self.target), len(self.columns) - 1)

    @property
    def containers(self) -> list[Location]:
        """The distinct files and archives."""
        return list(dict.fromkeys(Location(each.container) for each in self.locations))

    @property
    def locations(self) -> list[Location]:
        if self.opus:
            language, target = self.opus_codes or ("a", "b")  # planning fills the codes in
            (corpus, version), pair = self.opus.split("/"), "-".join(sorted([language, target]))
            fill = {"corpus": corpus, "version": version, "pair": pair}
            return [Location.parse(_OPUS.format(**fill, language=side)) for side in (language, target)]
        return [Location.parse(written) for written in (self.file, self.source, *self.target) if written]

    def __str__(self) -> str:
        """A short name for tables. It leaves out an address's query, which may hold a token."""
        location = Location.parse(self.file or self.source or "".join(self.target))
        public = Location(location.container_name, location.member)
        return self.opus or self.builtin or PurePosixPath(str(public)).name


def _formatless(file: Location) -> str:
    if file.side_format in ("sgml", "tags"):
        return f"{file} holds one language; give it and its translation as {{source: A, target: B}}"
    if cause := file.why_no_text:
        return f"{file} cannot be read: {cause}"
    return f"{file} does not name its format; add format: {' | '.join(FORMATS)}"
