"""The section as a whole, with the paragraphs on the systems and on their evaluation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from results_store.analysis.bootstrap import RESAMPLES
from results_store.analysis.results import Result
from results_store.axes.registry import DIRECTION, axis_of
from results_store.grouping import grouped
from results_store.report.kinds import presentation_of
from results_store.report.methods.citations import cite
from results_store.report.methods.data import data_sentences, text_sentences
from results_store.report.methods.models import Models, ensemble_sentences
from results_store.report.methods.pretrained import length_sentences, pretrained_sentences, tuning_sentences
from results_store.report.methods.synthetic import synthetic_sentences
from results_store.report.wording import counted, listed, quoted, setting_words, ways_words
from results_store.scoring.scorer import Scorer
from results_store.storage.evaluations import unreferenced_lines
from results_store.storage.workspace import View
from results_store.studies.naming import axis_text
from results_store.studies.rates import duration_text, seconds_until
from results_store.studies.study import Study
from results_store.studies.trial import Trial, is_pretrained

Methods = dict[str, str]
"""Paragraphs by their headings. Read them through `with_citations`."""
_Scored = Sequence[tuple[Sequence[Result], Sequence[str]]]
"""Results, with the metrics that they are shown under."""
_WORKS = {
    "bleu": "papineni-etal-2002-bleu",
    "chrf": "popovic-2015-chrf",
    "chrf++": "popovic-2017-chrf",
    "ter": "snover-etal-2006-study",
}
_SIGNIFICANCE = (
    "A difference has a 95% t interval, whose "
    f"variance is that over seeds plus that of a paired bootstrap{cite('koehn-2004-statistical')} with {RESAMPLES:,} "
    "resamples of the test sentences. The degrees of freedom are Welch and Satterthwaite's; where few seeds decide "
    "them, each variance is taken at the upper quartile of its uncertainty. Systems that descend from the same model "
    "are paired by seed. An effect averaged over matched settings is tested for those settings; where we say that it "
    "should carry to others, the interval also covers its spread among them. The p-values of one question, or of one "
    f"metric in a table, are corrected by Holm's method{cite('holm-1979-simple')}."
)


def methods(view: View, study: Study, scored: _Scored, skipped: Mapping[str, int]) -> Methods:
    """Describe the trials that have finished. `skipped` are those that the study's search left out."""
    finished = study.finished_trials(view)
    own = [trial for trial in finished if trial.has_model]
    results, models = [result for results, _ in scored for result in results if result.evidence], Models(view, own)
    paragraphs: dict[str, Iterable[str]] = {
        "Data": data_sentences(view, study, own),
        "Scripts and vocabularies": text_sentences(view, own),
        "Systems": chain(_systems(finished, results), _missing(study, finished, skipped)),
        "Synthetic data": synthetic_sentences(view, study, own),
        "Search": _search(view, study, skipped),
    }
    pretrained = [trial for trial in own if is_pretrained(trial.model)]
    if scratch := Models(view, [trial for trial in own if not is_pretrained(trial.model)]) if pretrained else models:
        subject = "The models that are trained from scratch" if pretrained else "The models"
        paragraphs |= {"Model": scratch.model_sentences(subject), "Training": scratch.training_sentences()}
    paragraphs["Pretrained models"] = pretrained_sentences(view, pretrained, study.labels)
    if tuned := Models(view, pretrained):
        paragraphs["Fine-tuning"] = chain(tuning_sentences(view, pretrained, study.labels), tuned.training_sentences())
    if models or pretrained:
        paragraphs["Decoding"] = chain(models.decoding_sentences(), length_sentences(view, pretrained))
    paragraphs |= {"Evaluation": _evaluation(scored), "Significance": _significance(results)}
    paragraphs |= {"Computation": models.computation_sentences()} if models or pretrained else {}
    return {title: text for title, sentences in paragraphs.items() if (text := " ".join(sentences))}


