"""The settings of a model, its training and its decoding. The defaults are the study's recipe."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from preprocess.text.sizes import PositiveSize, Size, size_or

Precision = Literal["bf16", "fp32"]
Probability = Annotated[float, Field(ge=0, lt=1)]

MAX_POSITIONS = 1024
"""The longest sentence, in tokens, with its tag and end mark."""
_SMALLEST_SHARE = 0.0001  # that Ray can reserve


class ModelSettings(BaseModel, frozen=True, extra="forbid"):
    layers: int = Field(6, ge=1, description="Layers of the encoder, and of the decoder.")
    dim: int = Field(512, ge=4, description="Width of the embeddings and layers.")
    ffn: PositiveSize = Field(2048, description="Width of the feed-forward blocks.")
    heads: int = Field(8, ge=1, description="Attention heads.")
    dropout: Probability = Field(0.3, description="Dropout on embeddings and residual branches.")
    attention_dropout: Probability = Field(0.1, description="Dropout on attention weights.")
    share_embeddings: bool = Field(False, description="One matrix for source, target and output embeddings.")
    byte_fallback: bool = Field(False, description="Spell characters that the vocabulary lacks as bytes.")

    @model_validator(mode="after")
    def _heads_divide_dim(self) -> Self:
        if self.dim % self.heads:
            raise ValueError(f"dim {self.dim} is not a multiple of heads {self.heads}; change either")
        return self


class TrainSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    lr: float = Field(3e-5, gt=0, description="Adam's peak learning rate, on an inverse square root schedule.")
    warmup: Size = Field(2500, description="Updates of linear warm-up.")
    betas: tuple[Probability, Probability] = Field((0.9, 0.98), description="Adam's decay rates.")
    eps: float = Field(1e-6, gt=0, description="Adam's epsilon, as fairseq applies it.")
    label_smoothing: Probability = Field(0.2, description="As fairseq defines it.")
    batch_tokens: PositiveSize = Field(2048, description="Tokens in a batch, padding included (fairseq's max-tokens).")
    accumulate: int = Field(2, ge=1, description="Batches in an update.")
    validate_every: Annotated[Annotated[int, Field(gt=0)] | Literal["epoch"], size_or("epoch")] = Field(
        2500, description="Updates between greedy dev BLEU passes, or `epoch`: once an epoch, at least 100 apart."
    )
    patience: int = Field(20, ge=1, description="Validations after warm-up without a better dev BLEU before stopping.")
    max_updates: PositiveSize = Field(500_000, description="The cap on updates.")
    precision: Literal["auto"] | Precision = Field("auto", description="`auto` is bf16 where that is native.")


class DecodeSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    beam: int = Field(5, ge=1, le=100, description="Beam size.")
    length_penalty: float = Field(
        1.0, ge=-100, le=100, description="A hypothesis's score is divided by its length to this power."
    )
    max_length_ratio: float = Field(
        3.0, ge=0, description="A hypothesis has at most this many tokens per source token..."
    )
    max_length_extra: int = Field(10, ge=1, description="...plus this many.")


class Resources(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    cpu: float = Field(1, ge=_SMALLEST_SHARE, description="Cores per trial.")
    gpu: float | None = Field(
        None, ge=0, description="A GPU per trial, or a fraction of one. Unset: one if torch can use the cluster's."
    )
    device: Literal["auto", "cpu"] = Field("auto", description="`cpu` computes there even when a GPU is reserved.")
    cuda_graphs: bool = Field(
        True, description="On a GPU, replay packed batches as CUDA graphs: faster, for more memory."
    )

    @model_validator(mode="after")
    def _whole_above_one(self) -> Self:
        if self.gpu and (self.gpu < _SMALLEST_SHARE or (self.gpu > 1 and self.gpu % 1)):
            raise ValueError(f"gpu {self.gpu} cannot be reserved; give a fraction below one, or a whole number")
        return self
