"""How far a training has come, and whether it should stop."""

from typing import Literal

from pydantic import BaseModel

from results_store.merit import LOWEST_BLEU, rank
from results_store.storage.records import DevScores, Validation
from trainables.settings import Precision, TrainSettings
from trainables.training.loss_scale import LossScale


class History(BaseModel):
    """All of a training's state that is not a tensor."""

    precision: Precision
    updates: int = 0
    position: tuple[int, int] = (0, 0)
    curve: list[Validation] = []
    dev_signature: str = ""
    tokens: int = 0
    tokens_at_validation: int = 0
    train_seconds: float = 0
    validation_seconds: float = 0
    engines: list[str] = []
    loss_scale: LossScale = LossScale()
    counts_matches: bool = False
    """Whether a BLEU needs matching 4-grams to be evidence. A release's checkpoint has validations that did not."""

    def judged_alike(self, scores: DevScores) -> DevScores:
        """New scores under the rule of the earlier ones, or a lucky early BLEU would outrank every later one."""
        return scores if self.counts_matches or scores.bleu < LOWEST_BLEU else scores.model_copy(update={"chrf": None})

    @property
    def best(self) -> Validation | None:
        """The validation with the highest score, and the first in a tie."""
        return max(self.curve, key=lambda point: rank([point.merit]), default=None)

    def leaders(self, count: int) -> list[int]:
        """The updates of this many best validations, `best`'s first."""
        ranked = sorted(self.curve, key=lambda point: rank([point.merit]), reverse=True)
        return [point.updates for point in ranked[:count]]

    def patience_left(self, settings: TrainSettings, every: int) -> int:
        """Validations count once warm-up is over. An extra one at the cap does not, as a higher cap would skip it."""
        since = max(self.best.updates if self.best else 0, settings.warmup)
        return settings.patience - sum(point.updates > since and point.updates % every == 0 for point in self.curve)

    def stopped_by(self, settings: TrainSettings, every: int) -> Literal["patience", "max_updates"] | None:
        if self.patience_left(settings, every) <= 0:
            return "patience"
        return "max_updates" if self.updates >= settings.max_updates else None
