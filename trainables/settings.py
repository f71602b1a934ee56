"""The settings of a model, its training and its decoding. The defaults are the study's recipe."""

import math
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from preprocess.text.sizes import PositiveSize, Size, size_or
from trainables.registry import ENGINES

Precision = Literal["bf16", "fp16", "fp32"]
if TYPE_CHECKING:
    EngineName = str
else:
    EngineName = Literal["auto", *ENGINES]
Probability = Annotated[float, Field(ge=0, lt=1)]

MAX_POSITIONS = 1024
"""The longest sentence, in tokens, with its tag and end mark."""
COOLDOWN_SHARE = 0.4
"""The fraction of `max_updates` over which the schedule `cooldown` falls to zero."""
_SMALLEST_SHARE = 0.0001  # that Ray can reserve


SHAPE = ("dim", "ffn", "heads", "share_embeddings", "byte_fallback", "activation", "normalise_before")
"""The model's settings, besides its depths, that its weights are tied to."""


class ModelSettings(BaseModel, frozen=True, extra="forbid"):
    layers: int = Field(6, ge=1, description="The number of layers in the Transformer's encoder, and in its decoder.")
    dim: int = Field(
        512, ge=4, description="The width of the embeddings and of each layer. It must be a multiple of `heads`."
    )
    ffn: PositiveSize = Field(2048, description="The inner width of each layer's feed-forward block.")
    heads: int = Field(8, ge=1, description="The number of attention heads in each layer.")
    dropout: Probability = Field(
        0.3,
        description="The probability of dropout on the embeddings and on each block's output. Raise it if a model "
        "overfits.",
    )
    attention_dropout: Probability = Field(0.1, description="The probability of dropout on the attention weights.")
    share_embeddings: bool = Field(
        False, description="Use one matrix for the source, target and output embeddings, which makes the model smaller."
    )
    byte_fallback: bool = Field(
        False,
        description="Spell a character that the vocabulary lacks as its UTF-8 bytes. Otherwise it becomes the unknown "
        "token.",
    )

    encoder_layers: int | None = Field(None, ge=1, description="The number of encoder layers, if it is not `layers`.")
    decoder_layers: int | None = Field(None, ge=1, description="The number of decoder layers, if it is not `layers`.")
    activation: Literal["relu", "gelu", "gelu_accurate", "tanh"] = Field(
        "relu",
        description="The function inside each feed-forward block: `relu`, `gelu`, `gelu_accurate` or `tanh`.",
    )
    activation_dropout: Probability = Field(0, description="The probability of dropout after that function.")
    normalise_before: bool = Field(
        True,
        description="Normalise each block's input. With `false` its output is normalised, as in the first Transformer.",
    )
    layerdrop: Probability = Field(
        0, description="The probability that training skips a layer, of the encoder or the decoder, for one batch."
    )

    @property
    def depths(self) -> tuple[int, int]:
        """The numbers of layers in the encoder and in the decoder."""
        return self.encoder_layers or self.layers, self.decoder_layers or self.layers

    def parameters(self, tokens: int) -> int:
        """The number of weights, with a vocabulary of this size."""
        dim, norm = self.dim, 2 * self.dim
        (encoder, decoder), norms = self.depths, 4 if self.normalise_before else 2
        attention, feed_forward = 4 * dim * (dim + 1) + norm, 2 * dim * self.ffn + self.ffn + dim + norm
        embeddings = (1 if self.share_embeddings else 3) * tokens * dim
        return embeddings + (encoder + 2 * decoder) * attention + (encoder + decoder) * feed_forward + norms * norm

    @model_validator(mode="after")
    def _heads_divide_dim(self) -> Self:
        if self.dim % self.heads:
            raise ValueError(f"dim {self.dim} is not a multiple of heads {self.heads}; change either")
        return self


class TrainSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    lr: float = Field(
        3e-5,
        gt=0,
        description="The peak learning rate, which is reached at the end of the warm-up.",
    )
    warmup: Size = Field(2500, description="The number of updates over which the learning rate rises to its peak.")
    betas: tuple[Probability, Probability] = Field(
        (0.9, 0.98), description="The decay rates of Adam's two running averages."
    )
    eps: float = Field(
        1e-6, gt=0, description="The small number that keeps Adam from dividing by zero, applied as fairseq applies it."
    )
    label_smoothing: Probability = Field(
        0.2, description="The share of probability that the loss spreads over the wrong tokens, as fairseq defines it."
    )
    batch_tokens: PositiveSize = Field(
        2048, description="The most tokens in one batch, padding included. fairseq calls this `--max-tokens`."
    )
    accumulate: int = Field(
        2,
        ge=1,
        description="The number of batches whose gradients are added up for one update. fairseq calls this "
        "`--update-freq`.",
    )
    validate_every: Annotated[Annotated[int, Field(gt=0)] | Literal["epoch"], size_or("epoch")] = Field(
        2500,
        description="The number of updates between two validations, which translate the dev set greedily and score it. "
        "With `epoch` there is one after each pass over the data, but they are at least 100 updates apart.",
    )
    patience: int = Field(
        20,
        ge=1,
        description="Stop after this many validations in a row without a better dev score. Those within the warm-up do "
        "not count.",
    )
    max_updates: PositiveSize = Field(
        500_000, description="Stop after this many updates, even if the model is still improving."
    )
    precision: Literal["auto"] | Precision = Field(
        "auto",
        description="The number format of training: `bf16`, `fp32`, or `fp16` for a GPU without bf16, such as a V100 "
        "or a T4. `auto` takes bf16 where the hardware has it and the model is wide enough to gain, and else fp16 on a "
        "GPU and fp32 on a CPU.",
    )
    clip_norm: float = Field(
        0, ge=0, description="Scale the gradient down to this norm if it is larger. With 0 it is never clipped."
    )
    weight_decay: float = Field(
        0, ge=0, description="Shrink every weight by this times the learning rate at each update, as AdamW does."
    )
    average: int = Field(
        1,
        ge=1,
        description="Average the weights of this many best validations, and keep the average if it is better on dev "
        "than the best of them.",
    )
    stop_on: Literal["bleu", "chrf", "chrf++"] = Field(
        "bleu",
        description="The metric by which validation picks weights and stops: `bleu`, `chrf` or `chrf++`. The last two "
        "are steadier where BLEU is near zero.",
    )
    optimiser: Literal["adam", "muon"] = Field(
        "adam",
        description="With `muon`, the layers' matrices take orthogonalised steps, which teaches a small model sooner. "
        "Adam still trains the embeddings, biases and norms.",
    )
    schedule: Literal["inverse_sqrt", "cooldown"] = Field(
        "inverse_sqrt",
        description="How the learning rate falls after the warm-up: with the inverse square root of the updates, or "
        "with `cooldown` not until the last 40% of `max_updates`, and then in a line to zero.",
    )
    mix_lengths: bool = Field(
        False,
        description="Fill each batch with pairs of any length, and so from all sources. `batch_tokens` then counts "
        "each pair's longer side, and no padding. Otherwise a batch has pairs of one length, as in fairseq.",
    )

    def least_cap(self, updates: int) -> int:
        """The lowest `max_updates` under which so many updates are made at the full rate, before any cool-down."""
        return math.floor(updates / (1 - COOLDOWN_SHARE)) + 1 if self.schedule == "cooldown" else updates


class LoraSettings(BaseModel, frozen=True, extra="forbid"):
    rank: int = Field(
        0,
        ge=0,
        le=1024,
        strict=True,
        description="For a child of a pretrained model, train adapters of this rank beside each layer's matrices, and "
        "store only those. Try 16. With 0 all weights are trained.",
    )


class DecodeSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    beam: int = Field(
        5,
        ge=1,
        le=100,
        description="The number of hypotheses that beam search keeps while it translates. With 1 the search is greedy.",
    )
    length_penalty: float = Field(
        1.0,
        ge=-100,
        le=100,
        description="Beam search divides a hypothesis's score by its length to this power, so a higher value favours "
        "longer translations. It lies between -100 and 100.",
    )
    max_length_ratio: float = Field(
        3.0, ge=0, description="A translation may have this many tokens for each source token, plus `max_length_extra`."
    )
    max_length_extra: int = Field(
        10, ge=1, description="The number of tokens that a translation may have beyond what `max_length_ratio` allows."
    )
    no_repeat: int = Field(
        0,
        ge=0,
        le=MAX_POSITIONS,
        description="Forbid a run of this many tokens to occur twice in one translation, which ends loops. With 0 "
        "anything may repeat.",
    )
    mbr: int = Field(
        0,
        ge=0,
        le=1000,
        description="In place of beam search, draw this many translations at random, and keep the one that agrees best "
        "with the others by chrF. It needs at least 3; try 32. With 0 it is off.",
    )
    mbr_length: Annotated[float, Field(gt=0, le=100)] | Literal["dev"] | None = Field(
        None,
        description="Make MBR prefer translations with this many words for each word of the source, or with `dev` as "
        "many as the language's dev set has. Without it, chrF alone chooses, and that favours long ones.",
    )

    @model_validator(mode="after")
    def _has_a_choice(self) -> Self:
        if 0 < self.mbr < 3:
            raise ValueError(f"mbr {self.mbr} draws too few translations to agree; give 3 or more, such as 32, or 0")
        return self


Decoding = Literal["greedy", "beam", "sample"]


def _ratio(written: object) -> object:
    is_number = isinstance(written, int | float) and not isinstance(written, bool) and 0 <= written < math.inf
    if not is_number and written != "all":
        raise ValueError(f'"{written}" is no ratio; give a number from 0 up, such as 0.5 or 2, or all')
    return written


class SyntheticSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    ratio: Annotated[Annotated[float, Field(ge=0)] | Literal["all"], BeforeValidator(_ratio)] = Field(
        "all",
        description="How many sentences the teacher translates for each real pair of the language, or `all` of the "
        "text. The seed picks them, and a smaller sample lies within a larger. With 0 the student is the control: the "
        "same training, on real pairs alone.",
    )
    decode: Decoding | None = Field(
        None,
        description="How the teacher translates: `greedy`, with the `beam` of its own `decode` settings, or by drawing "
        "a `sample`. Without it, back-translation is greedy, and distillation uses the beam.",
    )
    share: float = Field(
        0.5,
        gt=0,
        le=1,
        description="The largest fraction of a pass that synthetic pairs may take, beside the language's real ones, "
        "each counted once whatever its `weight`. If there are more, they take turns. With 1, a pass has them all.",
    )
    tag: bool = Field(True, description="Mark back-translated pairs with a token of their own.")


class Resources(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    cpu: float = Field(1, ge=_SMALLEST_SHARE, description="The number of CPU cores that each trial reserves.")
    gpu: float | None = Field(
        None,
        ge=0,
        description="The share of a GPU, and of its memory, that each trial gets, so `0.25` puts four trials on one "
        "card. Without it, a trial takes a whole GPU if torch can use any, and a small model down to an eighth.",
    )
    device: Literal["auto", "cpu"] = Field(
        "auto", description="Set it to `cpu` to compute on the CPU even if a GPU is reserved."
    )
    cuda_graphs: bool = Field(
        True,
        description="On a GPU, record each update as a CUDA graph and replay it. That is faster, but takes more "
        "memory.",
    )

    engine: EngineName = Field(
        "auto",
        description="The code that runs the model. `fairseq` is fairseq's own forward pass, criterion and decoder, "
        "`tuned` is lexgrid's for a GPU, and `cpu` is lexgrid's for a CPU. `auto` takes the fastest that has the "
        "model's settings.",
    )

    @model_validator(mode="after")
    def _whole_above_one(self) -> Self:
        if self.gpu and (self.gpu < _SMALLEST_SHARE or (self.gpu > 1 and self.gpu % 1)):
            raise ValueError(f"gpu {self.gpu} cannot be reserved; give a fraction below one, or a whole number")
        return self
