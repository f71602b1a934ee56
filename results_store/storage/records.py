"""What the manifests of corpora, models and evaluations say about them."""

from typing import Any, Literal

from pydantic import BaseModel

from results_store.merit import LOWEST_BLEU, Merit

WEIGHTS = "weights.pt"
SOURCES = "sources.txt"
HYPOTHESES = "hypotheses.txt"
REFERENCES = "references"
AS_WRITTEN = "as-written.txt"
"""The hypotheses before their script and spelling were undone."""
ROUND_TRIP = "round-trip.txt"
"""The references, moved into the model's script and back: what a perfect model would give."""
TOKEN_COUNTS = "counts.json"
COORDINATES = "pca.json"
LORA_ALPHA = 32
"""Stored adapters are scaled by this over their rank, so that their first steps hardly depend on the rank."""
FILES = "files/"
"""The folder of a pretrained model's own files."""
STARTS = "starts"
"""The key, in a translation's settings, of what a pretrained model got before each source and before each output."""


class CorpusRecord(BaseModel, frozen=True):
    read: int
    kept: int
    dropped: dict[str, int] = {}
    dropped_by_source: dict[str, dict[str, int]] = {}
    """What a training corpus dropped from each source, by the source's digest."""
    detokenised: dict[str, dict[str, int]] = {}
    """How many lines were detokenised, by the source's digest and then by their language."""
    notes: list[str] = []
    """Remarks on the stretches that were dropped from a source."""
    transliteration: int = 1
    """The edition of the tables, where its text was moved to another script."""


class TokenCountRecord(BaseModel, frozen=True):
    """The size of a language's source-side training text under one vocabulary. `TOKEN_COUNTS` has each id's count."""

    words: int
    tokens: int
    unknown: int


class LeakRecord(BaseModel, frozen=True):
    shared: dict[str, int]
    """How many sentences of each dev or test set, by its digest, share a side with a training pair."""


class DevScores(BaseModel, frozen=True):
    """The scores of a model in training on its dev sets, by greedy search."""

    bleu: float
    """The mean of `by_language`."""
    by_language: dict[str, float]
    stop_score: float | None = None
    """The mean under `train.stop_on`, where that is not BLEU."""
    chrf: float | None = None
    """The mean chrF, where training stops on a BLEU that is no evidence."""

    @property
    def score(self) -> float:
        """The dev score under `train.stop_on`."""
        return self.bleu if self.stop_score is None else self.stop_score

    @property
    def merit(self) -> Merit:
        is_unmeasured = self.stop_score is None and self.chrf is None and self.bleu < LOWEST_BLEU
        return Merit(self.score, 0 if is_unmeasured else self.chrf)


class Validation(DevScores, frozen=True):
    updates: int
    loss: float
    """Label-smoothed training loss since the previous validation, in nats per target token."""
    tokens_per_second: float = 0
    """The mean speed of the training so far."""


class Machine(BaseModel, frozen=True):
    device: str
    threads: int
    precision: Literal["bf16", "fp16", "fp32"]
    versions: dict[str, str]
    engine: str = "tuned"
    """The engine's name. A training that was continued with another has both, joined by `+`."""


class ModelSummary(BaseModel, frozen=True):
    """A model's record without its curve, which is most of what it costs to read."""

    settings: dict[str, Any]
    """All of the model's settings. The manifest's recipe has only those that differ from their frozen values."""
    seed: int
    machine: Machine
    parameters: int
    shares: dict[str, float]
    """The probability with which each language was sampled."""
    overlong_pairs: int
    """Training pairs left out because a side has more tokens than the model has positions."""
    dev_signature: str
    stopped_by: Literal["patience", "max_updates"]
    updates: int
    best_update: int
    train_tokens: int
    train_seconds: float
    validation_seconds: float
    averaged: list[int] = []
    """The updates whose weights the model is the mean of, if that was better on dev than `best_update`'s."""
    average_score: float | None = None
    """The dev score of the mean weights under `train.average`, whether they were kept or not."""
    chosen_by: str | None = None
    """The metric that picked its weights: `train.stop_on`, or `chrf` if BLEU had no evidence. Some records lack it."""


