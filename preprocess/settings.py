"""The settings of cleaning, of choosing training data, and of vocabularies."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo, model_validator

from preprocess.text.languages import grid_language
from preprocess.text.sizes import Size, size_or

Likeness = Literal["near", "exact"]


class CleanSettings(BaseModel, frozen=True, extra="forbid"):
    punctuation: bool = Field(
        True,
        description="Normalise quotes, dashes and other punctuation, as the Moses toolkit does. References are left "
        "as they are.",
    )
    detokenise: bool = Field(
        True,
        description="Where a side of a training source, or a monolingual source, is tokenised and the dev set is not, "
        "take out the spaces around its punctuation and apostrophes. Dev and test sets are left as they are.",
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
    leaks: Likeness = Field(
        "near",
        description="What counts as the same sentence as one of a dev or test set: `near` ignores case, spacing and "
        "punctuation, and `exact` does not. The dev sets themselves follow the grid's top-level value.",
    )


def _left_out(written: object, info: ValidationInfo) -> str:
    """Give the value one spelling: `gu.bible+hi` for `hin + guj.bible`, and for a list of the two."""
    parts = written if isinstance(written, list | tuple) else str("none" if written is None else written).split("+")
    names = (str(part).strip().partition(".") for part in parts if str(part).strip().lower() != "none")
    return "+".join(sorted({grid_language(code, info) + dot + source for code, dot, source in names})) or "none"


class DataSettings(BaseModel, frozen=True, extra="forbid"):
    pairs: Annotated[Annotated[int, Field(gt=0)] | Literal["all"], size_or("all")] = Field(
        "all",
        description="Train on this many of each language's clean pairs, and learn the vocabulary on them. Each seed "
        "draws its own sample, and a smaller one lies within a larger.",
    )
    without: Annotated[str, BeforeValidator(_left_out, json_schema_input_type=str | list[str])] = Field(
        "none",
        description="Leave a language (`gu`) or a named source (`gu.bible`) out of training. Join several with `+`. "
        "A language that is left out is still tested.",
    )
    denoise: float = Field(
        0,
        ge=0,
        lt=1,
        description="Also learn to restore `monolingual` text of the language that the model writes, from a copy in "
        "which each word is deleted with this probability. Such pairs have a tag, and take half of each pass at most. "
        "With 0 there are none. It is for `bilingual` and `multilingual` models.",
    )

    @property
    def left_out(self) -> list[tuple[str, str]]:
        """The language and the source of each part of `without`. The source is empty for a whole language."""
        return [(name.partition(".")[0], name.partition(".")[2]) for name in self.without.split("+") if name != "none"]


AUTO_FACTOR = 4


class TokeniserSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    type: Literal["bpe", "unigram"] = Field(
        "bpe", description="How SentencePiece learns its pieces and splits words into them: `bpe` or `unigram`."
    )
    auto_factor: int = Field(
        AUTO_FACTOR,
        ge=1,
        description="Under `vocab: auto`, the vocabulary has the characters, and this many pieces times the square "
        "root of the number of training words on both sides. It has fewer if the text has no more, and at most 32,000.",
    )
    sampling: float = Field(
        0,
        ge=0,
        le=1,
        description="Split the training text anew, at random, on each pass. For `bpe` this is the probability of "
        "skipping a merge (try 0.1). For `unigram` it is alpha, where lower is more random (try 0.5). "
        "With 0 it is off.",
    )
    extend: Size = Field(
        0,
        description="For `fewshot`, add up to this many pieces to the parent's vocabulary, learnt on the examples. "
        "Every character that the parent lacks is among them.",
    )

    @model_validator(mode="after")
    def _keeps_some_merges(self) -> Self:
        if self.type == "bpe" and self.sampling == 1:
            raise ValueError("sampling 1 skips every merge; give less, such as 0.1, or use vocab: char")
        return self


VocabularySize = Annotated[int | Literal["char", "bytes", "auto"], size_or("char", "bytes", "auto")]
