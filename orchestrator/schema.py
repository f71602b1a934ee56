"""The grid's top level, composed of each package's own settings. The kinds of experiment are in `kinds`."""

from collections.abc import Hashable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Discriminator, Field, Tag, field_validator

from preprocess.languages import Language, canonical_language
from preprocess.settings import CleanSettings
from preprocess.sources import Source, listed
from results_store.scores import BleuSettings, MetricName
from trainables.settings import DecodeSettings, ModelSettings, Resources, TrainSettings

_Item = TypeVar("_Item", bound=Hashable)


def _distinct(items: tuple[_Item, ...]) -> tuple[_Item, ...]:
    if repeated := [item for number, item in enumerate(items) if item in items[:number]]:
        raise ValueError(f"{repeated[0]} is listed twice; remove one")
    return items


Several = Annotated[tuple[_Item, ...], Field(min_length=1), BeforeValidator(listed), AfterValidator(_distinct)]
"""One value, or a list of distinct ones."""
Seeds = Several[Annotated[int, Field(ge=0, lt=2**32, strict=True)]]


def _shape(value: object) -> str:
    if isinstance(value, list | tuple):
        return "[list]"
    return "[named]" if isinstance(value, dict) and all(isinstance(item, dict) for item in value.values()) else "[one]"


_One = Annotated[Source, Tag("[one]")]
_Listed = Annotated[tuple[Source, ...], Field(min_length=1), Tag("[list]")]
_Named = Annotated[dict[str, Source], Field(min_length=1), Tag("[named]")]
_NOT_A_LIST = {"custom_error_type": "shape", "custom_error_message": "Give one source, or several by name"}


class Corpus(BaseModel, frozen=True, extra="forbid"):
    train: Annotated[_One | _Listed | _Named, Discriminator(_shape)] = Field(description="Sources, listed or by name.")
    dev: Source = Field(description="Drives early stopping and the choice of checkpoint.")
    test: Annotated[_One | _Named, Discriminator(_shape, **_NOT_A_LIST)] = Field(
        description="One source, or several by name."
    )

    def train_sources(self) -> Mapping[tuple[str, ...], Source]:
        """By the keys below `train` that lead to each."""
        if isinstance(self.train, Source):
            return {(): self.train}
        items = self.train.items() if isinstance(self.train, dict) else enumerate(self.train)
        return {(str(key),): source for key, source in items}

    def test_sets(self) -> Mapping[str, Source]:
        return {"test": self.test} if isinstance(self.test, Source) else self.test


class Settings(BaseModel, frozen=True, extra="forbid"):
    clean: CleanSettings = CleanSettings()
    model: ModelSettings = ModelSettings()
    train: TrainSettings = TrainSettings()
    decode: DecodeSettings = DecodeSettings()
    bleu: BleuSettings = BleuSettings()
    resources: Resources = Resources()


class Grid(Settings, frozen=True):
    extends: str | None = Field(None, description="A grid file, or a shipped grid's name, to start from.")
    target: Language = Field("en", description="The language that every model translates into.")
    corpora: dict[Language, Corpus] = Field(min_length=1, description="By source language.")
    seeds: Seeds = Field((1,), description="Every training runs once for each.")
    metrics: Several[MetricName] = Field(("bleu",), description="What the report shows.")
    experiments: dict[str, dict[str, Any]] = Field({}, description="By name; each has a `kind`.")

    @field_validator("corpora", mode="wrap")
    @classmethod
    def _one_corpus_per_language(cls, written: Any, validate: Any) -> Any:
        corpora = validate(written)
        _distinct(tuple(map(canonical_language, written)))
        return corpora
