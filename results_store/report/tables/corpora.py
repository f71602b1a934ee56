"""The corpora: their sizes, and what was dropped from them."""

from collections.abc import Sequence
from dataclasses import replace

from preprocess.text.language_names import Labels
from results_store.analysis.corpus_counts import Counts, count_split, is_counted, kept_apart, paired_languages
from results_store.grouping import grouped
from results_store.report.table import DASH, Cell, Line, Section, Table
from results_store.report.wording import listed
from results_store.storage.workspace import View
from results_store.studies.study import CorpusSplit, Study
from results_store.studies.trial import Trial


def sizes_table(view: View, study: Study) -> list[Table]:
    """The paper's Table 1."""
    prepared = [split for split in study.corpora if is_counted(view, split)]
    texts = [_text_size(view, split, study.labels) for split in prepared if split.is_monolingual]
    prepared = [split for split in prepared if not split.is_monolingual]
    names = list(dict.fromkeys(["train", *(split.name for split in prepared)]))
    lines, spelt = [], []
    for language, own in grouped(prepared, lambda split: split.language).items():
        counts = {split.name: count_split(view, split)[0] for split in own}
        sizes = [counts["train"].read if "train" in counts else None]
        sizes += [counts[name].kept if name in counts else None for name in names]
        cells = [Cell(DASH) if size is None else _number(size, language=language) for size in sizes]
        sources = ", ".join(name for split in own if split.name == "train" for name in _named(split, study.labels))
        lines.append(Line([f"{language}–{study.target}", sources], cells))
        spelt.append(Line([f"{study.labels.code(language)}–{study.labels.code(study.target)}", sources], cells))
    table = Table(
        name="corpora",
        title="Corpora: sentence pairs",
        caption=(
            "The sentence pairs of each corpus: read for training, kept after cleaning, and in the dev and test sets."
        ),
        label_headings=["pair", "training sources"],
        columns=[("read",), *((name,) for name in names)],
        sections=[Section("", lines)],
        notes=["read: training pairs before cleaning.", *texts],
    )
    return [replace(table, worded=replace(table, sections=[Section("", spelt)]))] if lines else []


def _named(split: CorpusSplit, labels: Labels) -> list[str]:
    """The names of its sources, each with the language of its other side if that is not the target."""
    others = paired_languages(split)
    return [f"{name} (with {labels.code(others[name])})" if name in others else name for name in split.sources]


def _text_size(view: View, split: CorpusSplit, labels: Labels) -> str:
    counts, sources = count_split(view, split)[0], ", ".join(split.sources)
    return f"Monolingual {labels.name(split.language)}: {counts.kept:,} of {counts.read:,} lines kept ({sources})."


def dropped_table(view: View, splits: Sequence[CorpusSplit], trials: Sequence[Trial], labels: Labels) -> list[Table]:
    lines, mended = [], []
    for split in splits:
        if is_counted(view, split):
            total, sources = count_split(view, split)
            parts = dict(zip(_named(split, labels), sources.values(), strict=True))
            mended += [
                f"{labels.code(split.language)} {split.name}, {name}: detokenised "
                f"{listed(f'{count:,} lines in {labels.code(code)}' for code, count in each.detokenised.items())}."
                for name, each in sources.items()
                if each.detokenised
            ]
            parts |= {"(all)": total} if len(sources) > 1 else {}
            lines += [
                Line([f"{labels.code(split.language)} {split.name}", name], _cells(each))
                for name, each in parts.items()
            ]
    further = [
        Line([f"{labels.code(each.language)} {each.split}", f"(for {each.experiment})"], _cells(each.counts))
        for each in kept_apart(view, trials)
    ]
    note = (
        "(for …): pairs in the sets of other languages that the experiment's models, or their children, are tested on."
    )
    table = Table(
        name="dropped",
        notes=[*([note] if further else []), *mended],
        title="What cleaning kept and dropped",
        label_headings=["corpus", "source"],
        columns=[("read",), ("kept",), ("dropped",)],
        sections=[Section("", lines + further)],
    )
    return [table] if lines else []


def _cells(counts: Counts) -> list[Cell]:
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in counts.dropped.items())
    return [_number(counts.read), _number(counts.kept), Cell(dropped, data={"dropped": counts.dropped})]


def _number(value: int, **data: object) -> Cell:
    return Cell(f"{value:,}", data={**data, "value": value})
