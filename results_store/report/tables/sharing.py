"""What vocabularies and embeddings have in common across languages and scripts."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from preprocess.text.language_names import Labels
from results_store.analysis.overlap import Overlap
from results_store.analysis.seed_groups import only_seeds
from results_store.axes.registry import EXAMPLES, VOCAB, axis_of
from results_store.grouping import grouped
from results_store.report.table import DASH, Cell, Line, Section, Table
from results_store.report.wording import quoted, setting_words
from results_store.storage.records import EmbeddingRecord
from results_store.storage.workspace import View
from results_store.studies.naming import axes_text, axis_text
from results_store.studies.study import Study
from results_store.studies.trial import Trial

_OVERLAP_NOTES = (
    "shared: % of the token types in either language that are in both / % of token mass in common.",
    "per word: tokens per source word. A run of unknown characters is one token.",
)


def analyses(view: View, study: Study) -> list[list[Trial]]:
    """Return the finished analyses of embeddings, with the seeds of each setting together."""
    done = [trial for trial in study.trials if trial.analysis and view.find(trial.analysis)]
    return list(grouped(done, lambda trial: (trial.experiment, trial.languages, str(trial.axes))).values())


def analysis_label(trial: Trial, study: Study) -> str:
    """Name an analysis by its axes, and by its languages too if the experiment analyses models of several."""
    several = any(each.experiment == trial.experiment and each.languages != trial.languages for each in study.trials)
    return f"{'+'.join(trial.languages)},{axes_text(trial.axes)}" if several else axes_text(trial.axes)


def cosine_table(view: View, trials: Sequence[Trial], label: str) -> Table:
    """The paper's Table 3."""
    only_seeds([(trial.name, trial.seed) for trial in trials])
    records = [view.get(trial.analysis).facts(EmbeddingRecord) for trial in trials if trial.analysis]
    first, (rows, columns) = records[0], records[0].tokens
    lines = []
    for row, token in enumerate(rows):
        cosines = [_mean([each.cosines[row][n] for each in records], bold=n == row) for n in range(len(columns))]
        lines.append(Line([token], [*cosines, _mean([each.averages[0][row] for each in records])]))
    last = [_mean([each.averages[1][n] for each in records]) for n in range(len(columns))]
    twins = [
        f"Of {first.twins[side].tokens} {script} tokens with a twin in the other script, the twin is the nearest "
        f"neighbour of {fmean(each.twins[side].nearest / max(1, each.twins[side].tokens) for each in records):.1%} "
        f"(chance: {1 / (first.vocabulary_size - 1):.2%})."
        for side, script in enumerate(first.scripts)
        if first.twins[side].tokens
    ]
    return Table(
        name=f"{trials[0].experiment}/{label}/cosines",
        title=f"{trials[0].experiment}: cosines of {first.scripts[0]} against {first.scripts[1]} tokens ({label})",
        caption=f"Cosine similarity between the embeddings of {first.scripts[0].title()} tokens (rows) and "
        f"{first.scripts[1].title()} tokens (columns), in models with {setting_words(trials[0].axes)}.",
        label_headings=[first.scripts[0]],
        columns=[*((token,) for token in columns), ("avg.",)],
        sections=[Section("", [*lines, Line(["avg."], [*last, Cell(DASH)])])],
        legend="{bold}: the same sound.",
        notes=[
            f"Mean over {len(records)} seeds." if len(records) > 1 else "One seed.",
            "avg.: with all other tokens.",
            *twins,
        ],
    )


def overlap_tables(found: Sequence[Overlap], spelt: Labels) -> list[Table]:
    by_experiment = grouped(found, lambda overlap: overlap.trial.experiment).values()
    return [replace(_overlap_table(own, Labels()), worded=_overlap_table(own, spelt).worded) for own in by_experiment]


def _overlap_table(group: list[Overlap], spelt: Labels) -> Table:
    first = group[0].trial
    axes = [axis for axis in first.axes if axis_of(axis).shapes_vocabulary]
    is_extended = any(each.is_extended for each in group)
    axes += [EXAMPLES] if is_extended else []
    # Each seed may have a sample of its own, and so a vocabulary. The first stands for all.
    group = [own[0] for own in grouped(group, lambda each: (each.trial.languages, str(each.trial.axes))).values()]
    is_sized = is_extended or any(each.trial.axes.get(VOCAB) == "auto" for each in group)
    pairs = [own[0] for own in grouped((pair for overlap in group for pair in overlap.shared), frozenset).values()]
    languages = list(dict.fromkeys(language for overlap in group for language in overlap.tokens_per_word))
    several = len({overlap.trial.languages for overlap in group}) > 1

    def line(overlap: Overlap) -> Line:
        shares = [overlap.shared.get(pair) or overlap.shared.get(pair[::-1]) for pair in pairs]
        cells = [
            Cell(f"{100 * each.types:.0f} / {100 * each.mass:.0f}", data=vars(each)) if each else Cell(DASH)
            for each in shares
        ]
        labels = ["+".join(map(spelt.code, overlap.trial.languages))] if several else []
        labels += [axis_text(overlap.trial.axes[axis]) for axis in axes]
        cells += [_mean([overlap.tokens_per_word.get(language)]) for language in languages]
        return Line(labels, cells + ([Cell(f"{overlap.pieces:,}", data={"value": overlap.pieces})] if is_sized else []))

    experiment = quoted(first.experiment)
    table = Table(
        name=f"{first.experiment}/overlap",
        title=f"{first.experiment}: lexical overlap of the training text",
        label_headings=["languages", *axes] if several else axes,
        columns=[
            *(("shared", "–".join(map(spelt.code, pair))) for pair in pairs),
            *(("per word", spelt.code(each)) for each in languages),
            *([("vocabulary", "pieces")] if is_sized else []),
        ],
        sections=[Section("", [*map(line, group)])],
        caption=f"Lexical overlap between the languages' training text, under each vocabulary of {experiment}.",
        notes=_OVERLAP_NOTES if pairs else _OVERLAP_NOTES[1:],
    )
    return _worded(table)


def _worded(table: Table) -> Table:
    """Move what all its lines have in common into the caption."""
    columns = dict(zip(table.label_headings, zip(*(line.labels for line in table.lines), strict=True), strict=True))
    if fixed := {axis: values[0] for axis, values in columns.items() if len(set(values)) == 1}:
        table = replace(table, caption=f"{table.caption} All have {setting_words(fixed)}.")
    kept = {number: axis_of(key) for number, key in enumerate(columns) if key not in fixed}
    lines = [Line([axis.cell(line.labels[n]) for n, axis in kept.items()], line.cells) for line in table.lines]
    headings = [axis.label for axis in kept.values()]
    return replace(table, worded=replace(table, label_headings=headings, sections=[Section("", lines)]))


def _mean(values: Sequence[float | None], bold: bool = False) -> Cell:
    if not (known := [value for value in values if value is not None]):
        return Cell(DASH)
    return Cell(f"{fmean(known):.2f}", bold, data={"mean": fmean(known), "values": known})
