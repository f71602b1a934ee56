"""A small model's target tokens/s on one core with `tokeniser.sampling`, against the same without."""

import time
from collections.abc import Callable

from benchmarks.support.corpora import news, write_grid
from benchmarks.support.measuring import Bench
from benchmarks.support.without_ray import prepared
from results_store.storage.workspace import View, Workspace
from trainables.hardware.device import Device, open_device
from trainables.hardware.loss_scale import LossScale
from trainables.network.batch import target_tokens
from trainables.network.model import build_model
from trainables.steps import Training
from trainables.stored import load_vocabulary
from trainables.training.start import sampler_of
from trainables.training.updater import Updater

_STRENGTHS = {"bpe": 0.1, "unigram": 0.5}
_SETTINGS = {
    "model": {"layers": 2, "dim": 128, "ffn": 512, "heads": 4, "dropout": 0.1, "share_embeddings": True},
    "train": {"accumulate": 1},
}


def run(bench: Bench) -> None:
    if bench.shared:
        seed = bench.shared / "data/seed"
        language, train = "mag", {"source": seed / "mag_Deva.gz", "target": seed / "eng_Latn.gz"}
    else:
        language, train = "hi", news(bench, "hi")
    corpora = {language: {"train": train, "holdout": {"dev": 9, "test": 9}}}
    workspace = Workspace(bench.scratch / "workspace")
    for kind, strength in _STRENGTHS.items():
        axes = {"vocab": ["auto"], "tokeniser.type": [kind], "tokeniser.sampling": [0, strength]}
        experiments = {"sampled": {"kind": "bilingual", "languages": [language], "grid": axes}}
        grid = write_grid(bench.scratch, {"corpora": corpora, "experiments": experiments, **_SETTINGS})
        steps = [trial.model for trial in prepared(grid, workspace).trials]
        sides = {f"{kind}, sampling {step.sampling:g}": _one_pass(step, workspace.view()) for step in steps}
        bench.compare("target tokens/s", sides, lower_is_better=False)


def _one_pass(step: Training, view: View) -> Callable[[], float]:
    vocabulary, device = load_vocabulary(view.get(step.vocabulary)), Device(open_device(cuda=False, threads=1), "fp32")
    updater = Updater(build_model(step.model, vocabulary), step.train, device, step.seed, print, LossScale())

    def rate() -> float:
        """Time the first pass of a new sampler, which remembers no word yet."""
        started, tokens = time.process_time(), 0
        sampler = sampler_of(step, view, vocabulary)
        for done in range(sampler.epoch_batches):
            updater.update([batch := sampler.next_batch()], done)
            tokens += target_tokens(batch)
        return tokens / (time.process_time() - started)

    return rate
