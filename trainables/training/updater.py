"""One update: an engine's gradients, and the optimiser's step."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from results_store.storage.runs import WARNING
from trainables.engines.engine import Batches, Engine, Gradients, Objective
from trainables.engines.pairs import target_tokens
from trainables.hardware.memory import is_shortage
from trainables.settings import TrainSettings
from trainables.training.loss_scale import LossScale
from trainables.training.optimisers.adam import Adam
from trainables.training.optimisers.muon import Muon

_STREAM = 2  # of random numbers; the sampler has 0, 1, 3 and 4


def _optimiser(engine: Engine, settings: TrainSettings) -> Adam:
    names, parameters = zip(*engine.network.named_parameters(), strict=True)
    if settings.optimiser == "adam":
        return Adam(parameters, settings)
    matrices = {
        place for place, name in enumerate(names) if name not in engine.by_token and parameters[place].ndim == 2
    }
    return Muon(parameters, settings, matrices)


class Updater:
    def __init__(self, engine: Engine, settings: TrainSettings, seed: int, loss_scale: LossScale) -> None:
        """In fp16, updates keep `loss_scale` up to date."""
        self.engine, self._settings, self._seed, self.loss_scale = engine, settings, seed, loss_scale
        self.optimiser = _optimiser(engine, settings)
        self.parts = 1
        """The number of parts into which each batch is split, to fit the memory."""

    def update(self, batches: Batches, done: int) -> Tensor | None:
        """Make update number `done + 1`, or return None if these batches overflow fp16 and are skipped.

        The summed loss stays on the device, so that nothing waits for it.
        """
        tokens = sum(map(target_tokens, batches))
        if self.engine.device.precision != "fp16":
            loss, gradients = self.gradients(batches, done)
            self.optimiser.step(gradients, tokens, done)
            return loss
        for scale in self.loss_scale.tries():  # fairseq drops what a lower scale would mend, and so changes the order
            loss, gradients = self.gradients(batches, done, scale)
            if _are_finite([loss, *gradients]):
                self.optimiser.step(gradients, tokens * scale, done)
                self.loss_scale.succeeded(scale, self._settings.accumulate)
                return loss
            if not loss.isfinite():  # no scale mends the forward pass
                break
        self.loss_scale.skipped()
        self.engine.log(f"skipping a batch before update {done + 1}, as it overflows fp16")
        return None

    def gradients(self, batches: Batches, done: int, scale: float = 1) -> tuple[Tensor, Gradients]:
        """The loss and its gradients, summed over the batches. Short of memory, it goes on in smaller parts."""
        while True:
            parts = [pairs[part :: self.parts] for pairs in batches for part in range(min(self.parts, len(pairs)))]
            try:
                return self.engine.gradients(parts, Objective(self._settings.label_smoothing, self._seeds(done), scale))
            except Exception as error:
                if not is_shortage(error) or self.parts >= max(map(len, batches)):
                    raise
            # Outside the handler, whose traceback holds on to the memory.
            self.parts *= 2
            self.engine.log(f"{WARNING}out of memory; splitting each batch in {self.parts}, which is much slower")
            self.engine.device.release_memory()

    def _seeds(self, done: int) -> np.random.SeedSequence:
        """Seed torch, so that an update's random numbers follow from the seed and its number alone."""
        seeds = np.random.SeedSequence([self._seed, _STREAM, done])
        torch.default_generator.manual_seed(int(np.random.SFC64(seeds).random_raw()))
        if self.engine.device.is_cuda:
            torch.cuda.manual_seed(int(seeds.generate_state(1)[0]))
        return seeds


def _are_finite(tensors: Sequence[Tensor | None]) -> bool:
    return bool(torch.stack(torch._foreach_norm([each for each in tensors if each is not None])).isfinite().all())
