"""What languages share: the paper's Figure 4, and lexical overlap against the score."""

import json
import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from results_store.analysis.overlap import Overlap
from results_store.analysis.seed_groups import SeedGroup, by_value
from results_store.axes.registry import SCRIPT
from results_store.grouping import grouped
from results_store.report.figures.scores import caption_start
from results_store.report.figures.style import Drawing, add_legend, colour, marker, panels
from results_store.report.kinds import presentation_of
from results_store.report.wording import quoted, setting_words
from results_store.storage.artifact import Artifact
from results_store.storage.records import COORDINATES, EmbeddingRecord
from results_store.studies.trial import Trial

_VISIBLE = 0.05
"""Unless a language's overlap varies by this much, there is nothing to plot its score against."""


def projection(trial: Trial, analysis: Artifact, label: str) -> Drawing:
    record, points = analysis.facts(EmbeddingRecord), json.loads(analysis.read(COORDINATES))
    x_label, y_label = (f"component {n + 1} ({share:.0%})" for n, share in enumerate(record.explained_variance))
    figure, (whole, close) = panels(["all tokens", "the chosen ones"], x_label, y_label, height=1.6)
    every = np.array(list(points.values()))
    whole.scatter(every[:, 0], every[:, 1], s=1, color="#ccc", linewidths=0, rasterized=True)
    close.margins(0.4, 0.2)  # for the labels
    chosen = np.array([points[token] for tokens in record.tokens for token in tokens if token in points])
    for twins in zip(*record.tokens, strict=True):
        if all(token in points for token in twins):
            close.plot(*np.array([points[token] for token in twins]).T, color="#999", linewidth=0.5)
    for side, (script, tokens) in enumerate(zip(record.scripts, record.tokens, strict=True)):
        places = {token: points[token] for token in tokens if token in points}
        xs, ys = np.array(list(places.values())).reshape(-1, 2).T
        for axes in (whole, close):
            axes.plot(xs, ys, linestyle="", marker=marker(side), color=colour(side), label=script)
        for token, place in places.items():
            beside: Any = {"xytext": _label_offset(place, chosen), "textcoords": "offset points"}
            close.annotate(token, place, color=colour(side), ha="center", va="center", **beside)
    add_legend(figure)
    outputs = trial.model.settings().get("outputs", [None])
    which = "target" if all(outputs) else "source"
    model = f"a model of {quoted(trial.experiment)} with {setting_words({**trial.axes, 'seed': trial.seed})}"
    caption = f"PCA of the {which} embeddings of {model}. Lines join equal sounds."
    return Drawing(f"{trial.experiment}/{label}/pca", caption, figure)


def _label_offset(place: Sequence[float], points: NDArray[np.float64]) -> tuple[float, float]:
    """Place a point's label away from the other points, and most of all from the nearest."""
    apart = (np.array(place) - points) / np.ptp(points, axis=0).clip(min=1e-9)
    x, y = (apart / np.linalg.norm(apart, axis=1, keepdims=True).clip(min=1e-9) ** 3).sum(0)
    angle = math.atan2(y, x)
    return 9 * math.cos(angle), 6 * math.sin(angle)


def overlap_against_score(settings: Sequence[SeedGroup], overlaps: Sequence[Overlap]) -> Iterator[Drawing]:
    first = settings[0].first
    settings, which = presentation_of(first.kind).against_overlap(settings)
    masses = {setting: mass for setting in settings if (mass := _mass(setting, overlaps)) is not None}
    by_language = by_value(masses, "language").values()
    if all(np.ptp([masses[each] for each in own]) < _VISIBLE for own in by_language):
        return
    series = grouped(masses, lambda each: each.at(["language", SCRIPT]))
    languages, scripts = (list(dict.fromkeys(side)) for side in zip(*series, strict=True))
    figure, (axes,) = panels([""], "% of token mass shared with training languages", settings[0].unit)
    for (language, script), own in series.items():
        ink, number = colour(languages.index(language)), scripts.index(script)
        xs, ys, spread = np.array([[100 * masses[each], each.mean, each.deviation or 0] for each in own]).T
        axes.vlines(xs, ys - spread, ys + spread, color=ink, linewidth=0.6)
        face, label = ink if number % 2 else "white", f"{own[0].first.labels.code(language)}, {script}"
        axes.plot(xs, ys, linestyle="", marker=marker(number), color=ink, mfc=face, label=label)
    add_legend(figure)
    caption = (
        f"{caption_start(settings)}{which} against lexical overlap, with a point for each setting. "
        "Bars: one standard deviation over seeds. Overlap also varies with the vocabulary, so this shows no cause."
    )
    yield Drawing(f"{first.stem}/overlap", caption, figure)


def _mass(setting: SeedGroup, overlaps: Sequence[Overlap]) -> float | None:
    """Return the mean token mass that its language shares with the others that the model was trained on."""
    result = setting.finished[0]
    others = set(result.evidence.leaks) - {result.language} if result.evidence else set()
    found = [
        shared.mass
        for overlap in overlaps
        if result.trial in overlap.trials
        for pair, shared in overlap.shared.items()
        if result.language in pair and others.intersection(pair)
    ]
    return fmean(found) if found else None
