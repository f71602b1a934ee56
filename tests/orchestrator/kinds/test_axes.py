"""What directions, data, scripts and tokenisers do to a plan and to its data, with no training."""

import re

import pytest

from orchestrator.errors import UsageError
from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from preprocess.errors import DataError
from results_store.storage.workspace import Workspace
from tests.support.project import write_pairs
from tests.support.toy import toy_pairs
from tests.support.varied import varied_project
from trainables.stored import load_sentences, load_vocabulary
from trainables.training.sampler import subset

EXPERIMENTS = """\
experiments:
  a: {kind: multilingual, languages: [gu, hi], grid: {vocab: [char]}}
"""
CHILD = "experiments.b={kind: fewshot, parent: a, languages: [bn], grid: {examples: [50]}}"


@pytest.fixture
def project(tmp_path):
    return varied_project(tmp_path, EXPERIMENTS)


def trials(project, *overrides):
    return make_plan(read_grid(str(project.folder / "grid.yaml"), overrides), lambda source: []).trials


def fingerprints(project, *overrides):
    planned = project.prepared(*overrides).trials
    return [Workspace(project.workspace).view().fingerprint(trial.model) for trial in planned]


def text_of(project, step):
    sources, (targets,) = load_sentences(Workspace(project.workspace).view().get(step))
    return list(zip(sources, targets, strict=True))


@pytest.mark.parametrize(
    ("changes", "place", "message"),
    [
        (["experiments.a.grid={direction: [both], script: [uroman]}"], 0, "uroman has no way back.*use latin"),
        (["experiments.a.grid.direction=[from-hi]"], 0, "does not name the target, en; choose from: to-en, from-en"),
        (["experiments.a.grid.direction=[en-hi]"], 0, "is no direction; write to- or from-"),
        (["experiments.a.grid.data.without=[none, bn]"], 0, '"bn" is not among .* choose from: gu, hi'),
        (["experiments.a.grid.data.without=[gujarat]"], 0, 'unknown language "gujarat"'),
        (["data.without=ta"], 0, '"ta" is not among .* choose from: gu, hi, bn'),
        (["experiments.a.data.without=hi.secnd"], 0, 'no source "secnd"; did you mean "second"'),
        (["experiments.a.data.without=gu.bible"], 0, "the sources of gu have no names"),
        (["experiments.a.data.without=gu+hi.first+hi.second"], 0, "nothing to train on; leave out less"),
        (["experiments.a.kind=bilingual", "experiments.a.data.without=hi"], 1, "the model of hi nothing to train on"),
        ([CHILD, "experiments.b.data.without=bn"], 1, "the model of bn nothing to train on"),
        (["experiments.a.grid.data.without=[gu+hi.first, hin.first+gu]"], 0, "lists a value twice"),
        (["experiments.a.grid.data.pairs=[0]"], 0, "greater than 0"),
        (["experiments.a.tokeniser.extend=100"], 0, "set it on a fewshot experiment"),
        (["tokeniser.sampling=1"], 0, "skips every merge"),
        ([CHILD, "experiments.b.tokeniser.type=unigram"], 1, "keeps its parent's tokeniser.type"),
        ([CHILD, "experiments.b.tokeniser.auto_factor=8"], 1, "keeps its parent's tokeniser.auto_factor"),
        ([CHILD, "experiments.b.model.decoder_layers=3"], 1, "keeps its parent's model.decoder_layers"),
        ([CHILD, "experiments.b.grid.direction=[both]"], 1, 'unknown key "direction"'),
    ],
)
def test_a_bad_grid_is_refused_with_its_place_and_a_remedy(project, changes, place, message):
    with pytest.raises(UsageError, match=f"^--set {re.escape(changes[place])}: .*{message}"):
        trials(project, *changes)


def test_more_pairs_than_exist_are_refused_before_training(project):
    with pytest.raises(DataError, match=r"^--set data.pairs=650: .* gu has 600 clean training pairs; ask for fewer"):
        project.prepared("data.pairs=650")


