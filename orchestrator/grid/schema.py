"""The grid's top level, composed of each package's own settings. The kinds of experiment are in `kinds`."""

from collections import Counter
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from preprocess.ingest.sources import Source, listed
from preprocess.ingest.text_sources import TextSource, is_one_text
from preprocess.settings import CleanSettings, DataSettings, TokeniserSettings
from preprocess.text.languages import Code, canonical_language, meant_language
from preprocess.text.sizes import PositiveSize
from results_store.scoring.imported import name_problem
from results_store.scoring.registry import METRICS
from results_store.scoring.scorer import RESULT_COLUMNS, BleuSettings, MetricVariant
from results_store.studies.trial import Keep
from trainables.settings import DecodeSettings, LoraSettings, ModelSettings, Resources, SyntheticSettings, TrainSettings

_Item = TypeVar("_Item", bound=Hashable)


def _distinct(items: tuple[_Item, ...]) -> tuple[_Item, ...]:
    if repeated := [item for item, count in Counter(items).items() if count > 1]:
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


def _text_shape(value: object) -> str:
    return "[one]" if is_one_text(value) else "[named]" if isinstance(value, dict) else "[list]"


_Texts = Annotated[
    Annotated[TextSource, Tag("[one]")]
    | Annotated[tuple[TextSource, ...], Field(min_length=1), Tag("[list]")]
    | Annotated[dict[str, TextSource], Field(min_length=1), Tag("[named]")],
    Discriminator(_text_shape),
]


def _own_language(code: str, info: ValidationInfo) -> str:
    """The target or the corpus's language that a code stands for."""
    if not {"target", "corpora"} <= info.data.keys():  # they have errors of their own
        return code
    known = [info.data["target"], *info.data["corpora"]]
    if (language := meant_language(code, known)) not in known:
        raise ValueError(
            f'"{code}" is neither the target nor a corpus\'s language, so no model could translate it; add it to '
            f"corpora, or choose from: {', '.join(known)}"
        )
    return language


def _by_keys(sources: _Item | tuple[_Item, ...] | dict[str, _Item] | None) -> Mapping[tuple[str, ...], _Item]:
    """One source, a list or several by name, each under the keys that lead to it."""
    if isinstance(sources, dict | tuple):
        items = sources.items() if isinstance(sources, dict) else enumerate(sources)
        return {(str(key),): source for key, source in items}
    return {(): sources} if sources else {}


def _metric_name(name: str) -> str:
    """Check a metric's name. An unknown one names an imported score, which can come only once the grid has run."""
    if name not in METRICS and (problem := name_problem(name, RESULT_COLUMNS)):
        raise ValueError(problem)
    return name


_Name = Annotated[str, AfterValidator(_metric_name), Field(examples=list(METRICS))]
_Metric = Annotated[
    Annotated[_Name, Tag("[name]")] | Annotated[MetricVariant, Tag("[variant]")],
    Discriminator(lambda value: "[variant]" if isinstance(value, dict | MetricVariant) else "[name]"),
]


class Holdout(BaseModel, frozen=True, extra="forbid"):
    dev: PositiveSize | None = Field(
        None, description="The number of pairs to split off as the dev set. Leave it out if the corpus has a `dev`."
    )
    test: PositiveSize | None = Field(
        None, description="The number of pairs to split off as the test set. Leave it out if the corpus has a `test`."
    )


class Corpus(BaseModel, frozen=True, extra="forbid"):
    name: str | None = Field(
        None, min_length=1, description="What captions and methods call the language, if not by its standard name."
    )
    train: Annotated[_One | _Listed | _Named, Discriminator(_shape)] | None = Field(
        None,
        description="The training data: one source, a list of sources, or several under names. A language that is "
        "only tested needs none.",
    )
    dev: Source | None = Field(
        None, description="The development set. Its score decides when training stops and which weights are kept."
    )
    test: Annotated[_One | _Named, Discriminator(_shape, **_NOT_A_LIST)] | None = Field(
        None,
        description="The test set, whose scores are reported. Give one source, or several under names. Until there is "
        "one with references, the dev set's scores are reported.",
    )
    holdout: Holdout | None = Field(
        None,
        description="Split a dev set, a test set or both off the training data. Use this for those that you lack.",
    )
    limit: PositiveSize | None = Field(
        None, description="Train on at most this many pairs, picked at random from those that cleaning keeps."
    )

    @model_validator(mode="after")
    def _has_held_out_sets(self) -> Self:
        if self.holdout and not self.train:
            raise ValueError("holdout splits its sets off train; give train")
        if self.only_helps:
            return self
        held = self.holdout or Holdout()
        sets = {"dev": (self.dev, held.dev), "test": (self.test, held.test)}
        if twice := [name for name, (given, size) in sets.items() if given and size]:
            raise ValueError(f"{twice[0]} is given, and holdout splits one off train too; remove one of the two")
        if not (self.dev or held.dev):
            raise ValueError("dev is missing; add it, or holdout: {dev: 500}")
        return self

    @property
    def only_helps(self) -> bool:
        """Whether it is trained on, and neither validated nor tested."""
        return bool(self.train) and not (self.dev or self.test or self.holdout)

    def train_sources(self) -> Mapping[tuple[str, ...], Source]:
        """The training sources, each under the keys that lead to it from `train`."""
        return _by_keys(self.train)

    def test_sets(self) -> Mapping[str, Source]:
        return {"test": self.test} if isinstance(self.test, Source) else self.test or {}

    def blind_sets(self) -> dict[str, str]:
        """The side that each blind test set has, by the set's name."""
        return {name: each.only_side for name, each in self.test_sets().items() if each.only_side}


