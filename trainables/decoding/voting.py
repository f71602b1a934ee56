"""Several systems that each offer candidates, of which the one that agrees best with all is kept."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from preprocess.text.spelling import respelt, respelt_among
from results_store.direction import Direction
from results_store.storage.records import Machine
from trainables.decoding.mbr import CANDIDATES_AT_ONCE, agreed, mbr_sampling
from trainables.decoding.translator import Candidate, Sampling, Translation, Translator
from trainables.settings import DecodeSettings
from trainables.stopping import Check


class Voter(NamedTuple):
    translator: Translator
    script: str
    """The script that sentences in a corpus's language are moved into for it."""


class VotingTranslator:
    """Candidates are compared as text in their language's own script, so the voters need have nothing in common."""

    def __init__(self, voters: Sequence[Voter], languages: Sequence[str], script: str, check: Check) -> None:
        """`script` is the one in which the ensemble as a whole reads and writes the corpora's `languages`."""
        self._voters, self._languages, self._script, self._check = voters, languages, script, check

    def translate(self, sentences: Sequence[str], direction: Direction, settings: DecodeSettings) -> Translation:
        chosen: list[Candidate] = []
        step = max(1, CANDIDATES_AT_ONCE // (len(self._voters) * (settings.mbr or settings.beam)))
        for start in range(0, len(sentences), step):
            part = sentences[start : start + step]
            for sentence, own in zip(part, self.candidates(part, direction, settings, None), strict=True):
                self._check()
                chosen.append(own[agreed(sentence, [each.text for each in own], direction, settings)])
        texts = [each.text for each in chosen]
        return Translation(
            texts,
            respelt(texts, direction.target, self._script) if direction.is_reversed else texts,
            truncated=[place for place, each in enumerate(chosen) if each.is_truncated],
            unfinished=[place for place, each in enumerate(chosen) if each.is_unfinished],
        )

    def candidates(
        self, sentences: Sequence[str], direction: Direction, settings: DecodeSettings, sampling: Sampling | None
    ) -> list[list[Candidate]]:
        """All voters' candidates, the likeliest first. With `sampling`, the voters take turns to give a sample."""
        offers = [
            # Under one seed, voters that are alike would draw much the same.
            each.translator.candidates(
                self._as_read(sentences, direction, each), direction, settings, sampling or mbr_sampling(settings, seed)
            )
            for seed, each in enumerate(self._voters)
        ]
        by_sentence = zip(*offers, strict=True)
        if not sampling:
            return [sorted(chain(*own), key=lambda each: -each.score) for own in by_sentence]
        return [
            [own[(crc32(line.encode()) + sampling.seed + draw) % len(own)][draw] for draw in range(sampling.samples)]
            for line, own in zip(sentences, by_sentence, strict=True)
        ]

    def unknown_share(self, sentences: Sequence[str]) -> float:
        """That of the voter that knows the most."""
        return min(
            each.translator.unknown_share(respelt_among(sentences, self._languages, each.script))
            for each in self._voters
        )

    def machine(self) -> Machine:
        machines = [each.translator.machine() for each in self._voters]
        return machines[0].model_copy(update={"engine": "+".join(sorted({each.engine for each in machines}))})

    def _as_read(self, sentences: Sequence[str], direction: Direction, voter: Voter) -> Sequence[str]:
        if direction.is_reversed:
            return sentences
        return respelt_among(sentences, [direction.source] if direction.source else self._languages, voter.script)
