"""Whole trials on tiny pretrained models, without Ray."""

import json
from collections import Counter
from contextlib import chdir
from dataclasses import replace

import pytest

from benchmarks.support.without_ray import assignment_of
from preprocess.text.transliteration import transliterate
from results_store.analysis.rows import result_rows
from results_store.storage.records import HYPOTHESES, WEIGHTS, AdditionsRecord, ModelRecord
from results_store.storage.workspace import Workspace
from tests.support.pretrained.tiny_models import FAMILIES
from tests.support.project import Project, taught_project, write_pairs
from tests.support.toy import toy_pairs
from trainables.engines.weights import deserialise
from trainables.pretrained.loading import load_tokens
from trainables.stored import load_token_ids
from trainables.trial import run_trial

SHORT = "{lr: 1e-2, warmup: 5, batch_tokens: 256, accumulate: 1, validate_every: 10, max_updates: 20}"
BRIEF = "decode: {beam: 2, max_length_ratio: 0.1}"


def experiments(folder, direction="from-en", tuned=f"train: {SHORT}", languages="gu"):
    return f"""\
  base: {{kind: pretrained, languages: [hi], grid: {{checkpoint: ['{folder}'], direction: [{direction}]}}, {BRIEF}}}
  tuned: {{kind: fewshot, parent: base, languages: [{languages}], {tuned}}}
"""


def project_of(path, *arguments, **keys):
    return Project(path, "experiments:\n" + experiments(*arguments, **keys))


def record(project, trial):
    return Workspace(project.workspace).view().get(trial.model).facts(ModelRecord)


def rows(project, plan):
    return result_rows(Workspace(project.workspace).view(), plan.study)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_tested_as_it_is_and_learns_a_script_that_it_lacks(tmp_path, tiny, family):
    direction = "to-en" if family == "opus" else "both"
    project = project_of(tmp_path, tiny(family), direction, f"train: {SHORT}, grid: {{lora.rank: [0, 4]}}")
    base, *tuned = project.work().trials
    view = Workspace(project.workspace).view()
    assert base.seed is None
    assert all(len(view.get(each.test).lines(HYPOTHESES)) == 40 for each in base.evaluations)
    whole, adapters = (record(project, each) for each in tuned)
    assert adapters.parameters < whole.parameters / 2
    for trial, model in zip(tuned, (whole, adapters), strict=True):
        assert model.curve[1].loss < model.curve[0].loss
        assert model.machine.engine == "transformers"
        assert all(view.get(each.test).manifest.facts["unknown_characters"] == 0 for each in trial.evaluations)
    assert len(project.made("model_files")) == len(project.made("vocabulary")) == 1


def test_a_new_language_in_a_new_script_is_learnt_and_adapters_then_keep_it(tmp_path, tiny):
    """Assamese is spelt as the toy Bengali is, and M2M-100 has neither its code nor, here, its letters."""
    tuned = "train: {lr: 1e-2, warmup: 30, batch_tokens: 512, accumulate: 1, validate_every: 200, max_updates: 600}"
    axes = "{examples: [50], lora.rank: [2]}"
    again = f"  again: {{kind: fewshot, parent: tuned, languages: [as], grid: {axes}, train: {SHORT}}}\n"
    written = experiments(tiny("m2m100"), tuned=f"{tuned}, decode: {{max_length_ratio: 1.5}}", languages="as")
    project = Project(
        tmp_path, f"metrics: [chrf]\nexperiments:\n{written}{again.replace('1e-2', '1e-4')}", ("hi", "as")
    )
    for path in tmp_path.glob("*.as"):
        path.write_text(transliterate(path.read_text(), "devanagari", "bengali"))
    plan = project.work()
    chrf = {row["experiment"]: row["chrf"] for row in rows(project, plan)}
    assert chrf["tuned"] > 60
    assert chrf["again"] == pytest.approx(chrf["tuned"], abs=10)
    view, (_, tuned, again) = Workspace(project.workspace).view(), plan.trials
    assert view.facts(tuned.model.vocabulary, AdditionsRecord).codes == {"as": "bn"}
    stored = deserialise(view.get(again.model).read(WEIGHTS))
    assert all("lora_" in name or name.startswith("new rows") for name in stored)


@pytest.mark.parametrize(("rank", "precision"), [(0, "fp32"), (4, "bf16")])
def test_an_interrupted_fine_tuning_ends_as_an_undisturbed_one(tmp_path, tiny, rank, precision, device):
    digests = []
    for name in ("straight", "interrupted"):
        project = project_of(tmp_path / name, tiny("nllb"), tuned=f"train: {SHORT}, lora: {{rank: {rank}}}")
        project.work("experiments.tuned=null")
        trial, workspace = project.prepared().trials[1], Workspace(project.workspace)
        assignment = replace(assignment_of(trial, workspace, ["bleu"]), precision=precision, gpu=device.type == "cuda")
        if name == "interrupted":
            run = run_trial(assignment)
            next(each for each in run if each.failure or each.progress.validations)
            run.close()
        assert not [*run_trial(assignment)][-1].failure
        assert record(project, trial).machine.precision == precision
        digests.append(project.weights())
    assert "continuing from the checkpoint at update 10" in project.logs()
    assert digests[0] == digests[1] or device.type == "cuda"


