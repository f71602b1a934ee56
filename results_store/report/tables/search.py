"""What `best` and `halving` decided: who stopped where, on which dev scores, and what that saved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from results_store.analysis.mbr_checks import mbr_checks
from results_store.analysis.results import collect_results
from results_store.analysis.seed_groups import SeedGroup, seed_groups
from results_store.grouping import grouped
from results_store.merit import WITHOUT_EVIDENCE
from results_store.report.caveats import mbr_notes, pretrained_warning
from results_store.report.table import DASH, Cell, Line, Section, Table, check_cell
from results_store.report.wording import Aside, counted, listed, quoted, setting_words
from results_store.scoring.scores import metric_label
from results_store.storage.records import ModelSummary
from results_store.storage.workspace import View
from results_store.studies.contests import Contest, Entrant, setting_rank
from results_store.studies.search import Decision, Search
from results_store.studies.study import Study
from results_store.studies.trial import Trial, draws_on_pretrained

_MOST_NAMED = 8


def search_tables(view: View, study: Study, search: Search) -> Iterator[Table]:
    """Yield a table for each experiment's `best` and `halving`, once that has decided something."""
    trials = {trial.name: trial for trial in study.trials}
    by_key = grouped(search.decisions, lambda each: (each.contest.experiment, bool(each.contest.halving)))
    for decisions in by_key.values():
        yield _Decisions(view, study, trials, search, decisions).table()


def skipped_note(experiment: str, study: Study, skipped: Mapping[str, int]) -> list[str]:
    """Say, under a table of its scores, how many of an experiment's trials were skipped."""
    count = sum(trial.experiment == experiment and trial.name in skipped for trial in study.trials)
    note = f"Not shown: {counted(count, 'trial')} that {{}} left out.".format
    return [Aside(note("`best` or `halving`"), note("the search"))] if count else []


