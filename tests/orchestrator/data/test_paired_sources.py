"""The key `paired_with`: training pairs whose other side is not in the target."""

import pytest

from orchestrator.data.step import shards
from orchestrator.data.synthetic_steps import Shuffled
from preprocess.corpus.shards import PLAIN, Treatment, read_all, treatments
from preprocess.errors import DataError
from results_store.storage.records import ModelRecord
from results_store.storage.step import closure
from results_store.storage.workspace import Workspace
from tests.support.project import Project, write_pairs
from tests.support.toy import toy_pairs

ALONE = "experiments:\n  alone: {kind: bilingual, languages: [gu], grid: {vocab: [100]}}\n"
FAMILY = """\
experiments:
  base: {kind: bilingual, languages: [gu], grid: {vocab: [100], direction: [both]}, train: {max_updates: 5}}
  small: {kind: distillation, parent: base, train: {max_updates: 1}, synthetic: {decode: greedy}}
"""
TRILINGUAL = {"en": "ant ant", "gu": "કમ કમ", "hi": "कम कम"}
HINDI = dict(toy_pairs(760, language="hi"))


def with_extra(
    project, pairs=None, keys="paired_with: hi", own="own: {source: train.gu-en.gu, target: train.gu-en.en}"
):
    """Gujarati gains a source whose other side is Hindi."""
    gujarati, hindi = (source for source, _ in toy_pairs(760, language="gu")[660:]), [*HINDI][660:]
    write_pairs(project.folder / "extra", "gu", pairs or [*zip(gujarati, hindi, strict=True)])
    grid = project.folder / "grid.yaml"
    lines, sources = grid.read_text().splitlines(), [own, f"extra: {{source: extra.gu, target: extra.en, {keys}}}"]
    lines[lines.index("  gu:") + 1] = f"    train: {{{', '.join(filter(None, sources))}}}"
    grid.write_text("\n".join(lines) + "\n")
    return project


def test_its_pairs_are_marked_kept_from_teachers_and_named_in_the_report(tmp_path):
    project = with_extra(Project(tmp_path, FAMILY, ["gu"]))
    (base, student), view = project.work().trials, Workspace(project.workspace).view()
    found = dict(each for shard in shards(view.get(base.model.pairs[0].train)) for each in treatments(shard.read()))
    assert found == {PLAIN: 600, Treatment(1, "paired-with-hi"): 100}
    assert view.facts(base.model, ModelRecord).marks == ["paired-with-hi"]
    texts = {
        each.column: read_all(shards(view.get(each))) for each in closure([student.model]) if type(each) is Shuffled
    }
    assert (len(texts["source"]), len(texts["target"])) == (700, 600)
    assert all(line.isascii() for line in texts["target"]["source"].to_pylist())
    assert "extra (with hi)" in project.run("report", "--format=markdown", "--out=out").stdout
    assert "The pairs of extra are Gujarati–Hindi" in (tmp_path / "out/methods.md").read_text()


def test_its_other_side_is_kept_from_a_model_that_is_tested_on_that_language(tmp_path):
    project = Project(tmp_path, ALONE.replace("bilingual", "multilingual").replace("[gu]", "[gu, hi]"))
    with_extra(project, [("કમ કમ પદ", [*HINDI][30]), ("પદ પદ કમ", "कम कम कम")])
    model, view = project.prepared().trials[0].model, Workspace(project.workspace).view()
    kept = read_all(shards(view.get(model.pairs[0].train)))["target"].to_pylist()
    assert [line for line in kept if not line.isascii()] == ["कम कम कम"]


def test_a_holdout_takes_none_of_its_pairs(tmp_path):
    project = with_extra(Project(tmp_path, ALONE, ["gu"]))
    plan = project.prepared("corpora.gu.dev=null", "corpora.gu.test=null", "corpora.gu.holdout={dev: 100, test: 100}")
    for split in plan.study.corpora[1:]:
        references = read_all(shards(Workspace(project.workspace).view().get(split.cleaned)))["target"].to_pylist()
        assert (len(references), all(map(str.isascii, references))) == (100, True)


def test_naming_the_target_changes_nothing(tmp_path):
    project = Project(tmp_path, ALONE, ["gu"])
    models = [project.prepared(*keys).trials[0].model for keys in ([], ["corpora.gu.train.paired_with=eng"])]
    assert len({*map(Workspace(project.workspace).view().fingerprint, models)}) == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["corpora.gu.dev.paired_with=hi"], '"paired_with" is for training sources'),
        (["corpora.gu.train.extra.paired_with=guj"], "paired_with: guj is this corpus's own language"),
        (["corpora.gu.train.extra.paired_with=hindu"], 'unknown language "hindu"'),
        (["corpora.gu.train.own=null", "corpora.gu.dev=null", "corpora.gu.holdout={dev: 9}"], "no source of gu is"),
    ],
)
def test_it_is_refused_where_it_makes_no_sense(tmp_path, keys, message):
    project = with_extra(Project(tmp_path, ALONE, ["gu"]))
    assert message in project.run("plan", "grid.yaml", *(f"--set={key}" for key in keys), status=2).stderr


def test_its_other_side_is_vetted_as_that_language(tmp_path):
    with pytest.raises(DataError, match="is in the script Deva, and bn is written in Beng"):
        with_extra(Project(tmp_path, ALONE, ["gu"]), keys="paired_with: bn").prepared()


def test_a_file_of_several_languages_gives_that_language(tmp_path):
    unit = "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in TRILINGUAL.items())
    (tmp_path / "extra.tmx").write_text(f"<tmx><body><tu>{unit}</tu></body></tmx>", encoding="utf-8")
    keys = "corpora.gu.train.extra=null", f"corpora.gu.train.more={{file: {tmp_path}/extra.tmx, paired_with: hi}}"
    train = with_extra(Project(tmp_path, ALONE, ["gu"])).prepared(*keys).study.corpora[0].cleaned
    kept = read_all(shards(Workspace(tmp_path / "lexgrid-workspace").view().get(train)))["target"].to_pylist()
    assert [line for line in kept if not line.isascii()] == [TRILINGUAL["hi"]]


def test_a_student_can_be_taught_a_language_that_has_no_pair_with_the_target(tmp_path):
    project = with_extra(Project(tmp_path, FAMILY, ["gu"]), own="")
    project.work()
    assert set(project.states().values()) == {"done"}