def test_another_language_or_its_code_costs_only_its_own_results(tmp_path, tiny):
    project = Project(tmp_path, "experiments:\n" + experiments(tiny("nllb")), ("gu", "hi", "mr"))
    project.work()
    models, evaluations = project.made("model"), project.made("evaluation")
    more = "experiments.base={languages: [hi, mr], codes: {mr: hin_Deva}}"
    project.work(more)
    assert project.made("model") == models
    assert len(project.made("evaluation") - evaluations) == 2
    project.work(more.replace("hin_Deva", "npi_Deva"))
    assert len(project.made("evaluation") - evaluations) == 4


def test_languages_are_tuned_together_under_halving_and_the_seeds_are_averaged(tmp_path, tiny):
    keys = "together: true, seeds: [1, 2], grid: {train.lr: [1e-9, 1e-2]}, halving: {first: 10, keep: 1}"
    written = experiments(tiny("mbart50"), "to-en", f"{keys}, train: {SHORT}", "gu, hi")
    vote = "  vote: {kind: ensemble, parent: tuned, best: 1}\n"
    project = Project(tmp_path, f"experiments:\n{written}{vote}")
    plan = project.work()
    states = project.states()
    tuned = [each for each in plan.trials if each.experiment == "tuned"]
    assert sorted(states[each.name] for each in tuned) == ["done", "done", "skipped", "skipped"]
    assert states[(ensemble := plan.trials[-1]).name] == "done"
    assert ensemble.model.method == "average"
    kept = next(each for each in tuned if states[each.name] == "done")
    assert record(project, kept).shares == pytest.approx({"gu": 0.5, "hi": 0.5})


def test_it_teaches_students_and_votes_with_another_family(tmp_path, tiny):
    written = f"""\
  base: {{kind: pretrained, languages: [hi], grid: {{checkpoint: ['{tiny("nllb")}', '{tiny("t5")}'], direction: [both]}}, {BRIEF}}}
  vote: {{kind: ensemble, parent: base, over: [checkpoint]}}
  tuned: {{kind: fewshot, parent: base, where: {{checkpoint: '{tiny("nllb")}'}}, languages: [hi], lora: {{rank: 2}}, train: {SHORT}}}
  back: {{kind: back_translation, parent: tuned}}
  small: {{kind: distillation, parent: tuned, train: {{max_updates: 10}}}}
  voted: {{kind: distillation, parent: vote, train: {{max_updates: 10}}, synthetic: {{ratio: 0.1}}}}
  mixed: {{kind: script_switch, parent: base, into: {{hi: gujarati}}}}
"""  # noqa: E501
    project = taught_project(tmp_path, written, lines=40)
    trials = {each.experiment: each for each in project.work("synthetic.ratio=0.1").trials}
    assert set(project.states("--set", "synthetic.ratio=0.1").values()) == {"done"}
    assert trials["vote"].model.method == "mbr"
    back, small = record(project, trials["back"]), record(project, trials["small"])
    assert (back.machine.engine, back.marks, back.settings["lora"]) == ("transformers", ["synthetic"], {"rank": 2})
    assert (small.settings["model"]["dim"], small.settings["train"]["warmup"]) == (32, 20)
    assert "transformers" not in json.dumps([small.machine.engine, record(project, trials["voted"]).machine.engine])


def test_a_source_that_is_paired_with_another_language_is_given_that_languages_token(tmp_path, tiny):
    project = project_of(tmp_path, tiny("nllb"))
    write_pairs(tmp_path / "other", "gu", [(source, target.upper()) for source, target in toy_pairs(90, 3, "gu")[60:]])
    own, other = "{source: train.gu-en.gu, target: train.gu-en.en}", "{source: other.gu, target: other.en"
    with chdir(tmp_path):
        model = project.prepared(f"corpora.gu.train=[{own}, {other}, paired_with: pt-BR}}]").trials[1].model
    view = Workspace(project.workspace).view()
    pieces, ids = load_tokens(view, model).pieces, load_token_ids(view.get(model.pairs[0].token_ids))
    starts = Counter(tuple(pieces[side[0]] for side in ids.pair(number)) for number in range(len(ids)))
    assert starts.keys() == {("guj_Gujr", "eng_Latn"), ("guj_Gujr", "por_Latn")}
    assert 20 < starts["guj_Gujr", "por_Latn"] <= 30
