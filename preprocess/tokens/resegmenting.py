"""Splitting stored sentences anew at random: BPE-dropout, and sampling from a unigram model.

These draw from the same distributions as SentencePiece's own sampling. That cannot be used, since it gives other
draws in each process whatever its seed, and a training that was killed must go on exactly as it would have.

All the words of many sentences advance together, by one merge or one piece a step. A character is held as the id
of its own piece. A token that is no text, such as a byte, counts as a character that is in no longer piece.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator
from numpy.typing import NDArray

from preprocess.tokens.vocabulary import SPACE, Vocabulary

Integers = NDArray[np.integer]

TOKENS_AT_ONCE = 1 << 18
"""About this many stored tokens are split together, which bounds the memory."""
_PLACES = 1 << 32  # more than those tokens have characters


class Resegmenter:
    def __init__(self, vocabulary: Vocabulary, strength: float) -> None:
        """`strength` is BPE-dropout's p, or the unigram model's alpha."""
        pieces, text = vocabulary.pieces, vocabulary.text_pieces
        ids = {piece: number for number, piece in enumerate(pieces)}
        spellings = [tuple(map(ids.__getitem__, piece if piece in text else [piece])) for piece in pieces]
        self._strength, self._is_unigram = strength, vocabulary.is_unigram
        self._none = len(pieces)  # the id that stands for no piece
        self._width = max(map(len, spellings)) + 2  # a column for each length, from 0 to one that no piece has
        self._spellings = pa.array(spellings, pa.large_list(pa.int32()))
        self._starts_word = np.array([piece[0] == SPACE for piece in pieces])
        self._scores = np.array([*vocabulary.scores, -np.inf])
        self._ranks = np.unique(-self._scores, return_inverse=True)[1]
        # A trie of the pieces. A node is a shorter node and a character, and the node of a whole piece is its id.
        prefixes = (spelling[:end] for spelling in spellings for end in range(len(spelling)))
        nodes = {prefix: node for node, prefix in enumerate(dict.fromkeys([*spellings, *prefixes]))}
        self._trie = pa.array([nodes[each[:-1]] * self._none + each[-1] if each else -1 for each in nodes])

    def __call__(self, sentences: Sequence[Integers], random: Generator) -> Iterator[Integers]:
        """Draw, for each sentence, other ids that spell the same text."""
        edges = np.cumsum([0, *map(len, sentences)])
        firsts = np.unique(edges[:-1] // TOKENS_AT_ONCE, return_index=True)[1]
        for first, last in pairwise([*firsts, len(sentences)]):
            yield from self._split(
                np.concatenate(sentences[first:last]), edges[first : last + 1] - edges[first], random
            )

    def _split(self, ids: Integers, sentence_edges: Integers, random: Generator) -> list[Integers]:
        spelt, is_edge = self._spellings.take(ids), np.append(self._starts_word.take(ids), True)
        is_edge[sentence_edges] = True
        offsets, word_edges = spelt.offsets.to_numpy(), np.flatnonzero(is_edge)
        words = pa.LargeListArray.from_arrays(offsets[word_edges], spelt.values)
        starting = np.full(offsets[-1], self._none, np.int32)  # the piece that starts at each character
        if self._is_unigram:
            self._sample(words, starting, random)
        else:
            # One draw says which of a word's merges is the first to be skipped. Most words have fewer, and stay.
            starting[offsets[:-1]] = ids
            sizes, until_skip = np.diff(offsets[word_edges]), random.geometric(self._strength, len(words))
            changes = until_skip <= sizes - np.diff(word_edges)
            starting[changes.repeat(sizes)] = self._merged(words.filter(changes), until_skip[changes], random)
        starts = np.flatnonzero(starting != self._none)
        drawn = starting[starts]
        return [drawn[start:end] for start, end in pairwise(starts.searchsorted(offsets[sentence_edges]).tolist())]

    def _lattice(self, words: pa.Array) -> tuple[Integers, Integers, Integers]:
        """Tabulate the piece, or none, of each length at each character of the distinct words.

        With the table come the number of characters from each row to its word's end, and each word's first row.
        """
        # Arrow finds distinct strings but not distinct lists, so it gets each word as four bytes a character.
        buffers = [None, pa.py_buffer(4 * words.offsets.to_numpy()), words.values.buffers()[1]]
        encoded = pa.Array.from_buffers(pa.large_binary(), len(words), buffers).dictionary_encode()
        _, offsets, content = encoded.dictionary.buffers()
        edges = np.frombuffer(offsets, np.int64, len(encoded.dictionary) + 1) // 4
        characters, rows = np.frombuffer(content, np.int32, edges[-1]), np.arange(edges[-1])
        room, nodes = edges[1:].repeat(np.diff(edges)) - rows, characters.astype(np.int64)
        lattice = np.full((len(rows), self._width), self._none, np.min_scalar_type(self._none))
        for length in range(1, self._width - 1):
            lattice[rows, length] = np.minimum(nodes, self._none)
            fits = np.flatnonzero(room[rows] > length)
            longer = pc.index_in(nodes[fits] * self._none + characters[rows[fits] + length], self._trie)
            rows, nodes = rows[fits[np.flatnonzero(longer.is_valid())]], longer.drop_null().to_numpy().astype(np.int64)
        return lattice, room, edges[encoded.indices.to_numpy()]

    def _merged(self, words: pa.Array, until_skip: Integers, random: Generator) -> Integers:
        """Give the piece that starts at each character after BPE-dropout.

        The best merge is next, and of equals the first. One that is skipped is not tried again.
        """
        lattice, _, first_rows = self._lattice(words)
        edges, never = words.offsets.to_numpy(), self._ranks[self._none] * _PLACES
        places, spans = np.arange(edges[-1]), np.stack([edges[:-1], edges[1:]], 1)
        cells = (places + (first_rows - edges[:-1]).repeat(np.diff(edges))) * self._width
        before, after = np.ones((2, len(places) + 1), np.int32)  # the lengths of the pieces on either side of a place
        # The merge across each place is one number, its rank and then the place, so that the least is next.
        merges = np.append(never, self._ranks.take(lattice.take(cells + 2)) * _PLACES + places + 1)
        while len(spans):
            best = np.minimum.reduceat(merges, spans.ravel())[::2]
            going = np.flatnonzero(best < never)
            spans, until_skip, cuts = spans.take(going, 0), until_skip[going] - 1, best[going] & (_PLACES - 1)
            merges[cuts], skipped, cuts = never, np.flatnonzero(until_skip == 0), cuts[until_skip > 0]
            until_skip[skipped] = random.geometric(self._strength, len(skipped))
            starts, ends = cuts - before[cuts], cuts + after[cuts]
            after[cuts] = 0
            after[starts] = before[ends] = ends - starts
            for side in (starts, ends):  # the lattice has no piece across a word's edge
                left = before[side]
                pieces = lattice.take(cells[side - left] + np.minimum(left + after[side], self._width - 1))
                merges[side] = self._ranks.take(pieces) * _PLACES + side
        return lattice.take(cells + after[:-1])

    def _sample(self, words: pa.Array, starting: Integers, random: Generator) -> None:
        """Draw each word's pieces from a unigram model, from the first to the last, into `starting`."""
        lattice, room, rows = self._lattice(words)
        bounds, places = self._chances_of_shorter(lattice, room), words.offsets.to_numpy()[:-1]
        while len(rows):
            cells, chances, columns = rows * self._width, random.random(len(rows), np.float32), self._width
            while half := columns // 2:  # a binary search in each row
                cells += half * (bounds.take(cells + half) <= chances)
                columns -= half
            starting[places], lengths = lattice.take(cells), cells - rows * self._width
            going = np.flatnonzero(room[rows] > lengths)
            rows, places = (rows + lengths)[going], (places + lengths)[going]

    def _chances_of_shorter(self, lattice: Integers, room: Integers) -> NDArray[np.float32]:
        """Give, for each cell of the lattice, the chance that a piece drawn at its row is shorter than its own."""
        scores, bounds = self._strength * self._scores, np.ones(lattice.shape, np.float32)
        weights = np.zeros(len(room))  # the log weight of all the splits from each row to its word's end
        rows, bounds[:, :2] = np.flatnonzero(room == 1), 0
        for left in range(1, room.max(initial=0) + 1):
            lengths = np.arange(1, min(left, self._width - 2) + 1)[:, None]
            logs = scores.take(lattice.take(rows * self._width + lengths))
            logs[: left - 1] += weights.take(rows + lengths[: left - 1])
            highest = logs.max(0)
            sums = np.exp(logs - highest, dtype=np.float32).cumsum(0)
            weights[rows], bounds[rows, 2 : len(lengths) + 2] = highest + np.log(sums[-1]), (sums / sums[-1]).T
            rows = rows[room[rows - 1] == left + 1] - 1
        return bounds
