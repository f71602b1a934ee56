"""The settings of cleaning and of vocabularies."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from preprocess.text.sizes import size_or


class CleanSettings(BaseModel, frozen=True, extra="forbid"):
    punctuation: bool = Field(
        True,
        description="Normalise quotes, dashes and other punctuation, as the Moses toolkit does. References are left "
        "as they are.",
    )
    drop_duplicates: bool = Field(True, description="Keep only the first of several identical training pairs.")
    min_words: int = Field(1, ge=1, description="Drop a training pair if either side has fewer words than this.")
    max_words: int = Field(100, ge=1, description="Drop a training pair if either side has more words than this.")
    max_ratio: float | None = Field(
        None,
        ge=1,
        description="Drop a training pair if one side has more than this many times as many words as the other.",
    )
    drop_identical: bool = Field(False, description="Drop a training pair whose two sides are the same text.")
    drop_braces: bool = Field(
        False, description="Drop a training pair that contains `{` or `}`, which are often left over from markup."
    )
    min_script_share: float = Field(
        0,
        ge=0,
        le=1,
        description="Drop a training pair if, on either side, less than this fraction of the words or characters is "
        "in that language's script.",
    )


VocabularySize = Annotated[int | Literal["char"], size_or("char")]
