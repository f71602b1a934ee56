"""Where and in what precision a trial computes."""

import os
import platform
import resource
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.metadata import distributions

import torch

from results_store.storage.records import Machine
from trainables.errors import TrialError
from trainables.hardware.node import cuda_problem
from trainables.settings import Engine, Precision

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}
_LIBRARIES = ("lexgrid", "torch", "ve_fairseq", "fairseq_fixed", "sentencepiece", "sacrebleu", "numpy", "ray")
_ONEDNN_CACHES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")  # its own, and torch's around it
ONEDNN_SHAPES = 256  # holds all that a training in bf16 has, and the default of 1,024 doubles a small trial's memory


@dataclass(frozen=True)
class Device:
    torch: torch.device
    precision: Precision
    graphs: bool = False
    """Whether to train with CUDA graphs."""
    engine: Engine = "auto"

    @property
    def is_cuda(self) -> bool:
        return self.torch.type == "cuda"

    def autocast(self) -> AbstractContextManager[object]:
        if self.precision == "fp32":
            return torch.autocast(self.torch.type, enabled=False)
        return torch.autocast(self.torch.type, DTYPES[self.precision])

    def describe(self, engine: str) -> Machine:
        versions = {name: found.version for name in _LIBRARIES for found in distributions(name=name)}
        cpu = f"cpu ({platform.machine()}, {torch.backends.cpu.get_cpu_capability()})"
        return Machine(
            device=torch.cuda.get_device_name() if self.is_cuda else cpu,
            threads=torch.get_num_threads(),
            precision=self.precision,
            versions={"python": platform.python_version(), **versions},
            engine=engine,
        )


def peak_memory(device: torch.device) -> str:
    """Say how much memory this process has needed so far, for those who choose how many trials share a machine."""
    if device.type == "cuda":
        return f"at most {torch.cuda.max_memory_reserved() / 1e9:.1f} GB of the GPU's memory were reserved"
    unit = 1 if platform.system() == "Darwin" else 1024
    return f"at most {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.1f} GB of memory were in use"


def open_device(*, cuda: bool, threads: int) -> torch.device:
    torch.set_num_threads(threads)
    for name in _ONEDNN_CACHES:
        os.environ.setdefault(name, str(ONEDNN_SHAPES))
    if cuda and (problem := cuda_problem()):
        raise TrialError(f"a GPU is reserved, but on {platform.node()} {problem}, or set resources.gpu to 0")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, and decoding has thousands
    return torch.device("cuda" if cuda else "cpu")
