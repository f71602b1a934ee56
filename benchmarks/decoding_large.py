"""As `decoding`, with a model of the paper's size that is trained just long enough for its sentences to end."""

from benchmarks import decoding
from benchmarks.support.measuring import CORES, Bench

_OVERRIDES = (
    "model={layers: 6, dim: 512, ffn: 2048, heads: 8}",
    "train={lr: 3e-4, warmup: 200, batch_tokens: 1024, max_updates: 1600, validate_every: 1600}",
    f"resources.cpu={CORES}",
)


def run(bench: Bench) -> None:
    decoding.run(bench, _OVERRIDES)
