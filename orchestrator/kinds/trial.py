"""A trial as a kind plans it, with all that is needed to run it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from orchestrator.grid.schema import Settings
from results_store.storage.step import Step
from results_store.studies.trial import Trial, root_of
from trainables.pretrained.steps import Pretrained
from trainables.steps import Analysing, LanguagePair, Model, Training


@dataclass(frozen=True, eq=False, kw_only=True)
class PlannedTrial(Trial):
    model: Model
    analysis: Analysing | None = None
    settings: Settings
    script: str
    corpora: Mapping[str, Step]
    """The cleaned training data of every language that the model has seen."""
    alike_scripts: tuple[str, ...] = ()
    """The grid's other scripts, in which this trial was omitted because it would be the same."""
    stands_in: bool = False
    """Whether this is a parent as seen in one of those scripts, and no trial of its own."""
    direction: str
    """The value of its `direction` axis, or of its parent's, also where the grid does not write one."""
    first_member: "PlannedTrial | None" = None
    """For an ensemble, the first of its `members`."""

    @property
    def template(self) -> "PlannedTrial":
        """The trial whose data, script and vocabulary a student takes: itself, or an ensemble's first member."""
        return self.first_member.template if self.first_member else self

    @property
    def pretrained(self) -> Pretrained | None:
        """The pretrained model that its `template` is, or fine-tunes."""
        found = root_of(self.template.model)
        return found if isinstance(found, Pretrained) else None

    @property
    def pairs(self) -> tuple[LanguagePair, ...]:
        """What its `template` was last trained on. A pretrained model as it is has nothing."""
        return self.training.pairs if isinstance(self.template.model, Training) else ()

    @property
    def training(self) -> Training:
        """The training of its `template`."""
        model = self.template.model
        assert isinstance(model, Training)
        return model


def with_models(trials: Iterable[Trial]) -> list[PlannedTrial]:
    """All but other systems' translations."""
    return [trial for trial in trials if isinstance(trial, PlannedTrial)]
