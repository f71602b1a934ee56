"""The parts of a trial, each by itself, to find where a whole one's time goes."""

import json
from collections.abc import Callable
from dataclasses import replace

from benchmarks.cuda.study import QUICK, TINY
from benchmarks.decoding import compare_decoding
from benchmarks.support.measuring import Bench
from benchmarks.support.without_ray import assignment_of, finish
from benchmarks.training import BareUpdates
from trainables.hardware.device import Device, open_device
from trainables.hardware.node import has_native_bf16
from trainables.settings import Precision


def run(bench: Bench) -> None:
    """Bare updates and decoding of the paper's model, without Ray."""
    cuda = not bench.rehearsal
    gpu, tiny = open_device(gpu=cuda, threads=1), [f"{key}={json.dumps(value)}" for key, value in TINY.items()]
    bare = BareUpdates(bench, [f"train={json.dumps(QUICK)}", "train.max_updates=1000", *([] if cuda else tiny)])
    data = bare.binarised(copies=4)
    native: Precision = "bf16" if has_native_bf16(cuda) else "fp16" if cuda else "fp32"

    def own(precision: Precision, updates: int, graphs: bool = cuda, engine: str = "auto") -> Callable[[], float]:
        return lambda: bare.own_rate(Device(gpu, precision, graphs, engine), updates // 2, updates).updates

    half = ["--fp16", "--fp16-init-scale", "4"] if cuda else ["--cpu"]
    sides = {
        "fairseq-train --fp16": lambda: bare.stock_rate(data, half, 25, 2).updates,
        f"lexgrid {native}, fairseq engine": own(native, 20, graphs=False, engine="fairseq"),
        f"lexgrid {native}, no graphs": own(native, 20, graphs=False),
        **{f"lexgrid {precision}": own(precision, 200) for precision in (native, "fp16", "fp32")},
    }
    bench.compare("updates/s", sides, lower_is_better=False)
    bare.print_share(fastest := Device(gpu, native, graphs=cuda), bare.own_tokens(fastest, 100, 200))
    finish(replace(assignment_of(bare.trial, bare.workspace, ["bleu"]), gpu=cuda, precision=native))
    compare_decoding(bench, bare.workspace.view(), bare.trial, gpu)
