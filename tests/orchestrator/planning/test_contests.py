"""`best` and `halving` before anything is trained."""

import json

import pytest

from orchestrator.planning.selection import confined
from tests.support.project import Project

EXPERIMENTS = """\
seeds: [1, 2]
experiments:
  sweep:
    kind: bilingual
    languages: [gu, hi]
    grid: {vocab: [char, 100], train.lr: [1e-3, 3e-3, 1e-2, 2e-2]}
    halving: {first: 25, keep: 2}
  tuned: {kind: fewshot, parent: sweep, best: 1, languages: [hi], train: {max_updates: 10}}
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, EXPERIMENTS)


def estimate(project, *overrides, grid="grid.yaml"):
    return json.loads(project.run("plan", grid, "--json", *(f"--set={each}" for each in overrides)).stdout)["estimate"]


def test_plan_gives_the_most_that_a_search_can_cost(project):
    found, languages_and_seeds = estimate(project), 4
    assert found["most_updates"] == languages_and_seeds * (4 * 25 + 2 * 50 + 2 * 150 + 10)
    assert found["updates_without_search"] == languages_and_seeds * 8 * (150 + 10)
    assert found["trainings"] == languages_and_seeds * (8 + 1)
    assert "Search: at most 36 trainings and 2,040 updates, against 5,120" in project.run("plan", "grid.yaml").stdout


def test_the_most_is_that_of_the_longest_settings(project):
    found = estimate(
        project, "experiments.tuned=null", "experiments.sweep.grid={train.lr: [1e-2], train.max_updates: [60, 900]}"
    )
    assert found["most_updates"] == 4 * (2 * 25 + 2 * 900)


def test_keep_or_best_above_the_number_of_settings_keeps_all(project):
    found = estimate(project, "experiments.sweep.halving.keep=99", "experiments.tuned.best=99")
    assert (found["trainings"], found["most_updates"]) == (64, None)


def test_the_papers_figure_7_needs_a_third_of_the_fine_tunings(project):
    chosen = ("experiments.fewshot.best=1", "experiments.fewshot.per=[script,vocab]")
    assert [estimate(project, *each, grid="table4")["trainings"] - 126 for each in ((), chosen)] == [720, 240]


@pytest.mark.parametrize(
    ("override", "groups", "entrants"),
    [
        ("halving.per=vocab", ["gu/vocab=char", "gu/vocab=100"], 4),
        ("grid.direction=[to-en, from-en]", ["gu/direction=to-en", "gu/direction=from-en"], 8),
        ("grid.train.stop_on=[bleu, chrf]", ["gu/train.stop_on=bleu", "gu/train.stop_on=chrf"], 8),
        ("grid.decode.beam=[1, 2]", ["gu", "hi"], 8),
    ],
)
def test_only_settings_whose_scores_compare_compete(project, override, groups, entrants):
    contests = project.staged(f"experiments.sweep.{override}").study.contests[:2]
    assert [(each.group, len(each.entrants)) for each in contests] == [(group, entrants) for group in groups]


def test_a_child_of_some_parents_needs_all_their_rivals(project):
    plan = project.staged("experiments.tuned.where={language: gu, vocab: char, seed: 1}")
    chosen = [
        trial.languages for trial in confined(plan.study, ["tuned"]).selected_trials() if trial.experiment == "sweep"
    ]
    assert chosen == [("gu",)] * 16
    assert {len(entrant.judged) for entrant in plan.study.contests[-1].entrants} == {2}


@pytest.mark.parametrize(("first", "said"), [(10, "lies within the warm-up of 20"), (150, "no setting is stopped")])
def test_a_useless_first_rung_draws_a_warning(project, first, said):
    override = f"experiments.sweep.halving.first={first}"
    assert said in project.warnings_of(override)
    assert said in project.run("plan", "grid.yaml", "--set", override).stderr
    assert "halving" not in project.warnings_of()


@pytest.mark.parametrize(
    ("override", "said"),
    [
        ("sweep.halving.per=[vocabs]", 'no axis "vocabs"; did you mean "vocab"?'),
        ("tuned.per=[share]", 'no axis "share"'),
        ("tuned={best: null, per: [vocab]}", "`per` goes with `best`"),
        ("tuned.best=0", "greater than or equal to 1"),
        ("sweep.best=1", 'unknown key "best"'),
        ("sweep.halving.factor=1", "greater than or equal to 1.1"),
        ("sweep.halving.frist=1", 'did you mean "first"?'),
        ("sweep.halving.first=null", "halving.first is missing"),
        ("tuned={grid: {examples: [0]}, halving: {first: 5}}", "trains nothing"),
    ],
)
def test_bad_keys_are_refused(project, override, said):
    assert said in project.run("plan", "grid.yaml", "--set", f"experiments.{override}", status=2).stderr


@pytest.mark.parametrize(("schedule", "courses"), [("inverse_sqrt", 1), ("cooldown", 2)])
def test_cooldowns_of_two_lengths_never_share_a_checkpoint(project, schedule, courses):
    plans = [project.staged(f"train={{schedule: {schedule}, max_updates: {cap}}}") for cap in (100, 200)]
    assert len({str(plan.trials[0].model.settings()) for plan in plans}) == courses
