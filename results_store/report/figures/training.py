"""How models were trained: the paper's Figure 2, and learning curves."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np
from matplotlib.ticker import EngFormatter, MaxNLocator

from preprocess.text.languages import in_model_order
from results_store.analysis.results import Result
from results_store.axes.registry import DIRECTION, SCRIPT, axis_of
from results_store.grouping import grouped
from results_store.report.figures.style import Drawing, add_legend, colour, panels, tick_labels
from results_store.report.wording import quoted
from results_store.scoring.scores import metric_label
from results_store.storage.records import ModelRecord, Validation
from results_store.studies.naming import axis_text

_MOST_CURVES, _FEWEST_POINTS, _VISIBLE_SHARE = 4, 3, 0.05
_Trained = Sequence[tuple[Result, ModelRecord]]


def trained(results: Sequence[Result]) -> list[_Trained]:
    """Return, for each experiment, a result and the model of each finished trial that trains."""
    finished = grouped((each for each in results if each.evidence and each.trains), lambda each: each.trial)
    models = {name: (own[-1], _model(own)) for name, own in finished.items()}
    return list(grouped(models.values(), lambda pair: pair[0].experiment).values())


def _model(results: Sequence[Result]) -> ModelRecord:
    """Return the model's record under the trial's language codes, which may have been corrected since its training."""
    assert results[0].evidence
    model, own = results[0].evidence.stored_model.facts(ModelRecord), {each.language for each in results}
    languages = in_model_order(own & results[0].evidence.leaks.keys() or own)  # those that it trained on
    if len(languages) != len(model.shares) or any("→" in name for name in model.shares):
        return model
    return model.model_copy(update={"shares": dict(zip(languages, model.shares.values(), strict=True))})


def sampling(trials: _Trained, sizes: Mapping[str, int]) -> Iterator[Drawing]:
    """Plot each language's share of the corpus, from `sizes`, and of the batches of models that had all the data."""
    trials = [(result, model) for result, model in trials if _has_all_data(result)]
    languages, name = (list(_shares(trials[0][1])), trials[0][0].experiment) if trials else ([], "")
    if len(languages) < 2 or not sizes.keys() >= set(languages):
        return
    total = sum(sizes[language] for language in languages)
    bars = {"corpus": {language: sizes[language] / total for language in languages}}
    bars |= {f"T={axis_text(model.settings['temperature'])}": _shares(model) for _, model in trials}
    if all(abs(shares[each] - bars["corpus"][each]) < _VISIBLE_SHARE for shares in bars.values() for each in languages):
        return
    figure, (axes,) = panels([""], "", "% of training pairs")
    width, places = 0.8 / len(bars), np.arange(len(languages))
    for number, (label, shares) in enumerate(bars.items()):
        heights = [100 * shares[language] for language in languages]
        axes.bar(places + number * width, heights, width, label=label, color=colour(number - 1) if number else "#999")
    axes.set_xticks(places + 0.4 - width / 2, tick_labels([*map(trials[0][0].labels.code, languages)]))
    add_legend(figure)
    caption = f"Each language's share of the corpus, and as the experiment {quoted(name)} samples it."
    yield Drawing(f"{name}/sampling", caption, figure)


def _has_all_data(result: Result) -> bool:
    return all(value == axis_of(key).plain for key, value in result.axes.items() if axis_of(key).selects_data)


def _shares(model: ModelRecord) -> dict[str, float]:
    """Return each language's share of the training pairs, over both directions."""
    ways = grouped(model.shares, lambda name: name.rpartition("→")[2])
    return {language: sum(model.shares[name] for name in own) for language, own in ways.items()}


def learning_curves(trials: _Trained) -> Iterator[Drawing]:
    if all(len(model.curve) < _FEWEST_POINTS for _, model in trials):
        return
    first = trials[0][0]
    swept = [axis for axis in first.axes if len({axis_text(result.axes[axis]) for result, _ in trials}) > 1]
    swept = [axis for axis in swept if axis not in (SCRIPT, DIRECTION)]

    metrics = {model.settings["train"].get("stop_on", "bleu") for _, model in trials}
    metric = metrics.pop() if len(metrics) == 1 else "bleu"

    def score(point: Validation) -> float:
        return point.bleu if metric == "bleu" else point.score

    def title(result: Result, model: ModelRecord) -> str:
        first_line = ", ".join(filter(None, ["+".join(_shares(model)), result.axes.get(SCRIPT)]))
        return "\n".join(filter(None, [first_line, axis_of(DIRECTION).cell(result.axes.get(DIRECTION, ""))]))

    def label(result: Result) -> str:
        return ", ".join(axis_text(result.axes[axis]) for axis in swept)

    def peak(seeds: _Trained) -> float:
        return fmean(max(map(score, model.curve)) for _, model in seeds)

    settings = grouped(trials, lambda pair: label(pair[0]))
    best = sorted(settings, key=lambda key: -peak(settings[key]))[:_MOST_CURVES]
    shown = [key for key in settings if key in best]  # coloured in the grid's order, as in the other figures
    parts = grouped(((result, model) for result, model in trials if label(result) in shown), lambda pair: title(*pair))
    figure, drawn = panels(list(parts), "updates", f"greedy dev {metric_label(metric, first.bleu)}")
    top = 1.05 * max(0.01, *(score(point) for _, model in trials for point in model.curve))
    for axes, part in zip(drawn, parts.values(), strict=True):
        for result, model in part:
            updates, scores = zip(*((point.updates, score(point)) for point in model.curve), strict=True)
            number, mark = shown.index(label(result)), "o" if len(updates) < 15 else ""
            axes.plot(updates, scores, color=colour(number), marker=mark, markersize=2, label=label(result) or "_")
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=MaxNLocator(3))
        axes.set(xlim=(0, 1.05 * max(model.updates for _, model in part)), ylim=(0, top))
    add_legend(figure, ", ".join(axis_of(axis).label for axis in swept))
    some = f" of the {len(shown)} settings best on dev" if len(shown) < len(settings) else ""
    caption = f"Learning curves{some} of the experiment {quoted(first.experiment)}, with a line for each seed."
    yield Drawing(f"{first.experiment}/curves", caption, figure)