def _significance(results: Sequence[Result]) -> Iterator[str]:
    on_dev = [result for result in results if result.is_dev]
    if len(on_dev) == len(results):
        yield "All scores are on the dev set, on which settings and weights were also chosen."
        yield _SIGNIFICANCE.replace("test sentences", "dev sentences")
    else:
        yield "Settings are chosen on the dev set and compared on the test set."
        if on_dev:
            yield f"For want of test references, some scores {ways_words(on_dev)} are on the dev set."
        yield _SIGNIFICANCE
    if any(result.evidence and result.evidence.pretrained for result in results):
        yield "A pretrained model as it is has no variance over seeds, and descent from it alone pairs no seeds."


def _systems(trials: Sequence[Trial], results: Sequence[Result]) -> Iterator[str]:
    by_name, by_experiment = {trial.name: trial for trial in trials}, grouped(results, lambda each: each.experiment)
    for name, own in grouped(trials, lambda trial: trial.experiment).items():
        first, ways = own[0], ways_words(by_experiment.get(name, ()))
        if first.kind == "copy":
            yield f"The baseline {quoted(name)}, {ways}, gives each source sentence, unchanged, as its own translation."
            continue
        if not first.has_model:
            yield f"The translations called {quoted(name)}, {ways}, are another system's."
            continue
        parent = by_name.get(first.parent or "")
        if not ways:
            whose = f" of {quoted(parent.experiment)}" if parent else ""
            yield f"The experiment {quoted(name)} analyses {counted(len(own), 'model')}{whose}."
            continue
        if first.members:
            yield from ensemble_sentences(own, by_experiment[name], by_name)
            yield from [f"It varies {listed(swept)}."] if (swept := _swept(own)) else []
            continue
        said = (DIRECTION, *(parent.axes if parent else ()))
        fixed = {axis: each[0] for axis, each in _values(own).items() if len(each) == 1 and axis not in said}
        parts = [presentation_of(first.kind).noun_for(by_experiment[name]), f"translating {ways}"]
        parts += [_start(own, parent.experiment)] if parent else []
        parts += [f"with {setting_words(fixed)}"] if fixed else []
        yield f"The experiment {quoted(name)} has {', '.join(parts)}."
        varied, runs = listed(_swept(own)), counted(len(own), "run")
        if seeds := len({each.seed for each in own} - {None}):
            yield f"It {f'varies {varied}, with' if varied else 'has'} {counted(seeds, 'seed')}, which makes {runs}."
        elif varied:
            yield f"It varies {varied}, which makes {runs}."
    if any(
        axis_of(key).is_sample and value not in ("all", "0") for trial in trials for key, value in trial.axes.items()
    ):
        yield "Each seed draws its own sample of training pairs, and its smaller samples are part of its larger ones."


def _start(trials: Sequence[Trial], parent: str) -> str:
    inherit = {not trial.trains or "parent" in trial.model.inputs() for trial in trials}
    starts = [f"those of {quoted(parent)}" if each else "scratch" for each in sorted(inherit, reverse=True)]
    return f"which start from {' or from '.join(starts)}"


def _missing(study: Study, finished: Sequence[Trial], skipped: Mapping[str, int]) -> Iterator[str]:
    settled = {*(trial.name for trial in finished), *skipped}
    own, guests = (sum(each.name not in settled for each in trials) for trials in (study.trials, study.guests))
    if own:
        yield f"Another {counted(own, 'run')} had not finished when this was written."
    if guests:
        yield f"The tables leave out {counted(guests, 'run')} that another grid had stopped or not yet finished."


def _values(trials: Sequence[Trial]) -> dict[str, list[str]]:
    return {axis: list(dict.fromkeys(axis_text(each.axes.get(axis)) for each in trials)) for axis in trials[0].axes}


def _swept(trials: Sequence[Trial]) -> list[str]:
    return [
        f"the {axis_of(axis).label} ({', '.join(map(axis_of(axis).cell, each))})"
        for axis, each in _values(trials).items()
        if len(each) > 1
    ]


