"""Loss scaling, which keeps small gradients from vanishing in fp16. The rule and its numbers are fairseq's."""

from collections.abc import Iterator

from pydantic import BaseModel

from trainables.errors import TrialError

_SMALLEST = 1e-4
_CALM_BATCHES = 1 << 14
_MOST_SKIPPED = 20


class LossScale(BaseModel):
    value: float = 128
    calm_updates: int = 0
    """The number of updates since the scale last fell."""
    skipped_in_a_row: int = 0

    def tries(self) -> Iterator[float]:
        """The scales to try a batch at, until its gradients no longer overflow."""
        scale = self.value
        while scale > _SMALLEST:
            yield scale
            scale /= 2

    def succeeded(self, scale: float, accumulate: int) -> None:
        self.calm_updates = self.calm_updates + 1 if scale == self.value else 1
        self.value, self.skipped_in_a_row = scale, 0
        if self.calm_updates % max(1, _CALM_BATCHES // accumulate) == 0:
            self.value *= 2

    def skipped(self) -> None:
        self.skipped_in_a_row += 1
        if self.skipped_in_a_row >= _MOST_SKIPPED:
            raise TrialError(
                f"{_MOST_SKIPPED} batches in a row overflow fp16; lower train.lr, or set train.precision to fp32"
            )
