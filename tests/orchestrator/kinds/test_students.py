"""Back-translation and distillation, with real tiny models, and without Ray."""

import json
import shutil
from unittest.mock import Mock

import pytest
import yaml

from orchestrator.errors import UsageError
from orchestrator.execution.agenda import MOST_LOSSES, Agenda
from orchestrator.planning.teaching import synthetic_warnings
from preprocess.corpus import synthetic
from preprocess.corpus.shards import PLAIN, Treatment, treatments
from preprocess.text.transliteration import transliterate
from results_store.storage.records import ModelRecord
from results_store.storage.workspace import Workspace
from results_store.studies.sentences import corpus_tables
from tests.support.in_process import records_of
from tests.support.once import made_once
from tests.support.project import STUDENT, TEACHER, taught_project
from tests.support.toy import LEXICON

BOTH = TEACHER.replace("from-en", "both")
LEARNT = "experiments.base.train={max_updates: 600, validate_every: 200}"


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(synthetic, "SHARD_SENTENCES", 50)


@pytest.fixture
def project(tmp_path, tmp_path_factory):
    """A project whose teacher, from English, is trained already."""

    def make(folder):
        (trained := taught_project(folder)).work(LEARNT, "experiments.back=null")
        return trained

    shutil.copytree(made_once("teacher", tmp_path_factory, make).workspace, tmp_path / "lexgrid-workspace")
    return taught_project(
        tmp_path, TEACHER.replace("}}", "}, train: {max_updates: 600, validate_every: 200}}") + STUDENT
    )


def synthetic_rows(project, trial):
    """The trial's synthetic pairs, as a list of rows for each direction."""
    view = Workspace(project.workspace).view()
    tables = (corpus_tables(view.get(corpus)) for corpus in trial.synthetic_corpora())
    return [[row for table in own for row in table.to_pylist()] for own in tables]


def ratios(*values):
    return f"experiments.back.grid={{synthetic.ratio: {json.dumps(values)}}}"


def in_english(gujarati):
    return " ".join(LEXICON.get(word, "?") for word in transliterate(gujarati, "gujarati", "devanagari").split())


def test_a_student_learns_its_teachers_translations_the_other_way_round_under_a_tag(project):
    teacher, student = project.work().trials
    (rows,) = synthetic_rows(project, student)
    assert student.name == "back/gu/script=original,vocab=100,direction=to-en/seed=1"
    assert [(each.direction.source, each.direction.target) for each in student.evaluations] == [("gu", "en")]
    assert {row["target"] for row in rows} <= set((project.folder / "mono.en").read_text().splitlines())
    assert sum(in_english(row["source"]) == row["target"] for row in rows) > 200
    view = Workspace(project.workspace).view()
    assert (view.facts(student.model, ModelRecord).marks, student.model.parent) == (["synthetic"], None)
    assert view.facts(teacher.model, ModelRecord).marks == []
    assert len(project.made("model")) == 2, "the monolingual text restarted the teacher"


def test_a_larger_ratio_translates_only_the_rest_and_students_share_their_text(project):
    small = project.work(ratios(0.2)).trials[1]
    assert len(project.made("synthetic")) == 3
    large, other = project.work(ratios(0.4), "experiments.back.grid.train.lr=[0.01, 0.02]").trials[1:]
    assert len(project.made("synthetic")) == 5
    (few,), (many,) = synthetic_rows(project, small), synthetic_rows(project, large)
    assert (len(few), len(many), [many]) == (120, 240, synthetic_rows(project, other))
    assert all(row in many for row in few)


@pytest.mark.parametrize(("share", "weight"), [(0.2, 0.5), (0.5, 1), (1, 1)])
def test_synthetic_pairs_take_no_more_than_their_share_of_a_pass(project, share, weight):
    student = project.work(f"synthetic.share={share}", "synthetic.tag=false").trials[1]
    tables = corpus_tables(Workspace(project.workspace).view().get(student.model.pairs[0].train))
    assert [each for table in tables for each in treatments(table)] == [(PLAIN, 600), (Treatment(weight), 300)]


