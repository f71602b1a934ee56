"""What is read from a workspace with pretrained models, their fine-tunings, a student and ensembles."""

import json
import lzma
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import lexgrid
from results_store.analysis.results import collect_results
from results_store.report.contents import study_report
from results_store.report.methods.citations import with_citations
from results_store.storage.workspace import Workspace
from results_store.studies.anonymity import FolderNames
from results_store.studies.launches import last_launch
from results_store.studies.retention import has_weights
from tests.results_store.papers import not_for_a_paper
from tests.support.once import made_once
from tests.support.programs import program
from tests.support.project import Project

NLLB, NOTE = "../my models/nllb_50%", "its own training data may hold the test"
GRID = """\
metrics: [chrf]
experiments:
  base:
    kind: pretrained
    languages: [gu]
    decode: {beam: 1, max_length_ratio: 1}
    grid: {checkpoint: ['NLLB', 'MT5'], script: [original, devanagari]}
  tuned:
    kind: fewshot
    parent: base
    where: {script: original, checkpoint: 'NLLB'}
    languages: [gu]
    seeds: [1, 2]
    keep: results
    grid: {lora.rank: [0, 4]}
    train: {lr: 1e-2, warmup: 5, batch_tokens: 256, accumulate: 1, max_updates: 20}
  again:
    kind: fewshot
    parent: tuned
    where: {lora.rank: 0, seed: 1}
    languages: [bgc]
    lora: {rank: 2}
    grid: {examples: [20, all]}
    halving: {first: 2}
    train: {max_updates: 4, validate_every: 2}
  small:
    kind: distillation
    parent: tuned
    where: {lora.rank: 4, seed: 1}
    synthetic: {ratio: 0.05}
    train: {max_updates: 2}
  both: {kind: ensemble, parent: base, where: {script: original}, over: [checkpoint]}
  left: {kind: ensemble, parent: again, over: [examples]}
  own: {kind: bilingual, languages: [gu], grid: {vocab: [100]}, train: {max_updates: 2}, decode: {max_length_ratio: 1}}
"""


@pytest.fixture(scope="session")
def worked(pretrained_extra, tmp_path_factory):
    """Do not change it."""

    def make(folder):
        from tests.support.pretrained.tiny_models import tiny_model

        mt5 = tiny_model("mt5", folder / "private" / "mt5")
        project = Project(folder / "study", GRID.replace("NLLB", NLLB).replace("MT5", str(mt5)), ("gu", "hi"))
        grid = project.folder / "grid.yaml"
        grid.write_text(grid.read_text().replace("  hi:", "  bgc:"))  # which NLLB has no token for
        tiny_model("nllb", project.folder / NLLB)
        project.work()
        project.run("report", "--out", "out")
        project.run("bundle", "study.tar.xz")
        return project

    return made_once("pretrained-study", tmp_path_factory, make)


@pytest.fixture
def stored(worked):
    workspace = Workspace(worked.workspace)
    return workspace.view(), last_launch(workspace)


def report_of(project):
    return json.loads((project.folder / "out/report.json").read_text())


def methods_of(view, study, *experiments):
    trials = [each for each in study.trials if each.experiment in experiments]
    found = study_report(view, replace(study, trials=trials, contests=())).methods
    return {title: with_citations(text, str) for title, text in found.items()}


def test_each_fine_tuning_is_tested_against_its_model_as_it_is(worked):
    findings = {each["question"]: each for each in report_of(worked)["findings"]}
    rows = [row for row in worked.rows() if (row["checkpoint"], row["script"]) == (NLLB, "original")]
    (plain,) = (row["chrf"] for row in rows if row["experiment"] == "base")
    found = findings["Does fine-tuning help? (tuned)"]
    assert [each["first"]["lora.rank"] for each in found["comparisons"]] == [0, 4]
    for rank, each in zip((0, 4), found["comparisons"], strict=True):
        tuned = [row["chrf"] for row in rows if (row["experiment"], row["lora.rank"]) == ("tuned", rank)]
        assert (each["first"]["scores"], each["second"]["scores"]) == (tuned, [plain])
        assert each["seed_variance_known"]
        asked = worked.run(
            "compare", f"tuned,lora.rank={rank}", f"base/checkpoint={NLLB},script=original", "--format=json"
        )
        assert [one["p"] for one in json.loads(asked.stdout)["comparisons"]] == [each["p"]]
    (lora,) = findings["How does LoRA compare with fine-tuning all weights? (tuned)"]["comparisons"]
    assert not lora["paired_by_seed"]