def test_a_default_written_out_is_the_same_model_and_only_then_shows_in_the_name(project):
    axes = {
        "direction": "To-eng",
        "data.pairs": "all",
        "data.without": "none",
        "tokeniser.type": "unigram",  # of characters
        "tokeniser.auto_factor": 16,  # without `vocab: auto`
        "model.encoder_layers": 1,
        "train.average": 1,
        "resources.engine": "fairseq",
    }
    written = [f"experiments.a.grid.{axis}=[{value}]" for axis, value in axes.items()]
    assert fingerprints(project, *written) == fingerprints(project)
    assert trials(project)[0].name == "a/gu+hi/script=original,vocab=char,temperature=1.5/seed=1"
    assert ",direction=to-en,temperature=1.5,data.pairs=all," in trials(project, *written)[0].name


def test_every_new_setting_makes_another_model(project):
    changes = [
        *("data.pairs=100", "data.without=hi.first", "tokeniser.type=unigram", "tokeniser.sampling=0.1"),
        "tokeniser.auto_factor=1",
        *("model.encoder_layers=2", "model.decoder_layers=2", "model.activation=gelu", "model.layerdrop=0.1"),
        *("model.activation_dropout=0.1", "model.normalise_before=false", "bleu.tokenize=indic", "seeds=[1]"),
        *("train.clip_norm=1", "train.weight_decay=0.1", "train.average=2", "train.stop_on=chrf"),
        *(f"experiments.a.grid.direction=[{each}]" for each in ("from-en", "both")),
    ]
    found = {fingerprints(project, "experiments.a.grid.vocab=[auto]", change)[0] for change in changes}
    assert len(found - {None}) == len(changes)


def test_samples_are_nested_seeded_and_all_that_the_vocabulary_sees(project):
    planned = project.prepared("seeds=[1, 2]", "experiments.a.grid.data.pairs=[1, 50, 600, all]").trials
    pairs = {(t.axes["data.pairs"], t.seed): text_of(project, t.model.pairs[0].train) for t in planned}
    assert [len(pairs[size, 1]) for size in ("1", "50", "600")] == [1, 50, 600]
    assert set(pairs["1", 1]) < set(pairs["50", 1]) != set(pairs["50", 2])
    assert pairs["50", 1] == [pairs["all", 1][number] for number in subset(600, 50, 1)]
    assert pairs["600", 2] == pairs["all", 1]
    vocabulary = load_vocabulary(Workspace(project.workspace).view().get(planned[0].model.vocabulary))
    seen = "".join(side for each in planned[0].model.pairs for pair in text_of(project, each.train) for side in pair)
    assert set(vocabulary.text_pieces) == set(seen.replace(" ", "▁"))


def test_a_sample_draws_on_every_source(project):
    whole = text_of(project, project.prepared("data.pairs=50").trials[0].model.pairs[1].train)
    assert len(set(whole)) == 50
    assert set(whole) & set(toy_pairs(100, seed=1)) and set(whole) & set(toy_pairs(660))


def test_a_language_left_out_is_tested_with_the_very_model_of_the_others(project):
    (trial,) = trials(project, "data.without=gu")
    assert ([each.language for each in trial.evaluations], list(trial.corpora)) == (["gu", "hi"], ["hi"])
    assert fingerprints(project, "data.without=gu") == fingerprints(project, "experiments.a.languages=[hi]")


def test_a_source_left_out_is_not_trained_on_and_leaves_a_holdout_as_it_was(project):
    held_out = ["corpora.hi={dev: null, test: null, holdout: {dev: 20, test: 20}}"]
    whole, less = project.prepared(*held_out, "experiments.a.grid.data.without=[none, hi.first]").trials
    assert set(text_of(project, less.model.pairs[1].train)) < set(toy_pairs(100, seed=1))
    assert less.evaluations[1].held_out is whole.evaluations[1].held_out


