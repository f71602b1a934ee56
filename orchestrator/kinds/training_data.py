"""The pairs that a trial trains on, under `data.without` and `data.pairs`, and how they are split."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from orchestrator.data.monolingual import monolingual_text
from orchestrator.data.synthetic_steps import with_noised_copies
from orchestrator.grid.document import suggestion
from orchestrator.grid.schema import Settings
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import Point
from preprocess.settings import AUTO_FACTOR
from preprocess.text.languages import in_model_order
from preprocess.tokens.vocabulary_training import VocabularyRecipe
from results_store.axes.registry import DENOISE
from results_store.storage.step import Step
from trainables.steps import LanguagePair

_UNMERGED = ("char", "bytes")
"""The vocabularies that split a text in only one way."""
TEMPERATURE = 1.5
"""The default of `temperature`."""

_BYTES_LENGTH_RATIO = 6.0
_WITHOUT, _PAIRS = "data.without", "data.pairs"


def trained_languages(expansion: Expansion, languages: Sequence[str], settings: Settings) -> list[str]:
    """Those of a model's languages that `data.without` leaves something of, in the order of their codes."""
    for problem in _unknown_names(expansion, settings):
        raise expansion.document.error(expansion.keys_of(_WITHOUT), f"{_WITHOUT}: {problem}")
    # Fine-tuning on the very language that the parent lacked is a natural experiment.
    gone = settings.data.left_out if expansion.sets(_WITHOUT) or not expansion.parents else []
    left = [
        each
        for each in in_model_order(languages)
        if (each, "") not in gone and not _is_used_up(expansion, each, settings)
    ]
    if not left:
        raise expansion.document.error(
            expansion.keys_of(_WITHOUT),
            f"{_WITHOUT}: {settings.data.without} leaves the model of {'+'.join(languages)} nothing to train on; "
            "leave out less, such as one named source",
        )
    return left


def training_corpus(expansion: Expansion, language: str, settings: Settings, seed: int, tested: frozenset[str]) -> Step:
    """A language's training pairs, in its own script and without the sets of the `tested` languages.

    A parent's `data.pairs` is of the parent's languages, and so no child inherits it.
    """
    cleaned = expansion.data.train(language, settings.clean, _sources_left_out(language, settings))
    corpus = expansion.data.apart(cleaned, tested)
    if settings.data.pairs == "all" or (expansion.parents and not expansion.sets(_PAIRS)):
        return corpus
    return expansion.data.sampled(corpus, language, settings.data.pairs, seed, expansion.keys_of(_PAIRS))


def denoising(
    expansion: Expansion, pairs: tuple[LanguagePair, ...], settings: Settings, script: str, vocabulary: Step
) -> tuple[LanguagePair, ...]:
    """Under `data.denoise`, add noised copies to each direction that writes a language with monolingual text."""
    data, rate = expansion.data, settings.data.denoise

    def with_copies(pair: LanguagePair) -> LanguagePair:
        way = pair.direction
        if not (text := monolingual_text(data, way.target, settings.clean)):
            return pair
        written = data.in_script(text, way.target, script) if way.is_reversed else text
        train = with_noised_copies(data, pair.train, written, way, rate)
        return replace(pair, train=train, token_ids=data.token_ids(train, vocabulary))

    if not rate:
        return pairs
    if (joined := tuple(map(with_copies, pairs))) == pairs:
        written = " or ".join(dict.fromkeys(pair.direction.target for pair in pairs))
        message = f"{DENOISE} needs `monolingual` text of {written}, which the model writes; add some, or remove it"
        raise expansion.document.error(expansion.keys_of(DENOISE), message)
    return joined


def learnt_vocabulary(
    expansion: Expansion, point: Point, corpora: dict[str, Step], script: str, temperature: float
) -> Step:
    """The vocabulary of the point's `vocab`, or else `auto`, learnt on these corpora once they are in `script`."""
    data, size, tokeniser = expansion.data, getattr(point.own, "vocab", None) or "auto", point.settings.tokeniser
    unigram = size not in _UNMERGED and tokeniser.type == "unigram"
    factor = tokeniser.auto_factor if size == "auto" else AUTO_FACTOR  # so that equal steps are one
    recipe = VocabularyRecipe(size, temperature, point.settings.model.byte_fallback, unigram, factor)
    text = tuple(data.in_script(corpus, language, script) for language, corpus in corpora.items())
    return data.vocabulary(text, recipe, expansion.keys("grid", "vocab"))


def with_room_for_bytes(point: Point) -> Point:
    """One Latin letter's worth of an Indic script is three bytes, so the usual length limit would cut translations."""
    decode = point.settings.decode
    if point.own.vocab != "bytes" or "max_length_ratio" in decode.model_fields_set:
        return point
    longer = decode.model_copy(update={"max_length_ratio": _BYTES_LENGTH_RATIO})
    return replace(point, settings=point.settings.model_copy(update={"decode": longer}))


def sampling_of(expansion: Expansion, settings: Settings, size: int | str) -> float:
    """The value of `tokeniser.sampling`, unless a vocabulary of this size leaves it nothing to do."""
    if settings.tokeniser.sampling and size in _UNMERGED:
        expansion.warn("tokeniser.sampling", f"changes nothing under vocab {size}, which splits a text in only one way")
        return 0
    return settings.tokeniser.sampling


def _sources_left_out(language: str, settings: Settings) -> frozenset[str]:
    return frozenset(source for each, source in settings.data.left_out if each == language and source)


def _is_used_up(expansion: Expansion, language: str, settings: Settings) -> bool:
    sources = expansion.data.grid.corpora[language].train
    return isinstance(sources, dict) and sources.keys() <= _sources_left_out(language, settings)


def _unknown_names(expansion: Expansion, settings: Settings) -> Iterator[str]:
    corpora = expansion.data.grid.corpora
    known = expansion.experiment.languages_used() if expansion.sets(_WITHOUT) else list(corpora)
    for language, source in settings.data.left_out:
        sources = corpora[language].train if language in corpora else None
        if language not in known:
            yield f'"{language}" is not among the languages that are trained on; choose from: {", ".join(known)}'
        elif source and not isinstance(sources, dict):
            yield f"the sources of {language} have no names; write its `train` as {{{source}: {{...}}, other: {{...}}}}"
        elif source and isinstance(sources, dict) and source not in sources:
            yield f'{language} has no source "{source}"; {suggestion(source, sources)}'
