"""The text that benchmarks read."""

import json
from collections.abc import Iterable
from pathlib import Path

from results_store.storage.step import Step
from results_store.storage.workspace import View
from trainables.stored import load_sentences


def sentences_of(view: View, corpora: Iterable[Step]) -> tuple[list[str], list[str]]:
    """Their sources and their first references, one corpus after another."""
    texts = [load_sentences(view.get(corpus)) for corpus in corpora]
    return [line for text in texts for line in text.sources], [line for text in texts for line in text.references[0]]


def ntrex(shared: Path, code: str) -> dict[str, str]:
    """A grid's source: 2,000 news sentences in this language, and in English."""
    stem = shared / "data/ntrex/newstest2019"
    return {"source": f"{stem}-ref.{code}.txt", "target": f"{stem}-src.eng.txt"}


def magahi(shared: Path) -> dict[str, object]:
    """A grid's `corpora`: Seed's 6,000 sentences, of which hardly any are held out."""
    seed = shared / "data/seed"
    train = {"source": f"{seed}/mag_Deva.gz", "target": f"{seed}/eng_Latn.gz"}
    return {"mag": {"train": [train], "holdout": {"dev": 9, "test": 9}}}


def news_grid(shared: Path, folder: Path) -> Path:
    """The study's model and recipe on NTREX: about 4,000 news sentences in three languages."""
    held_out = {"dev": 300, "test": 300}
    corpora = {code: {"train": ntrex(shared, code), "holdout": held_out} for code in ("guj", "hin", "nep")}
    experiments = {"news": {"kind": "multilingual", "languages": list(corpora), "grid": {"vocab": ["8k"]}}}
    (grid := folder / "news.yaml").write_text(json.dumps({"corpora": corpora, "experiments": experiments}))
    return grid
