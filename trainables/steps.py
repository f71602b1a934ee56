"""What a model and an evaluation are made from. Planning imports this, so it imports no torch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from preprocess.text.languages import broad_language, script_code
from preprocess.text.spelling import restored
from results_store.direction import Direction
from results_store.scoring.scorer import BleuSettings
from results_store.storage.step import CANDIDATES, ENSEMBLE, JUDGED, Inputs, Step, Stored, changed
from results_store.storage.workspace import View
from trainables.registry import TRANSFORMER
from trainables.settings import DecodeSettings, ModelSettings, TrainSettings


class ModelStep(Step):
    """A step that a trial's worker makes. All others are text steps."""


class Model(Step):
    """What can translate: be evaluated, teach, or be a member of an ensemble."""

    if TYPE_CHECKING:

        @property
        def seed(self) -> int | None: ...

    def as_input(self) -> Inputs:
        """What a step reads in order to translate with it."""
        return {"model": self}

    def tag_for(self, language: str) -> int:
        """The place of its tag for writing this language."""
        return 0

    def naming(self, direction: Direction) -> object:
        """All that decides how a pretrained model is told this direction, for a fingerprint."""
        return None


@dataclass(frozen=True)
class Output:
    """A corpus's language as a model writes it, translating out of the grid's target."""

    language: str
    script: str
    """The script that the model writes, or `original` for the language's own."""
    tag: int
    """The place of its tag among the model's. That of the grid's target is 0."""
    punctuation: bool

    def restored(self, hypotheses: Sequence[str]) -> list[str]:
        return restored(hypotheses, self.language, self.script)


@dataclass(frozen=True)
class LanguagePair:
    """The data for one direction that a model learns. If that is reversed, `train` is read the other way round."""

    direction: Direction
    train: Step
    token_ids: Step
    dev: Step | None
    """A corpus that only helps to train has none."""
    output: Output | None
    """The script and tag of a reversed direction."""
    bleu: BleuSettings | None
    """The settings of a reversed direction, which may need another tokeniser than the grid's target."""
    punctuation: bool
    """Whether its text has Moses's punctuation."""

    @property
    def name(self) -> str:
        """What a model's record calls it."""
        way = self.direction
        return f"{way.source}→{way.target}" if way.is_reversed else way.source


@dataclass(frozen=True, eq=False)
class Training(ModelStep, Model):
    pairs: tuple[LanguagePair, ...]
    """The pairs into the target come first. Within that they are sorted by language, however the grid lists them."""
    vocabulary: Step
    temperature: float
    seed: int
    model: ModelSettings
    train: TrainSettings
    bleu: BleuSettings
    parent: Model | None = None
    """The model whose best weights this one starts from."""
    examples: int | None = None
    """Train on this many pairs of each corpus, chosen by the seed."""
    target: str = "en"
    """The grid's target. It is in the fingerprint only where validation normalises or splits text by its rules."""
    tags: tuple[str, ...] = ()
    """The languages besides the target that it has a tag for, its parent's first."""
    sampling: float = 0
    """The value of `tokeniser.sampling`."""
    architecture: str = TRANSFORMER

    kind = "model"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        train = changed(self.train)
        train.pop("max_updates", None)
        if self.train.schedule == "cooldown":  # its cap then shapes the whole course, and is no mere budget
            train["max_updates"] = self.train.max_updates
        helpers = [place for place, pair in enumerate(self.pairs) if not pair.dev]
        return {
            "seed": self.seed,
            "temperature": self.temperature,
            "model": _model_identity(self.model),
            "train": train,
            "bleu": changed(self.bleu),
            **({"only_helps": helpers} if helpers else {}),
            **({"examples": self.examples} if self.examples else {}),
            **({"target": self.target} if self.bleu.normalise or self.bleu.tokenize == "indic" else {}),
            **({"tags": self._stored_tags, "outputs": [*map(_output_identity, self.pairs)]} if self.tags else {}),
            **({"tokeniser": {"sampling": self.sampling}} if self.sampling else {}),
            **({"architecture": self.architecture} if self.architecture != TRANSFORMER else {}),
        }

    def inputs(self) -> Inputs:
        return {
            "train": [pair.train for pair in self.pairs],
            "dev": [pair.dev for pair in self.pairs if pair.dev],
            "vocabulary": self.vocabulary,
            **({"parent": self.parent} if self.parent else {}),
        }

    def derived_inputs(self, view: Stored) -> list[Step]:
        return [pair.token_ids for pair in self.pairs]

    def budget(self) -> int:
        return self.train.max_updates

    def as_input(self) -> Inputs:
        return {"model": self, "vocabulary": self.vocabulary}

    def has_vocabulary(self, other: Step) -> bool:
        return (other.settings(), other.inputs()) == (self.vocabulary.settings(), self.vocabulary.inputs())

    @property
    def _stored_tags(self) -> list[str]:
        """The tags for a fingerprint. A region or variety counts only where it tells two tags apart."""
        broad = [*map(broad_language, self.tags)]
        return broad if len(set(broad)) == len(broad) else list(self.tags)

    @property
    def reads_corpora(self) -> bool:
        """Whether it translates out of some corpus's language, and not only into them."""
        return any(not pair.output for pair in self.pairs)

    def tag_for(self, language: str) -> int:
        """The place of its tag. A language without one borrows that of the first in its script, or else the first."""
        if not self.tags:
            return 0
        alike = [each for each in self.tags if script_code(each) == script_code(language)]
        return 1 + self.tags.index(language if language in self.tags else (alike or self.tags)[0])