def test_models_as_they_are_are_compared_without_talk_of_seeds(worked):
    findings = {each["question"]: each for each in report_of(worked)["findings"]}
    scripts = findings["Does transliteration help? (base)"]
    assert [each["first"]["checkpoint"] for each in scripts["comparisons"]] == ["nllb_50%", "mt5"]
    for question in ("Which checkpoint suits each language? (base)", "Does the ensemble beat its members? (both)"):
        said = [*findings[question]["caveats"], *(each["sentence"] for each in findings[question]["comparisons"])]
        assert not re.search("seed|trained again|`decode`", " ".join(said))


def test_each_checkpoint_and_each_adapter_is_one_system_of_its_own(stored):
    results = [each for each in collect_results(*stored, ["chrf"]) if each.evidence]
    base, both, again = ([e.evidence.weights for e in results if e.experiment == x] for x in ("base", "both", "again"))
    assert (len(set(base)), both, len(again[0])) == (2, [frozenset().union(*base)], 1)


def test_every_table_of_a_pretrained_model_or_its_heirs_warns_of_its_data(worked):
    noted = {table["name"] for table in report_of(worked)["tables"] if NOTE in " ".join(table["notes"])}
    scores = {f"{name}/test/chrf" for name in ("base", "tuned", "again", "small", "both", "left")}
    assert noted == {"summary", "again/halving", *scores}
    from_file = worked.tables("--from", "out/results.csv")
    assert {each["name"].partition("/")[0] for each in from_file if NOTE in " ".join(each["notes"])} == {
        *("base", "tuned", "again", "small", "left")
    }


def test_captions_call_neither_all_the_data_few_shot_nor_a_student_an_adapter(worked):
    captions = {each["name"]: each["caption"] for each in report_of(worked)["tables"]}
    assert "(fine-tuned models)" in captions["tuned/test/chrf"]
    assert "parent's LoRA rank 4" in captions["small/test/chrf"]


def test_the_methods_describe_each_sort_of_model(worked, stored):
    said = methods_of(*stored, "base", "tuned", "again", "small")
    for digest in worked.digests("model_files"):
        assert f"a folder whose content has the digest {digest}" in said["Pretrained models"]
    for words in (
        "of the NLLB family (NLLB Team et al., 2022)",
        "of the mT5 family (Xue et al., 2021)",
        "guj_Gujr for Gujarati and eng_Latn for English",
        "“translate Gujarati to English:”",
    ):
        assert words in said["Pretrained models"]
    for words in (
        "In “tuned” we train all weights or adapters of rank 4.",
        "(Hu et al., 2022), with an alpha of 32",
        "a token for the language code bgc_Deva (which starts as that of hin_Deva)",
    ):
        assert words in said["Fine-tuning"]
    assert re.search(r"\d+ characters of the training text", said["Fine-tuning"])
    assert said["Model"].startswith("The models that are trained from scratch are Transformers")
    assert "of one model reached the limit" in said["Training"]


@pytest.mark.parametrize(
    ("experiments", "absent"),
    [
        (["base"], "fairseq|SentencePiece|Adam|LoRA|PEFT|training loop|another system|one seed"),
        (["base", "tuned"], "fairseq|SentencePiece|few-shot"),
        (["own"], "retrained|Transformers \\d|LoRA"),
    ],
)
def test_the_methods_leave_out_what_was_not_used(stored, experiments, absent):
    said = methods_of(*stored, *experiments)
    assert "We decode" in said["Decoding"]
    assert re.findall(absent, " ".join(said.values())) == []


