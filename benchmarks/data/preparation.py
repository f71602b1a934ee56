"""Raw text to token ids for the 30 vocabularies of Table 2b, at 1.3M pairs; the baseline from a twentieth of them."""

import tempfile
from pathlib import Path

from benchmarks.support import stock, stock_text
from benchmarks.support.corpora import PAPER_SIZES, shuffled_grid
from benchmarks.support.measuring import CORES, LEXGRID, Bench, run_quietly, seconds

_PART, _SIZES = 20, ("char", "4000", "8000", "16000", "32000")
_SCRIPTS, _TEMPERATURES = ("original", "devanagari"), (1.2, 1.5, 1.8)


def run(bench: Bench) -> None:
    axes = {"script": _SCRIPTS, "vocab": _SIZES, "temperature": _TEMPERATURES}
    experiments = {"all": {"kind": "multilingual", "languages": list(PAPER_SIZES), "grid": axes}}
    grid = shuffled_grid(bench, bench.scratch / "whole", PAPER_SIZES, experiments=experiments)
    part = shuffled_grid(bench, bench.scratch / "part", {code: n // _PART for code, n in PAPER_SIZES.items()}).parent

    def own() -> float:
        with tempfile.TemporaryDirectory(dir=bench.scratch) as workspace:
            return seconds(lambda: run_quietly([*LEXGRID, "prepare", grid, "--workspace", workspace]))

    bench.compare("s", {"stock, scaled up": lambda: _baseline(part), "lexgrid prepare": own}, lower_is_better=True)


def _baseline(folder: Path) -> float:
    """In the baseline's favour, learning vocabularies and starting Python are not scaled, and all cores are busy."""

    def clean() -> None:
        for code in PAPER_SIZES:
            stock_text.clean(
                code, "train", f"{folder}/train.{code}-en.{code}", f"{folder}/train.{code}-en.en", str(folder)
            )

    cleaning = seconds(clean)
    start = seconds(lambda: run_quietly([*stock.fairseq("preprocess"), "--help"]))
    each_size = sum(_one_vocabulary(folder, size, start) for size in _SIZES)
    return (_PART * cleaning + each_size * len(_SCRIPTS) * len(_TEMPERATURES)) / CORES


def _one_vocabulary(folder: Path, size: str, start: float) -> float:
    out = tempfile.mkdtemp(dir=folder)
    flags = ["-s", "src", "-t", "tgt", "--trainpref", "train", "--joined-dictionary"]
    files = (f"{out}/train.raw.src", "train.src", f"{out}/train.raw.tgt", "train.tgt")
    learning = seconds(lambda: stock_text.learn("+".join(PAPER_SIZES), "original", size, "1.5", str(folder), out))
    encoding = seconds(lambda: stock_text.encode(out, *files))
    binarising = seconds(lambda: run_quietly([*stock.fairseq("preprocess"), *flags], Path(out))) - start
    return learning + start + _PART * (encoding + binarising)