def test_the_control_is_the_plain_training_and_needs_no_translation(project):
    plain = "experiments.plain={kind: bilingual, languages: [gu], grid: {vocab: [100]}, train: {max_updates: 10, validate_every: 200, mix_lengths: true}}"  # noqa: E501
    _, control, alone = project.work(ratios(0), plain).trials
    view = Workspace(project.workspace).view()
    assert view.fingerprint(control.model) == view.fingerprint(alone.model)
    assert not project.made("synthetic")


def test_a_ratio_beyond_the_text_takes_all_says_so_and_trains_nothing_twice(project):
    plan = project.prepared(ratios(3))
    (warning,) = synthetic_warnings(Workspace(project.workspace).view(), plan.trials)
    assert "synthetic.ratio 3 asks for 1,800 sentences of en, but there are 300; it takes them all" in warning
    project.work(ratios(3, "all"))
    assert len(project.made("model")) == 2


def test_a_student_stays_done_without_its_teachers_weights_and_a_smaller_ratio_needs_none(project):
    project.work()
    for weights in project.workspace.glob("model/*/*/weights.pt"):
        weights.unlink()
    assert set(project.states().values()) == {"done"}
    project.work(ratios(0.2))
    assert len(project.made("model")) == 3
    with pytest.raises(UsageError, match="need weights that were dropped"):
        project.work("synthetic.decode=beam")


def test_a_teachers_weights_stay_until_its_text_is_made(tmp_path):
    project = taught_project(tmp_path)
    project.work("keep=results", "experiments.back.keep=best")
    assert (len(project.made("model")), len([*project.workspace.glob("model/*/*/weights.pt")])) == (2, 1)


def test_each_seed_has_its_own_teacher_and_a_round_continues_from_the_last(tmp_path):
    rounds = STUDENT + "  again: {kind: back_translation, parent: back, grid: {start: [parent, scratch]}}\n"
    project = taught_project(tmp_path, BOTH + rounds, lines=60, texts=("en", "gu"))
    trials = {trial.name: trial for trial in project.work("seeds=[1, 2]", "synthetic.decode=sample").trials}
    first, second = ([each for each in trials.values() if each.experiment == name] for name in ("back", "again"))
    assert [trial.model.parent for trial in first] == [trials[trial.parent].model for trial in first]
    assert [trial.model.parent for trial in second] == [first[0].model, None, first[1].model, None]
    one, two = (synthetic_rows(project, trial) for trial in first)
    assert (len(one), one != two) == (2, True)
    assert {row["source"] for row in one[1]} <= set((tmp_path / "mono.gu").read_text().splitlines())
    view = Workspace(project.workspace).view()
    kept = [view.get(pair.train).manifest.facts["kept"] for pair in second[0].model.pairs]
    assert kept == [600 + len(rows) for rows in synthetic_rows(project, second[0])], "an earlier round's text stayed"


def test_distillation_keeps_the_direction_and_has_its_own_vocabulary_and_model(project):
    small = "{kind: distillation, parent: base, grid: {vocab: [char]}, model: {dim: 16}, train: {max_updates: 10}}"
    teacher, student = project.work(f"experiments.back={small}").trials
    (rows,) = synthetic_rows(project, student)
    read = {
        *(project.folder / "mono.en").read_text().splitlines(),
        *(project.folder / "train.gu-en.en").read_text().splitlines(),
    }
    assert ({row["target"] for row in rows}, set(rows[0])) == (read, {"source", "target"})
    assert sum(in_english(row["source"]) == row["target"] for row in rows) > 600
    assert student.name == "back/gu/script=original,parent.vocab=100,direction=from-en,vocab=char/seed=1"
    assert (student.model.vocabulary.settings()["size"], student.model.parent) == ("char", None)
    assert student.evaluations[0].direction == teacher.evaluations[0].direction


