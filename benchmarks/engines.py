"""Each engine's updates against those of the next simpler one, on one core. A path that gains under 1.3x is to go."""

from functools import partial

from benchmarks.support.measuring import Bench
from benchmarks.training import BareUpdates
from trainables.hardware.device import Device, open_device
from trainables.hardware.node import has_native_bf16
from trainables.settings import Precision

_NARROW = "model={layers: 2, heads: 4, attention_dropout: 0, share_embeddings: true}", "train.accumulate=1"
_TINY = "model={dim: 64, ffn: 128, dropout: 0}", "train.batch_tokens=768", "experiments.news.grid.vocab=[char]"
_SMALL = "model={dim: 128, ffn: 384, dropout: 0.1}", "train.optimiser=muon"
_MODELS = {"quickstart": ([*_NARROW, *_TINY], 100), "low-resource": ([*_NARROW, *_SMALL], 20), "paper": ([], 2)}
"""The settings of each model, and the number of updates that are timed."""


def run(bench: Bench) -> None:
    cpu = open_device(gpu=0, threads=1)
    precisions: list[Precision] = ["fp32", "bf16"] if has_native_bf16(cuda=False) else ["fp32"]
    for model, (overrides, count) in _MODELS.items():
        updates = BareUpdates(bench, overrides)
        for precision in precisions:
            print(f"the model of {model}, in {precision}")
            sides = {
                engine: partial(updates.own_tokens, Device(cpu, precision, engine=engine), count // 2, count)
                for engine in ("tuned", "cpu", "fairseq")
            }
            bench.compare("target tokens/s", sides, lower_is_better=False)
