"""How a grid with pretrained models is planned. Nothing is downloaded for that."""

import pytest

from orchestrator.errors import UsageError
from orchestrator.grid.document import read_grid
from orchestrator.kinds import pretrained
from orchestrator.planning.plan import make_plan
from tests.support.project import taught_project
from trainables.pretrained.steps import FineTuning
from trainables.settings import ModelSettings

BASE = "  base: {kind: pretrained, languages: [gu], grid: {checkpoint: [some/model]}}\n"
TUNED = "  tuned: {kind: fewshot, parent: base, languages: [gu]}\n"


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "extra_problem", lambda: None)  # planning only asks whether the extra is there

    def planned(experiments, *overrides):
        taught_project(tmp_path, experiments, lines=5, texts=("en", "gu"))
        return make_plan(read_grid(str(tmp_path / "grid.yaml"), overrides), lambda reading: [None]).trials

    return planned


def test_it_has_no_seed_and_its_children_take_the_grids(plan):
    trials = plan(BASE + TUNED, "seeds=[3, 4]", "experiments.tuned.grid={examples: [0, 10]}")
    assert trials[0].name == "base/gu/checkpoint=some/model,script=original"
    assert [(each.seed, each.trains) for each in trials] == [(None, False), (None, False), (3, True), (4, True)]
    assert [each.seed for each in plan(BASE + TUNED, "experiments.tuned.seeds=[7]")] == [None, 7]


def test_fine_tuning_inherits_nothing_of_the_grids_recipe_but_its_precision(plan):
    recipe = ["train={optimiser: muon, schedule: cooldown}", "tokeniser.sampling=0.1", "resources.engine=fairseq"]
    _, whole, adapters = plan(BASE + TUNED, *recipe, "experiments.tuned.grid={lora.rank: [0, 16]}")
    train = whole.model.train
    assert (train.lr, train.warmup, train.optimiser, train.schedule) == (1e-4, 100, "adam", "inverse_sqrt")
    assert (train.max_updates, train.precision, adapters.model.train.lr) == (10_000, "fp32", 5e-4)
    assert (whole.model.settings()["model"], whole.model.sampling, whole.settings.decode.beam) == ({}, 0, 2)
    _, own = plan(BASE + TUNED, "experiments.tuned={train: {lr: 0.5}, model: {dropout: 0.3}}")
    assert (own.model.train.lr, own.model.dropout) == (0.5, 0.3)


def test_a_lora_rank_of_the_grid_holds_for_its_fine_tunings_alone(plan):
    scratch = "  alone: {kind: bilingual, languages: [gu]}\n"
    _, tuned, alone = plan(BASE + TUNED + scratch, "lora.rank=8")
    assert tuned.model.rank == 8
    assert "lora" not in alone.model.settings()


@pytest.mark.parametrize("parent", ["base", "tuned"])
@pytest.mark.parametrize(
    ("direction", "student", "is_fine_tuned"),
    [
        ("to-en", "kind: distillation", False),
        ("to-en", "kind: distillation, grid: {start: [parent]}", True),
        ("to-en", "kind: back_translation", False),
        ("to-en", "kind: back_translation, grid: {start: [parent]}", True),
        ("both", "kind: back_translation", True),
        ("both", "kind: back_translation, model: {layers: 1}", False),
    ],
)
def test_a_student_is_its_parent_fine_tuned_or_has_the_grids_recipe(plan, parent, direction, student, is_fine_tuned):
    written = f"{BASE}{TUNED}  student: {{{student}, parent: {parent}}}\n"
    *_, trial = plan(written, f"experiments.base.grid.direction=[{direction}]")
    model = trial.model
    assert isinstance(model, FineTuning) == is_fine_tuned == bool(model.parent)
    wanted = (1e-4, ModelSettings().dim, "pretrained") if is_fine_tuned else (1e-2, 32, "auto")
    assert (model.train.lr, model.model.dim, model.vocabulary.settings()["size"]) == wanted
    assert trial.synthetic_corpora()


def test_a_script_that_changes_only_a_childs_language_still_gives_that_child(plan):
    overrides = ["experiments.base={languages: [hi], grid: {script: [original, devanagari]}}"]
    assert [(each.experiment, each.script) for each in plan(BASE + TUNED, *overrides)] == [
        ("base", "original"),
        ("tuned", "original"),
        ("tuned", "devanagari"),
    ]


@pytest.mark.parametrize(
    ("override", "said"),
    [
        ("base.grid=null", "name the model"),
        ("base.train={lr: 0.1}", "has no `train`; set it on a fewshot child"),
        ("base.grid.lora.rank=[8]", "has no `lora.rank`"),
        ("base.seeds=[1, 2]", "has no `seeds`"),
        ("base.codes={mr: hi}", '"mr" is not a language of this grid'),
        ("base.prompt='{text.__class__}'", "only {source} and {target}"),
        ("base={revision: v1, grid: {checkpoint: [./mine]}}", "is a folder, and has no revisions"),
        ("tuned.tokeniser={extend: 100}", "tokeniser.extend is for models that are trained from scratch"),
        ("tuned.model={attention_dropout: 0}", "model.attention_dropout is for models that are trained from scratch"),
        ("tuned.model={dim: 64}", "model.dim"),
        ("other={kind: bilingual, languages: [gu], lora: {rank: 4}}", "lora.rank adapts a pretrained model"),
        ("other={kind: embeddings, parent: tuned, scripts: [gujarati, devanagari]}", '"tuned" is pretrained'),
        ("other={kind: distillation, parent: base, languages: [hi]}", "no model that was tested on hi"),
        ("other={kind: distillation, parent: base, grid: {start: [parent], vocab: [1k]}}", "keeps its vocabulary"),
    ],
)
def test_what_does_not_apply_is_refused_in_one_line(plan, override, said):
    with pytest.raises(UsageError) as refusal:
        plan(BASE + TUNED, f"experiments.{override}")
    assert said in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_students_name_does_not_claim_its_teachers_recipe(plan):
    written = f"{BASE}{TUNED}  small: {{kind: distillation, parent: tuned}}\n"
    *_, small = plan(written, "experiments.tuned.grid={lora.rank: [8], train.lr: [0.5]}")
    assert small.name.endswith("parent.lora.rank=8,parent.train.lr=0.5/seed=1")
