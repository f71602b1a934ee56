"""What a node has, found out without importing torch where that is possible."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def lexgrid_build() -> str:
    """A digest of the installed source. Two checkouts may share a version number and still differ."""
    root, digest = Path(__file__).parents[1], hashlib.sha256()
    for package in ("orchestrator", "preprocess", "results_store", "trainables"):
        for path in sorted((root / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def has_native_bf16(cuda: bool) -> bool:
    """Emulated bf16 is slower than fp32."""
    if cuda:
        import torch

        gpus = range(torch.cuda.device_count())
        return bool(gpus) and all(torch.cuda.get_device_capability(gpu) >= (8, 0) for gpu in gpus)
    return not {"avx512_bf16", "amx_bf16"}.isdisjoint(_cpu_words())


def is_amd_with_avx512() -> bool:
    return {"AuthenticAMD", "avx512f"} <= _cpu_words()


@cache
def _cpu_words() -> set[str]:
    """Among them the processor's maker and its instruction sets. Linux only."""
    cpu = Path("/proc/cpuinfo")
    return set(cpu.read_text().split()) if cpu.exists() else set()
