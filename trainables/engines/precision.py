"""What `train.precision: auto` comes to. It follows from the processor and the model, never from a timing."""

from collections.abc import Mapping
from dataclasses import dataclass

from trainables.engines.cpu.kernels.build import kernel_problem
from trainables.hardware.node import cuda_problem, has_native_bf16, smallest_gpu
from trainables.settings import Precision

_NARROWEST_WITH_KERNELS, _NARROWEST_WITHOUT = 128, 512
"""The least `dim` that gains from bf16 on a CPU. Without kernels, each batch has a new shape and each matmul a cast.

Both rest on timings of single matmuls with AMX.
"""


@dataclass(frozen=True)
class Ability:
    """What one node can compute, on its GPUs or on its CPU."""

    problem: str | None
    has_bf16: bool
    kernel_problem: str | None
    gpu_memory: float = 0
    """The bytes of its smallest GPU."""


def ability_here(cuda: bool) -> Ability:
    if not cuda:
        return Ability(None, has_bf16 := has_native_bf16(cuda), kernel_problem(has_bf16))
    if problem := cuda_problem():
        return Ability(problem, False, None)
    return Ability(None, has_native_bf16(cuda), None, smallest_gpu())


def automatic(nodes: Mapping[str, Ability], cuda: bool, dim: int, tuned: bool) -> tuple[Precision, str]:
    """Choose the precision for a model of this width that any of these nodes may train, and say why."""
    if lacking := [name for name, ability in nodes.items() if not ability.has_bf16]:
        return "fp16" if cuda else "fp32", f", as {lacking[0]} has no native bf16"
    has_kernels = tuned and not any(ability.kernel_problem for ability in nodes.values())
    narrowest = _NARROWEST_WITH_KERNELS if has_kernels else _NARROWEST_WITHOUT
    if cuda or dim >= narrowest:
        return "bf16", ""
    return "fp32", f" where model.dim is under {narrowest}, as bf16 is no faster there"
