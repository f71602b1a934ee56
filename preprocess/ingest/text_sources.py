"""Where monolingual text comes from, as the grid writes it."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, model_validator

from preprocess.ingest.formats import FORMATS
from preprocess.ingest.sources import Column, Location, Source, codec_name
from preprocess.text.sizes import PositiveSize


class TextSource(BaseModel, frozen=True, extra="forbid"):
    file: str = Field(min_length=1, description="A file with one sentence on each line, or a table of sentences.")
    column: Column | None = Field(
        None,
        description="The column of a table that holds the text, by its name or by its number counted from 1. It is "
        "not needed if the column is called `text` or `sentence`, or is the only one.",
    )
    encoding: Annotated[str, AfterValidator(codec_name)] = Field(
        "utf-8", description="The character encoding of the text, such as `utf-16` or `cp1252`."
    )
    sha256: Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{64}$", to_lower=True)] | None = Field(
        None, description="The checksum that the file or archive must have."
    )
    limit: PositiveSize | None = Field(
        None, description="Use at most this many of its lines, picked at random from those that cleaning keeps."
    )
    paragraphs: bool = Field(False, description="Each line or cell is a paragraph, which is split into sentences.")
    checked: bool = Field(
        False, description="You have checked its language and its form, so lexgrid does not refuse it on those grounds."
    )

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, written: object) -> object:
        return {"file": written} if isinstance(written, str) else written

    @model_validator(mode="after")
    def _holds_one_language(self) -> Self:
        file = Location.parse(self.file)
        if file.named_format and not FORMATS[file.named_format].is_table and file.side_format != "sgml":
            raise ValueError(f"{file} holds translations; give it as a corpus's train, or give plain text or a table")
        return self

    def as_source(self) -> Source:
        """Make it one side of a corpus's source, which is fetched, remembered and read in the same way."""
        form = FORMATS.get(Location.parse(self.file).named_format or "")
        return Source.model_construct(
            source=self.file,
            format="table" if self.column or (form and form.is_table) else None,
            columns=(self.column,) if self.column else (),
            encoding=self.encoding,
            sha256=(self.sha256,) if self.sha256 else (),
            checked=self.checked,
        )


def is_one_text(written: object) -> bool:
    """Whether a value under `monolingual` is one source, or part of one, and not several by name."""
    if not isinstance(written, dict):
        return not isinstance(written, list | tuple)
    return any(key in TextSource.model_fields and not isinstance(value, dict) for key, value in written.items())
