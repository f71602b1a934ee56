"""How a pretrained model's text becomes ids, and back."""

from collections import Counter
from collections.abc import Sequence

from results_store.direction import Direction
from trainables.engines.engine import Specials
from trainables.pretrained.naming import BYT5, OPUS, Naming
from trainables.pretrained.tokeniser import Tokeniser, extended, tokens_of
from trainables.settings import MAX_POSITIONS

NO_TAG = -1
_BYTES_STRETCH = 2
"""An Indic letter is three bytes, so the usual limit would cut translations."""


class PretrainedTokens:
    def __init__(self, original: Tokeniser, naming: Naming, marks: Sequence[str] = ()) -> None:
        """`original` is the tokeniser as it was published."""
        self.original, self.naming, self.marks = original, naming, marks
        self.tokeniser = extended(original, naming.added.pieces, [*map(naming.family.token.format, naming.added.codes)])
        self.pieces = tokens_of(self.tokeniser)
        self.first_mark, self.positions = len(self.pieces), min(naming.pin.positions or MAX_POSITIONS, MAX_POSITIONS)
        self.specials = Specials(self.tokeniser.eos_token_id, self.tokeniser.pad_token_id)
        languages = [*map(naming.family.token.format, (*naming.pin.codes, *naming.added.codes))]
        self.language_ids: list[int] = self.tokeniser.convert_tokens_to_ids(languages)
        self._no_text = {*self.tokeniser.all_special_ids, *self.language_ids}

    @property
    def names(self) -> list[str]:
        """Every token, in the order of their ids."""
        return [*self.pieces, *(f"__mark_{mark}__" for mark in self.marks)]

    def encode(self, sentences: Sequence[str], direction: Direction) -> list[list[int]]:
        start = self.source_start(direction)
        return [[*start, *ids] if ids else [] for ids in self.spelt(sentences, as_target=False)]

    def encode_targets(self, sentences: Sequence[str], direction: Direction) -> list[list[int]]:
        start = [tag] if (tag := self.tag(direction, 0)) != NO_TAG else []
        return [[*start, *ids] for ids in self.spelt(sentences, as_target=True)]

    def source_start(self, direction: Direction) -> list[int]:
        """The ids before each source. T5's tokeniser, and so MADLAD, starts a word before a token too."""
        start, tokeniser = self.naming.start(direction).source, self.tokeniser
        if self.naming.family.names_both or self.naming.pin.family == OPUS:
            return [tokeniser.convert_tokens_to_ids(start)] if start else []
        return tokeniser(start, add_special_tokens=False).input_ids

    def spelt(self, sentences: Sequence[str], *, as_target: bool) -> list[list[int]]:
        """Text stays text: where it spells a special token, that is read as characters, or else as unknown."""
        if not sentences:
            return []
        side = "text_target" if as_target and self.naming.pin.family == OPUS else "text"  # it splits each side its way
        found = self.tokeniser(**{side: list(sentences)}, add_special_tokens=False, split_special_tokens=True)
        unknown = self.tokeniser.unk_token_id
        return [[unknown if each in self._no_text else each for each in ids] for ids in found.input_ids]

    def decode(self, sentences: Sequence[Sequence[int]]) -> list[str]:
        spelt = ([each for each in ids if each < self.first_mark and each not in self._no_text] for ids in sentences)
        return [" ".join(self.tokeniser.decode(ids, clean_up_tokenization_spaces=False).split()) for ids in spelt]

    def unknown_share(self, sentences: Sequence[str]) -> float:
        counts = Counter("".join(sentences).replace(" ", ""))
        read, written = (self.spelt(list(counts), as_target=each) for each in (False, True))
        unknown = self.tokeniser.unk_token_id
        lacking = (
            count
            for count, *ids in zip(counts.values(), read, written, strict=True)
            if all(unknown in each for each in ids)
        )
        return sum(lacking) / max(counts.total(), 1)

    def tag(self, direction: Direction, place: int) -> int:
        """The token that it is made to write first, or `NO_TAG`."""
        token = self.naming.start(direction).target
        return self.tokeniser.convert_tokens_to_ids(token) if token else NO_TAG

    def stretch(self, direction: Direction) -> int:
        least = _BYTES_STRETCH if self.naming.pin.family == BYT5 else 1
        return max(least, self.naming.added.stretch.get(f"{direction.source}>{direction.target}", 1))
