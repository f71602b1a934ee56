"""What a node has, found out without importing torch where that is possible."""

import hashlib
import re
import warnings
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import psutil

EXTRA = {"transformers": (5, 27), "peft": (0, 22)}
"""The libraries of `lexgrid[pretrained]` that compute, with their oldest releases. Many have older ones installed."""
_CUDA_12 = "pip install --force-reinstall torch=={} --index-url https://download.pytorch.org/whl/cu126"


@cache
def lexgrid_build() -> str:
    """A digest of the installed source. Two checkouts may share a version number and still differ."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for package in ("orchestrator", "preprocess", "results_store", "trainables"):
        for path in sorted(path for path in (root / package).rglob("*") if path.suffix in (".py", ".c", ".h")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def extra_problem() -> str | None:
    """Why this node cannot run pretrained models, with the remedy."""
    for name, oldest in EXTRA.items():
        found = next((each.version for each in distributions(name=name)), "")
        if tuple(map(int, re.findall(r"\d+", found))) < oldest:
            has = f"has {name} {found}, which is too old" if found else f"lacks {name}"
            return f'{has} for pretrained models; run there: pip install "lexgrid[pretrained]"'
    return None


def room_for_pretrained() -> tuple[str | None, int]:
    """This node's `extra_problem`, and the bytes of its memory."""
    return extra_problem(), psutil.virtual_memory().total


def has_native_bf16(cuda: bool) -> bool:
    """Whether the hardware has bf16 instructions. Emulated bf16 is slower than fp32."""
    if cuda:
        import torch

        gpus = range(torch.cuda.device_count())
        return bool(gpus) and all(torch.cuda.get_device_capability(gpu) >= (8, 0) for gpu in gpus)
    return not {"avx512_bf16", "amx_bf16"}.isdisjoint(_cpu_words())


def smallest_gpu() -> int:
    """The bytes of memory of this node's smallest GPU."""
    import torch

    return min(torch.cuda.get_device_properties(gpu).total_memory for gpu in range(torch.cuda.device_count()))


def cuda_problem() -> str | None:
    """Why the installed torch cannot compute on this node's GPUs, with the remedy. It opens no CUDA context."""
    import torch

    if not torch.version.cuda and not torch.version.hip:
        return f"torch {torch.__version__} is built without CUDA; for an NVIDIA card, install a CUDA build"
    with warnings.catch_warnings(action="ignore"):  # torch only warns, and at length
        try:
            torch.cuda.init()  # `is_available` may only count the cards, whatever their driver
        except RuntimeError as error:
            return _failed_start(str(error), torch.__version__, str(torch.version.cuda))
        for gpu in range(torch.cuda.device_count() if torch.version.cuda else 0):
            if not _has_kernels(torch.cuda.get_device_capability(gpu), torch.cuda.get_arch_list()):
                return (
                    f"torch {torch.__version__} has no code for the {torch.cuda.get_device_name(gpu)}; install a build "
                    "that has, such as cu126 for a V100 or a P100"
                )
    return None


def _failed_start(error: str, release: str, built_for: str) -> str:
    if not (found := re.search(r"driver .* too old \(found version (\d+)", error)):
        cause = error.partition("\n")[0].partition(". ")[0]
        return f"torch {release} cannot start CUDA ({cause}); check the driver with nvidia-smi"
    major, minor = divmod(int(found[1]) // 10, 100)
    remedy = f", or run `{_CUDA_12.format(release.partition('+')[0])}`" if major == 12 else ""
    return (
        f"the NVIDIA driver serves CUDA {major}.{minor}, and torch {release} is built for CUDA {built_for}; "
        f"update the driver{remedy}"
    )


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
