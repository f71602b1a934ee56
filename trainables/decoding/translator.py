"""Sentences in, exactly one hypothesis for each out."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from fairseq.models.transformer import TransformerModel

from preprocess.tokens.vocabulary import Vocabulary
from trainables.decoding.cpu.decoder import InPlaceDecoder
from trainables.decoding.generator import generate
from trainables.decoding.incremental import IncrementalDecoder
from trainables.decoding.search import beam_search, greedy_search
from trainables.hardware.device import Device
from trainables.network.batch import SOURCE_MARKS, TARGET_MARKS, Ids, source_batch
from trainables.network.engine import FAIRSEQ, engine_for
from trainables.network.forward import Forward
from trainables.settings import MAX_POSITIONS, DecodeSettings
from trainables.stopping import Check, never_stop

GREEDY = DecodeSettings(beam=1)
_CPU_BATCH_TOKENS, _CUDA_BATCH_TOKENS = 18_000, 100_000  # source tokens times the beam
_CPU_BATCH_BYTES = 300_000_000  # of their keys and values


class Translation(NamedTuple):
    hypotheses: list[str]
    truncated_sources: int
    unfinished_hypotheses: int


class Translator:
    def __init__(
        self, model: TransformerModel, vocabulary: Vocabulary, device: Device, check: Check = never_stop
    ) -> None:
        self._model, self.vocabulary, self.device, self._check = model, vocabulary, device, check
        self.engine = engine_for(model, device.engine)

    def translate(self, sentences: Sequence[str], settings: DecodeSettings, tag: int = 0) -> Translation:
        """Translate sentences that are normalised and in the model's script. An empty one stays empty.

        `tag` is the index, among the model's tags, of the language to write.
        """
        encoded, longest = self.vocabulary.encode(sentences), MAX_POSITIONS - SOURCE_MARKS
        sources = [np.array(tokens[:longest], np.int64) for tokens in encoded]
        budget = self._batch_tokens() // settings.beam
        batches = list(_batches([len(source) + SOURCE_MARKS for source in sources], budget))
        searched = self._search_all([[sources[index] for index in batch] for batch in batches], settings, tag)
        by_index = dict(zip(chain(*batches), chain(*searched), strict=True))
        found = [by_index[index] if len(source) else [] for index, source in enumerate(sources)]
        return Translation(
            self.vocabulary.decode(found),
            truncated_sources=sum(len(tokens) > longest for tokens in encoded),
            unfinished_hypotheses=sum(
                len(tokens) == length_limit(source, settings) for source, tokens in zip(sources, found, strict=True)
            ),
        )

    def _batch_tokens(self) -> int:
        decoder = self._model.decoder
        per_token = 2 * len(decoder.layers) * decoder.embed_dim * torch.float32.itemsize
        return _CUDA_BATCH_TOKENS if self.device.is_cuda else min(_CPU_BATCH_TOKENS, _CPU_BATCH_BYTES // per_token)

    def _search_all(self, batches: list[list[Ids]], settings: DecodeSettings, tag: int) -> list[list[list[int]]]:
        """Each core takes batches of its own where there are enough: a step's small kernels gain little from more."""
        search, threads = partial(self._search, settings=settings, tag=tag), torch.get_num_threads()
        if self.device.is_cuda or not 1 < threads <= len(batches):
            return [*map(search, batches)]
        try:
            with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
                return [*pool.map(search, batches)]
        finally:
            torch.set_num_threads(threads)

    def _search(self, sources: list[Ids], settings: DecodeSettings, tag: int) -> list[list[int]]:
        try:
            return self._search_at_once(sources, settings, tag)
        except torch.OutOfMemoryError:
            if len(sources) == 1:
                raise
        middle = len(sources) // 2
        return self._search(sources[:middle], settings, tag) + self._search(sources[middle:], settings, tag)

    def _search_at_once(self, sources: list[Ids], settings: DecodeSettings, tag: int) -> list[list[int]]:
        self._check()
        limits = torch.tensor([length_limit(source, settings) for source in sources], device=self.device.torch)
        tag += len(self.vocabulary.pieces)
        if self.engine == FAIRSEQ:
            with torch.no_grad(), self.device.autocast():
                return generate(self._model, sources, tag, limits, settings, self._check)
        source = source_batch(sources, tag).to(self.device.torch)
        with torch.inference_mode(not self.device.is_cuda), torch.no_grad(), self.device.autocast():
            decoder = (IncrementalDecoder if self.device.is_cuda else InPlaceDecoder)(Forward(self._model), source)
            if settings.beam == 1:
                return greedy_search(decoder, limits, self._check)
            return beam_search(decoder, limits, settings.beam, settings.length_penalty, self._check)


def length_limit(source: Ids, settings: DecodeSettings) -> int:
    """What fairseq allows a sentence that has a batch to itself."""
    ratio, extra = (min(each, MAX_POSITIONS) for each in (settings.max_length_ratio, settings.max_length_extra))
    limit = int(ratio * (len(source) + SOURCE_MARKS) + extra)
    return min(limit, MAX_POSITIONS - TARGET_MARKS)


def _batches(lengths: list[int], budget: int) -> Iterator[list[int]]:
    """Indices of sentences of like length, longest first."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    while order:
        size = max(1, budget // lengths[order[0]])
        yield order[:size]
        order = order[size:]
