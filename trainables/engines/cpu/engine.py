"""The engine for a CPU."""

from collections.abc import Sequence
from functools import cached_property

from torch import Tensor

from trainables.engines.cpu.decoder import InPlaceDecoder
from trainables.engines.cpu.fused import fused_gradients
from trainables.engines.cpu.kernels.build import kernel_problem
from trainables.engines.engine import Batches, Blueprint, Decoder, Gradients, Objective
from trainables.engines.pairs import Ids
from trainables.engines.tuned.batch import source_batch
from trainables.engines.tuned.dropout import Dropout
from trainables.engines.tuned.engine import TunedEngine
from trainables.engines.tuned.forward import Forward
from trainables.hardware.device import Device


class CpuEngine(TunedEngine):
    @classmethod
    def problem(cls, blueprint: Blueprint, device: Device) -> str | None:
        if device.is_cuda or device.precision == "fp16":
            return "it runs only on a CPU, in fp32 or bf16"
        return super().problem(blueprint, device)

    def gradients(self, batches: Batches, objective: Objective) -> tuple[Tensor, Gradients]:
        if not self._has_kernels:
            return super().gradients(batches, objective)
        tag, dropout = self.blueprint.first_tag, Dropout(objective.seeds)
        return fused_gradients(self.network, batches, tag, dropout, objective.smoothing, self.device.dtype)

    def decoder(self, sources: Sequence[Ids], tag: int, beam: int, steps: int) -> Decoder:
        return InPlaceDecoder(Forward(self.network), source_batch(sources, tag))

    @cached_property
    def _has_kernels(self) -> bool:
        """Asking builds them, which a program that only translates is spared."""
        if problem := kernel_problem(self.device.precision == "bf16"):
            self.log(f"training more slowly, as {problem}")  # the launch warns of it, once a node
        return not problem