def _search(view: View, study: Study, skipped: Mapping[str, int]) -> Iterator[str]:
    trials = {trial.name: trial for trial in study.trials}
    for (name, best, halving), own in grouped(study.contests, lambda c: (c.experiment, c.best, c.halving)).items():
        entrants = [entrant for contest in own for entrant in contest.entrants]
        if not any(skipped.keys() & entrant.at_stake for entrant in entrants):
            continue
        sizes = listed(map(str, sorted({len(contest.entrants) for contest in own})), "or")
        settings = f"{sizes} settings" + (f" in each of {len(own)} groups" if len(own) > 1 else "")
        if halving:
            yield (
                f"The experiment {quoted(name)} searches {settings} by successive "
                f"halving{cite('jamieson-talwalkar-2016-non')}: all run {halving.first:,} updates, and the best "
                f"1/{halving.factor:g}, by the greedy dev score's mean over seeds, go on for {halving.factor:g} times "
                f"as long, until {halving.keep} {'remains' if halving.keep == 1 else 'remain'}."
            )
        else:
            yield f"The experiment {quoted(name)} starts from the best {best} on dev of its parent's {settings}."
        if swept := _swept([trials[each] for entrant in entrants for each in entrant.judged]):
            yield f"They differ in {listed(swept)}."
    if stopped := {trials[name].model: updates for name, updates in skipped.items() if updates}:
        seconds = sum(seconds_until(view, model, updates) for model, updates in stopped.items())
        yield f"The {counted(len(stopped), 'run')} that halving stopped took {duration_text(seconds)} besides."


def _evaluation(scored: _Scored) -> Iterator[str]:
    found: dict[tuple[str, str], Scorer] = {}
    languages: dict[tuple[str, str], list[str]] = {}
    for results, metrics in scored:
        for metric, result in ((metric, each) for metric in metrics for each in results if metric in each.test):
            scorer = result.scorer(metric)
            key = scorer.label if metric == scorer.metric else metric, result.test[metric].signature
            found[key] = scorer
            languages.setdefault(key, []).append(result.labels.name(result.direction.target))
    own = {key: scorer for key, scorer in found.items() if not scorer.imported}
    if own:
        works = {scorer.metric: scorer.label for scorer in own.values()}
        named = listed(label + (cite(_WORKS[metric]) if metric in _WORKS else "") for metric, label in works.items())
        yield f"We report {named} on detokenised text, computed with sacreBLEU{cite('post-2018-call')}."
        for name, signature in own:
            place = f" into {listed(languages[name, signature])}" if sum(each == name for each, _ in own) > 1 else ""
            label = own[name, signature].label
            place += "" if name == label else f", a variant of {label},"
            yield f"The signature of {name}{place} is {signature}."
    every = [each for results, _ in scored for each in results]
    split = "dev" if all(each.is_dev for each in every) else "test"
    if respelt := [each.labels.name(each.direction.target) for each in every if each.evidence and each.evidence.dev]:
        yield (
            f"Translations into {listed(respelt)} are given the Unicode form, quotes, dashes and spaces that the dev "
            f"set's references mostly have; the {split} references are used as they are."
        )
    if any(unreferenced_lines(each.evidence.translation) for each in every if each.evidence):
        yield f"{split.capitalize()} lines without a reference are not scored."
    if any(scorer.split_as for scorer in own.values()):
        yield (
            f"Where it names IndicNLP{cite('kunchukuttan-2020-indicnlp')}, that library normalises and splits both "
            "sides first."
        )
    for (name, _), scorer in found.items():
        if definition := scorer.imported:
            how = f"by comet-score{cite('rei-etal-2020-comet')}" if definition.is_comet else "outside lexgrid"
            lower = "; lower is better" if scorer.sign < 0 else ""
            yield f"{name} is the mean of sentence scores that were computed {how}{lower}."