class _Decisions:
    def __init__(
        self, view: View, study: Study, trials: Mapping[str, Trial], search: Search, decisions: Sequence[Decision]
    ) -> None:
        self._view, self._trials, self._search, self._decisions = view, trials, search, decisions
        self._groups = list(grouped(decisions, lambda each: each.contest.group).values())
        self._contest, self._rungs = decisions[0].contest, sorted({each.updates or 0 for each in decisions})
        # A rung's score is of greedy search.
        chosen_among = [] if self._contest.halving else [entrant for each in decisions for entrant in each.merits]
        self._on_dev = {entrant: self._dev_settings(study, entrant) for entrant in chosen_among}
        self._checks = mbr_checks(setting for own in self._on_dev.values() for setting in own)

    def table(self) -> Table:
        name, unit = self._contest.experiment, listed([self._unit(own[0].contest) for own in self._groups], "or")
        if self._contest.halving:
            key, title = "halving", f"{name}: where halving stopped each setting"
            shown = f"The best greedy dev {unit} up to each rung"
        else:
            key, title = "best", f"{name}: the choice of parents"
            shown = f"The dev {unit} of each parent setting"
        scores = [f"update {each:,}" if each else f"dev {unit}" for each in self._rungs]
        notes = ["Scores are means over seeds, and none is a test score.", *self._saving(), *self._doubts()]
        judged = (self._trials[name] for each in self._decisions for own in each.merits for name in own.judged)
        general = pretrained_warning(each.experiment for each in judged if draws_on_pretrained(each.model))
        table = Table(
            name=f"{name}/{key}",
            title=title,
            caption=f"{shown} of the experiment {quoted(name)}, and what became of it.",
            label_headings=["setting"],
            columns=[(heading,) for heading in (*scores, *(each.label for each in self._checks), "outcome")],
            sections=[Section(own[0].contest.group, self._lines(own)) for own in self._groups],
            legend="{bold}: went on.",
            notes=[*notes, *mbr_notes(self._checks), *general],
            caveats=general,
        )
        worded = [
            Section(
                self._group_words(own[0].contest),
                [
                    replace(line, labels=[self._words(each.label, each)])
                    for line, each in zip(section.lines, own[0].merits, strict=True)
                ],
            )
            for section, own in zip(table.sections, self._groups, strict=True)
        ]
        return replace(table, worded=replace(table, sections=worded))

    def _words(self, label: str, entrant: Entrant) -> str:
        """Word the axes that a label names."""
        axes = self._trials[entrant.judged[0]].axes
        return setting_words({key: each for key, each in axes.items() if f",{key}=" in f",{label}"})

    def _group_words(self, contest: Contest) -> str:
        languages, _, axes = contest.group.partition("/")
        return " with ".join(filter(None, [languages, self._words(axes, contest.entrants[0])]))

    def _dev_settings(self, study: Study, entrant: Entrant) -> list[SeedGroup]:
        judged, metric = (
            replace(study, trials=[self._trials[name].on_dev() for name in entrant.judged]),
            self._contest.metric,
        )
        return seed_groups(collect_results(self._view, judged, [metric]), metric)

    def _unit(self, contest: Contest) -> str:
        trial = self._trials[contest.entrants[0].judged[0]]
        return contest.metric if contest.metric in trial.variants else metric_label(contest.metric, trial.bleu)

    def _lines(self, decisions: Sequence[Decision]) -> list[Line]:
        by_rung = {each.updates or 0: each for each in decisions}

        def line(entrant: Entrant) -> Line:
            cells = [_score_cell(by_rung.get(rung), entrant) for rung in self._rungs]
            cells += [check_cell(check, self._on_dev[entrant], {}) for check in self._checks]
            return Line([entrant.label], [*cells, self._outcome(entrant, decisions[0].contest)])

        return [*map(line, decisions[0].merits)]

    def _outcome(self, entrant: Entrant, contest: Contest) -> Cell:
        states = {self._search.standing(self._trials[name]).state for name in entrant.at_stake}
        state = next(each for each in ("skipped", "failed", "blocked", "running", "pending", "done") if each in states)
        at = max(map(self._search.stopped_at, entrant.at_stake)) if state == "skipped" else 0
        if contest.best and not any(entrant in each.stopped for each in self._decisions) and state != "blocked":
            return Cell("chosen", data={"outcome": "chosen", "stopped_at": None})
        return Cell(f"stopped at {at:,}" if at else state, data={"outcome": state, "stopped_at": at or None})

    def _saving(self) -> Iterator[str]:
        at_stake = [[name for each in own[0].merits for name in each.at_stake] for own in self._groups]
        skipped = [[*filter(self._search.is_skipped, own)] for own in at_stake]
        counts = f"{sum(map(len, skipped)):,} of {counted(sum(map(len, at_stake)), 'trial')}"
        if not self._contest.halving:
            yield f"{counts} were left out."
            return
        spent, saved = 0, 0.0
        for names, stopped in zip(at_stake, skipped, strict=True):
            models = (self._view.find(self._trials[name].model) for name in names if name not in stopped)
            lengths = [model.facts(ModelSummary).updates for model in models if model]
            if not lengths:
                yield f"{counts} were stopped so far."
                return
            spent += sum(lengths)
            for name in stopped:
                cap = self._trials[name].model.budget() or 0
                whole, reached = min(fmean(lengths), cap), min(self._search.stopped_at(name), cap)
                spent, saved = spent + int(reached), saved + max(0, whole - reached)
        yield (
            f"{counts} were stopped. The search took {spent:,} updates, and saved {saved:,.0f} "
            f"({saved / (spent + saved):.0%}), if they would have run as long as those that finished."
        )

    def _doubts(self) -> Iterator[str]:
        if names := list(dict.fromkeys(name for each in self._decisions for name in each.without_score())):
            more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
            rule = "A setting is judged by its other seeds, and is never stopped without any."
            yield Aside(
                f"No score, as it failed or was not validated there: {'; '.join(names[:_MOST_NAMED])}{more}. {rule}",
                f"A score is missing for {counted(len(names), 'run')}. {rule}",
            )
        merits = [merit for each in self._decisions for seeds in each.merits.values() for merit in filter(None, seeds)]
        if any(each.chrf for each in merits):
            yield f"A BLEU that {WITHOUT_EVIDENCE} counts as 0, and chrF breaks the tie."
        for decision in filter(_is_tied, self._decisions):
            at = f" at update {decision.updates:,}" if decision.updates else ""
            yield f"For {self._group_words(decision.contest)}, settings tied{at}, and the first listed went on."


def _score_cell(decision: Decision | None, entrant: Entrant) -> Cell:
    if not decision or entrant not in decision.merits:
        return Cell(DASH)
    seeds, went_on = decision.merits[entrant], entrant not in decision.stopped
    known = [*filter(None, seeds)]
    mean = fmean(each.score for each in known) if known else None
    chrf = fmean(each.chrf or 0 for each in known) if known and all(each.chrf for each in known) else None
    parts = [] if mean is None else [f"{mean:.2f}"]
    parts += [f"(chrF {chrf:.2f})"] if chrf else []
    parts += [f"({len(known)}/{len(seeds)})"] if len(known) < len(seeds) else []
    scores = [each and each.score for each in seeds]
    data = {"updates": decision.updates, "mean": mean, "scores": scores, "went_on": went_on, "chrf": chrf}
    return Cell(" ".join(parts), bold=went_on and mean is not None, data=data)


def _is_tied(decision: Decision) -> bool:
    ranks = {each: setting_rank(seeds) for each, seeds in decision.merits.items()}
    stopped = {ranks[each] for each in decision.stopped}
    return any(rank in stopped for each, rank in ranks.items() if each not in decision.stopped)
