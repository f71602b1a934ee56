"""The paragraphs on pretrained models: which they are, how they are told their languages, and their fine-tuning."""

from collections.abc import Iterator, Sequence

from preprocess.text.language_names import Labels
from results_store.axes.registry import CHECKPOINT
from results_store.direction import Direction
from results_store.grouping import grouped
from results_store.report.methods.citations import cite
from results_store.report.wording import counted, listed, quoted, span
from results_store.storage.records import LORA_ALPHA, STARTS, AdditionsRecord, EvaluationRecord, ModelSummary, PinRecord
from results_store.storage.step import PRETRAINED, members
from results_store.storage.workspace import View
from results_store.studies.naming import axis_text
from results_store.studies.trial import Trial, files_of, lora_rank, pin_of

_WORKS = {
    "NLLB": "nllb-etal-2022-language",
    "M2M-100": "fan-etal-2021-beyond",
    "mBART-50": "tang-etal-2020-multilingual",
    "OPUS-MT": "tiedemann-thottingal-2020-opus",
    "T5": "raffel-etal-2020-exploring",
    "mT5": "xue-etal-2021-mt5",
    "ByT5": "xue-etal-2022-byt5",
    "MADLAD": "kudugunta-etal-2023-madlad",
}
_Start = tuple[Direction, str, str]
"""A direction, with what stands before its source and before its translation."""


def pretrained_sentences(view: View, trials: Sequence[Trial], labels: Labels) -> Iterator[str]:
    """Each of these trials is a pretrained model, or fine-tunes one."""
    for own in _by_model(view, trials):
        pin, digest = pin_of(view, own[0].model), view.get(files_of(own[0].model)).digest
        family = "mT5" if pin.model_type == "mt5" else pin.family
        content = f"at commit {pin.commit}" if pin.name else f"a folder whose content has the digest {digest}"
        yield (
            f"We use {_name(view, own)} ({content}), a model of the {family} family{cite(_WORKS[family])} with "
            f"{_size(pin)} parameters and its own tokeniser."
        )
        told = grouped((each for each in own if each.model.kind == PRETRAINED), lambda each: str(each.model.settings()))
        for alike in told.values():
            where = f"In {listed(quoted(each.experiment) for each in alike)}" if len(told) > 1 else "As it is"
            yield from (f"{where}, {how}." for how in _naming(_starts(view, alike), labels))
    if trials:
        yield f"Pretrained models are loaded with Transformers{cite('wolf-etal-2020-transformers')}."
        yield "Their own training data is beyond our cleaning, and may hold the test and dev sets."


def tuning_sentences(view: View, trials: Sequence[Trial], labels: Labels) -> Iterator[str]:
    tuned = [each for each in trials if each.trains]
    experiments = grouped(tuned, lambda each: each.experiment)
    for trained, names in grouped(experiments, lambda name: _trained(experiments[name])).items():
        yield f"In {listed(map(quoted, names))} we train {trained}."
    if adapted := [view.facts(each.model, ModelSummary) for each in tuned if lora_rank(each.model)]:
        yield (
            f"The adapters are LoRA's{cite('hu-etal-2022-lora')}, with an alpha of {LORA_ALPHA}, on every linear "
            f"layer but the output. With the embeddings of any added tokens, they have "
            f"{span(each.parameters for each in adapted)} parameters."
        )
    for own in _by_model(view, trials):
        if fitted := [each for each in own if each.trains]:
            name, said = _name(view, own), _starts(view, [each for each in own if each.model.kind == PRETRAINED])
            if added := listed(_additions([_added(view, each) for each in fitted])):
                yield f"To the vocabulary of {name} we add {added}."
            if not set(starts := _starts(view, fitted)) <= set(said):
                yield from (f"Once {name} is fine-tuned, {how}." for how in _naming(starts, labels))
    rates = [each.model.settings()["model"].get("dropout") for each in tuned]
    words = ("the pretrained model's own" if each is None else axis_text(each) for each in rates)
    yield f"Dropout is {listed(words, 'or')}."


def length_sentences(view: View, trials: Sequence[Trial]) -> Iterator[str]:
    """Say where a translation may be longer than `decode` allows."""
    factors = [factor for each in trials if each.trains for factor in _added(view, each).stretch.values()]
    if factors or any(pin_of(view, each.model).family == "ByT5" for each in trials):
        yield (
            "Where a pretrained model writes bytes, or needs far more tokens for a translation than for its source, "
            "the source's tokens count several times towards that limit."
        )


def _by_model(view: View, trials: Sequence[Trial]) -> list[list[Trial]]:
    def identity(trial: Trial) -> object:
        pin = pin_of(view, trial.model)
        return pin.name, pin.commit, view.get(files_of(trial.model)).digest

    return list(grouped(trials, identity).values())


def _name(view: View, trials: Sequence[Trial]) -> str:
    return pin_of(view, trials[0].model).name or listed((quoted(each.axes[CHECKPOINT]) for each in trials), "or")


def _size(pin: PinRecord) -> str:
    count = pin.parameters
    return f"{count / 1e9:.3g} billion" if count >= 999.5e6 else f"{count / 1e6:.3g} million"


def _starts(view: View, trials: Sequence[Trial]) -> list[_Start]:
    evaluations = (each for trial in trials for each in trial.evaluations)
    recorded = ((each.direction, view.facts(each.test, EvaluationRecord).settings.get(STARTS)) for each in evaluations)
    return list(dict.fromkeys((direction, starts[0], starts[1]) for direction, starts in recorded if starts))


def _naming(starts: Sequence[_Start], labels: Labels) -> Iterator[str]:
    """Yield the clause that says how one model is told its languages, if that was recorded."""
    if sides := [side for way, read, forced in starts if forced for side in ((way.source, read), (way.target, forced))]:
        tokens = listed(f"{token} for {labels.name(language)}" for language, token in sides)
        yield f"each source, and by force each translation, starts with its language's token ({tokens})"
    elif by_text := grouped((each for each in starts if each[1]), lambda each: each[1].strip()):
        texts = (
            f"{quoted(text)} for {listed(f'{labels.name(way.source)} to {labels.name(way.target)}' for way, *_ in own)}"
            for text, own in by_text.items()
        )
        yield f"each source starts with {listed(texts)}"
    elif starts:
        yield "it is given no token or prompt that names a language"


def _trained(trials: Sequence[Trial]) -> str:
    ranks = sorted({lora_rank(each.model) for each in trials})
    ways = ["all weights"] if 0 in ranks else []
    ways += [f"adapters of rank {listed(map(str, filter(None, ranks)), 'or')}"] if any(ranks) else []
    return listed(ways, "or")


def _added(view: View, trial: Trial) -> AdditionsRecord:
    return view.facts(members(trial.model.inputs()["vocabulary"])[0], AdditionsRecord)


def _additions(records: Sequence[AdditionsRecord]) -> Iterator[str]:
    for code, start in dict.fromkeys(item for each in records for item in each.codes.items()):
        yield f"a token for the language code {code}" + (f" (which starts as that of {start})" if start else "")
    if any(counts := [len(each.pieces) for each in records]):
        number = counted(counts[0], "character") if len(set(counts)) == 1 else f"{span(counts)} characters"
        yield f"{number} of the training text that it lacks"
