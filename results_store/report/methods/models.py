"""The paragraphs on the models, their training and decoding, and what they cost."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from results_store.analysis.results import Result
from results_store.axes.registry import axis_of
from results_store.grouping import grouped
from results_store.merit import WITHOUT_EVIDENCE
from results_store.report.methods.citations import cite
from results_store.report.wording import capitalised, counted, duration, listed, quoted, span, ways_words
from results_store.scoring.registry import METRICS
from results_store.scoring.scorer import Scorer
from results_store.storage.frozen import FROZEN
from results_store.storage.records import EvaluationRecord, ModelSummary
from results_store.storage.workspace import View
from results_store.studies.naming import axis_text
from results_store.studies.picking import offers
from results_store.studies.trial import Trial, is_pretrained, single_models

_LIBRARIES = {
    "lexgrid": "lexgrid",
    "torch": "PyTorch",
    "ve_fairseq": "fairseq",
    "fairseq_fixed": "fairseq",
    "transformers": "Transformers",
    "peft": "PEFT",
    "ray": "Ray",
}
_SCHEDULES = {
    "inverse_sqrt": "falls with the inverse square root of their number",
    "cooldown": "stays there until it falls in a line to zero over the last two fifths of the training",
}
_MBR = cite("eikema-aziz-2020-map")
_JOINING = {
    "average": "Each token is written by the mean of the members' probabilities.",
    "mbr": "Each member decodes by itself and offers all its candidates. We keep the one with the highest mean chrF "
    f"against all of them, as in minimum Bayes risk decoding{_MBR}.",
}
_WORKS = {"PyTorch": cite("paszke-etal-2019-pytorch"), "Ray": cite("moritz-etal-2018-ray", "liaw-etal-2018-tune")}


@dataclass(frozen=True)
class _Stated:
    """The settings of each model, with the name of its experiment."""

    every: Sequence[tuple[str, Mapping[str, Any]]]

    def __call__(self, key: str | Callable[[Mapping[str, Any]], object]) -> str:
        """Say what most experiments have, and then the others: `0.001`, or `0.001 (0.003 or 0.01 in tuned)`."""
        values: dict[str, list[str]] = {}
        for experiment, settings in self.every:
            values.setdefault(experiment, []).append(_text(key(settings) if callable(key) else settings[key]))
        groups = grouped(values, lambda experiment: listed(values[experiment], "or"))
        usual = max(groups, key=lambda text: len(groups[text]))
        others = [f"{text} in {listed(map(quoted, own))}" for text, own in groups.items() if text != usual]
        return f"{usual} ({'; '.join(others)})" if others else usual

    def differs(self, key: str, plain: object = 0) -> bool:
        return any(settings[key] != plain for _, settings in self.every)


def _text(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else axis_text(value)


class Models:
    """The models of finished trials. A model or a translation that several share counts once."""

    def __init__(self, view: View, trials: Sequence[Trial]) -> None:
        self._trials = trials
        stored = {view.get(each.model).folder.path: each for each in reversed(trials) if each.trains}
        self._records = [
            (each.experiment, view.get(each.model).facts(ModelSummary)) for each in reversed(stored.values())
        ]
        translations = {view.get(step).folder.path: view.get(step) for each in trials for step in each.translations()}
        self._translations = [each.facts(EvaluationRecord) for each in translations.values()]
        sorts = [is_pretrained(model) for each in trials for model in single_models(view, each.model)]
        self._has_pretrained, self._has_own = any(sorts), not all(sorts)

    def __bool__(self) -> bool:
        return bool(self._records)

    def model_sentences(self, subject: str) -> Iterator[str]:
        said, counts = self._stated("model", "ModelSettings"), [record.parameters for _, record in self._records]
        encoder = said(lambda each: each["encoder_layers"] or each["layers"])
        decoder = said(lambda each: each["decoder_layers"] or each["layers"])
        yield (
            f"{subject} are Transformers{cite('vaswani-etal-2017-attention')} as "
            f"fairseq{cite('ott-etal-2019-fairseq')} builds them, "
            f"with {encoder} encoder and {decoder} decoder layers, a width of {said('dim')}, a feed-forward width of "
            f"{said('ffn')} and {said('heads')} attention heads."
        )
        norm = said(lambda each: "before" if each["normalise_before"] else "after")
        tied = said(lambda each: "tied" if each["share_embeddings"] else "separate")
        yield (
            f"Layer normalisation comes {norm} each block, the activation is {said('activation')}, and the source, "
            f"target and output embeddings are {tied}."
        )
        rates = [f"{said('dropout')} on embeddings and blocks", f"{said('attention_dropout')} on attention"]
        rates += [f"{said('activation_dropout')} on activations"] if said.differs("activation_dropout") else []
        rates += [f"{said('layerdrop')} on whole layers"] if said.differs("layerdrop") else []
        yield f"Dropout is {listed(rates)}."
        yield f"A model has {span((count / 1e6 for count in counts), '.3g')} million parameters."

    def training_sentences(self) -> Iterator[str]:
        said, records = self._stated("train", "TrainSettings"), [record for _, record in self._records]
        betas = said(lambda each: " and ".join(map(axis_text, each["betas"])))
        yield f"We train with Adam{cite('kingma-ba-2015-adam')}, with betas of {betas} and an epsilon of {said('eps')}."
        if said.differs("optimiser", "adam"):
            yield f"The layers' matrices are trained with {said(lambda each: each['optimiser'].title())}."
            yield f"Muon{cite('jordan-etal-2024-muon')} has a momentum of 0.95, and steps of the size of Adam's."
        falling = said(lambda each: _SCHEDULES[each["schedule"]])
        yield f"The learning rate rises to {said('lr')} over {said('warmup')} updates, and then {falling}."
        batch = said(lambda each: each["batch_tokens"] * each["accumulate"])
        further = [f"label smoothing is {said('label_smoothing')}"]
        further += [f"weight decay is {said('weight_decay')}"] if said.differs("weight_decay") else []
        if said.differs("clip_norm"):
            further += [f"gradients are clipped to a norm of {said(lambda each: each['clip_norm'] or 'any size')}"]
        lengths = said(lambda each: "any length" if each["mix_lengths"] else "like length, padding included")
        yield f"An update has up to {batch} tokens, from pairs of {lengths}."
        yield f"{capitalised(listed(further))}."
        if mixed := [(name, record.settings) for name, record in self._records if len(record.shares) > 1]:
            yield f"Languages are sampled with a temperature of {_Stated(mixed)('temperature')}."
        yield (
            f"We translate the dev set greedily every {said(_validation_interval)}, keep the weights with the best "
            f"{said(lambda each: Scorer(each['stop_on']).label)}, "
            f"and stop after {said('patience')} validations without a gain or at {said('max_updates')} updates."
        )
        if by_chrf := sum(each.chosen_by not in (None, each.settings["train"].get("stop_on")) for each in records):
            yield f"Where BLEU {WITHOUT_EVIDENCE}, chrF decides, as it did for {counted(by_chrf, 'model')}."
        if said.differs("average", 1):
            kept = sum(bool(record.averaged) for record in records)
            yield (
                f"The mean of the best {said('average')} validations' weights is kept where it is better on dev, as "
                f"it was for {counted(kept, 'model')}."
            )
        capped, updates = sum(each.stopped_by == "max_updates" for each in records), [each.updates for each in records]
        yield (
            f"Training ran for {span(updates)} updates, and {capped:,} of "
            f"{counted(len(records), 'model')} reached the limit."
        )

    def decoding_sentences(self) -> Iterator[str]:
        steps = [(trial.experiment, each.test) for trial in self._trials for each in trial.evaluations]
        every = [(name, {**FROZEN["DecodeSettings"], **step.settings()["decode"]}) for name, step in steps]
        said, searched = _Stated(every), _Stated([each for each in every if not each[1]["mbr"]])
        limit = f"up to {said('max_length_ratio')} times the source's tokens plus {said('max_length_extra')}"
        if searched.every:
            beam = f"a beam of {searched('beam')} and a length penalty of {searched('length_penalty')}"
            yield f"We decode with {beam}, {limit}."
        if drawn := [each for each in every if each[1]["mbr"]]:
            yield (
                f"{_where(drawn, every)} use minimum Bayes risk decoding{_MBR}: we draw {_Stated(drawn)('mbr')} "
                "samples, and keep the one with the highest mean chrF against all of them."
            )
            yield from [] if searched.every else [f"A translation has {limit}."]
        if fitted := [each for each in every if each[1]["mbr_length"]]:
            words = _Stated(fitted)("mbr_length").replace("dev", "the dev set's number of")
            yield f"{_where(fitted, every)} prefer candidates with {words} words for each word of the source."
        if limited := [each for each in every if each[1]["no_repeat"]]:
            run = _Stated(limited)("no_repeat")
            yield f"{_where(limited, every)} forbid any run of {run} tokens to occur twice in a translation."

    def computation_sentences(self) -> Iterator[str]:
        records = [record for _, record in self._records]
        for (device, threads, precision), own in grouped(records, _hardware).items():
            hours = duration(sum(each.train_seconds + each.validation_seconds for each in own))
            cpu = f"{counted(threads, 'thread')} each of a {device.replace('cpu', 'CPU', 1)}"
            where = cpu if threads else f"one {device} each"
            yield (
                f"Training and validating {counted(len(own), 'model')} in {precision}, on {where}, took {hours}, "
                "summed over the models."
            )
        yield f"Translating the dev and test sets took {duration(sum(each.seconds for each in self._translations))}."
        machines = [each.machine for each in records]
        machines += [each.machine for each in self._translations if each.machine and self._has_pretrained]
        has_adapters = any("lora" in each.settings for each in records)
        is_used = {"fairseq": self._has_own, "Transformers": self._has_pretrained, "PEFT": has_adapters}
        versions: dict[str, dict[str, None]] = {}
        for name, version in (item for each in machines for item in each.versions.items()):
            if name in _LIBRARIES and is_used.get(_LIBRARIES[name], True):
                versions.setdefault(_LIBRARIES[name], {})[version] = None
        if named := [f"{name} {'/'.join(own)}{_WORKS.get(name, '')}" for name, own in versions.items()]:
            yield f"We used {listed(named)}."
        if stock := sum("fairseq" in each.machine.engine for each in records):
            yield f"The training loop is lexgrid's; {counted(stock, 'model')} ran fairseq's own forward pass and loss."
        else:
            subject = "The training loop and the beam search are" if records else "The beam search is"
            modules = ["fairseq's modules"] if self._has_own else []
            modules += ["the models of Transformers"] if self._has_pretrained else []
            yield f"{subject} lexgrid's own, over {listed(modules)}."

    def _stated(self, section: str, form: str) -> _Stated:
        """A record from before a setting existed had its frozen value."""
        return _Stated([(name, {**FROZEN[form], **record.settings[section]}) for name, record in self._records])


def ensemble_sentences(own: Sequence[Trial], results: Sequence[Result], trials: Mapping[str, Trial]) -> Iterator[str]:
    """Describe one experiment's ensembles, given their results and the finished trials by name."""
    first, settings = own[0], own[0].model.settings()
    groups = [[trials[name] for name in each.evidence.members if name in trials] for each in results if each.evidence]
    sizes = span(len(each.evidence.members) for each in results if each.evidence)
    parent = listed(quoted(member.experiment) for group in groups for member in group) or "its parent"
    yield (
        f"The experiment {quoted(first.experiment)} has {counted(len(own), 'ensemble')}, translating "
        f"{ways_words(results)}, of {sizes} models of {parent}."
    )
    differences = [
        "seed" if key == "seed" else axis_of(key).label
        for group in filter(None, groups)
        for key in ("seed", *group[0].axes)
        if len({axis_text(offers(member)[key]) for member in group}) > 1
    ]
    if differences:
        yield f"The members differ in their {listed(differences)}."
    if best := settings.get("best"):
        metric = Scorer(settings["metric"]).label if settings["metric"] in METRICS else settings["metric"]
        among = span(len(set(each.model.settings()["settings"])) for each in own)
        yield f"They are of the best {best} of {among} settings, by {metric} on dev."
    yield _JOINING[settings["method"]]
    if first.seed is None and not any(each.evidence and each.evidence.is_fixed for each in results):
        yield "Each ensemble has one score, and its tests hold for these trained models only."


def _where(some: Sequence[tuple[str, object]], every: Sequence[tuple[str, object]]) -> str:
    """Start a sentence that may hold for only some experiments, or some of their settings."""
    if len(some) == len(every):
        return "We"
    names = {name for name, _ in some}
    part = "some settings of " if sum(name in names for name, _ in every) > len(some) else ""
    return f"In {part}{listed(quoted(name) for name, _ in some)} we"


def _validation_interval(train: Mapping[str, Any]) -> str:
    every = train["validate_every"]
    return "epoch, but at least 100 updates apart" if every == "epoch" else f"{every:,} updates"


def _hardware(record: ModelSummary) -> tuple[str, int, str]:
    machine = record.machine
    return machine.device, machine.threads if machine.device.startswith("cpu") else 0, machine.precision
