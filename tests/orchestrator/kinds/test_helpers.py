"""Corpora that only help to train, and fine-tuning on several languages together."""

import re

import pytest

from orchestrator.grid.document import read_grid
from orchestrator.planning.needs import check_examples
from orchestrator.planning.plan import make_plan
from preprocess.errors import DataError
from results_store.storage.records import ModelRecord
from results_store.storage.workspace import Workspace
from results_store.studies.sentences import corpus_columns
from tests.support.project import Project, write_pairs
from tests.support.toy import toy_pairs

BASE = "base: {kind: multilingual, languages: [gu, hi], grid: {vocab: [100]}}"
HOLDOUT = "`dev` and `test`, or holdout: {dev: 500, test: 1000}"


def project_of(folder, *experiments):
    """Hindi and Nepali have only training pairs."""
    text = "experiments:\n" + "".join(f"  {each}\n" for each in experiments)
    project = Project(folder, text, ("gu", "hi", "mr", "bn", "ne"))
    grid = folder / "grid.yaml"
    grid.write_text(re.sub(r"    (dev|test): .*(hi|ne)-en.*\n", "", grid.read_text()))
    return project


def planned(project):
    return make_plan(read_grid(str(project.folder / "grid.yaml")), lambda source: []).trials


def test_a_helper_is_trained_on_both_ways_and_is_neither_validated_nor_tested(tmp_path):
    project = project_of(
        tmp_path,
        "base: {kind: multilingual, languages: [gu, hi], grid: {vocab: [100, 120], direction: [both]}, "
        "halving: {first: 20}, train: {max_updates: 40, validate_every: 20}}",
        "child: {kind: fewshot, parent: base, best: 1, languages: [ne, mr, bn], together: true, "
        "grid: {examples: [50]}, tokeniser: {extend: 10}, train: {max_updates: 5}}",
    )
    trials, view = project.work().trials, Workspace(project.workspace).view()
    base, child = (found.facts(ModelRecord) for trial in trials if (found := view.find(trial.model)))
    assert (list(base.shares), list(base.curve[-1].by_language)) == (["gu", "hi", "en→gu", "en→hi"], ["gu", "en→gu"])
    assert child.shares == pytest.approx(dict.fromkeys(["bn", "mr", "ne", "en→bn", "en→mr", "en→ne"], 1 / 6))
    assert child.settings["tags"] == ["gu", "hi", "bn", "mr", "ne"]
    assert sorted(row["language"] for row in project.rows()) == ["bn", "bn", "gu", "gu", "mr", "mr"]
    assert "2 skipped, 2 done" in project.run("status").stdout
    assert re.search(r"hi–en +train.hi-en.hi +600 +600 +– +–", project.run("report").stdout)
    assert project.run("translate", "base", "--language", "hi", text="कम पद\n").stdout.strip()
    assert project.run("translate", "child", "--into", "ne", text="ant bee\n").stdout.strip()


def test_a_helper_is_kept_clear_of_the_sets_that_the_model_and_its_children_are_tested_on(tmp_path):
    project = project_of(tmp_path, BASE, "child: {kind: fewshot, parent: base, languages: [mr, ne], together: true}")
    leaks = {code: ("नल " + code, toy_pairs(60, language=code)[place][1]) for code, place in (("gu", 0), ("mr", 30))}
    untested = ("नल bn", toy_pairs(60, language="bn")[30][1])
    for code in ("hi", "ne"):
        write_pairs(
            tmp_path / f"train.{code}-en", code, [*toy_pairs(99, language=code)[60:], *leaks.values(), untested]
        )
    (base, child), view = project.prepared().trials, Workspace(project.workspace).view()
    kept = [corpus_columns(view.get(corpus))[0][39:] for corpus in (base.corpora["hi"], child.corpora["ne"])]
    assert kept == [["नल bn"], ["नल gu", "नल bn"]]


def test_adding_a_helper_to_the_grid_and_to_a_child_retrains_no_parent(tmp_path):
    alone = "base: {kind: bilingual, languages: [gu], grid: {vocab: [100]}}"
    child = "child: {kind: fewshot, parent: base, languages: [mr], together: true}"
    project, fingerprints = Project(tmp_path, f"experiments:\n  {alone}\n  {child}\n", ("gu", "mr")), []
    for _ in range(2):
        model = project.prepared().trials[0].model
        fingerprints.append(Workspace(project.workspace).view().fingerprint(model))
        project = project_of(tmp_path, alone, child.replace("[mr]", "[mr, ne]"))
    assert fingerprints[0] == fingerprints[1]


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ("kind: bilingual, languages: [gu, hi]", f"needs a dev set, but hi has only `train`; give it {HOLDOUT}"),
        ("kind: multilingual, languages: [hi, ne]", f"hi and ne have only `train`; give one of them {HOLDOUT}"),
        ("kind: multilingual, languages: [gu, hi], data: {without: gu}", "but hi has only `train`"),
        ("kind: fewshot, parent: base, languages: [ne], grid: {examples: [0]}", f"give it {HOLDOUT}"),
        ("kind: fewshot, parent: base, languages: [mr, ne]", "to let it help the others, add `together: true`"),
        ("kind: fewshot, parent: base, languages: [hi, ne], together: true", "hi and ne have only `train`"),
        ("kind: fewshot, parent: base, languages: [mr, bn], grid: {temperature: [2]}", "add `together: true`, or"),
        ("kind: script_switch, parent: base, into: {hi: bengali}", "switching scripts needs a test set, but hi has"),
        ("kind: outputs, files: {hi: out.txt}", "outputs need a test set, but hi has only `train`"),
    ],
)
def test_what_cannot_be_validated_or_tested_is_refused_with_its_line(tmp_path, experiment, message):
    project = project_of(tmp_path, BASE, f"bad: {{{experiment}}}")
    said = " ".join(project.run("plan", "grid.yaml", status=2).stderr.split())
    assert f"grid.yaml:{len((tmp_path / 'grid.yaml').read_text().splitlines())}:" in said
    assert message in said


def test_together_gives_one_model_and_names_its_temperature_only_if_the_grid_does(tmp_path):
    tuned = "kind: fewshot, parent: base, languages: [mr, bn]"
    project = project_of(
        tmp_path,
        "base: {kind: bilingual, languages: [gu], grid: {vocab: [100]}}",
        f"apart: {{{tuned}}}",
        f"one: {{{tuned}, together: true}}",
        f"hot: {{{tuned}, together: true, grid: {{temperature: [5]}}}}",
    )
    found = {trial.name.removesuffix("/seed=1"): trial.model.temperature for trial in planned(project)[1:]}
    axes = "script=original,vocab=100,examples=all"
    assert found == {
        f"apart/mr/{axes}": 1,
        f"apart/bn/{axes}": 1,
        f"one/mr+bn/{axes}": 1.5,
        f"hot/mr+bn/{axes},temperature=5": 5,
    }


def test_each_language_must_have_as_many_examples_as_are_asked_for(tmp_path):
    child = "child: {kind: fewshot, parent: base, languages: [mr, ne], together: true, grid: {examples: [50]}}"
    project = project_of(tmp_path, BASE, child)
    write_pairs(tmp_path / "train.ne-en", "ne", toy_pairs(100, language="ne")[60:])
    with pytest.raises(DataError, match="asks for 50 examples, but ne has 40 clean training pairs"):
        check_examples(Workspace(project.workspace).view(), project.prepared().trials)
