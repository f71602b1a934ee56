"""The steps from text to synthetic training pairs: a teacher's translations, or noised copies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from orchestrator.data.corpus_steps import CorpusStep, DerivedStep, held_out_text
from orchestrator.data.plan import DataPlan, once
from orchestrator.data.step import destination, shards, summed
from preprocess.corpus.noising import noised_copies
from preprocess.corpus.rewriting import Change, rewrite
from preprocess.corpus.shards import PLAIN, Destination, Rows, Shard, Treatment
from preprocess.corpus.synthetic import Pairing, Pick, Translated, picks, shuffle, write_pairs
from preprocess.settings import CleanSettings
from preprocess.work import Work
from results_store.direction import Direction
from results_store.storage.artifact import Attempt
from results_store.storage.records import CorpusRecord, ShardRecord, ShuffledRecord, SyntheticRecord
from results_store.storage.step import Inputs, Step, Stored
from results_store.storage.workspace import View
from trainables.settings import Decoding
from trainables.steps import Translating
from trainables.teaching import TranslatingShard


@dataclass(frozen=True, eq=False)
class Shuffled(DerivedStep):
    """One side of a corpus in a fixed random order, and in shards that a teacher translates in one step each."""

    corpus: Step
    column: str

    kind = "corpus"

    def settings(self) -> Mapping[str, Any]:
        return {"shuffled": self.column}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        digest, sizes = yield from shuffle(shards(view.get(self.corpus)), self.column, destination(attempt))
        yield from summed(attempt)
        attempt.commit(digest, ShuffledRecord(sizes=sizes))


@once
def shuffled(data: DataPlan, corpus: Step, column: str) -> Shuffled:
    return Shuffled(corpus, column)


@dataclass(frozen=True, eq=False, kw_only=True)
class Synthetic(DerivedStep):
    """The pairs that a teacher makes of a sample of some texts, in their languages' own scripts.

    The shards that the teacher must translate follow from the sizes of the texts, and so are derived inputs.
    """

    texts: tuple[Shuffled, ...]
    translations: tuple[Translating, ...]
    """The translation of each whole text, which says who translates it and how."""
    decoding: Decoding
    ratio: float | Literal["all"]
    real: Step
    seed: int
    sets: frozenset[Step]
    target: str
    clean: CleanSettings
    place: str
    _planned: dict[tuple[str, ...], dict[Pick, TranslatingShard]] = field(default_factory=dict)

    kind = "corpus"

    @property
    def direction(self) -> Direction:
        """The teacher's."""
        return self.translations[0].direction

    def settings(self) -> Mapping[str, Any]:
        return {
            "synthetic": {"ratio": self.ratio, "decode": self.decoding},
            "reads": self.direction.source,
            "writes": self.direction.target,
            "seed": self.seed,
            "clean.punctuation": self.clean.punctuation,
            "clean.leaks": self.clean.leaks,
            **self.translations[0].settings(),
        }

    def inputs(self) -> Inputs:
        teacher, read = self.translations[0].model, [each.sentences for each in self.translations]
        text: Inputs = {"texts": self.texts, "sentences": read, "real": self.real, "sets": self.sets}
        return {**teacher.as_input(), **text, **self.translations[0].length_input()}

    def derived_inputs(self, view: Stored) -> list[TranslatingShard]:
        return [*self._shards(view).values()]

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        texts, way = [shards(view.get(each)) for each in self.texts], self.direction
        made = {pick: view.get(step) for pick, step in self._shards(view).items()}
        translated = [Translated(texts[each.text][each.shard], shards(made[each])[0], each.size) for each in made]
        held_out = held_out_text(view, self.sets, self.target, self.clean)
        pairing = Pairing(way.target, way.is_reversed, held_out, self.seed)
        rows = yield from write_pairs(translated, pairing, destination(attempt))
        yield from summed(attempt)
        seconds = {
            view.fingerprint(step) or "": view.get(step).facts(ShardRecord).seconds
            for step in self.derived_inputs(view)
        }
        counts: dict[str, Any] = {"read": rows.read, "kept": rows.kept, "dropped": rows.dropped}
        counts["by_text"] = [sum(each.size for each in made if each.text == text) for text in range(len(texts))]
        attempt.commit(rows.digest, SyntheticRecord(**counts, wanted=self.wanted(view), seconds=seconds))

    def wanted(self, view: Stored) -> int | None:
        return None if self.ratio == "all" else max(1, round(self.ratio * view.facts(self.real, CorpusRecord).kept))

    def _shards(self, view: Stored) -> dict[Pick, TranslatingShard]:
        """Empty while a text is missing. Steps compare by identity, so each is planned once."""
        read = [view.find(each) for each in (self.real, *self.texts)]
        if not all(read):
            return {}
        if (key := tuple(each.digest for each in read if each)) not in self._planned:
            sizes = [view.facts(each, ShuffledRecord).sizes for each in self.texts]
            draw = self.seed if self.decoding == "sample" else None
            self._planned[key] = {
                each: TranslatingShard(self.translations[each.text], draw, each.shard, sizes[each.text][each.shard])
                for each in picks(sizes, self.wanted(view), self.seed)
            }
        return self._planned[key]


@dataclass(frozen=True, eq=False)
class Noised(CorpusStep):
    """Each line of a text, paired with a copy that lacks some words."""

    text: Step
    direction: Direction
    """The direction that is to learn from it. The text is in the language that this writes."""
    rate: float

    def settings(self) -> Mapping[str, Any]:
        return {"data.denoise": self.rate, "writes": self.direction.target, "is_reversed": self.direction.is_reversed}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        change = partial(noised_copies, self.direction.target, self.rate, self.direction.is_reversed)
        return rewrite([(shard, change) for shard in shards(view.get(self.text))], into)


@dataclass(frozen=True, eq=False)
class Joined(CorpusStep):
    """Real pairs, and then synthetic ones."""

    real: Step
    synthetic: Step
    share: float
    """The largest fraction of a pass that the synthetic pairs may take."""
    tag: str

    def settings(self) -> Mapping[str, Any]:
        return {"synthetic.share": self.share, "synthetic.tag": self.tag}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        real, made = (view.facts(each, CorpusRecord).kept for each in (self.real, self.synthetic))
        is_too_much = made > self.share * (real + made)
        treatment = Treatment(self.share / (1 - self.share) * real / made if is_too_much else 1, self.tag)
        changes: list[tuple[Shard, Change]] = [(shard, PLAIN.applied) for shard in shards(view.get(self.real))]
        return rewrite(changes + [(shard, treatment.applied) for shard in shards(view.get(self.synthetic))], into)


@once
def with_noised_copies(data: DataPlan, real: Step, text: Step, direction: Direction, rate: float) -> Joined:
    return Joined(real, Noised(text, direction, rate), 0.5, "noised")
