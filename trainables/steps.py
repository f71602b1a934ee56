"""What a model and an evaluation are made from. Planning imports this, so it imports no torch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from preprocess.text.languages import broad_language, script_code
from preprocess.text.spelling import restored
from results_store.scoring.scorer import BleuSettings
from results_store.storage.step import Inputs, Step, changed
from results_store.storage.workspace import View
from trainables.settings import DecodeSettings, Engine, ModelSettings, TrainSettings

_ON_THE_TUNED_PATH = {
    *("layers", "encoder_layers", "decoder_layers", "dim", "ffn", "heads", "share_embeddings", "byte_fallback"),
    *("dropout", "attention_dropout", "activation_dropout"),
}
"""Any other setting, and so any new one, takes a model to fairseq once it leaves its frozen value."""


def takes_tuned_path(model: ModelSettings, asked: Engine) -> bool:
    return asked != "fairseq" and changed(model).keys() <= _ON_THE_TUNED_PATH


@dataclass(frozen=True)
class Output:
    """A corpus's language as a model writes it, translating out of the grid's target."""

    language: str
    script: str
    """`original` unless it is another."""
    tag: int
    """The place of its tag among the model's. That of the grid's target is 0."""
    punctuation: bool = True

    def restored(self, hypotheses: Sequence[str]) -> list[str]:
        return restored(hypotheses, self.language, self.script)


@dataclass(frozen=True)
class LanguagePair:
    language: str
    train: Step
    token_ids: Step
    dev: Step
    output: Output | None = None
    """None if it translates into the target. Otherwise `train` is read the other way round."""
    bleu: BleuSettings | None = None
    """For an `output`, which may need another tokeniser than the target."""
    punctuation: bool = True
    """Whether its text has Moses's punctuation."""


@dataclass(frozen=True, eq=False)
class Training(Step):
    pairs: tuple[LanguagePair, ...]
    """In the order of their language codes, however the grid lists them, and those into the target first."""
    vocabulary: Step
    temperature: float
    seed: int
    model: ModelSettings
    train: TrainSettings
    bleu: BleuSettings
    parent: "Training | None" = None
    """The model whose best weights this one starts from."""
    examples: int | None = None
    """Train on this many pairs of each corpus, chosen by the seed."""
    target: str = "en"
    """Validation spells text by its rules, under `bleu.normalise`."""
    tags: tuple[str, ...] = ()
    """The languages besides the target that it has a tag for, its parent's first."""
    sampling: float = 0
    """The value of `tokeniser.sampling`."""

    kind = "model"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        train = changed(self.train)
        train.pop("max_updates", None)
        if self.train.schedule == "cooldown":  # its cap then shapes the whole course, and is no mere budget
            train["max_updates"] = self.train.max_updates
        return {
            "seed": self.seed,
            "temperature": self.temperature,
            "model": _model_identity(self.model),
            "train": train,
            "bleu": changed(self.bleu),
            **({"examples": self.examples} if self.examples else {}),
            **({"target": self.target} if self.bleu.normalise or self.bleu.tokenize == "indic" else {}),
            **({"tags": self._stored_tags, "outputs": [*map(_output_identity, self.pairs)]} if self.tags else {}),
            **({"tokeniser": {"sampling": self.sampling}} if self.sampling else {}),
        }

    def inputs(self) -> Inputs:
        return {
            "train": [pair.train for pair in self.pairs],
            "dev": [pair.dev for pair in self.pairs],
            "vocabulary": self.vocabulary,
            **({"parent": self.parent} if self.parent else {}),
        }

    def derived_inputs(self) -> list[Step]:
        return [pair.token_ids for pair in self.pairs]

    def budget(self) -> int:
        return self.train.max_updates

    @property
    def _stored_tags(self) -> list[str]:
        """A tag is learnt from its text, so its region or variety matters only to tell it from another."""
        broad = [*map(broad_language, self.tags)]
        return broad if len(set(broad)) == len(broad) else list(self.tags)

    @property
    def reads_corpora(self) -> bool:
        """False if it only writes their languages."""
        return any(not pair.output for pair in self.pairs)

    def tag_for(self, language: str) -> int:
        """The place of its tag. A language without one borrows that of the first in its script, or else the first."""
        alike = [each for each in self.tags if script_code(each) == script_code(language)]
        return 1 + self.tags.index(language if language in self.tags else (alike or self.tags)[0])


def _model_identity(model: ModelSettings) -> dict[str, Any]:
    """The same however its depths are written."""
    encoder, decoder = model.depths
    depths = {"layers": encoder, "encoder_layers": None, "decoder_layers": None if decoder == encoder else decoder}
    return changed(model.model_copy(update=depths))


def _output_identity(pair: LanguagePair) -> dict[str, Any] | None:
    if not (pair.output and pair.bleu):
        return None
    return {"language": broad_language(pair.output.language), "script": pair.output.script, "bleu": changed(pair.bleu)}


@dataclass(frozen=True, eq=False)
class Translating(Step):
    """A model's translation of one dev or test set."""

    model: Training
    sentences: Step
    decode: DecodeSettings
    output: Output | None = None

    kind = "evaluation"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        output = self.output and asdict(self.output) | {"language": broad_language(self.output.language)}
        return {"decode": changed(self.decode), **({"output": output} if output else {})}

    def inputs(self) -> Inputs:
        return {"model": self.model, "vocabulary": self.model.vocabulary, "sentences": self.sentences}


@dataclass(frozen=True, eq=False)
class Analysing(Step):
    """How a model's embeddings relate two scripts: the source's, or the target's if it only writes those scripts."""

    model: Training
    scripts: tuple[str, str]
    tokens: tuple[str, ...]
    """Written in either script."""

    kind = "embeddings"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {"scripts": list(self.scripts), "tokens": list(self.tokens)}

    def inputs(self) -> Inputs:
        return {"model": self.model, "vocabulary": self.model.vocabulary}


ModelStep = Training | Translating | Analysing
"""The steps that a trial's worker makes. All others are text steps."""


def ready_model_steps(view: View, steps: Iterable[Step]) -> list[ModelStep]:
    return [step for step in steps if isinstance(step, ModelStep) and view.is_ready(step)]
