"""A small model's test sets, against fairseq-generate with the same weights and length limit."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from benchmarks.support import stock
from benchmarks.support.corpora import messages, sentences_of, write_grid
from benchmarks.support.measuring import CORES, LEXGRID, Bench, run_quietly, seconds
from results_store.direction import Direction
from results_store.storage.workspace import View, Workspace
from results_store.studies.launches import last_launch
from results_store.studies.trial import Trial
from trainables.decoding.engine_translator import EngineTranslator
from trainables.decoding.translator import GREEDY
from trainables.engines.choice import open_engine
from trainables.engines.engine import ScratchEngine
from trainables.engines.weights import copy_weights, set_weights
from trainables.finished.export import source_tokens
from trainables.finished.trained import load_scratch_engine
from trainables.hardware.device import CPU, Device, open_device
from trainables.hardware.node import has_native_bf16
from trainables.settings import DecodeSettings
from trainables.stopping import never_stop

_LANGUAGES = ("gu", "hi", "ne")
_AXES = {"script": ["original"], "vocab": ["4k"], "temperature": [1.5]}
GRID = {
    "seeds": [1],
    "resources": {"cpu": 1},
    "clean": {"max_words": 50},
    "model": {
        "layers": 2,
        "dim": 128,
        "ffn": 512,
        "heads": 4,
        "dropout": 0.1,
        "attention_dropout": 0.0,
        "share_embeddings": True,
    },
    "train": {
        "max_updates": 2000,
        "validate_every": 500,
        "patience": 3,
        "batch_tokens": 2048,
        "accumulate": 1,
        "lr": 0.003,
        "warmup": 300,
        "label_smoothing": 0.1,
    },
    "decode": {"beam": 5},
    "experiments": {"multilingual": {"kind": "multilingual", "languages": _LANGUAGES, "grid": _AXES}},
}


def run(bench: Bench, overrides: Sequence[str] = ()) -> None:
    grid = write_grid(bench.scratch, GRID | {"corpora": {code: messages(bench, code) for code in _LANGUAGES}})
    workspace, flags = Workspace(bench.workspace or bench.scratch / "workspace"), [f"--set={o}" for o in overrides]
    print(run_quietly([*LEXGRID, "launch", grid, "--workspace", workspace.location, *flags]))
    (trial,) = last_launch(workspace).trials
    compare_decoding(bench, workspace.view(), trial, open_device(gpu=0, threads=CORES))


def compare_decoding(bench: Bench, view: View, trial: Trial, device: torch.device) -> None:
    model, folder = load_scratch_engine(view, trial.model, CPU), bench.scratch / "decoding"
    sources, references = sentences_of(view, (each.held_out for each in trial.evaluations))
    data = stock.binarise(folder, model.blueprint.vocabulary, "test", sources, references)
    model.export("fairseq", GREEDY, folder, as_pieces=False)
    for name, decode in (("greedy", GREEDY), ("beam 5", DecodeSettings())):
        print(f"{name}, {len(sources)} sentences")
        _compare(bench, model, sources, Direction("", trial.target), data, decode, device)


def _compare(
    bench: Bench,
    model: ScratchEngine,
    sources: list[str],
    direction: Direction,
    data: Path,
    decode: DecodeSettings,
    device: torch.device,
) -> None:
    found: dict[str, list[str]] = {}
    cuda = device.type == "cuda"
    flags = [] if cuda else ["--cpu"]

    def baseline() -> float:
        elapsed, found["stock"] = stock.generate(data, data.parent / "model.pt", decode, flags)
        return elapsed

    def own(name: str, chosen: Device) -> float:
        set_weights((engine := open_engine(model.blueprint, chosen, 0, print)).network, copy_weights(model.network))
        translate = EngineTranslator(engine, [], never_stop).translate
        return seconds(lambda: found.update({name: translate(sources, direction, decode).hypotheses}))

    devices = {"lexgrid": Device(device, "fp32")}
    for engine in ["fairseq"] if cuda else ["tuned", "fairseq"]:
        devices[f"lexgrid, {engine} engine"] = Device(device, "fp32", engine=engine)
    if decode is GREEDY and cuda and has_native_bf16(cuda):  # a GPU validates in the training's precision
        devices["lexgrid, bf16"] = Device(device, "bf16")
    sides: dict[str, Callable[[], float]] = {
        "fairseq-generate": baseline,
        **{name: partial(own, name, each) for name, each in devices.items()},
    }
    if not cuda and find_spec("ctranslate2"):
        yardstick = partial(_ctranslate2, model, sources, decode, data.parent, found)
        sides["CTranslate2"] = yardstick
        if decode is GREEDY:  # a validation would have to export the weights and load them
            sides["CTranslate2, with the export"] = lambda: seconds(yardstick)
    bench.compare("s", sides, lower_is_better=True)
    for name in filter(found.__contains__, sides):
        equal = sum(ours == theirs for ours, theirs in zip(found[name], found["stock"], strict=True))
        print(f"equal output of {name}: {equal / len(sources):.2%}")
    differing = [
        line for line, ours, theirs in zip(sources, found["lexgrid"], found["stock"], strict=True) if ours != theirs
    ]
    if differing:  # fairseq's length limit follows the longest sentence of a batch
        folder = data.parent / f"alone-{decode.beam}"
        alone = stock.binarise(folder, model.blueprint.vocabulary, "test", differing, differing)
        _, again = stock.generate(alone, data.parent / "model.pt", decode, [*flags, "--batch-size", "1"])
        own_of = dict(zip(sources, found["lexgrid"], strict=True))
        equal = sum(own_of[line] == theirs for line, theirs in zip(differing, again, strict=True))
        print(f"of the {len(differing)} that differ in fp32, {equal} are equal when fairseq takes each alone")


def _ctranslate2(
    model: ScratchEngine, sources: list[str], decode: DecodeSettings, folder: Path, found: dict[str, list[str]]
) -> float:
    """Time an engine in C++ on the same cores, as a yardstick. It has one length limit for all sentences."""
    import ctranslate2

    model.export("ctranslate2", decode, folder, as_pieces=False)
    threads = torch.get_num_threads()
    translator = ctranslate2.Translator(str(folder), inter_threads=CORES, intra_threads=1)
    torch.set_num_threads(threads)  # the two share OpenMP, and CTranslate2 has just left it one thread
    tokens = [line.split() for line in source_tokens(model.blueprint, sources, tag=0)]
    options = {"beam_size": decode.beam, "max_batch_size": 2048, "batch_type": "tokens", "max_decoding_length": 100}
    results: list[Any] = []
    elapsed = seconds(lambda: results.extend(translator.translate_batch(tokens, **options)))
    ids = {token: number for number, token in enumerate(model.blueprint.tokens)}
    found["CTranslate2"] = model.blueprint.vocabulary.decode(
        [[ids[token] for token in each.hypotheses[0]] for each in results]
    )
    return elapsed
