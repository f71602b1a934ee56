"""The text of a first grid."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from preprocess.ingest.discovery.findings import Candidate, Found, FoundText, Survey
from preprocess.ingest.sources import Location
from preprocess.text.language_names import english_name
from preprocess.text.languages import canonical_language
from preprocess.text.scripts import changes
from results_store.grouping import grouped

SCHEMA_FILE = "grid.schema.json"
_EXAMPLE = """\
  # Replace these names, which come with lexgrid, by your own files, such as
  #   train: {file: pairs.tsv, columns: [1, 2]}
  #   holdout: {dev: 500, test: 1000}
  gu: {train: {builtin: names}, dev: {builtin: names}, test: {builtin: names}}
  hi: {train: {builtin: names}, dev: {builtin: names}, test: {builtin: names}}"""
_HEAD = """\
extends: low-resource  # a small model for a laptop, tuned on 6,000 pairs; without it you get a large one, for a GPU
seeds: [1, 2]  # with one, nothing is known of the variance between seeds"""
_FIRST_LOOK = "# train: {max_updates: 500}  # for a first look, in a tenth of the time"
_FOR_NAMES = """\
metrics: [chrf, bleu]
bleu: {tokenize: char}  # names are too short to count words
train: {stop_on: chrf, max_updates: 1500}"""


def starter_grid(survey: Survey, folder: Path, schema: str) -> str:
    """Write a grid whose paths start from `folder`. If nothing was found, it trains on built-in names."""
    found, target, direction = survey.found, survey.options.naming.written_target, survey.options.direction
    corpora = grouped(found, lambda each: each.code)
    languages = list(dict.fromkeys(each.code for each in found if each.split == "train")) if found else ["gu", "hi"]
    scripts = "original, devanagari" if any(changes("devanagari", language) for language in languages) else "original"
    axis = direction if direction == "both" else f"{direction}-{target}"
    axes = f"script: [{scripts}], vocab: [auto], direction: [{axis}]"
    lines = [f"# yaml-language-server: $schema={schema}", _HEAD]
    if found:
        lines.append(_FIRST_LOOK)
    lines += ["", f"target: {_written(target)}", "corpora:  # by source language; paths are from this file's folder"]
    lines += [line for own in corpora.values() for line in _corpus(own, survey, folder)] or [_EXAMPLE, _FOR_NAMES]
    if survey.texts:
        lines += ["", "monolingual:  # only experiments of kind back_translation or distillation learn from this"]
    for code, texts in grouped(survey.texts, lambda each: each.code).items():
        lines += [f"  {code}:", *(f"    - {_flow(each, folder)}" for each in texts)]

    lines += ["", "experiments:  # each has a trial for every seed and every combination of its grid"]
    lines += [f"  # direction may be to-{target}, from-{target} or both"]
    lines += _experiment("bilingual", languages, axes)
    if len(languages) > 1:
        lines += _experiment("multilingual", languages, f"{axes}, temperature: [1.5]")
    lines += ["  copy:  # the source text as its own translation, which a model has to beat", "    kind: copy"]
    lines += [f"    languages: [{', '.join(languages)}]", f"    direction: {axis}"]
    return "\n".join([*lines, ""])


def held_out_sizes(own: Sequence[Found]) -> dict[str, int]:
    """The sizes of the dev and test sets that a language lacks, which are split off its training data."""
    pairs, given = sum(each.pairs for each in own if each.split == "train"), {each.split for each in own}
    sizes = {"dev": min(500, pairs // 20), "test": min(1000, pairs // 10)}
    return {split: max(1, size) for split, size in sizes.items() if split not in given}


def language_name(own: Sequence[Found]) -> str | None:
    """What the headings of one language's sets call it, or else the standard's name, if it has one."""
    standard = english_name(language := canonical_language(own[0].code))
    return next((each.called for each in own if each.called), None if standard == language else standard)


def _experiment(kind: str, languages: list[str], axes: str) -> list[str]:
    return [f"  {kind}:", f"    kind: {kind}", f"    languages: [{', '.join(languages)}]", f"    grid: {{{axes}}}"]


def _corpus(own: list[Found], survey: Survey, folder: Path) -> Iterator[str]:
    train, devs, tests = ([each for each in own if each.split == split] for split in ("train", "dev", "test"))
    yield f"  {own[0].code}:"
    if not (name := language_name(own)):
        yield "    # name: ...  # what captions call it"
    elif name != english_name(canonical_language(own[0].code)):
        yield f"    name: {_written(name)}"
    if train:
        yield "    train:"
    yield from (f"      - {_flow(each, folder)}" for each in train)
    yield from (f"      # - {_flow(each, folder)}" for each in survey.with_third_language if each.code == own[0].code)
    yield from (f"    dev: {_flow(each, folder)}" for each in devs)
    if len(tests) == 1:
        yield f"    test: {_flow(tests[0], folder)}"
    elif tests:
        yield "    test:"
        for title, alike in grouped(tests, lambda each: each.title).items():
            names = [f"{title}-{number}" for number in range(1, len(alike) + 1)] if alike[1:] else [title]
            yield from (
                f"      {_written(name)}: {_flow(each, folder)}" for name, each in zip(names, alike, strict=True)
            )
    if sizes := held_out_sizes(own):
        written = ", ".join(f"{split}: {size}" for split, size in sizes.items())
        yield f"    holdout: {{{written}}}  # split off train; or give {' and '.join(sizes)}"


def _flow(found: Candidate | FoundText, folder: Path) -> str:
    def relative(value: str | list[str]) -> object:
        if isinstance(value, list):
            return [*map(relative, value)]
        location = Location.parse(value)
        return str(location._replace(container=os.path.relpath(location.container, folder)))

    source = {
        key: relative(value) if key in ("file", "source", "target") else value for key, value in found.source.items()
    }
    return _written(source)


def _written(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_written(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    is_plain = re.fullmatch(r"(?!(?i:true|false|null)$)(\.\./)*[A-Za-z][\w./-]*", str(value))
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)
