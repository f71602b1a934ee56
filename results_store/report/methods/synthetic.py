"""The paragraph on where synthetic pairs came from."""

from collections import Counter
from collections.abc import Iterator, Sequence

from results_store.axes.registry import DENOISE
from results_store.grouping import grouped
from results_store.report.methods.citations import cite
from results_store.report.wording import duration, listed, quoted, span
from results_store.storage.records import SyntheticRecord
from results_store.storage.step import ENSEMBLE, PRETRAINED, Step, closure, members
from results_store.storage.workspace import View
from results_store.studies.study import MONOLINGUAL, Study
from results_store.studies.trial import Trial

_DECODING = {"greedy": "greedily", "beam": "by beam search", "sample": "by sampling"}
_LEARNING = {
    "back_translation": f"the other way round, as back-translations{cite('sennrich-etal-2016-improving')}",
    "distillation": f"in the same direction, as in distillation{cite('kim-rush-2016-sequence')}",
}
_TEACHERS = {ENSEMBLE: "an ensemble", PRETRAINED: "a pretrained model"}
_FLAWS = {"empty": "empty", "copied": "copied", "looping": "looping", "leaked": "with a dev or test sentence"}


def synthetic_sentences(view: View, study: Study, trials: Sequence[Trial]) -> Iterator[str]:
    yield from _denoising(study, trials)
    experiments, seconds = {trial.name: trial.experiment for trial in study.shown_trials}, dict[str, float]()
    for name, students in grouped(trials, lambda trial: trial.experiment).items():
        if not (corpora := [each for trial in students for each in trial.synthetic_corpora()]):
            continue
        teachers = quoted(experiments.get(students[0].parent or "", "its parent"))
        teacher = _TEACHERS.get(members(corpora[0].inputs()["model"])[0].kind, "each seed's own model")
        for (reads, writes), own in grouped(corpora, lambda c: (c.settings()["reads"], c.settings()["writes"])).items():
            made = [*{view.get(each).folder.path: view.facts(each, SyntheticRecord) for each in own}.values()]
            seconds |= {shard: time for each in made for shard, time in each.seconds.items()}
            how = listed(map(_decoding, own), "or")
            yield (
                f"For {quoted(name)}, {teacher} of {teachers} translates {span(e.read for e in made)} "
                f"sentences of {_origin(study, own[0], made)} into {study.labels.name(writes)}, {how}."
            )
            yield from _losses(made, study.labels.name(reads))
        joins = [each.settings() for trial in students for each in trial.joined_corpora()]
        tags = {bool(each["synthetic.tag"]) for each in joins}
        some = " in some settings" if len(tags) > 1 else ""
        tag = f" A token marks them{some}{cite('caswell-etal-2019-tagged')}." if True in tags else ""
        yield f"The student learns these pairs {_LEARNING.get(students[0].kind, 'too')}, beside the real ones.{tag}"
        if shares := [f"{each['synthetic.share']:.0%}" for each in joins if each["synthetic.share"] < 1]:
            yield f"They take at most {listed(shares, 'or')} of a pass over the pairs of their direction."
        if any(not trial.synthetic_corpora() for trial in students):
            yield "Its control is the same training on the real pairs alone."
    if seconds:
        yield f"The teachers' translating took {duration(sum(seconds.values()))}."
    if any(MONOLINGUAL in step.settings() for step in closure(trial.model for trial in trials)):
        yield "No sentence of a dev or test set is left in the monolingual text, or in any translation of it."


def _decoding(corpus: Step) -> str:
    if drawn := corpus.settings()["decode"].get("mbr"):
        return f"by minimum Bayes risk among {drawn} samples"
    return _DECODING[corpus.settings()["synthetic"]["decode"]]


def _denoising(study: Study, trials: Sequence[Trial]) -> Iterator[str]:
    for name, own in grouped(trials, lambda trial: trial.experiment).items():
        added = (
            each for trial in own for join in trial.joined_corpora() for each in members(join.inputs()["synthetic"])
        )
        if copies := [each for each in added if DENOISE in each.settings()]:
            texts = listed(_monolingual(study, each.settings()["writes"], each) for each in copies)
            rates = listed((f"{each.settings()[DENOISE]:g}" for each in copies), "or")
            yield (
                f"With noised copies, a model of {quoted(name)} also learns to restore {texts} from a copy in which "
                f"each word is deleted with a probability of {rates}. Such pairs have a token of their own, and take "
                "half of each pass at most."
            )


def _monolingual(study: Study, language: str, reader: Step) -> str:
    read, splits = set(closure([reader])), (each for each in study.corpora if each.is_monolingual)
    sources = listed(name for each in splits for name, step in each.sources.items() if step in read)
    return f"monolingual {study.labels.name(language)} text" + (f" ({sources})" if sources else "")


def _origin(study: Study, corpus: Step, made: Sequence[SyntheticRecord]) -> str:
    """Name the texts that a teacher read, with their sources."""
    language = corpus.settings()["reads"]
    texts = [members(each.inputs()["corpus"])[0] for each in members(corpus.inputs()["texts"])]
    return " and then of ".join(
        _monolingual(study, language, text)
        if MONOLINGUAL in text.settings()
        else f"the {study.labels.name(language)} side of the training pairs"
        for place, text in enumerate(texts)
        if any(each.by_text[place] for each in made)
    )


def _losses(made: Sequence[SyntheticRecord], language: str) -> Iterator[str]:
    if any(each.read < (each.wanted or 0) for each in made):
        most = max(each.wanted or 0 for each in made)
        yield f"That is all the {language} text, although the highest ratio would take {most:,} sentences."
    if dropped := sum((Counter(each.dropped) for each in made), Counter[str]()):
        reasons = ", ".join(f"{count:,} {_FLAWS[why]}" for why, count in dropped.most_common())
        total = sum(each.read for each in made)
        yield f"Of {total:,} such translations in all, we drop {dropped.total():,} ({reasons})."
