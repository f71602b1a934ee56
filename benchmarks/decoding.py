"""the model of reference.yaml on its test sets, against fairseq-generate with the same weights and length limit."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import torch

from benchmarks.support import stock
from benchmarks.support.corpora import sentences_of
from benchmarks.support.measuring import CORES, LEXGRID, Bench, run_quietly, seconds
from results_store.storage.workspace import View, Workspace
from results_store.studies.launches import last_launch
from results_store.studies.study import Trial
from trainables.decoding.translator import GREEDY, Translator
from trainables.finished.export import export_ctranslate2, export_fairseq, source_tokens
from trainables.finished.trained import TrainedModel
from trainables.hardware.device import Device, open_device
from trainables.hardware.node import has_native_bf16
from trainables.settings import DecodeSettings


def run(bench: Bench, overrides: Sequence[str] = ()) -> None:
    location, flags = bench.workspace or bench.scratch / "workspace", [f"--set={each}" for each in overrides]
    run_quietly([*LEXGRID, "launch", bench.shared / "grids/reference.yaml", "--workspace", location, *flags])
    workspace = Workspace(location)
    compare_decoding(bench, workspace.view(), last_launch(workspace).trials[0], open_device(cuda=False, threads=CORES))


def compare_decoding(bench: Bench, view: View, trial: Trial, device: torch.device) -> None:
    model, folder = TrainedModel(view, trial.model), bench.scratch / "decoding"
    sources, references = sentences_of(view, (each.held_out for each in trial.evaluations))
    data = stock.binarise(folder, model.vocabulary, "test", sources, references)
    export_fairseq(model, GREEDY, folder)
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
    """A yardstick: what an engine in C++ makes of the same cores. Its length limit is one for all sentences."""
    import ctranslate2

    export_ctranslate2(model, decode, folder)
    threads = torch.get_num_threads()
    translator = ctranslate2.Translator(str(folder), inter_threads=CORES, intra_threads=1)
    torch.set_num_threads(threads)  # the two share OpenMP, and CTranslate2 has just left it one thread
    tokens = [line.split() for line in source_tokens(model, sources)]
    options = {"beam_size": decode.beam, "max_batch_size": 2048, "batch_type": "tokens", "max_decoding_length": 100}
    return seconds(lambda: translator.translate_batch(tokens, **options))
