"""Sources, translations and references as text files, for a metric that runs elsewhere."""

import re
from collections.abc import Iterable
from pathlib import Path

from results_store.analysis.imported_scores import ImportedScore
from results_store.analysis.rows import Row, rows_as_csv
from results_store.errors import StoreError
from results_store.exchange.texts import (
    HYPOTHESES_SUFFIX,
    REFERENCES_FILE,
    SOURCES_FILE,
    hypotheses,
    set_texts,
    text_digest,
)
from results_store.storage.workspace import View
from results_store.studies.study import Study

_README = """\
# Translations to score

Each folder is one dev or test set. `sources.txt` is in the language's own script, and `references.txt` is the first
reference. Each `.hyp` file is one translation; `index.csv` says whose. Leave these files as they are.

## With COMET

In an environment that has `unbabel-comet`, and in this folder:

```sh
for set in */; do
  comet-score -s "$set/sources.txt" -r "$set/references.txt" -t "$set"/*.hyp --to_json "$set/comet.json" --only_system
done
```

Then, with lexgrid: `lexgrid scores import comet THIS-FOLDER`. The JSON files must be named after the score.

## With any other metric

Choose a name, such as `metricx`. For each `X.hyp`, write `X.metricx` beside it, with one number for each line. Then run
`lexgrid scores import metricx THIS-FOLDER`, with `--lower-is-better` if that is so.

The dev sets are optional. Without their scores, settings are chosen by dev BLEU.
"""


def export_texts(view: View, study: Study, folder: Path, lacking: str | None) -> int:
    """Write the translations, or only those `lacking` the imported score of that name, and return their number."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise StoreError(f"{folder} is in use; give a new or empty folder")
    if not (sets := set_texts(view, [study])):
        raise StoreError("no trial of this grid has finished; run `lexgrid launch` first")
    index: list[Row] = []
    taken: set[str] = set()
    for own in sets:
        wanted = [
            each for each in own.translations.values() if not (lacking and view.find(ImportedScore(lacking, each.step)))
        ]
        if not wanted:
            continue
        name = re.sub(r"[^\w.+-]", "_", own.name)[:80]
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        further = {f"references.{number}.txt": lines for number, lines in enumerate(own.further_references, 2)}
        for file, lines in {SOURCES_FILE: own.sources, REFERENCES_FILE: own.references, **further}.items():
            _write(folder / name / file, lines)
        for translation in wanted:
            file = f"{name}/{text_digest(lines := hypotheses(view, translation.step))}{HYPOTHESES_SUFFIX}"
            _write(folder / file, lines)
            index += [{"file": file, "set": own.name, "trial": trial} for trial in translation.trials]
    if index:
        (folder / "index.csv").write_text(rows_as_csv(index), encoding="utf-8")
        (folder / "README.md").write_text(_README, encoding="utf-8")
    return len({row["file"] for row in index})


def _write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
