"""What a node has, found out without importing torch where that is possible."""

import hashlib
import os
import re
import warnings
from functools import cache
from pathlib import Path

UNTRIED_CUDA = "LEXGRID_UNTRIED_CUDA"


@cache
def lexgrid_build() -> str:
    """A digest of the installed source. Two checkouts may share a version number and still differ."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for package in ("orchestrator", "preprocess", "results_store", "trainables"):
        for path in sorted(path for path in (root / package).rglob("*") if path.suffix in (".py", ".c", ".h")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def has_native_bf16(cuda: bool) -> bool:
    """Whether the hardware has bf16 instructions. Emulated bf16 is slower than fp32."""
    if cuda:
        import torch

        gpus = range(torch.cuda.device_count())
        return bool(gpus) and all(torch.cuda.get_device_capability(gpu) >= (8, 0) for gpu in gpus)
    return not {"avx512_bf16", "amx_bf16"}.isdisjoint(_cpu_words())


def runs_untried_cuda() -> bool:
    """Whether to use the optimisations that have yet to run on a GPU. `make bench-cuda` tries them."""
    return os.environ.get(UNTRIED_CUDA) == "1"


def cuda_problem() -> str | None:
    """Why the installed torch cannot compute on this node's GPUs, with the remedy. It opens no CUDA context."""
    import torch

    if not torch.version.cuda and not torch.version.hip:
        return f"torch {torch.__version__} is built without CUDA; for an NVIDIA card, install a CUDA build"
    with warnings.catch_warnings(action="ignore"):  # torch only warns, and at length
        if not torch.cuda.is_available():
            return f"torch {torch.__version__} finds no CUDA; update the driver, or install a build for an older CUDA"
        for gpu in range(torch.cuda.device_count() if torch.version.cuda else 0):
            if not _has_kernels(torch.cuda.get_device_capability(gpu), torch.cuda.get_arch_list()):
                return (
                    f"torch {torch.__version__} has no code for the {torch.cuda.get_device_name(gpu)}; install a build "
                    "that has, such as cu126 for a V100 or a P100"
                )
    return None


def _has_kernels(capability: tuple[int, int], built: list[str]) -> bool:
    """Whether torch has code for a card. `sm` serves later cards of its generation, and `compute` all later ones."""
    forms = (found.groups() for name in built if (found := re.match(r"(sm|compute)_(\d+)(\d)", name)))
    return any(
        (int(major), int(minor)) <= capability and (form == "compute" or int(major) == capability[0])
        for form, major, minor in forms
    )


def is_amd_with_avx512() -> bool:
    return {"AuthenticAMD", "avx512f"} <= _cpu_words()


def instruction_sets() -> list[str]:
    """The lower-case words that describe the processor. They hold its instruction sets, and not its varying clock."""
    return sorted(word for word in _cpu_words() if word[0].islower())


@cache
def _cpu_words() -> set[str]:
    """The words of Linux's description of the processor, among them its maker and its instruction sets."""
    cpu = Path("/proc/cpuinfo")
    return set(cpu.read_text().split()) if cpu.exists() else set()
