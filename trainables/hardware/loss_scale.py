"""Loss scaling, which keeps small gradients from vanishing in fp16. The rule and its numbers are fairseq's."""

from pydantic import BaseModel

from trainables.errors import TrialError

_SMALLEST = 1e-4
_CALM_BATCHES = 1 << 14


class LossScale(BaseModel):
    value: float = 128
    calm_updates: int = 0
    """The number of updates since the last overflow."""

    def succeeded(self, accumulate: int) -> None:
        self.calm_updates += 1
        if self.calm_updates % max(1, _CALM_BATCHES // accumulate) == 0:
            self.value *= 2

    def overflowed(self) -> None:
        self.value, self.calm_updates = self.value / 2, 0
        if self.value <= _SMALLEST:
            raise TrialError("the gradients overflow fp16 at any scale; lower train.lr, or set train.precision to fp32")