def test_a_teacher_reads_and_writes_its_script_and_only_the_students_languages_get_text(tmp_path):
    base = "  base: {kind: multilingual, languages: [gu, hi], grid: {vocab: [100], script: [devanagari], direction: [both]}}\n"  # noqa: E501
    project = taught_project(tmp_path, base + STUDENT, lines=60, texts=("en", "gu"))
    _, student = project.work(LEARNT, "experiments.back.languages=[gu]").trials
    for rows in synthetic_rows(project, student):
        assert sum(in_english(row["source"]) == row["target"] for row in rows) > 20
    assert [(pair.name, bool(pair.dev)) for pair in student.model.pairs] == [
        *(("gu", True), ("hi", False), ("en→gu", True), ("en→hi", False))
    ]
    learnt = Workspace(project.workspace).view().get(student.model.pairs[0].train)
    assert learnt.manifest.recipe.settings == {"from": "gujarati", "into": "devanagari"}


def test_a_few_shot_teachers_student_sees_only_its_examples(project):
    tuned = "experiments.tuned={kind: fewshot, parent: base, languages: [hi], grid: {examples: [40]}, train: {max_updates: 5}}"  # noqa: E501
    student = project.work(tuned, "experiments.back.parent=tuned", ratios(0)).trials[-1]
    (pair,) = student.model.pairs
    assert Workspace(project.workspace).view().get(pair.train).manifest.facts["kept"] == 40


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (
            "experiments.base.grid.direction=[to-en]",
            '"base" reads gu, which has no `monolingual` text; add some, or use a parent with direction from-en',
        ),
        ("experiments.back.languages=[hi]", '"base" has no model that was trained on hi'),
        ("experiments.back.grid={start: [parent]}", "another direction than its parent"),
        ("experiments.back.tokeniser={type: unigram}", "keeps its parent's tokeniser.type"),
        ("synthetic.ratio=-1", '"-1" is no ratio; give a number from 0 up'),
        ("experiments.base.grid.synthetic.ratio=[0, 1]", "a bilingual trial has no synthetic pairs"),
        ("data.denoise=0.2", "data.denoise needs `monolingual` text of gu, which the model writes"),
    ],
)
def test_a_student_that_cannot_be_taught_is_refused_when_planning(tmp_path, override, message):
    assert message in taught_project(tmp_path).run("plan", "grid.yaml", "--set", override, status=2).stderr


def test_shards_spread_over_workers_and_none_is_handed_out_twice(project):
    plan, workspace = project.prepared("experiments.back.grid={train.lr: [0.01, 0.02]}"), Workspace(project.workspace)
    (agenda := Agenda(workspace, plan.study, observer := Mock(), lambda trial: 3)).look()
    tasks = [*iter(agenda.next_task, None)]
    assert sorted(shard.number for task in tasks for shard in task.shards) == [*range(6)]
    assert len({task.name for task in tasks}) == 3
    records_of(tasks[0], workspace, [])
    agenda.returned(tasks[0].name, None)
    observer.translated.assert_called_with(plan.trials[1].name, 100, 300)
    agenda.returned(tasks[1].name, "pre-empted")
    assert [task.steps for task in iter(agenda.next_task, None)] == [tasks[1].steps]


def test_a_shard_that_always_kills_its_worker_fails_the_student(project):
    plan = project.prepared(ratios(0.05))
    agenda = Agenda(Workspace(project.workspace), plan.study, Mock(), lambda trial: 3)
    for _ in range(MOST_LOSSES):
        agenda.look()
        agenda.returned(agenda.next_task().name, "killed")
    assert "worker died 3 times" in agenda.failures[plan.trials[1].name].cause


def test_the_plan_counts_what_is_left_to_translate(project):
    def sentences(*values):
        shown = project.run("plan", "grid.yaml", "--json", "--set", ratios(*values)).stdout
        estimate = json.loads(shown)["estimate"]
        assert (estimate["translating_hours"] > 0) == (estimate["synthetic_sentences"] > 0)
        return estimate["synthetic_sentences"]

    assert sentences(0) == 0 < sentences("all")
    project.work(ratios(0.2))
    assert (sentences(0.1), sentences(0.4, "all")) == (0, 150)
    assert "to translate about 150 sentences" in project.run("plan", "grid.yaml").stdout


