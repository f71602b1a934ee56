"""Greedy and beam search that choose as fairseq's generator does, with a length limit for each sentence."""

import math

import torch
from torch import Tensor

from preprocess.tokens.vocabulary import EOS, PAD
from trainables.decoding.cpu.decoder import InPlaceDecoder
from trainables.decoding.incremental import IncrementalDecoder
from trainables.stopping import Check

Decoder = IncrementalDecoder | InPlaceDecoder
_BLOCK = 64


def greedy_search(decoder: Decoder, limits: Tensor, check: Check) -> list[list[int]]:
    chosen = limits.new_full((len(limits), int(limits.max())), EOS)
    live = torch.arange(len(limits), device=limits.device)
    tokens = torch.full_like(live, EOS)
    for step in range(chosen.size(1)):
        check()
        tokens = _best_tokens(_forbid(decoder.step(tokens), step))
        chosen[live, step] = tokens
        going = ((tokens != EOS) & (limits[live] > step + 1)).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(live):
            live, tokens = live[going], tokens[going]
            decoder.follow(going, going)
    return _without_ends(chosen)


def beam_search(decoder: Decoder, limits: Tensor, beam: int, length_penalty: float, check: Check) -> list[list[int]]:
    """Search until `beam` hypotheses of a sentence have ended, and take the best by length-normalised score."""
    count, device = len(limits), limits.device
    best = limits.new_full((count, int(limits.max())), EOS)
    best_scores = torch.full((count,), -math.inf, dtype=torch.float64, device=device)  # a penalty's power can be vast
    live, ended = torch.arange(count, device=device), torch.zeros_like(limits)
    history = limits.new_full((count, 1), EOS)  # a row for each hypothesis, and at first one for each sentence
    scores = torch.zeros(count, device=device)
    for step in range(best.size(1) + 1):
        check()
        logits = decoder.step(history[:, -1])
        log_probs = _forbid(torch.log_softmax(logits, 1, out=logits), step)
        width, at_limit = len(history) // len(live), limits[live] == step
        if at_limit.any():
            rows = at_limit.repeat_interleave(width)
            log_probs[rows, :EOS] = log_probs[rows, EOS + 1 :] = -math.inf
        totals, parents, tokens = _candidates(log_probs, scores, width, 2 * beam)

        ending = (tokens[:, :beam] == EOS) & totals[:, :beam].isfinite()
        top, rank = torch.where(ending, totals[:, :beam].double() / (step + 1) ** length_penalty, -math.inf).max(1)
        better = (top > best_scores[live]).nonzero()[:, 0]
        best_scores[live[better]] = top[better]
        best[live[better], :step] = history[parents[better, rank[better]], 1:]
        ended = ended + ending.sum(1)

        going = ((ended < beam) & ~at_limit).nonzero()[:, 0]
        if not len(going):
            break
        totals = totals.masked_fill(tokens == EOS, -math.inf)[going]
        kept = totals.argsort(dim=1, descending=True, stable=True)[:, :beam]
        scores, parents, tokens = (part.gather(1, kept).flatten() for part in (totals, parents[going], tokens[going]))
        history = torch.cat([history[parents], tokens[:, None]], 1)
        decoder.follow(parents, going if len(going) < len(live) else None)
        live, ended = live[going], ended[going]
    return _without_ends(best)


def _candidates(log_probs: Tensor, scores: Tensor, width: int, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each sentence's best continuations, best first: their scores, the rows they continue, and their tokens."""
    size = log_probs.size(1)
    if log_probs.is_cuda or size % _BLOCK or width * size < 4 * count * _BLOCK:
        totals, places = log_probs.add_(scores[:, None]).view(-1, width * size).topk(min(count, width * size))
    else:
        totals, places = _highest_by_blocks(log_probs, scores, width, count)
    first_rows = torch.arange(0, len(log_probs), width, device=totals.device)[:, None]
    return totals, first_rows + places // size, places % size


def _highest_by_blocks(log_probs: Tensor, scores: Tensor, width: int, count: int) -> tuple[Tensor, Tensor]:
    """The best totals lie in the blocks with the highest maxima, which a CPU finds with vector code."""
    sentences, per_row = len(log_probs) // width, log_probs.size(1) // _BLOCK
    blocks = log_probs.view(-1, _BLOCK)
    maxima = blocks.amax(1).view(-1, per_row).add_(scores[:, None])
    chosen = maxima.view(sentences, -1).topk(count).indices
    numbers = (chosen + torch.arange(0, len(blocks), width * per_row)[:, None]).flatten()
    totals = blocks.index_select(0, numbers).add_(scores[numbers // per_row, None])
    totals, ranks = totals.view(sentences, -1).topk(count)
    return totals, chosen.gather(1, ranks // _BLOCK) * _BLOCK + ranks % _BLOCK


def _best_tokens(logits: Tensor) -> Tensor:
    """On a CPU, NumPy's argmax is vector code, and torch's is not."""
    return logits.topk(1).indices[:, 0] if logits.is_cuda else torch.from_numpy(logits.numpy().argmax(1))


def _forbid(scores: Tensor, step: int) -> Tensor:
    scores[:, PAD] = -math.inf
    if step == 0:
        scores[:, EOS] = -math.inf
    return scores


def _without_ends(rows: Tensor) -> list[list[int]]:
    return [row[: row.index(EOS)] if EOS in row else row for row in rows.tolist()]
