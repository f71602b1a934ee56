"""Why a trial that an earlier launch finished is to run again."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from orchestrator.data.corpus_steps import Cleaned, HeldOut, Staged
from orchestrator.data.leak_steps import DevApart, SplitOff, TrainingApart
from orchestrator.data.pretrained.file_steps import Pin
from orchestrator.data.pretrained.token_steps import FittedVocabulary
from orchestrator.kinds.trial import PlannedTrial
from preprocess.ingest.staging import FLAWS
from results_store.storage.checkpoints import Checkpoints, courses, update_reached
from results_store.storage.step import PRETRAINED, Step, members
from results_store.storage.workspace import View, fingerprint, unbudgeted
from results_store.studies.launches import launches
from results_store.studies.trial import Lineage, Trial
from trainables.pretrained.steps import Pretrained

_LEAK_ROLES = ("own_sets", "reserved_sets", "sets")
_GUIDE_ROLES = ("own_dev", "other_devs")
_ADDED_STEPS = {"pairs": "data.pairs", "extend": "tokeniser.extend"}
"""Settings that put a step of their own between a model and its data, by their names there and in a grid."""
_GRID_NAMES = {
    **_ADDED_STEPS,
    **{key: f"tokeniser.{key}" for key in ("type", "auto_factor")},
    **{f"naming.{key}": key for key in ("codes", "prompt")},
}
_DECISIVE = ("model.", "train.", "lora.", "tokeniser.sampling")
"""Settings that restart a training, whatever its data comes to."""


class _Cause(NamedTuple):
    text: str
    way_out: str = ""
    leak: str = ""
    """What the earlier model saw, or was chosen by, and must not have."""


def changes(view: View, trials: Sequence[PlannedTrial], origin: str | None = None) -> dict[str, str]:
    """By the name of each such trial: what it will do, and what differs. Launches of the file `origin` count first."""
    before = _last_finished(view, {trial.name for trial in trials if trial.first_missing(view)}, origin)
    found: dict[str, str] = {}
    differences, lineage = _Differences(view.workspace.view()), Lineage(trials if before else ())
    for trial in trials:
        if old := before.get(trial.name):
            trained = {step: maker for step, maker in lineage.borrowed(trial).items() if step.kind != PRETRAINED}
            if any(maker in found and not view.find(step) for step, maker in trained.items()):
                found[trial.name] = "restarts, after its parent"
            else:
                found[trial.name] = _change(view, old, trial, differences)
    return found


def waiting_checkpoints(view: View, trials: Sequence[PlannedTrial]) -> dict[str, int]:
    """By the name of each trial that has one: the update that its training continues from."""
    begun = courses(view.workspace)
    untrained = (trial for trial in trials if begun and trial.trains and not view.find(trial.model))
    return {
        trial.name: reached
        for trial in untrained
        if (recipe := view.recipe(trial.model)) and fingerprint(unbudgeted(recipe)) in begun
        if (reached := Checkpoints(view.workspace, recipe).reached())
    }


def _last_finished(view: View, names: set[str], origin: str | None) -> dict[str, Trial]:
    own: dict[str, Trial] = {}
    others: dict[str, Trial] = {}
    for study in launches(view.workspace) if names else ():
        found = own if study.origin == origin else others
        wanted = (trial for trial in study.trials if trial.name in names and trial.name not in found)
        found.update({trial.name: trial for trial in wanted if not trial.first_missing(view)})
        if len(own) == len(names):
            break
    return others | own


def _change(view: View, old: Trial, new: PlannedTrial, differences: "_Differences") -> str:
    if view.find(new.model):
        was, now = _results(old), _results(new)
        causes = {cause for key in was.keys() & now.keys() for cause in differences.between(was[key], now[key])}
        added = ", ".join(sorted({name for name, *_ in now.keys() - was.keys()}))
        news = [f"{_listed(causes)} changed"] if causes else []
        news += [f"{added} is new"] if added else []
        return f"only evaluates: {'; '.join(news) or 'a test set changed'}"
    if new.members:
        is_same = old.model.settings().get("method") == new.model.settings()["method"]
        return "translates again unless its members come out the same" if is_same else "only evaluates: method changed"
    causes, recipe = differences.between(old.model, new.model), view.recipe(new.model)
    if new.model.kind == PRETRAINED:
        return f"translates again what this affects: {_listed(causes) or 'the checkpoint'} changed"
    reached = update_reached(view, new.model)
    action = f"continues from update {reached}" if reached else "restarts"
    is_sure = any(cause.leak or cause.text.startswith(_DECISIVE) for cause in causes)
    if not recipe and not is_sure:
        action = "restarts unless its prepared data comes out the same"
    notes = sorted({cause.leak for cause in causes} - {""}) + sorted({cause.way_out for cause in causes} - {""})
    return "; ".join([f"{action}: {_listed(causes) or 'its data'} changed", *notes])


def _results(trial: Trial) -> dict[tuple[Any, ...], Step]:
    """All but its model. A key starts with the words for it."""
    found: dict[tuple[Any, ...], Step | None] = {("the analysis",): trial.analysis}
    for each in trial.evaluations:
        found["the dev set", each.direction] = each.dev
        found[f"the test set {each.test_set}", each.direction] = each.test
    return {key: step for key, step in found.items() if step}


def _listed(causes: set[_Cause]) -> str:
    return ", ".join(sorted({cause.text for cause in causes}))


class _Differences:
    def __init__(self, view: View) -> None:
        self._view = view
        self._known: dict[tuple[Step, Step], set[_Cause]] = {}

    def between(self, old: Step, new: Step) -> set[_Cause]:
        """The settings that differ, here or in what these are made from."""
        if (old, new) not in self._known:
            self._known[old, new] = set(self._find(old, new))
        return self._known[old, new]

    def _find(self, old: Step, new: Step) -> Iterator[_Cause]:
        if self._content(old) == self._content(new):
            return
        was, now = dict(_flat(old.settings())), dict(_flat(new.settings()))
        if added := (was.keys() ^ now.keys()) & _ADDED_STEPS.keys():
            yield from (_Cause(_ADDED_STEPS[key]) for key in added)
            return
        if "apart" in was or "apart" in now:
            yield from self._apart(old, new)
            return
        if old.kind != new.kind:
            return
        if old.kind == "staged":
            yield self._source([old], [new])
            return
        if isinstance(new, Pin):
            yield _Cause("the checkpoint's folder" if new.folder else "revision")
            return
        if isinstance(new, Pretrained):
            yield from (_Cause(key) for key, value in new.settings().items() if value != old.settings()[key])
            was = now
        if isinstance(new, FittedVocabulary):  # its settings follow from its corpora and the pretrained model's
            was = now
        if isinstance(new, SplitOff):
            was, now = ({key: each[key] for key in each if key in ("size", "target")} for each in (was, now))
            if "sets" not in old.inputs() and (count := self._leaked(new)):
                yield _Cause("the dev set", leak=f"{count:,} of {new.language}'s dev pairs were in a test set")
        is_stricter = was.get("clean.leaks") != now.get("clean.leaks")
        if isinstance(new, Cleaned) and is_stricter and (count := self._leaked(new) - self._leaked(old)) > 0:
            how = "in its dev or test sets but for case, spacing or punctuation"
            yield _Cause("clean.leaks", leak=f"{count:,} of {new.language}'s training pairs were {how}")
        if isinstance(new, Cleaned) and was.get(key := "clean.detokenise") != now.get(key):
            if count := self._detokenised(new):
                kept = f"to keep the model, set {key}: false"
                yield _Cause(key, kept, f"{count:,} lines of {new.language}'s training pairs were tokenised")
            elif self._view.find(new) and not self._detokenised(old):
                was[key] = now[key] = None
        differing = (key for key in was.keys() | now.keys() if was.get(key) != now.get(key))
        yield from (_Cause(_GRID_NAMES.get(key, key)) for key in differing)
        if old.budget() != new.budget():
            yield _Cause("train.max_updates")
        for role, group in new.inputs().items():
            earlier = members(old.inputs().get(role, ()))
            if not isinstance(group, frozenset):
                if role == "staged" and len(earlier) != len(members(group)):
                    yield _Cause("a source")
                for pair in zip(earlier, members(group), strict=False):
                    yield from self.between(*pair)
            elif role in _LEAK_ROLES:
                yield from self._leak_sets(earlier, group) if role in old.inputs() else ()
            elif role not in _GUIDE_ROLES and {*map(self._content, earlier)} != {*map(self._content, group)}:
                yield self._source(earlier, group)

    def _source(self, old: Iterable[Step], new: Iterable[Step]) -> _Cause:
        """With the flaws that are now left out of it, and were not."""
        found = ((why, self._dropped(why, *new) - self._dropped(why, *old)) for why in FLAWS)
        flaws = ", ".join(f"{count:,} {why}" for why, count in found if count > 0)
        return _Cause("a source", leak=f"its flawed pairs are now dropped ({flaws})" if flaws else "")

    def _apart(self, old: Step, new: Step) -> Iterator[_Cause]:
        """One of the two, or both, is kept apart from some sets."""
        earlier, later, dropped = list[Step](), set[Step](), 0
        while "apart" in old.settings():
            earlier, dropped = [*earlier, *members(old.inputs()["sets"])], dropped + self._leaked(old)
            (old,) = members(old.inputs()["corpus"])
        last, count = new, 0
        while isinstance(new, DevApart | TrainingApart):
            later, count, new = later | new.sets, count + self._leaked(new), new.corpus
        yield from self.between(old, new)
        if count > dropped and isinstance(last, DevApart):
            yield _Cause("the dev set", leak=f"{count - dropped:,} of {last.language}'s dev pairs were in a test set")
        elif count > dropped and isinstance(last, TrainingApart):
            where = "in the dev or test sets of another language that it, or a child of it, is tested on"
            yield _Cause(
                "the training data", leak=f"{count - dropped:,} of {last.language}'s training pairs were {where}"
            )
        elif count < dropped or not self._view.find(last):
            yield from self._leak_sets(earlier, frozenset(later))

    def _leaked(self, step: Step) -> int:
        return self._dropped("leaked", step)

    def _detokenised(self, step: Step) -> int:
        by_source = found.manifest.facts.get("detokenised", {}) if (found := self._view.find(step)) else {}
        return sum(sum(counts.values()) for counts in by_source.values())

    def _dropped(self, reason: str, *steps: Step) -> int:
        found = filter(None, map(self._view.find, steps))
        return sum(each.manifest.facts.get("dropped", {}).get(reason, 0) for each in found)

    def _leak_sets(self, old: Sequence[Step], new: frozenset[Step]) -> Iterator[_Cause]:
        """The held-out sets that are new or gone, and so drop other training pairs as leaks."""
        earlier = {self._content(raw) for step in old for raw in members(step.inputs()["staged"])}
        added = [step for step in new if isinstance(step, HeldOut) and self._content(step.staged) not in earlier]
        for step in added:
            if isinstance(step.staged, SplitOff):
                yield _Cause(f"the pairs dropped as leaks of the holdout of {step.language}")
            elif isinstance(step.staged, Staged):
                is_further = step.staged.reading.split == "test" and len(new) - len(added) >= len(old)
                way_out = f"to keep the model, give {step.staged.key} `exclude_leaks: false`" if is_further else ""
                yield _Cause(f"the pairs dropped as leaks of {step.staged.key}", way_out)
        if len(new) < len(old) and not added:
            yield _Cause("the pairs dropped as leaks of a set that is gone")

    def _content(self, step: Step) -> object:
        """A step that is yet to be made equals no other."""
        artifact = self._view.find(step)
        return artifact.digest if artifact else step


def _flat(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from (
            ((f"{key}.{name}", each) for name, each in value.items()) if isinstance(value, dict) else [(key, value)]
        )
