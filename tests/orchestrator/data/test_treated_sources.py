"""The keys `weight` and `tag` of a source, from the grid to an exported model."""

from collections import Counter

import pytest

from orchestrator.data.step import shards
from preprocess.corpus.shards import PLAIN, Treatment, treatments
from results_store.storage.records import ModelRecord
from results_store.storage.workspace import Workspace
from tests.support.project import Project, write_pairs
from tests.support.toy import toy_pairs
from trainables.stored import load_vocabulary, load_weights

ALONE = "experiments:\n  alone: {kind: bilingual, languages: [gu], grid: {vocab: [100], script: [devanagari]}}\n"
FAMILY = """\
experiments:
  base: {kind: bilingual, languages: [gu], grid: {vocab: [100], direction: [both]}, train: {max_updates: 40}}
  child: {kind: fewshot, parent: base, languages: [hi], tokeniser: {extend: 20, sampling: 0.1}, train: {max_updates: 1}}
  vectors: {kind: embeddings, parent: child, scripts: [gujarati, devanagari]}
"""


def with_sources(project, language="gu", **sources):
    """Train the language on these sources, each a slice of its pairs and further keys."""
    written = []
    for name, (part, keys) in sources.items():
        write_pairs(project.folder / name, language, toy_pairs(660, language=language)[60:][part])
        written.append(f"{name}: {{source: {name}.{language}, target: {name}.en, {keys}}}")
    grid = project.folder / "grid.yaml"
    lines = grid.read_text().splitlines()
    lines[lines.index(f"  {language}:") + 1] = f"    train: {{{', '.join(written)}}}"
    grid.write_text("\n".join(lines) + "\n")
    return project


def counted(project, *overrides):
    """The number of training pairs under each treatment, and the model's fingerprint."""
    model, view = project.prepared(*overrides).trials[0].model, Workspace(project.workspace).view()
    found = Counter()
    for shard in shards(view.get(model.pairs[0].train)):
        found.update(dict(treatments(shard.read())))
    return found, view.fingerprint(model)


def test_only_a_real_weight_or_tag_changes_the_model_and_none_reads_a_source_again(tmp_path):
    project, fingerprints = Project(tmp_path, ALONE, ["gu"]), []
    for keys in ("", "weight: 1, tag: false", "weight: 2", "weight: 2.0", "tag: true", "weight: 2, tag: true"):
        fingerprints.append(counted(with_sources(project, a=(slice(300), ""), b=(slice(300, 600), keys)))[1])
    assert [*map(fingerprints.index, fingerprints)] == [0, 0, 2, 2, 4, 5]
    assert len(project.made("staged")) == 4
    renamed = with_sources(project, z=(slice(300), ""), y=(slice(300, 600), "tag: true"))
    assert counted(renamed)[1] == fingerprints[4]


@pytest.mark.parametrize("order", [list, reversed])
def test_a_shared_pair_goes_to_the_heavier_source_and_then_to_the_one_without_a_tag(tmp_path, order):
    slices, keys = [slice(200), slice(100, 400), slice(350, 600)], ["weight: 2", "", "tag: true"]
    sources = dict(zip("abc", order([*zip(slices, keys, strict=True)]), strict=True))
    project = with_sources(Project(tmp_path, ALONE, ["gu"]), **sources)
    found = counted(project)[0]
    (tagged,) = (each for each in found if each.tag)
    assert found == {Treatment(2): 200, PLAIN: 200, tagged: 200}
    sample = counted(project, "data.pairs=90")[0]
    assert (sample.keys(), sample.total()) == (found.keys(), 90)


@pytest.mark.parametrize(
    ("file", "keys", "message"),
    [
        ("dev", "weight: 2", '"weight" is for training sources, and this is a dev set; remove it'),
        ("test", "tag: true", '"tag" is for training sources, and this is a test set; remove it'),
        ("train", "weight: 0", "greater than 0"),
        ("train", "weight: .nan", "weight"),
        ("train", "weight: true", "weight"),
    ],
)
def test_a_weight_or_tag_that_means_nothing_is_refused(tmp_path, file, keys, message):
    grid = (project := Project(tmp_path, ALONE, ["gu"])).folder / "grid.yaml"
    grid.write_text(grid.read_text().replace(f"{file}.gu-en.en}}", f"{file}.gu-en.en, {keys}}}"))
    assert message in project.run("plan", "grid.yaml", status=2).stderr


def test_a_child_keeps_its_parents_marks_and_an_export_has_none(tmp_path):
    project = with_sources(Project(tmp_path, FAMILY), a=(slice(300), ""), b=(slice(300, 600), "tag: true, weight: 0.5"))
    with_sources(project, "hi", c=(slice(300), "weight: 2"), d=(slice(300, 600), "tag: true"))
    base, child, _ = (trial.model for trial in project.work().trials)
    view = Workspace(project.workspace).view()
    marks, more = (view.get(model).facts(ModelRecord).marks for model in (base, child))
    assert (len(marks), len(more), more[:1]) == (1, 2, marks)
    before, after = (load_weights(view.get(model))["encoder.embed_tokens.weight"] for model in (base, child))
    pieces = len(load_vocabulary(view.get(child.vocabulary)).pieces)
    assert len(after) == pieces + 3 + 2
    assert (after[-2] - before[-1]).abs().max() < 0.01 < (after[-1] - before[-1]).abs().max()
    assert project.run("translate", "base", "--into", "en", text="કમ પદ\n").stdout.strip()
    project.run("export", "child", "out")
    assert (tmp_path / "out/dict.tgt.txt").read_text().split()[-6::2] == ["__target__", "__gu__", "__hi__"]
