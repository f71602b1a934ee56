"""Searches over any decoder. Greedy and beam search choose as fairseq's generator does.

Each sentence has a length limit of its own. Under fairseq's one for a batch, a hypothesis would depend on others.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from trainables.engines.engine import Decoder, Specials
from trainables.settings import DecodeSettings
from trainables.stopping import Check

BLOCK = 64
"""On a CPU, beam search is faster on logits of a multiple of this."""
_BELOW_ONE = 1 - 1e-6  # so that rounding never takes a draw past the last token that is possible


class Hypothesis(NamedTuple):
    tokens: list[int]
    """Without the end mark."""
    score: float

    @classmethod
    def of(cls, tokens: list[int], log_probability: float, settings: DecodeSettings) -> "Hypothesis":
        return cls(tokens, log_probability / (len(tokens) + 1) ** settings.length_penalty)


def greedy_search(
    decoder: Decoder, limits: Tensor, settings: DecodeSettings, check: Check, specials: Specials
) -> list[list[int]]:
    def best(logits: Tensor, past: Tensor, _: Tensor) -> Tensor:
        return _best_tokens(_forbid(logits, past, settings, specials))

    return _one_each(decoder, limits, best, check, specials.end)


def sampled(
    decoder: Decoder,
    limits: Tensor,
    noise: Tensor,
    top: int | None,
    settings: DecodeSettings,
    check: Check,
    specials: Specials,
) -> list[Hypothesis]:
    """Draw one hypothesis for each sentence. `noise` has a number from 0 to 1 for each sentence and step."""
    noise, totals = noise.to(limits.device) * _BELOW_ONE, torch.zeros(len(limits), device=limits.device)

    def draw(logits: Tensor, past: Tensor, live: Tensor) -> Tensor:
        step = past.size(1)
        log_probs = _allowed_log_probs(logits, past, limits[live] == step, settings, specials)
        likeliest, tokens = log_probs.topk(min(top, log_probs.size(1))) if top else (log_probs, None)
        bounds = likeliest.softmax(1).cumsum(1)
        places = torch.searchsorted(bounds, noise[live, step, None] * bounds[:, -1:], right=True)
        totals[live] += likeliest.gather(1, places)[:, 0]
        return (places if tokens is None else tokens.gather(1, places))[:, 0]

    found = _one_each(decoder, limits + 1, draw, check, specials.end)  # one more, for the end mark
    return [Hypothesis.of(tokens, total, settings) for tokens, total in zip(found, totals.tolist(), strict=True)]


def _one_each(
    decoder: Decoder, limits: Tensor, choose: Callable[[Tensor, Tensor, Tensor], Tensor], check: Check, end: int
) -> list[list[int]]:
    """`choose` gets the logits, the tokens so far, and the numbers of the sentences that are still going."""
    chosen = limits.new_full((len(limits), int(limits.max())), end)
    live = torch.arange(len(limits), device=limits.device)
    tokens = torch.full_like(live, end)
    for step in range(chosen.size(1)):
        check()
        chosen[live, step] = tokens = choose(decoder.step(tokens), chosen[live, :step], live)
        going = ((tokens != end) & (limits[live] > step + 1)).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(live):
            live, tokens = live[going], tokens[going]
            decoder.follow(going, going)
    return [row[: row.index(end)] if end in row else row for row in chosen.tolist()]


def beam_search(
    decoder: Decoder, limits: Tensor, settings: DecodeSettings, check: Check, specials: Specials
) -> list[list[Hypothesis]]:
    """Search until `beam` hypotheses of a sentence have ended, and give them best first."""
    count, device, beam, end = len(limits), limits.device, settings.beam, specials.end
    live, ended = torch.arange(count, device=device), torch.zeros_like(limits)
    history = limits.new_full((count, 1), end)  # a row for each hypothesis, and at first one for each sentence
    scores, endings = torch.zeros(count, device=device), []
    for step in range(int(limits.max()) + 1):
        check()
        width, at_limit = len(history) // len(live), limits[live] == step
        logits = decoder.step(history[:, -1])
        log_probs = _allowed_log_probs(logits, history[:, 1:], at_limit.repeat_interleave(width), settings, specials)
        totals, parents, tokens = _candidates(log_probs, scores, width, 2 * beam)

        ending = (tokens[:, :beam] == end) & totals[:, :beam].isfinite()
        places = ending.nonzero(as_tuple=True)
        endings.append((live[places[0]], history[parents[places], 1:], totals[places]))
        ended = ended + ending.sum(1)

        going = ((ended < beam) & ~at_limit).nonzero()[:, 0]
        if not len(going):
            break
        totals = totals.masked_fill(tokens == end, -math.inf)[going]
        kept = totals.argsort(dim=1, descending=True, stable=True)[:, :beam]
        scores, parents, tokens = (part.gather(1, kept).flatten() for part in (totals, parents[going], tokens[going]))
        history = torch.cat([history[parents], tokens[:, None]], 1)
        decoder.follow(parents, going if len(going) < len(live) else None)
        live, ended = live[going], ended[going]

    found: list[list[Hypothesis]] = [[] for _ in range(count)]
    for parts in endings:
        for sentence, ids, total in zip(*(part.tolist() for part in parts), strict=True):
            found[sentence].append(Hypothesis.of(ids, total, settings))
    return [sorted(each[:beam], key=lambda one: -one.score) or [Hypothesis([], -math.inf)] for each in found]


def _allowed_log_probs(
    logits: Tensor, past: Tensor, at_limit: Tensor, settings: DecodeSettings, specials: Specials
) -> Tensor:
    """Turn the logits into log probabilities, in place. The rows that are `at_limit` can only end."""
    log_probs = _forbid(torch.log_softmax(logits, 1, out=logits), past, settings, specials)
    if at_limit.any():
        log_probs[at_limit, : specials.end] = log_probs[at_limit, specials.end + 1 :] = -math.inf
    return log_probs


def _candidates(log_probs: Tensor, scores: Tensor, width: int, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each sentence's best continuations, best first: their scores, the rows they continue, and their tokens."""
    size = log_probs.size(1)
    if log_probs.is_cuda or size % BLOCK or width * size < 4 * count * BLOCK:
        totals, places = log_probs.add_(scores[:, None]).view(-1, width * size).topk(min(count, width * size))
    else:
        totals, places = _highest_by_blocks(log_probs, scores, width, count)
    first_rows = torch.arange(0, len(log_probs), width, device=totals.device)[:, None]
    return totals, first_rows + places // size, places % size