def test_the_report_asks_whether_synthetic_data_helped_and_says_where_it_came_from(project):
    project.work(ratios(0, "all"))
    project.run("report", "--out", "paper")
    text = " ".join("".join(path.read_text() for path in project.folder.glob("paper/*.md")).split())
    assert "Does synthetic data help? (back)" in text
    assert "real pairs alone" in text
    assert "translates 300 sentences of monolingual English text (mono.en) into Gujarati, greedily" in text
    assert "Its control is the same training on the real pairs alone." in text
    assert "which start from scratch" in text
    project.run("gc")
    project.run("bundle", "study.tar.xz")
    project.run("report", "--out", "again", "--workspace", "study.tar.xz")
    assert (project.folder / "again/methods.md").read_text() == (project.folder / "paper/methods.md").read_text()


def test_only_the_languages_that_are_tested_get_synthetic_pairs_by_default(tmp_path):
    base = TEACHER.replace("bilingual, languages: [gu]", "multilingual, languages: [gu, hi]")
    student = taught_project(tmp_path, base + STUDENT).staged("corpora.hi.dev=null", "corpora.hi.test=null").trials[1]
    assert [corpus.direction.target for corpus in student.synthetic_corpora()] == ["gu"]
    assert [pair.name for pair in student.model.pairs] == ["gu", "hi"]


def test_noised_copies_are_in_the_language_and_script_that_each_direction_writes(tmp_path):
    grid = "{vocab: [100], script: [devanagari], direction: [both], data.denoise: [0, 0.3]}"
    base = f"  base: {{kind: bilingual, languages: [gu], grid: {grid}, train: {{max_updates: 10}}}}\n"
    project = taught_project(tmp_path, base, texts=("en", "gu"))
    plain, model = (trial.model for trial in project.work().trials)
    view = Workspace(project.workspace).view()
    assert [view.facts(each, ModelRecord).marks for each in (plain, model)] == [[], ["noised"]]
    for pair, (read, written), words in zip(
        model.pairs, [("source", "target"), ("target", "source")], [LEXICON.values(), LEXICON], strict=True
    ):
        _, copies = (table.to_pydict() for table in corpus_tables(view.get(pair.train)))
        assert {word for line in copies[written] for word in line.split()} == set(words)
        assert all(set(a.split()) <= set(b.split()) for a, b in zip(copies[read], copies[written], strict=True))
        kept, whole = (len(" ".join(copies[side]).split()) for side in (read, written))
        assert kept / whole == pytest.approx(0.7, abs=0.04)
    project.run("report", "--out", "paper")
    assert "restore monolingual English text (mono.en) and" in (tmp_path / "paper/methods.md").read_text()
    assert "Do noised copies of monolingual text help?" in (tmp_path / "paper/report.md").read_text()


def test_the_recipe_strong_runs_on_a_users_own_corpora(tmp_path):
    project, grid = taught_project(tmp_path), tmp_path / "grid.yaml"
    own = {key: value for key, value in yaml.safe_load(grid.read_text()).items() if key in ("corpora", "monolingual")}
    grid.write_text(yaml.safe_dump({"extends": "strong", **own, "experiments": {"base": {"languages": ["gu", "hi"]}}}))
    shrunk = ["model={dim: 16, layers: 1}", "train.max_updates=2", "decode={beam: 1, max_length_ratio: 0}"]
    base, back = project.work(*shrunk, "experiments.base.grid.vocab=[100]").trials
    assert (back.model.parent, len(back.synthetic_corpora()), len(project.rows())) == (base.model, 2, 8)


def test_a_weight_does_not_change_the_guess_of_how_much_there_is_to_translate(tmp_path):
    project = taught_project(tmp_path)
    shown = (
        project.run("plan", "grid.yaml", "--json", "--set", ratios(0.2), "--set", f"corpora.gu.train.weight={weight}")
        for weight in (1, 2)
    )
    plain, heavy = (json.loads(each.stdout)["estimate"]["synthetic_sentences"] for each in shown)
    assert plain == heavy > 0