class TableKeys(BaseModel, frozen=True, extra="forbid"):
    rows: dict[str, Annotated[str, Field(min_length=1)]] = Field(
        min_length=1,
        description="Each row's label, and the trials that it stands for, such as `alone,data.pairs=all`. Start with "
        "another grid's file to take its trials, as in `old.yaml:alone`.",
    )
    baseline: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        description="The label of the row that the others are tested against. Without it, that is the first row.",
    )
    metrics: Several[str] | None = Field(None, description="The metrics of this table, if they are not the grid's.")
    caption: str | None = Field(None, description="A sentence of your own, to stand first in the caption.")


class Settings(BaseModel, frozen=True, extra="forbid"):
    clean: CleanSettings = CleanSettings()
    data: DataSettings = DataSettings()
    tokeniser: TokeniserSettings = TokeniserSettings()
    model: ModelSettings = ModelSettings()
    train: TrainSettings = TrainSettings()
    lora: LoraSettings = LoraSettings()
    decode: DecodeSettings = DecodeSettings()
    synthetic: SyntheticSettings = SyntheticSettings()
    bleu: BleuSettings = BleuSettings()
    resources: Resources = Resources()


class Grid(Settings, frozen=True):
    extends: str | None = Field(
        None,
        description="Start from another grid, given as a file or as the name of a shipped grid. This file then holds "
        "only what differs.",
    )
    target: Code = Field(
        "en",
        description="The language that every corpus is paired with. Models translate into it, "
        "unless their `direction` says otherwise.",
    )
    corpora: dict[Code, Corpus] = Field(
        min_length=1, description="The data of each other language, under that language's code."
    )
    monolingual: dict[Annotated[str, AfterValidator(_own_language)], _Texts] = Field(
        {},
        description="Text without translations, for models to translate, under the code of the target or of a "
        "corpus's language. Give one source, a list of sources, or several under names.",
    )
    seeds: Seeds = Field(
        (1,),
        description="The random seeds. Every training runs once with each, and tables show the mean and the spread.",
    )
    metrics: Several[_Metric] = Field(
        ("bleu",),
        description="The metrics that reports show: `bleu`, `chrf`, `chrf++`, `ter`, a variant, or the name of an "
        "imported score. Findings and figures use the first.",
    )
    published: str | None = Field(
        None, description="Other people's scores to show beside yours, as a CSV file or as the name of a shipped set."
    )
    keep: Keep = Field(
        "best",
        description="What stays on disk after a training: only its `results`, also its `best` weights, or also the "
        "last checkpoint, which makes it `resumable` under a higher `train.max_updates`.",
    )
    mirror: str | None = Field(
        None,
        pattern="^https?://",
        description="A web address to download from in place of the original sites. `https://HOST/PATH` is then "
        "fetched from `MIRROR/HOST/PATH`.",
    )
    experiments: dict[str, dict[str, Any]] = Field(
        {}, description="The experiments to run, each under a name of your choice."
    )
    tables: dict[str, TableKeys] = Field(
        {},
        description="Tables across experiments, each under a name of your choice. Without any, a report starts with "
        "one that has a row for each experiment.",
    )

    @property
    def metric_names(self) -> tuple[str, ...]:
        return tuple(each if isinstance(each, str) else each.name for each in self.metrics)

    @cached_property
    def variants(self) -> dict[str, MetricVariant]:
        return {each.name: each for each in self.metrics if isinstance(each, MetricVariant)}

    def text_sources(self, language: str) -> Mapping[tuple[str, ...], TextSource]:
        """The language's monolingual sources, each under the keys that lead to it from its code."""
        return _by_keys(self.monolingual.get(language))

    @field_validator("metrics")
    @classmethod
    def _one_variant_per_name(cls, metrics: tuple[Any, ...]) -> tuple[Any, ...]:
        _distinct(tuple(each.name for each in metrics if isinstance(each, MetricVariant)))
        return metrics

    @field_validator("corpora", mode="wrap")
    @classmethod
    def _one_corpus_per_language(cls, written: Any, validate: Any) -> Any:
        corpora = validate(written)
        _distinct(tuple(map(canonical_language, written)))
        return corpora

    @field_validator("monolingual", mode="wrap")
    @classmethod
    def _one_text_per_language(cls, written: Any, validate: Any, info: ValidationInfo) -> Any:
        texts = validate(written)
        _distinct(tuple(_own_language(code, info) for code in written))
        return texts
