"""Compiling the kernels for this node's processor, once. It needs no torch, so a launch can ask for them cheaply."""

import ctypes
import hashlib
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from preprocess.ingest.downloads import cache_folder
from trainables.hardware.node import instruction_sets

_FOLDER = Path(__file__).parent
_FLAGS = (
    *("-O3", "-shared", "-fPIC", "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"),
    "-fopenmp-simd" if sys.platform == "darwin" else "-fopenmp",
    # What lets sums and maxima vectorise. All of -ffast-math would also change how the whole process rounds.
    *("-fassociative-math", "-ffinite-math-only", "-fno-signed-zeros", "-fno-trapping-math", "-fno-math-errno"),
)


@cache
def library(bf16: bool) -> ctypes.CDLL:
    """Load the kernels, and compile them first if need be. Raise OSError if either fails."""
    command = [*shlex.split(os.environ.get("CC") or "cc"), *_FLAGS, *(["-DBF16"] if bf16 else [])]
    sources = [path.read_text() for path in sorted(_FOLDER.glob("*.[ch]"))]
    identity = repr([command, sources, instruction_sets(), platform.platform()])  # nodes may share their cache
    path = cache_folder() / "kernels" / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.so"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            built = Path(scratch, path.name)
            done = subprocess.run([*command, "-o", built, *sorted(_FOLDER.glob("*.c")), "-lm"], capture_output=True)
            if done.returncode:
                first_line = done.stderr.decode(errors="replace").partition("\n")[0]
                raise OSError(f"{command[0]} failed: {first_line}")
            built.replace(path)
    loaded = ctypes.CDLL(str(path))
    loaded.keep_freed_memory()
    return loaded


@cache
def kernel_problem(bf16: bool) -> str | None:
    """Say why this node cannot use the kernels, with the remedy, or return None if it can."""
    try:
        library(bf16)
    except OSError as error:
        return f"the CPU kernels cannot be built ({error}); install gcc, or name a C compiler in CC"
    return None
