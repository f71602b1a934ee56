"""Lines a second on one core, against the library on every line. With `--shared`, round trips of FLORES too."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pyarrow import fs

from benchmarks.support.corpora import PAPER_SIZES, messages, shuffled_grid, text_of
from benchmarks.support.measuring import Bench, processor_seconds
from preprocess.corpus.shards import SHARD_ROWS, Destination, Shard, text_table
from preprocess.text import romanisers
from preprocess.text.languages import canonical_language
from preprocess.text.normalisation import normalise
from preprocess.text.scripts import LATIN, ROMANISED, changes
from preprocess.text.spelling import respelt, restored
from preprocess.tokens.romanising import romanise_corpus
from preprocess.work import Work, run_together

_BASELINE_LINES = 1000


def run(bench: Bench) -> None:
    if bench.shared:
        _round_trips(bench.shared / "data/flores200/devtest")
    generated = shuffled_grid(bench, bench.scratch, {"hi": PAPER_SIZES["hi"]}).with_name("train.hi-en.hi")
    texts = {
        "shuffled Hindi words": text_of(generated),
        "Hindi software messages": text_of(messages(bench, "hi")["train"]["source"]),
    }
    for script in ROMANISED:
        respelt(["क"], "hi", script)  # loading a library is paid once a worker
    for name, text in texts.items():
        lines = normalise(text.splitlines(), "hi", punctuation=True)
        print(
            f"{name}: {len(lines):,} lines, {len({word for line in lines for word in line.split()}):,} distinct words"
        )
        shards = _shards(lines, Path(tempfile.mkdtemp(dir=bench.scratch)))
        for script in ROMANISED:
            sides: dict[str, Callable[[], float]] = {
                f"{script}, line by line": partial(_library_rate, lines[:_BASELINE_LINES], script),
                f"{script}, lexgrid": partial(_own_rate, shards, len(lines), script, bench.scratch),
            }
            bench.compare("lines/s", sides, lower_is_better=False)


def _round_trips(folder: Path) -> None:
    for path in sorted(folder.iterdir()):
        language = canonical_language(path.stem)
        lines = normalise(path.read_text(encoding="utf-8").splitlines(), language, punctuation=True)
        for script in filter(partial(changes, language=language), (LATIN, "devanagari")):
            back = restored(respelt(lines, language, script), language, script)
            words = [
                pair for both in zip(lines, back, strict=True) for pair in zip(*map(str.split, both), strict=False)
            ]
            print(
                f"{path.stem}, {script}: {sum(one == other for one, other in words) / len(words):.2%} of words return"
            )


def _shards(lines: list[str], folder: Path) -> list[Shard]:
    shards = []
    for number, start in enumerate(range(0, len(lines), SHARD_ROWS)):
        shards.append(shard := Destination(fs.LocalFileSystem(), str(folder)).shard(number))
        shard.write(text_table(source=(part := lines[start : start + SHARD_ROWS]), target=part))
    return shards


def _library_rate(lines: list[str], script: str) -> float:
    """uroman has lexgrid's compiled patterns here too, which doubles its speed."""
    whole = partial(romanisers._indic_transliteration().transliterate, _from="devanagari", _to="iso")
    convert = whole if script == LATIN else partial(romanisers._uroman().romanize_string, lcode="hin")
    return len(lines) / processor_seconds(lambda: [*map(convert, lines)])


def _own_rate(shards: list[Shard], lines: int, script: str, scratch: Path) -> float:
    """The very jobs that Ray Data runs, with their reading and writing, one after another."""

    def work() -> Work[None]:
        yield from romanise_corpus(
            shards, "hi", script, Destination(fs.LocalFileSystem(), tempfile.mkdtemp(dir=scratch))
        )

    romanisers._sanscript.cache_clear()
    romanisers._uromanised.cache_clear()
    return lines / processor_seconds(lambda: run_together([work()], lambda jobs: [job.run() for job in jobs]))
