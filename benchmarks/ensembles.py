"""An averaging ensemble of three seeds, against fairseq-generate with the same three models."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.decoding import GRID
from benchmarks.support import stock
from benchmarks.support.corpora import messages, sentences_of, write_grid
from benchmarks.support.measuring import CORES, LEXGRID, Bench, run_quietly, seconds
from results_store.analysis.results import collect_results
from results_store.direction import Direction
from results_store.storage.workspace import Workspace
from results_store.studies.launches import last_launch
from results_store.studies.trial import trained_models
from trainables.decoding.translator import GREEDY
from trainables.finished.trained import load_scratch_engine, load_translator
from trainables.hardware.device import open_device
from trainables.settings import DecodeSettings
from trainables.stopping import never_stop

_LANGUAGE = "gu"
_EXPERIMENTS = {
    "single": {
        "kind": "bilingual",
        "languages": [_LANGUAGE],
        "grid": {"vocab": ["4k"]},
        "train": {"max_updates": 1200, "validate_every": 600},
    },
    "together": {"kind": "ensemble", "parent": "single"},
}


def run(bench: Bench, overrides: Sequence[str] = ()) -> None:
    keys = {"seeds": [1, 2, 3], "experiments": _EXPERIMENTS, "corpora": {_LANGUAGE: messages(bench, _LANGUAGE)}}
    grid = write_grid(bench.scratch, GRID | keys)
    workspace, flags = Workspace(bench.workspace or bench.scratch / "workspace"), [f"--set={o}" for o in overrides]
    run_quietly([*LEXGRID, "launch", grid, "--workspace", workspace.location, *flags])
    view, study = workspace.view(), last_launch(workspace)
    for result in collect_results(view, study, ["bleu", "chrf"]):
        print(result.trial, *(f"{name} {record.score:.2f}" for name, record in result.test.items()))

    ensemble, load = study.trials[-1], partial(load_scratch_engine, view, device=open_device(gpu=0, threads=CORES))
    sources, references = sentences_of(view, (each.held_out for each in ensemble.evaluations))
    engines, exports = [*map(load, trained_models(view, ensemble.model))], []
    for number, engine in enumerate(engines):
        (folder := bench.scratch / f"member-{number}").mkdir()
        engine.export("fairseq", GREEDY, folder, as_pieces=False)
        exports.append(str(folder / "model.pt"))
    vocabulary, models = engines[0].blueprint.vocabulary, Path(":".join(exports))
    data = stock.binarise(bench.scratch / "all", vocabulary, "test", sources, references)
    translator, decode = load_translator(view, ensemble.model, [], load, never_stop), DecodeSettings()
    direction, found = Direction("", ensemble.target), dict[str, list[str]]()

    def baseline() -> float:
        elapsed, found["stock"] = stock.generate(data, models, decode, ["--cpu"])
        return elapsed

    def own() -> float:
        return seconds(lambda: found.update(own=translator.translate(sources, direction, decode).hypotheses))

    print(f"beam {decode.beam}, {len(sources)} sentences")
    bench.compare("s", {"fairseq-generate": baseline, "lexgrid": own}, lower_is_better=True)
    differing = [place for place, line in enumerate(found["own"]) if line != found["stock"][place]]
    print(f"equal output: {1 - len(differing) / len(sources):.2%}")
    if lines := [sources[place] for place in differing]:  # fairseq's length limit is that of a whole batch
        alone = stock.binarise(bench.scratch / "alone", vocabulary, "test", lines, lines)
        _, again = stock.generate(alone, models, decode, ["--cpu", "--batch-size", "1"])
        equal = sum(found["own"][place] == line for place, line in zip(differing, again, strict=True))
        print(f"of the {len(lines)} that differ, {equal} are equal when fairseq takes each alone")
