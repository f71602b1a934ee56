"""Where a corpus comes from, as the grid writes it."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

Split = Literal["train", "dev", "test"]
FORM_KEYS = ("source", "builtin")
"""The keys of which a source has exactly one."""


def listed(value: object) -> object:
    """Let a single value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


class Source(BaseModel, frozen=True, extra="forbid"):
    source: str | None = Field(None, description="The source side, one sentence a line.")
    target: Annotated[tuple[str, ...], BeforeValidator(listed)] = Field(
        (), description="The target side. A dev or test set may list several references."
    )
    builtin: Literal["names"] | None = Field(None, description="A corpus that comes with lexgrid's libraries.")
    exclude_leaks: bool = Field(True, description="Test sets only: drop training pairs that share a side with it.")

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        forms = [key for key in FORM_KEYS if getattr(self, key) is not None]
        if len(forms) != 1 or (self.source is None) != (not self.target):
            raise ValueError("a source is {source: FILE, target: FILE} or {builtin: names}")
        return self

    def files(self) -> list[str]:
        return [self.source, *self.target] if self.source else []

    def __str__(self) -> str:
        return self.source or f"builtin {self.builtin}"
