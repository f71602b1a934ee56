"""The paragraphs on the corpora and on what was done to their text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from preprocess.text.language_names import Labels
from results_store.analysis.corpus_counts import count_split, is_counted, kept_apart, paired_languages
from results_store.grouping import grouped
from results_store.report.methods.citations import cite
from results_store.report.wording import listed, quoted, span
from results_store.storage.frozen import FROZEN
from results_store.storage.step import PRETRAINED, Step, closure, members
from results_store.storage.workspace import View
from results_store.studies.study import CorpusSplit, Study
from results_store.studies.trial import Trial

_FILTERS = {
    "drop_duplicates": "repeat another",
    "drop_identical": "have the same text on both sides",
    "drop_braces": "hold a brace",
    "min_words": "have a side under {} words",
    "max_words": "have a side over {} words",
    "max_ratio": "have a length ratio over {}",
    "min_script_share": "have a side with under {:.0%} of its text in the language's script",
}
_UNIGRAM, _BPE = cite("kudo-2018-subword"), cite("sennrich-etal-2016-neural")


def data_sentences(view: View, study: Study, trials: Sequence[Trial]) -> Iterator[str]:
    prepared = [split for split in study.corpora if not split.is_monolingual and is_counted(view, split)]
    labels, tested = study.labels, {split.language for split in study.corpora if split.name == "dev"}
    for language, own in grouped(prepared, lambda split: split.language).items():
        yield f"For {labels.name(language)}–{labels.name(study.target)}, {listed(_split(view, each) for each in own)}."
        if language not in tested:
            yield f"{labels.name(language)} only helps to train, and is neither validated nor tested."
    yield from (sentence for split in prepared for sentence in _treatments(split, labels))
    forms = set(_keys(study.grid.get("corpora", {})))
    if "opus" in forms:
        yield f"The corpora named with a version are from OPUS{cite('tiedemann-2012-parallel')}."
    if "builtin" in forms:
        yield "The names are those of places, languages and currencies from the Unicode CLDR and iso-codes projects."
    steps = closure(trial.model for trial in trials)
    cleanings = [
        {**FROZEN["CleanSettings"], **step.settings()["clean"]} for step in steps if "clean" in step.settings()
    ]
    if not cleanings:
        return
    punctuation = {each["punctuation"] for each in cleanings}
    moses = f", and punctuation is normalised by the rules of Moses{cite('koehn-etal-2007-moses')}"
    moses += " in some settings" if len(punctuation) > 1 else ""
    yield from _detokenising(view, study.corpora, labels)
    yield f"Text is put in Unicode NFC{moses if True in punctuation else ''}."
    flaws = ["are empty", *_filters(cleanings), "share a side with their dev or test sets"]
    yield f"Training pairs are dropped if they {listed(flaws, 'or')}."
    counts = (count_split(view, split)[0] for split in prepared if split.name == "train")
    if dropped := sum((Counter(each.dropped) for each in counts), Counter[str]()):
        reasons = ", ".join(f"{count:,} {why}".replace("_", " ") for why, count in dropped.most_common())
        yield f"In all, {dropped.total():,} were dropped ({reasons})."
    if "misaligned" in dropped:
        yield "A stretch of pairs counts as misaligned where the lengths of its two sides do not go together."
    yield from _apart_sentences(view, prepared, trials, steps, labels)
    likeness = {each["leaks"] for each in cleanings}
    if "near" in likeness:
        some = ", in some settings" if len(likeness) > 1 else ""
        yield f"Sentences that differ only in case, spacing or punctuation count as shared{some}."
    if "exclude_leaks" in forms:
        yield "For some test sets, shared sentences are counted but kept."


def _treatments(split: CorpusSplit, labels: Labels) -> Iterator[str]:
    """A source with a weight or a tag has a role of its own in cleaning, such as `weight 2.0, tag`."""
    for role, group in split.cleaned.inputs().items():
        if role.startswith(("weight ", "tag")):
            weight = role.partition(",")[0].partition(" ")[2]
            how = [f"a weight of {float(weight):g}"] if weight else []
            how += ["a token of their own before the source"] if "tag" in role.split(", ") else []
            names = listed(name for name, step in split.sources.items() if step in members(group))
            yield f"The {labels.name(split.language)} pairs of {names} have {listed(how)}."
    for language, own in grouped(others := paired_languages(split), others.__getitem__).items():
        yield (
            f"The pairs of {listed(own)} are {labels.name(split.language)}–{labels.name(language)}, and a token before "
            "the source tells them from the others."
        )


def _detokenising(view: View, splits: Sequence[CorpusSplit], labels: Labels) -> Iterator[str]:
    counts = (count_split(view, split)[0].detokenised for split in splits if view.find(split.cleaned))
    if lines := sum(map(Counter, counts), Counter[str]()):
        yield (
            "Tokenised text is detokenised, with the dev sets' spacing as the guide. Over all sources, that changes "
            f"{listed(f'{count:,} lines in {labels.name(language)}' for language, count in lines.items())}."
        )


def _apart_sentences(
    view: View, splits: Sequence[CorpusSplit], trials: Sequence[Trial], steps: Sequence[Step], labels: Labels
) -> Iterator[str]:
    devs = {split.language: count_split(view, split)[0].dropped for split in splits if split.name == "dev"}
    if lost := [f"{each['leaked']:,} for {labels.name(code)}" for code, each in devs.items() if "leaked" in each]:
        yield f"Pairs that share a side with a test set are left out of the dev set ({listed(lost)})."
    if any(step.settings().get("apart") == "train" for step in steps):
        counts = [
            f"{each.counts.read - each.counts.kept:,} {labels.name(each.language)} "
            f"{'training' if each.split == 'train' else 'dev'} pairs for {quoted(each.experiment)}"
            for each in kept_apart(view, trials)
        ]
        yield (
            "Where a model or one that starts from it is tested on other languages, its training pairs share no side "
            "with their dev or test sets, nor its dev pairs with their test sets; that "
            f"removes {listed(counts) or 'no further pair'}."
        )


def _split(view: View, split: CorpusSplit) -> str:
    counts, sources = count_split(view, split)[0], listed(split.sources)
    if split.name == "train":
        return f"we keep {counts.kept:,} of {counts.read:,} training pairs ({sources})"
    name = f"{split.name} set" if split.name in ("dev", "test") else f"test set {split.name}"
    return f"the {name} has {counts.kept:,} sentences ({'held out from training' if sources == 'holdout' else sources})"


def _keys(written: Any) -> Iterator[str]:
    """Yield the keys that are set, at any depth. `exclude_leaks` counts where it is switched off."""
    if isinstance(written, dict):
        yield from (key for key, value in written.items() if (key, value) != ("exclude_leaks", True))
        written = list(written.values())
    for value in written if isinstance(written, list) else ():
        yield from _keys(value)


def _filters(cleanings: Sequence[dict[str, Any]]) -> Iterator[str]:
    for key, form in _FILTERS.items():
        values = list(dict.fromkeys(each[key] for each in cleanings))
        active = [value for value in values if value and (key, value) != ("min_words", 1)]
        yield from (form.format(value) + (" (in some settings)" if len(values) > 1 else "") for value in active)


def text_sentences(view: View, trials: Sequence[Trial]) -> Iterator[str]:
    steps = closure(step for trial in trials for step in trial.result_steps())
    scripts = {step.settings().get(key) for step in steps if step.kind == "corpus" for key in ("into", "usual")}
    if indic := sorted(each.title() for each in scripts - {None, "latin", "uroman", "original"} if each):
        yield (
            f"Indic text is moved into {listed(indic, 'or')} with the tables of the IndicNLP "
            f"library{cite('kunchukuttan-2020-indicnlp')}."
        )
    if "latin" in scripts:
        yield "The Latin script is ISO 15919, as the indic-transliteration package writes it."
    if "uroman" in scripts:
        yield (
            "Romanisation is by uroman, which Ulf Hermjakob wrote at the USC Information Sciences "
            f"Institute{cite('hermjakob-etal-2018-box')}."
        )
    outputs = (each.test.settings().get("output", {}) for trial in trials for each in trial.evaluations)
    if any(output.get("script", "original") != "original" for output in outputs):
        yield "Translations are moved back into the language's own script before they are scored."
    vocabularies = [step for step in steps if step.kind == "vocabulary" and view.find(step)]
    has_pretrained = any(step.kind == PRETRAINED for step in steps)
    vocabularies = [step for step in vocabularies if step.settings().get("size") != PRETRAINED]
    learnt = [step for step in vocabularies if "extend" not in step.settings()]
    if kinds := grouped(learnt, _vocabulary_kind):
        named = [
            kind if kind in ("characters", "bytes") else f"{_sizes(view, own)} {kind}" for kind, own in kinds.items()
        ]
        whose = "In a model that is trained from scratch," if has_pretrained else "A model's"
        yield (
            f"{whose} source and target share one SentencePiece "
            f"vocabulary{cite('kudo-richardson-2018-sentencepiece')} of {listed(named, 'or')}."
        )
    if any(step.settings().get("bytes") for step in learnt):
        yield "With byte fallback, a character that it lacks is spelt as UTF-8 bytes."
    if added := sorted({step.settings()["extend"] for step in vocabularies if step not in learnt}):
        yield (
            f"An extended vocabulary adds up to {listed((f'{each:,}' for each in added), 'or')} pieces of each new "
            "language to its parent's."
        )
    if rates := sorted({step.settings()["tokeniser"]["sampling"] for step in steps if "tokeniser" in step.settings()}):
        works = cite("kudo-2018-subword", "provilkov-etal-2020-bpe")
        yield (
            f"Where subwords are sampled{works}, training text is split anew at each pass, with a rate of "
            f"{listed(map(str, rates), 'or')}."
        )


def _vocabulary_kind(step: Step) -> str:
    if (size := step.settings()["size"]) in ("char", "bytes"):
        return "characters" if size == "char" else "bytes"
    return f"unigram pieces{_UNIGRAM}" if step.settings().get("type") == "unigram" else f"BPE pieces{_BPE}"


def _sizes(view: View, steps: Sequence[Step]) -> str:
    """List the vocabularies' sizes, with those that were worked out from the data as a range."""
    given = sorted({step.settings()["size"] for step in steps} - {"auto"})
    found = [view.get(step).manifest.facts["size"] for step in steps if step.settings()["size"] == "auto"]
    worked_out = [span(found)] if found else []
    return listed([*(f"{size:,}" for size in given), *worked_out], "or")
