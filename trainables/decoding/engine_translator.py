"""Translating with one model, on any engine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from results_store.direction import Direction
from results_store.storage.records import Machine
from trainables.decoding.mbr import CANDIDATES_AT_ONCE, agreed, mbr_sampling
from trainables.decoding.search import Hypothesis, beam_search, greedy_search, sampled
from trainables.decoding.translator import Candidate, Sampling, Translation
from trainables.engines.engine import Decoder, Engine
from trainables.engines.pairs import SOURCE_MARKS, TARGET_MARKS, Ids
from trainables.hardware.memory import is_shortage
from trainables.settings import DecodeSettings
from trainables.steps import Output
from trainables.stopping import Check

_Found = TypeVar("_Found")


class _Source(NamedTuple):
    ids: Ids
    limit: int
    """The most tokens that its translation may have."""
    noise: NDArray[np.float32] | None = None
    """For a sample, a number from 0 to 1 for each token that it may have."""


class _WithoutMarks(NamedTuple):
    """The decoder of a model in training, which gives its marks no chance."""

    decoder: Decoder
    first_mark: int

    def step(self, tokens: Tensor) -> Tensor:
        logits = self.decoder.step(tokens)
        logits[:, self.first_mark :] = -torch.inf
        return logits

    def follow(self, parents: Tensor, sentences: Tensor | None) -> None:
        self.decoder.follow(parents, sentences)


class EngineTranslator:
    def __init__(self, engine: Engine, outputs: Iterable[Output | None], check: Check) -> None:
        """`outputs` say how the model writes the languages other than the grid's target."""
        self._engine, self._tokens, self._check = engine, engine.tokens, check
        self._longest = engine.tokens.positions - SOURCE_MARKS
        self._outputs = {output.language: output for output in outputs if output}

    def translate(self, sentences: Sequence[str], direction: Direction, settings: DecodeSettings) -> Translation:
        def greedy(decoder: Decoder, limits: Tensor, _: list[_Source]) -> list[list[int]]:
            return greedy_search(decoder, limits, settings, self._check, self._tokens.specials)

        encoded = self._tokens.encode(sentences, direction)
        sources = [self._source(ids, direction, settings) for ids in encoded]
        if settings.mbr:
            searched = [*self._most_agreed(sentences, encoded, direction, settings)]
        elif settings.beam == 1:
            searched = self._search_all(sources, direction, 1, greedy)
        else:
            searched = [each[0].tokens for each in self._hypotheses(encoded, direction, settings, None)]
        found = [tokens if ids else [] for ids, tokens in zip(encoded, searched, strict=True)]
        written = self._tokens.decode(found)
        return Translation(
            self._restored(written, direction),
            written,
            truncated=[place for place, ids in enumerate(encoded) if len(ids) > self._longest],
            unfinished=[place for place, each in enumerate(sources) if len(found[place]) == each.limit],
        )

    def candidates(
        self, sentences: Sequence[str], direction: Direction, settings: DecodeSettings, sampling: Sampling | None
    ) -> list[list[Candidate]]:
        def described(ids: Sequence[int], own: list[Hypothesis]) -> list[Candidate]:
            limit, texts = self._source(ids, direction, settings).limit, self._texts(own, direction)
            return [
                Candidate(text, each.score, len(ids) > self._longest, len(each.tokens) == limit)
                for text, each in zip(texts, own, strict=True)
            ]

        encoded = self._tokens.encode(sentences, direction)
        return [*map(described, encoded, self._hypotheses(encoded, direction, settings, sampling))]

    def unknown_share(self, sentences: Sequence[str]) -> float:
        return self._tokens.unknown_share(sentences)

    def machine(self) -> Machine:
        return self._engine.device.for_search().describe(self._engine.name)

    def _source(self, ids: Sequence[int], direction: Direction, settings: DecodeSettings) -> _Source:
        """Its limit is what fairseq allows a sentence that has a batch to itself."""
        kept, most = np.array(ids[: self._longest], np.int64), self._tokens.positions
        ratio, extra = (min(each, most) for each in (settings.max_length_ratio, settings.max_length_extra))
        length = self._tokens.stretch(direction) * (len(kept) + SOURCE_MARKS)
        return _Source(kept, min(int(ratio * length + extra), most - TARGET_MARKS))

    def _hypotheses(
        self,
        encoded: Sequence[Sequence[int]],
        direction: Direction,
        settings: DecodeSettings,
        sampling: Sampling | None,
    ) -> list[list[Hypothesis]]:
        sampling = sampling or mbr_sampling(settings, 0)

        def search(decoder: Decoder, limits: Tensor, batch: list[_Source]) -> list[list[Hypothesis]]:
            if not sampling:
                return beam_search(decoder, limits, settings, self._check, self._tokens.specials)
            noise = np.zeros((len(batch), int(limits.max()) + 1), np.float32)
            for row, each in zip(noise, batch, strict=True):
                row[: each.limit + 1] = each.noise
            drawn = sampled(
                decoder, limits, torch.from_numpy(noise), sampling.top, settings, self._check, self._tokens.specials
            )
            return [[each] for each in drawn]

        draws = sampling.samples if sampling else 1
        sources = [each for ids in encoded for each in _draws(self._source(ids, direction, settings), sampling)]
        searched = self._search_all(sources, direction, 1 if sampling else settings.beam, search)
        return [
            [*chain(*searched[number * draws : (number + 1) * draws])] if ids else [Hypothesis([], 0)] * draws
            for number, ids in enumerate(encoded)
        ]

    def _most_agreed(
        self, sentences: Sequence[str], encoded: Sequence[Sequence[int]], direction: Direction, settings: DecodeSettings
    ) -> Iterator[list[int]]:
        step = max(1, CANDIDATES_AT_ONCE // settings.mbr)
        for start in range(0, len(sentences), step):
            drawn = self._hypotheses(encoded[start : start + step], direction, settings, None)
            for sentence, own in zip(sentences[start : start + step], drawn, strict=True):
                self._check()
                yield own[agreed(sentence, self._texts(own, direction), direction, settings)].tokens

    def _texts(self, hypotheses: Sequence[Hypothesis], direction: Direction) -> list[str]:
        return self._restored(self._tokens.decode([each.tokens for each in hypotheses]), direction)

    def _restored(self, written: list[str], direction: Direction) -> list[str]:
        return self._outputs[direction.target].restored(written) if direction.is_reversed else written

    def _search_all(
        self,
        sources: list[_Source],
        direction: Direction,
        beam: int,
        search: Callable[[Decoder, Tensor, list[_Source]], list[_Found]],
    ) -> list[_Found]:
        """Search in batches, and give what is found for each source in its place."""
        engine = self._engine
        tag = engine.tokens.tag(direction, self._outputs[direction.target].tag if direction.is_reversed else 0)

        def run(places: list[int]) -> list[_Found]:
            self._check()
            engine.device.release_memory()  # what is cached has other sizes, and would stay beside this batch's
            batch = [sources[place] for place in places]
            try:
                with torch.inference_mode():
                    limits, ids = [each.limit for each in batch], [each.ids for each in batch]
                    on_device = torch.tensor(limits, device=engine.device.torch)
                    decoder = engine.decoder(ids, tag, beam, max(limits) + 1)
                    if engine.tokens.marks:
                        decoder = _WithoutMarks(decoder, engine.tokens.first_mark)
                    return search(decoder, on_device, batch)
            except Exception as error:
                if len(places) == 1 or not is_shortage(error):
                    raise
            return run(places[: len(places) // 2]) + run(places[len(places) // 2 :])

        batches = list(self._batches(sources, beam))
        try:
            by_place = dict(zip(chain(*batches), chain(*self._on_all_cores(run, batches)), strict=True))
        finally:
            engine.device.release_memory()
        return [by_place[place] for place in range(len(sources))]

    def _batches(self, sources: list[_Source], beam: int) -> Iterator[list[int]]:
        """The places of sources of like length, longest first."""
        order = sorted(range(len(sources)), key=lambda place: -len(sources[place].ids))
        while order:
            longest = sources[order[0]]
            size = max(1, self._engine.rows_at_once(len(longest.ids) + SOURCE_MARKS, longest.limit + 1) // beam)
            yield order[:size]
            order = order[size:]

    def _on_all_cores(self, run: Callable[[list[int]], list[_Found]], batches: list[list[int]]) -> list[list[_Found]]:
        """Each core takes batches of its own where there are enough: a step's small kernels gain little from more."""
        threads = torch.get_num_threads()
        if self._engine.device.is_cuda or not 1 < threads <= len(batches):
            return [*map(run, batches)]
        try:
            with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
                return [*pool.map(run, batches)]
        finally:
            torch.set_num_threads(threads)


def _draws(source: _Source, sampling: Sampling | None) -> list[_Source]:
    """The source once for each of its samples, or just once for a beam."""
    if not sampling:
        return [source]
    noise = np.random.default_rng([sampling.seed, 0, *source.ids]).random(
        (sampling.samples, source.limit + 1), np.float32
    )
    return [_Source(source.ids, source.limit, row) for row in noise]
