"""Where and in what precision a trial computes."""

import os
import platform
import resource
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from importlib.metadata import distributions

import psutil
import torch
from torch import dtype

from results_store.storage.records import Machine
from trainables.errors import TrialError
from trainables.hardware.memory import SMALLER_MODEL
from trainables.hardware.node import EXTRA, cuda_problem
from trainables.settings import Precision

CPU = torch.device("cpu")
_DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}
_LIBRARIES = ("lexgrid", "torch", "ve_fairseq", "fairseq_fixed", "sentencepiece", "sacrebleu", "numpy", "ray")
_ONEDNN_CACHES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")  # its own, and torch's around it
ONEDNN_SHAPES = 256  # holds all that a training in bf16 has, and the default of 1,024 doubles a small trial's memory
_SEARCH_BYTES, _SEARCH_SHARE = 6e9, 0.3  # the second is of the trial's memory
_CONTEXT_BYTES = 1e9  # what a process takes of a GPU beside torch's allocator: CUDA's code, and recorded graphs


@dataclass(frozen=True)
class Device:
    torch: torch.device
    precision: Precision
    graphs: bool = False
    """Whether to train with CUDA graphs."""
    engine: str = "auto"
    """The value of `resources.engine`."""

    @property
    def is_cuda(self) -> bool:
        return self.torch.type == "cuda"

    @property
    def dtype(self) -> dtype:
        return _DTYPES[self.precision]

    @property
    def memory(self) -> float:
        """The bytes that this process may use there."""
        if not self.is_cuda:
            return psutil.virtual_memory().total
        total = torch.cuda.get_device_properties().total_memory
        return min(torch.cuda.get_per_process_memory_fraction() * total, total - _CONTEXT_BYTES)

    @property
    def room_for_search(self) -> float:
        """The bytes of a GPU that the caches and logits of one search may take."""
        return min(_SEARCH_BYTES, _SEARCH_SHARE * self.memory)

    def has_its_memory(self) -> bool:
        """Whether a GPU has room for all of this process's share, so that no other process is to blame for a lack."""
        return self.is_cuda and torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() >= self.memory

    def lack(self, smaller: str = SMALLER_MODEL) -> str:
        """Say how much memory there is, and what to do about a model that needs more."""
        if self.is_cuda and torch.cuda.get_per_process_memory_fraction() >= 1:
            return f"the GPU has {self.memory / 1e9:.1f} GB; {smaller}"
        if self.is_cuda:
            return f"its share of the GPU has {self.memory / 1e9:.1f} GB; raise resources.gpu, or {smaller}"
        return f"the machine has {self.memory / 1e9:.1f} GB; {smaller}"

    def release_memory(self) -> None:
        """Give a GPU's unused memory back, since no other process can take it from this one's cache."""
        if self.is_cuda:
            torch.cuda.empty_cache()

    def for_search(self) -> "Device":
        """A search has a new number of rows at every step, which costs a CPU more in bf16 than the matmuls save."""
        return self if self.is_cuda else replace(self, precision="fp32")

    def autocast(self) -> AbstractContextManager[object]:
        if self.precision == "fp32":
            return torch.autocast(self.torch.type, enabled=False)
        return torch.autocast(self.torch.type, self.dtype)

    def describe(self, engine: str) -> Machine:
        libraries = (*_LIBRARIES, *(EXTRA if "transformers" in engine.split("+") else ()))
        versions = {name: found.version for name in libraries for found in distributions(name=name)}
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


def open_device(*, gpu: float, threads: int) -> torch.device:
    """`gpu` is the share of a GPU's memory that this process is held to. With 0 it opens the CPU."""
    torch.set_num_threads(threads)
    os.environ["RAYON_NUM_THREADS"] = str(threads)  # fastchrf would take every core
    for name in _ONEDNN_CACHES:
        os.environ.setdefault(name, str(ONEDNN_SHAPES))
    if not gpu:
        return CPU
    if problem := cuda_problem():
        raise TrialError(f"a GPU is reserved, but on {platform.node()} {problem}, or set resources.gpu to 0")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, and decoding has thousands
    if gpu < 1:
        total = torch.cuda.get_device_properties().total_memory
        torch.cuda.set_per_process_memory_fraction(max(gpu / 2, gpu - _CONTEXT_BYTES / total))
    return torch.device("cuda")