class ModelRecord(ModelSummary, frozen=True):
    curve: list[Validation]
    marks: list[str] = []
    """The tags of training pairs that it has a token for, its parent's first. Their rows end the embeddings."""


class AdditionsRecord(BaseModel, frozen=True):
    """What fine-tuning has settled and added to a pretrained model's vocabulary, with what its parents did."""

    reads: dict[str, str] = {}
    writes: dict[str, str] = {}
    """The code for each language that it was trained to read, and to write."""
    prompt: str | None = None
    codes: dict[str, str] = {}
    """Each code that got a new token, with the code whose token that started as, or else with ""."""
    pieces: list[str] = []
    """The new characters."""
    stretch: dict[str, int] = {}
    """About how many tokens a translation has for each of its source's, by `SOURCE>TARGET`."""


class PinRecord(BaseModel, frozen=True):
    """A pretrained model, as it was when the workspace first used it."""

    name: str | None
    """Its name on the hub. A folder has none, and no `commit`."""
    commit: str | None
    files: dict[str, str]
    """The SHA-256 of each file that lexgrid reads."""
    family: str
    parameters: int
    dim: int
    positions: int | None
    """The most tokens that it can read or write, if it has a limit."""
    codes: list[str]
    """The codes that it has a token for."""
    reads: list[str]
    writes: list[str]
    """The codes of the languages that it is known to read and to write. Without any, it is not known."""
    model_type: str
    """As its configuration has it, which tells mT5 from T5."""
    learnt: AdditionsRecord
    """For a folder that lexgrid has exported, the codes, prompt and stretch of its trial."""


class EnsembleRecord(BaseModel, frozen=True):
    members: list[int]
    """The places of its members among its candidates, in the order in which they translate."""


class EvaluationRecord(BaseModel, frozen=True):
    settings: dict[str, Any]
    machine: Machine | None
    """Another system's translations have no machine."""
    sentences: int
    truncated_sources: int
    unfinished_hypotheses: int
    """Hypotheses that were ended by the length limit."""
    unknown_characters: float
    """The share of the characters of the corpus language's side, spaces aside, that the vocabulary lacks."""
    seconds: float


class ShuffledRecord(BaseModel, frozen=True):
    sizes: list[int]
    """The number of sentences in each shard of a text that a teacher is to translate."""


class ShardRecord(BaseModel, frozen=True):
    """A teacher's translation of one such shard."""

    machine: Machine
    sentences: int
    seconds: float


class SyntheticRecord(CorpusRecord, frozen=True):
    """The pairs made of a teacher's translations. `read` counts the sentences that were taken."""

    by_text: list[int]
    """How many of those each of the teacher's texts gave."""
    wanted: int | None
    """The number that `synthetic.ratio` asks for, or None for all."""
    seconds: dict[str, float]
    """The time that each shard took to translate, by its fingerprint, as other samples may share it."""


class Twins(BaseModel, frozen=True):
    tokens: int
    """The number of tokens in one script whose transliteration is a token too."""
    nearest: int
    """The number of tokens whose twin is their nearest neighbour in the whole vocabulary."""


class EmbeddingRecord(BaseModel, frozen=True):
    """The first script labels the rows, the second the columns. None stands for a token that is no piece."""

    scripts: tuple[str, str]
    tokens: tuple[list[str], list[str]]
    cosines: list[list[float | None]]
    averages: tuple[list[float | None], list[float | None]]
    """Each token's mean cosine with all other tokens."""
    twins: tuple[Twins, Twins]
    vocabulary_size: int
    fitted_on: int
    explained_variance: tuple[float, float]


class ScoreRecord(BaseModel, frozen=True):
    score: float
    signature: str
