import pytest

from orchestrator.errors import UsageError
from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from tests.support.project import Project
from tests.support.shared import shared_file


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


def plan(*overrides, grid="grid.yaml"):
    return make_plan(read_grid(str(grid), overrides), lambda source: [])


def test_a_script_that_changes_nothing_is_omitted():
    bilingual = [trial for trial in plan(grid="table2").trials if trial.kind == "bilingual"]
    arms = {(*trial.languages, trial.axes["script"]) for trial in bilingual}
    assert arms == {("gu", "original"), ("gu", "devanagari"), ("hi", "original"), ("ne", "original")}


def test_the_acceptance_smoke_grid_has_its_trials():
    trials = plan(grid=shared_file("grids/smoke.yaml")).trials
    assert [trial.kind for trial in trials] == ["bilingual"] * 6 + ["multilingual"] * 4
    assert {trial.axes["script"] for trial in trials if trial.languages == ("hi",)} == {"original"}


def test_extends_merges_mappings_replaces_lists_and_keeps_paths(project, tmp_path):
    (tmp_path / "sub").mkdir()
    child = "extends: ../grid.yaml\ntrain: {lr: 3e-4}\nexperiments: {alone: null, together: {grid: {vocab: [4K]}}}"
    (tmp_path / "sub/child.yaml").write_text(child)
    planned = plan(grid="sub/child.yaml")
    assert [trial.axes["vocab"] for trial in planned.trials] == ["4k", "4k"]
    assert (planned.trials[0].settings.train.lr, planned.trials[0].settings.train.warmup) == (3e-4, 20)
    assert planned.data.grid.corpora["gu"].dev.source == str(tmp_path / "dev.gu-en.gu")


def test_an_axis_overrides_the_experiment_which_overrides_the_grid(project):
    trials = plan("experiments.alone.train={lr: 0.5, warmup: 7}", "experiments.alone.grid.train.lr=[3e-5, 1]").trials
    settings = [(trial.model.train.lr, trial.model.train.warmup) for trial in trials]
    assert settings == [(3e-5, 7), (1, 7), (0.01, 20), (0.01, 20)]
    assert trials[0].name == "alone/gu/script=original,vocab=100,train.lr=3e-05/seed=1"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("vocab: [120]", "tempreature: [2]", 'grid.yaml:22: unknown key "tempreature"; did you mean "temperature"?'),
        ("warmup:", "wramup:", 'grid.yaml:11: unknown key "wramup"; did you mean "warmup"?'),
        ("vocab: [120]", "lr: [1]", 'did you mean "train.lr"?'),
        ("kind: bilingual", "kind: bilingal", 'grid.yaml:16: unknown kind "bilingal"; did you mean "bilingual"?'),
        ("    languages: [gu]", "\tlanguages: [gu]", "grid.yaml:17: YAML does not take a tab here"),
        ("languages: [gu]", "languages:\xa0[gu]", "grid.yaml:17: this line has a no-break space"),
        ("    languages: [gu]", "  \xa0\xa0languages: [gu]", "grid.yaml:17: this line has a no-break space"),
        ("languages: [gu]", "languages: [gu]\n    direction: both", 'grid.yaml:18: "direction" is an axis'),
        ("languages: [gu]", "languages: [gu,\xa0hi]", "grid.yaml:17: this line has a no-break space"),
        ("{beam: 2}", "{beam:\xa02}", "grid.yaml:12: this line has a no-break space"),
        ("decode: {beam: 2}", "direction: both", 'grid.yaml:12: "direction" is an axis'),
        ("languages: [gu]", "languages: [xqq]", 'grid.yaml:17: experiments.alone.languages.0: unknown language "xqq"'),
        ("languages: [gu]", "languages: [ta]", 'language "ta" has no corpus'),
        ("devanagari", "devnagri", 'unknown script "devnagri"; the scripts are devanagari'),
        ("[100]", "[4k, 4000]", "vocab lists a value twice"),
        ("[100]", "[lots]", '"lots" is not a size'),
        ("heads: 2", "heads: 5", "grid.yaml:10: model: dim 32 is not a multiple of heads 5"),
        ("{beam: 2}", "{beam: 2", "this is not valid YAML"),
        ("decode:", "model:", "grid.yaml:12: a key must be a word, and stand once"),
    ],
)
def test_a_bad_grid_is_refused_with_its_line(project, tmp_path, old, new, message):
    grid = tmp_path / "grid.yaml"
    grid.write_text(grid.read_text().replace(old, new))
    with pytest.raises(UsageError) as error:
        plan()
    assert message in str(error.value)


def test_bad_files_are_refused_before_ray_starts(project, tmp_path):
    with (tmp_path / "train.hi-en.en").open("a") as file:
        file.write("one more\n")
    unequal = project.run("launch", "grid.yaml", status=2).stderr
    assert "train.hi-en.hi has 600 lines but " in unequal
    assert "train.hi-en.en has 601 lines" in unequal
    missing = project.run("launch", "grid.yaml", "--set", "corpora.gu.dev.source=absent.gu", status=2).stderr
    assert f"there is no file {tmp_path}/absent.gu" in missing
    assert "Ray" not in unequal + missing


def test_a_no_break_space_within_a_caption_is_text(tmp_path):
    (grid := tmp_path / "grid.yaml").write_text("tables:\n  t:\n    caption: Nos scores\xa0:\xa0voir,\xa0ici\n")
    assert read_grid(str(grid)).data["tables"]["t"]["caption"] == "Nos scores\xa0:\xa0voir,\xa0ici"