def _model_identity(model: ModelSettings) -> dict[str, Any]:
    """The model's settings for a fingerprint, which are the same however its depths are written."""
    encoder, decoder = model.depths
    depths = {"layers": encoder, "encoder_layers": None, "decoder_layers": None if decoder == encoder else decoder}
    return changed(model.model_copy(update=depths))


def _output_identity(pair: LanguagePair) -> dict[str, Any] | None:
    if not (pair.output and pair.bleu):
        return None
    return {"language": broad_language(pair.output.language), "script": pair.output.script, "bleu": changed(pair.bleu)}


Method = Literal["average", "mbr"]


class Member(NamedTuple):
    model: Model
    script: str
    tags: Mapping[str, int]
    """The place of its tag for writing each of the corpora's languages."""
    setting: int
    """A number that is equal for the members that are chosen together or not at all."""

    def spelling(self) -> dict[str, Any]:
        return {"script": self.script, "tags": dict(self.tags)}


class Choice(NamedTuple):
    """An ensemble takes the `best` settings by this metric's score of these dev translations."""

    best: int
    metric: str
    judged: tuple[Step, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Ensembling(Model):
    """Which models translate together. The launch stores this once it knows them, and it has no weights of its own."""

    members: tuple[Member, ...]
    """All that it may have. A search may skip some, and its `choice` may leave some out."""
    method: Method
    languages: tuple[str, ...]
    script: str
    """The script that it reads and writes: its members', or `original` if they differ."""
    seed: int | None
    choice: Choice | None
    searches: Sequence[Any]
    """The rules by which members may be skipped. Under other rules, it must wait for them."""

    kind = ENSEMBLE
    version = 1

    def settings(self) -> Mapping[str, Any]:
        settings = [each.setting for each in self.members]
        return {
            "method": self.method,
            "languages": list(self.languages),
            "script": self.script,
            "members": [each.spelling() for each in self.members],
            **({"best": self.choice.best, "metric": self.choice.metric, "settings": settings} if self.choice else {}),
            **({"searches": list(self.searches)} if self.searches else {}),
        }

    def inputs(self) -> Inputs:
        return {CANDIDATES: [each.model for each in self.members], JUDGED: self.choice.judged if self.choice else ()}

    def tag_for(self, language: str) -> int:
        return self.members[0].model.tag_for(language)

    def naming(self, direction: Direction) -> object:
        each_own = [each.model.naming(direction) for each in self.members]
        return each_own if any(each_own) else None


@dataclass(frozen=True, eq=False)
class Translating(ModelStep):
    """A model's translation of one dev or test set."""

    model: Model
    sentences: Step
    direction: Direction
    decode: DecodeSettings
    output: Output | None = None
    dev: Step | None = None
    """The dev set of its direction, which is read only under `mbr_length: dev`."""

    kind = "evaluation"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        output = self.output and asdict(self.output) | {"language": broad_language(self.output.language)}
        optional = {"output": output, "naming": self.model.naming(self.direction)}
        return {"decode": changed(self.decode), **{key: value for key, value in optional.items() if value}}

    def inputs(self) -> Inputs:
        return {**self.model.as_input(), "sentences": self.sentences, **self.length_input()}

    def length_input(self) -> dict[str, Step]:
        return {"lengths": self.dev} if self.dev and self.decode.mbr_length == "dev" else {}


@dataclass(frozen=True, eq=False)
class Analysing(ModelStep):
    """How a model's embeddings relate two scripts: the source's, or the target's if it only writes those scripts."""

    model: Training
    scripts: tuple[str, str]
    tokens: tuple[str, ...]
    """The tokens to compare, each written in either script."""

    kind = "embeddings"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {"scripts": list(self.scripts), "tokens": list(self.tokens)}

    def inputs(self) -> Inputs:
        return self.model.as_input()


def ready_model_steps(view: View, steps: Iterable[Step]) -> list[ModelStep]:
    return [step for step in steps if isinstance(step, ModelStep) and view.is_ready(step)]
