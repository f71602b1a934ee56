"""t5-small from English into German on NTREX, against transformers' `generate` on sorted batches. It needs the hub."""

from itertools import chain

from benchmarks.support.corpora import write_grid
from benchmarks.support.measuring import CORES, Bench, seconds
from benchmarks.support.without_ray import prepared
from results_store.storage.workspace import Workspace
from results_store.studies.trial import pin_of
from trainables.decoding.engine_translator import EngineTranslator
from trainables.finished.trained import load_engine
from trainables.hardware.device import open_device
from trainables.steps import Translating
from trainables.stopping import never_stop
from trainables.stored import load_sentences

_MODEL, _PROMPT = "google-t5/t5-small", "translate English to German: "
_BATCH = 32  # the fastest of 8, 16, 32 and 64 for `generate`
_PARTS = 4
"""The sides take turns on so many parts of the text, so that both meet the same load on the machine."""


def run(bench: Bench) -> None:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    if not bench.shared:
        raise SystemExit("this benchmark translates real text; give --shared")
    stem = bench.shared / "data/ntrex/newstest2019"
    experiment = {"kind": "pretrained", "languages": ["de"], "grid": {"checkpoint": [_MODEL], "direction": ["from-en"]}}
    corpus = {"dev": {"source": f"{stem}-ref.deu.txt", "target": f"{stem}-src.eng.txt"}}
    grid = write_grid(bench.scratch, {"corpora": {"de": corpus}, "experiments": {"t5": experiment}})
    (trial,) = prepared(grid, workspace := Workspace(bench.scratch / "workspace")).trials
    view, step = workspace.view(), trial.evaluations[0].dev
    assert isinstance(step, Translating)
    sources, decode, commit = (
        load_sentences(view.get(step.sentences)).sources,
        step.decode,
        pin_of(view, trial.model).commit,
    )
    engine = load_engine(view, trial.model, open_device(gpu=0, threads=CORES))
    translator = EngineTranslator(engine, [step.output], never_stop)
    tokeniser, model = (
        each.from_pretrained(_MODEL, revision=commit) for each in (AutoTokenizer, AutoModelForSeq2SeqLM)
    )

    def generate(lines: list[str]) -> list[str]:
        order, found = sorted(lines, key=lambda line: -len(tokeniser(line).input_ids)), dict[str, str]()
        for batch in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
            read = tokeniser([_PROMPT + line for line in batch], padding=True, return_tensors="pt")
            limit = int(decode.max_length_ratio * (read.input_ids.size(1) + 1) + decode.max_length_extra)
            options = {"num_beams": decode.beam, "length_penalty": decode.length_penalty, "early_stopping": True}
            written = model.generate(**read, **options, max_new_tokens=limit)
            found |= zip(batch, tokeniser.batch_decode(written, skip_special_tokens=True), strict=True)
        return [" ".join(found[line].split()) for line in lines]

    sides = {
        "generate": generate,
        "lexgrid": lambda lines: translator.translate(lines, step.direction, decode).hypotheses,
    }
    found, times = {name: list[list[str]]() for name in sides}, dict.fromkeys(sides, 0.0)
    for part in range(_PARTS):
        for name, translate in sides.items():
            times[name] += seconds(lambda: found[name].append(translate(sources[part::_PARTS])))  # noqa: B023
    print(f"beam {decode.beam}, {len(sources):,} sentences")
    for name, taken in times.items():
        print(f"{name:12} {taken:8,.1f} s  {times['generate'] / taken:5.2f}x")
    differing = [pair for pair in zip(*(chain(*each) for each in found.values()), strict=True) if pair[0] != pair[1]]
    print(f"equal output: {1 - len(differing) / len(sources):.2%}")
    for theirs, own in differing:
        print(f"  generate: {theirs[:200]}\n  lexgrid:  {own[:200]}")