def test_a_child_has_its_parents_direction_but_not_its_sample_or_its_gaps(project):
    parent = "experiments.a.grid={direction: [both], data.pairs: [20], data.without: [gu]}"
    _, child = project.prepared(parent, CHILD, "experiments.b.languages=[gu]").trials
    assert [(len(text_of(project, each.train)), bool(each.output)) for each in child.model.pairs] == [
        (600, False),
        (600, True),
    ]
    assert (child.model.tags, [each.direction.is_reversed for each in child.evaluations]) == (
        ("hi", "gu"),
        [False, True],
    )


def test_an_extension_is_learnt_on_the_examples_alone(project):
    _, child = project.prepared(CHILD, "experiments.b={grid: {examples: [1]}, tokeniser: {extend: 99}}").trials
    view, text = Workspace(project.workspace).view(), text_of(project, child.model.pairs[0].train)
    old, new = (load_vocabulary(view.get(each.vocabulary)).pieces for each in (child.model.parent, child.model))
    assert set(new) - set(old) == set(text[subset(600, 1, 1)[0]][0].replace(" ", ""))


def test_a_reversed_model_trains_on_no_pair_that_shares_a_side_with_its_test_set(project):
    pairs = toy_pairs(660, language="gu")
    write_pairs(project.folder / "train.gu-en", "gu", [*pairs[60:], (pairs[20][0], "new"), ("નવું", pairs[21][1])])
    (trial,) = project.prepared("experiments.a.grid.direction=[from-en]").trials
    assert text_of(project, trial.model.pairs[0].train) == pairs[60:]


def test_a_reversed_set_reads_the_first_reference_says_so_and_leaves_its_own_untouched(project):
    (project.folder / "t.gu").write_text("“કમ”\nપદ\n")
    (project.folder / "one.en").write_text("“ant”\n\n")
    (project.folder / "two.en").write_text("emmet\nbee\n")
    test = (
        f"corpora.gu.test={{source: {project.folder}/t.gu, target: [{project.folder}/one.en, {project.folder}/two.en]}}"
    )
    changes = [test, "experiments.a.grid.direction=[from-en]"]
    assert "has 2 references in en; a model that translates from en reads the first (one.en)" in project.warnings_of(
        *changes
    )
    assert "references in en" not in project.warnings_of(test)
    (trial,) = project.prepared(*changes).trials
    assert text_of(project, trial.evaluations[0].test.sentences) == [('"ant"', "“કમ”"), ("bee", "પદ")]


@pytest.mark.parametrize(
    ("target", "language", "written", "expected"),
    [
        ("en", "zh", [], ["13a", "zh"]),
        ("zh", "hi", [], ["zh", "13a"]),
        ("en", "zh", ["bleu.tokenize=intl"], ["intl", "intl"]),
    ],
)
def test_each_way_is_scored_with_the_tokeniser_of_the_language_written(project, target, language, written, expected):
    corpus = f"corpora.{language}={{train: {{file: a.tmx}}, dev: {{file: b.tmx}}, test: {{file: c.tmx}}}}"
    grid = f"experiments.a={{languages: [{language}], grid: {{direction: [both]}}}}"
    child = CHILD.replace("bn", language)
    for trial in trials(project, f"target={target}", corpus, grid, child, *written):
        assert [trial.scoring(each.test, "bleu").scorer.tokenize for each in trial.evaluations] == expected
        assert [(pair.bleu or trial.model.bleu).tokenize for pair in trial.model.pairs] == expected


def test_a_setting_that_can_do_nothing_is_warned_of(project):
    assert "tokeniser.sampling changes nothing under vocab char" in project.warnings_of("tokeniser.sampling=0.1")
    zero_shot = "experiments.b={grid: {examples: [0]}, tokeniser: {extend: 99}}"
    assert "tokeniser.extend has no text to learn from with 0 examples" in project.warnings_of(CHILD, zero_shot)
    assert "tokeniser.extend" not in project.warnings_of(CHILD, zero_shot.replace("[0]", "[0, 9]"))