def _highest_by_blocks(log_probs: Tensor, scores: Tensor, width: int, count: int) -> tuple[Tensor, Tensor]:
    """The best totals lie in the blocks with the highest maxima, which a CPU finds with vector code."""
    sentences, per_row = len(log_probs) // width, log_probs.size(1) // BLOCK
    blocks = log_probs.view(-1, BLOCK)
    maxima = blocks.amax(1).view(-1, per_row).add_(scores[:, None])
    chosen = maxima.view(sentences, -1).topk(count).indices
    numbers = (chosen + torch.arange(0, len(blocks), width * per_row)[:, None]).flatten()
    totals = blocks.index_select(0, numbers).add_(scores[numbers // per_row, None])
    totals, ranks = totals.view(sentences, -1).topk(count)
    return totals, chosen.gather(1, ranks // BLOCK) * BLOCK + ranks % BLOCK


def _best_tokens(logits: Tensor) -> Tensor:
    """On a CPU, NumPy's argmax is vector code, and torch's is not."""
    return logits.topk(1).indices[:, 0] if logits.is_cuda else torch.from_numpy(logits.numpy().argmax(1))


def _forbid(scores: Tensor, past: Tensor, settings: DecodeSettings, specials: Specials) -> Tensor:
    """Rule out padding, an empty translation, and any token that would repeat a run of a row's `past` tokens."""
    scores[:, specials.padding] = -math.inf
    if not past.size(1):
        scores[:, specials.end] = -math.inf
    if 0 < settings.no_repeat <= past.size(1):
        runs = past.unfold(1, settings.no_repeat, 1)
        is_begun = (runs[:, :, :-1] == runs[:, -1:, 1:]).all(2)
        scores.scatter_(1, runs[:, :, -1].where(is_begun, specials.padding), -math.inf)
    return scores
