"""A small model's test sets, against fairseq-generate with the same weights and length limit."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import torch

from benchmarks.support import stock
from benchmarks.support.corpora import messages, sentences_of, write_grid
from benchmarks.support.measuring import CORES, LEXGRID, Bench, run_quietly, seconds
from results_store.storage.workspace import View, Workspace
from results_store.studies.launches import last_launch
from results_store.studies.trial import Trial
from trainables.decoding.translator import GREEDY, Translator
from trainables.finished.export import export_ctranslate2, export_fairseq, source_tokens
from trainables.finished.trained import TrainedModel
from trainables.hardware.device import Device, open_device
from trainables.hardware.node import has_native_bf16
from trainables.settings import DecodeSettings

_LANGUAGES = ("gu", "hi", "ne")
_AXES = {"script": ["original"], "vocab": ["4k"], "temperature": [1.5]}
_GRID = {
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
    grid = write_grid(bench.scratch, _GRID | {"corpora": {code: messages(bench, code) for code in _LANGUAGES}})
    workspace, flags = Workspace(bench.workspace or bench.scratch / "workspace"), [f"--set={o}" for o in overrides]
    print(run_quietly([*LEXGRID, "launch", grid, "--workspace", workspace.location, *flags]))
    (trial,) = last_launch(workspace).trials
    compare_decoding(bench, workspace.view(), trial, open_device(cuda=False, threads=CORES))


def compare_decoding(bench: Bench, view: View, trial: Trial, device: torch.device) -> None:
    model, folder = TrainedModel(view, trial.model), bench.scratch / "decoding"
    sources, references = sentences_of(view, (each.held_out for each in trial.evaluations))
    data = stock.binarise(folder, model.vocabulary, "test", sources, references)
    export_fairseq(model, GREEDY, folder, as_pieces=False)
    model.network.to(device)
    for name, decode in (("greedy", GREEDY), ("beam 5", DecodeSettings())):
        print(f"{name}, {len(sources)} sentences")
        _compare(bench, model, sources, data, decode, device)


def _compare(
    bench: Bench, model: TrainedModel, sources: list[str], data: Path, decode: DecodeSettings, device: torch.device
) -> None:
    found: dict[str, list[str]] = {}
    cuda = device.type == "cuda"
    flags = [] if cuda else ["--cpu"]

    def baseline() -> float:
        elapsed, found["stock"] = stock.generate(data, data.parent / "model.pt", decode, flags)
        return elapsed

    def own(chosen: Device) -> float:
        translator = Translator(model.network, model.vocabulary, chosen)
        return seconds(lambda: found.update({chosen.precision: translator.translate(sources, decode).hypotheses}))

    sides = {"fairseq-generate": baseline, "lexgrid fp32": lambda: own(Device(device, "fp32"))}
    if decode is GREEDY and cuda and has_native_bf16(cuda):  # a GPU validates in the training's precision
        sides["lexgrid bf16"] = lambda: own(Device(device, "bf16"))
    if not cuda and find_spec("ctranslate2"):
        sides["CTranslate2"] = lambda: _ctranslate2(model, sources, decode, data.parent)
    bench.compare("s", sides, lower_is_better=True)
    for precision in sorted(found.keys() - {"stock"}):
        equal = sum(ours == theirs for ours, theirs in zip(found[precision], found["stock"], strict=True))
        print(f"equal output in {precision}: {equal / len(sources):.2%}")
    differing = [
        line for line, ours, theirs in zip(sources, found["fp32"], found["stock"], strict=True) if ours != theirs
    ]
    if differing:  # fairseq's length limit follows the longest sentence of a batch
        folder = data.parent / f"alone-{decode.beam}"
        alone = stock.binarise(folder, model.vocabulary, "test", differing, differing)
        _, again = stock.generate(alone, data.parent / "model.pt", decode, [*flags, "--batch-size", "1"])
        own_of = dict(zip(sources, found["fp32"], strict=True))
        equal = sum(own_of[line] == theirs for line, theirs in zip(differing, again, strict=True))
        print(f"of the {len(differing)} that differ in fp32, {equal} are equal when fairseq takes each alone")


def _ctranslate2(model: TrainedModel, sources: list[str], decode: DecodeSettings, folder: Path) -> float:
    """Time an engine in C++ on the same cores, as a yardstick. It has one length limit for all sentences."""
    import ctranslate2

    export_ctranslate2(model, decode, folder, as_pieces=False)
    threads = torch.get_num_threads()
    translator = ctranslate2.Translator(str(folder), inter_threads=CORES, intra_threads=1)
    torch.set_num_threads(threads)  # the two share OpenMP, and CTranslate2 has just left it one thread
    tokens = [line.split() for line in source_tokens(model, sources, tag=0)]
    options = {"beam_size": decode.beam, "max_batch_size": 2048, "batch_type": "tokens", "max_decoding_length": 100}
    return seconds(lambda: translator.translate_batch(tokens, **options))