def test_a_model_from_the_hub_keeps_its_name_and_is_given_with_its_commit(worked, hub, tmp_path):
    commit = hub.publish("org/tiny", worked.folder / NLLB)
    written = "{kind: pretrained, languages: [gu], grid: {checkpoint: [org/tiny]}, decode: {max_length_ratio: 1}}"
    project = Project(tmp_path / "study", f"experiments:\n  base: {written}\n", ("gu",))
    study = project.work().study
    said = methods_of(Workspace(project.workspace).view(), study, "base")
    assert f"We use org/tiny (at commit {commit})" in said["Pretrained models"]
    assert "with the checkpoint org/tiny" in said["Systems"]


def test_the_report_compiles_with_its_citations(worked, tmp_path):
    shutil.copytree(worked.folder / "out", tmp_path, dirs_exist_ok=True)
    latex = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "report"]
    for command in (latex, [program("bibtex"), "report"], latex, latex):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    assert "undefined" not in done.stdout


def test_a_bundle_reports_whole_without_the_models_files(worked):
    assert json.loads(worked.run("report", "--format=json", "--workspace=study.tar.xz").stdout) == report_of(worked)
    methods = study_report(
        view := Workspace(worked.folder / "study.tar.xz").view(), last_launch(view.workspace)
    ).methods
    assert with_citations(methods["Fine-tuning"], str).count("we train") == 2
    assert not re.search(
        rb"model_files/\w+/[^/]+/files/", lzma.decompress((worked.folder / "study.tar.xz").read_bytes())
    )


def test_neither_a_bundle_nor_a_report_shows_where_a_model_lies(worked):
    files = [path.read_bytes() for path in (worked.folder / "out").rglob("*.*")]
    for content in (*files, lzma.decompress((worked.folder / "study.tar.xz").read_bytes())):
        assert not re.search(rb"private/|my models", content)


def test_folders_of_one_name_stay_apart(stored):
    paths = ["/a/one/best", "/a/two/best", "/b/two/best", "~/x/last", "models/near", "org/model"]
    trials = [replace(stored[1].trials[0], name=f"e/gu/checkpoint={each}", axes={"checkpoint": each}) for each in paths]
    names = [each.name.partition("=")[2] for each in FolderNames(replace(stored[1], trials=trials)).study().trials]
    assert names == ["one/best", "two/best", "two/best+", "last", "models/near", "org/model"]


@pytest.mark.parametrize("checkpoint", [NLLB, "my models/nllb_50%", "nllb_50%"])
def test_a_selection_takes_a_checkpoint_with_slashes_or_its_end(worked, tmp_path, checkpoint):
    selection = f"tuned/gu/lora.rank=4,checkpoint={checkpoint}/seed=2"
    (file,) = lexgrid.outputs(selection, tmp_path, workspace=worked.workspace)
    (row,) = (row for row in worked.rows() if (row["experiment"], row["lora.rank"], row["seed"]) == ("tuned", 4, 2))
    assert file.read_text() == Path(row["hypotheses"]).read_text()


def test_gc_keeps_the_models_files_and_the_weights_under_kept_adapters(worked, tmp_path):
    project = Project(tmp_path / "study", languages=())
    shutil.copytree(worked.workspace, project.workspace)
    before = set(project.workspace.glob("model_files/*/*/files/*"))
    project.run("gc", "--abandon")
    view = (workspace := Workspace(project.workspace)).view()
    tuned = [each for each in last_launch(workspace).trials if each.experiment == "tuned"]
    assert [(each.axes["lora.rank"], each.seed) for each in tuned if has_weights(view.get(each.model))] == [(0, 1)]
    assert set(project.workspace.glob("model_files/*/*/files/*")) == before != set()
    assert (bool(worked.made("token_ids")), project.made("token_ids")) == (True, set())


def test_gc_copes_with_models_that_are_not_made_yet(worked, tmp_path):
    project = Project(tmp_path / "study", languages=())
    shutil.copytree(worked.workspace, project.workspace, ignore=shutil.ignore_patterns("pretrained", "ensemble"))
    project.run("gc")
    assert len(project.made("model_files")) == 2


def test_no_file_for_a_paper_has_a_key_a_command_or_advice(worked):
    assert not_for_a_paper(worked.folder / "out") == []
