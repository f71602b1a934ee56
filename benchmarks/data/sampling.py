"""Target tokens/s on one core with `tokeniser.sampling` and without: of the sampler alone, and of a small model."""

import time
from collections.abc import Callable

from benchmarks.support.corpora import news, write_grid
from benchmarks.support.measuring import Bench
from benchmarks.support.without_ray import prepared
from results_store.storage.workspace import View, Workspace
from trainables.engines.choice import open_engine
from trainables.engines.engine import Blueprint
from trainables.engines.pairs import target_tokens
from trainables.hardware.device import Device, open_device
from trainables.steps import Training
from trainables.stored import load_vocabulary
from trainables.training.loss_scale import LossScale
from trainables.training.start import corpora_of, sampler_of
from trainables.training.updater import Updater

_STRENGTHS = {"bpe": 0.1, "unigram": 0.5}
_PASSES = 20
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
        steps = [trial.training for trial in prepared(grid, workspace).trials]
        for name, side in {"sampler": _sampler_alone, "training": _one_pass}.items():
            sides = {f"{name}, {kind}, sampling {step.sampling:g}": side(step, workspace.view()) for step in steps}
            bench.compare("target tokens/s", sides, lower_is_better=False)


def _sampler_alone(step: Training, view: View) -> Callable[[], float]:
    blueprint = Blueprint(step.model, load_vocabulary(view.get(step.vocabulary)))

    def rate() -> float:
        started, sampler = time.process_time(), sampler_of(step, corpora_of(step, view), blueprint)
        tokens = sum(target_tokens(sampler.next_batch()) for _ in range(_PASSES * sampler.epoch_batches))
        return tokens / (time.process_time() - started)

    return rate


def _one_pass(step: Training, view: View) -> Callable[[], float]:
    vocabulary, device = load_vocabulary(view.get(step.vocabulary)), Device(open_device(gpu=0, threads=1), "fp32")
    updater = Updater(
        open_engine(Blueprint(step.model, vocabulary), device, 0, print), step.train, step.seed, LossScale()
    )

    def rate() -> float:
        started, tokens = time.process_time(), 0
        sampler = sampler_of(step, corpora_of(step, view), Blueprint(step.model, vocabulary))
        for done in range(sampler.epoch_batches):
            updater.update([batch := sampler.next_batch()], done)
            tokens += target_tokens(batch)
        return tokens / (time.process_time() - started)

    return rate
