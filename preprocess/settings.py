"""The settings of cleaning and of vocabularies."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from preprocess.text.sizes import size_or


class CleanSettings(BaseModel, frozen=True, extra="forbid"):
    punctuation: bool = Field(True, description="Normalise punctuation as Moses does. References are not changed.")
    drop_duplicates: bool = Field(True, description="Keep only the first of equal training pairs.")
    min_words: int = Field(1, ge=1, description="Drop a pair if a side has fewer words.")
    max_words: int = Field(100, ge=1, description="Drop a pair if a side has more words.")
    max_ratio: float | None = Field(
        None, ge=1, description="Drop a pair if one side has over this many times the other's words."
    )
    drop_identical: bool = Field(False, description="Drop a pair whose sides are the same.")
    drop_braces: bool = Field(False, description="Drop a pair that holds { or }.")
    min_script_share: float = Field(
        0, ge=0, le=1, description="Drop a pair if a side has a smaller share of words or characters in its script."
    )


VocabularySize = Annotated[int | Literal["char"], size_or("char")]
