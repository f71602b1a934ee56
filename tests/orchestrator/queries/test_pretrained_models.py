"""`translate`, `load_model` and `export` with pretrained models."""

import errno
import io
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import lexgrid
from orchestrator.queries.studies import Query
from results_store.storage.records import HYPOTHESES
from tests.support import toy
from tests.support.project import Project, write_pairs

if not os.environ.get("CI"):
    pytest.importorskip("peft")

import safetensors.torch
import transformers

from tests.support.pretrained.tiny_models import FAMILIES, tiny_model

NEW = "kfr_Gujr"
"""No family has a code for Kachhi, nor any tiny model its Gujarati letters."""
TRAIN = "train: {lr: 3e-3, warmup: 1, batch_tokens: 128, max_updates: 4}"
ADAPTED = ("m2m100", "opus", "mt5", "madlad")


def grid(folder, experiments, languages=(NEW, "hi")):
    """Its sets are tiny."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(toy.SCRIPTS, NEW, "gujarati")
        project = Project(folder, f"experiments:\n{experiments}", languages)
    for file in (*folder.glob("dev.*"), *folder.glob("test.*")):
        file.write_text("".join(file.read_text().splitlines(keepends=True)[:6]))
    for file in folder.glob("train.*"):
        file.write_text("".join(file.read_text().splitlines(keepends=True)[:40]))
    written = folder / "grid.yaml"
    written.write_text(written.read_text().replace("{beam: 2}", "{beam: 1, max_length_ratio: 1}"))
    return project


def stored(project, trial):
    """The test sentences and the translations that were scored, by source and target."""
    query, found = Query(None, [], str(project.workspace), brief=False), {}
    for each in query.trial(trial)[0].evaluations:
        way = each.direction
        text = (project.folder / f"test.{way.language}-en.{way.source}").read_text()
        found[way.source, way.target] = text, query.view.get(each.test).read(HYPOTHESES).decode()
    assert found
    return found


def by_script(folder, source, target, text):
    """Run an export's `translate.py` in this process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["translate.py", source, "--into", target])
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        patch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO()))
        runpy.run_path(str(folder / "translate.py"), run_name="__main__")
        return written.getvalue().decode()


@pytest.fixture(scope="module", params=FAMILIES)
def tuned(request, tmp_path_factory):
    """A family's model, fine-tuned both ways on a language and a script that it lacks."""
    family = request.param
    rank = 4 if family in ADAPTED else 0
    prompt = ', prompt: "{source} | {target}: "' if family == "mt5" else ""
    project = grid(
        tmp_path_factory.mktemp(family),
        f"  base: {{kind: pretrained, languages: [hi], grid: {{checkpoint: [model], direction: [both]}}{prompt}}}\n"
        f"  tuned: {{kind: fewshot, parent: base, languages: [{NEW}], lora: {{rank: {rank}}}, {TRAIN}}}\n",
    )
    published(family, project.folder / "model")
    project.work()
    return project


def published(family, model):
    """Its weights are so large that any change of a source shows, without a long training.

    As on the hub, two files hold a search of its own, with ids that a fine-tuning makes wrong.
    """
    weights = safetensors.torch.load_file(file := tiny_model(family, model) / "model.safetensors")
    larger = {name: 3 * each for name, each in weights.items() if re.search(r"(proj|fc.|\.w?o)\.weight", name)}
    safetensors.torch.save_file(weights | larger, file)
    config = json.loads((model / "config.json").read_text())
    stale = {"forced_bos_token_id": 9, "bad_words_ids": [[config["pad_token_id"]]], "num_beams": 4, "max_length": 5}
    for file in (model / "config.json", model / "generation_config.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | stale))
    if config["model_type"] == "marian":  # so that it may be tested both ways
        file = model / "tokenizer_config.json"
        file.write_text(file.read_text().replace('"hi"', '"hi+en"').replace('"en"', '"hi+en"'))


@pytest.mark.slow
@pytest.mark.parametrize("form", ["transformers", "ctranslate2"])
def test_an_export_of_every_family_gives_the_translations_that_were_scored(tuned, tmp_path, form):
    tuned.run("export", "tuned", folder := tmp_path / "out", "--format", form)
    ways = stored(tuned, "tuned")
    for (source, target), (text, hypotheses) in ways.items():
        assert by_script(folder, source, target, text) == hypotheses
    assert len(set(ways[NEW, "en"][1].splitlines())) > 1
    tokeniser = transformers.AutoTokenizer.from_pretrained(folder)
    assert tokeniser.decode(tokeniser("કમ પદ").input_ids, skip_special_tokens=True) == "કમ પદ"
    assert not [file for file in folder.iterdir() if b"/tmp" in file.read_bytes()]


@pytest.mark.slow
def test_an_export_of_every_family_is_a_checkpoint_that_knows_its_new_language(tuned, tmp_path):
    experiment = f"  again: {{kind: pretrained, languages: [{NEW}], grid: {{checkpoint: [out], direction: [both]}}}}"
    again = grid(tmp_path, experiment, [NEW])
    tuned.run("export", "tuned", tmp_path / "out")
    again.work()
    assert stored(again, "again") == stored(tuned, "tuned")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """NLLB as it is, fine-tuned in another script, as a student's start, and in ensembles."""
    axes = "script: [devanagari], direction: [both]"
    project = grid(
        tmp_path_factory.mktemp("study"),
        f"""\
  base: {{kind: pretrained, languages: [gu, hi], grid: {{checkpoint: [model], {axes}}}}}
  tuned: {{kind: fewshot, parent: base, languages: [gu], seeds: [1, 2], lora: {{rank: 4}}, {TRAIN}}}
  back:
    {{kind: back_translation, parent: tuned, where: {{seed: 1}}, {TRAIN}, decode: {{beam: 3, no_repeat: 2}}}}
  mean: {{kind: ensemble, parent: tuned}}
  vote: {{kind: ensemble, parent: tuned, method: mbr}}
monolingual: {{en: mono.en, gu: mono.gu}}
""",
        ("gu", "hi"),
    )
    write_pairs(project.folder / "mono", "gu", toy.toy_pairs(70, seed=7, language="gu")[60:])
    published("nllb", project.folder / "model")
    project.work()
    return project


@pytest.mark.parametrize("trial", ["base", "tuned,seed=1", "back", "mean", "vote"])
def test_translate_gives_the_translations_that_were_scored(study, trial):
    for (source, target), (text, hypotheses) in stored(study, trial).items():
        done = study.run("translate", trial, "--no-split", "--language", source, "--into", target, text=text)
        assert done.stdout == hypotheses


@pytest.mark.parametrize("trial", ["tuned,seed=1", "vote"])
def test_the_only_language_that_a_trial_reads_need_not_be_given(study, trial):
    text, hypotheses = stored(study, trial)["gu", "en"]
    model, (first, second, *_) = lexgrid.load_model(trial, workspace=study.workspace), text.splitlines()
    assert model.translate(text.splitlines(), into="en", split=False) == hypotheses.splitlines()
    wrapped = model.translate([*f"- {first}".rsplit(" ", 1), "", second], into="en", document=True)
    assert wrapped == "- {}\n\n{}".format(*hypotheses.splitlines()).split("\n")


def test_a_trial_that_reads_several_languages_asks_for_one(study):
    for more in ([], ["--tokens"]):
        (line,) = study.run("translate", "base", "--into=en", *more, status=2).stderr.splitlines()
        assert line.endswith("give --language, one of gu, hi")
    with pytest.raises(lexgrid.UsageError, match="give --language"):
        lexgrid.load_model("base", workspace=study.workspace).translate(["કમ"], into="en")


def test_tokens_are_the_language_the_pieces_in_the_trials_script_and_the_end(study):
    first, blank = study.run("translate", "base", "--tokens", "--language=gu", text="કમ પદ\n\n").stdout.splitlines()
    language, *pieces, end = first.split()
    assert (language, "".join(pieces), end, blank) == ("guj_Gujr", "▁कम▁पद", "</s>", "")


def test_a_students_export_has_its_search_and_not_the_published_one(study, tmp_path):
    study.run("export", "back", tmp_path)
    search = transformers.GenerationConfig.from_pretrained(tmp_path)
    assert (search.num_beams, search.no_repeat_ngram_size, search.forced_bos_token_id) == (3, 2, None)
    assert "forced_bos_token_id" not in (tmp_path / "config.json").read_text()


def test_a_missing_extra_is_named(study, monkeypatch):
    monkeypatch.setattr("trainables.hardware.node.distributions", lambda name: [])
    for command in (["translate", "base"], ["translate", "vote"], ["export", "back", "out"]):
        (line,) = study.run(*command, status=2).stderr.splitlines()
        assert line.endswith('pip install "lexgrid[pretrained]"')


def test_a_refused_or_failed_export_leaves_nothing(study, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = tmp_path / "new" / "out"
    assert "--format transformers or" in study.run("export", "base", folder, "--format=fairseq", status=2).stderr
    assert "export a member" in study.run("export", "mean", folder, status=2).stderr
    monkeypatch.setattr("trainables.finished.pretrained_export.write_spelling", fail)
    assert "disk is full" in study.run("export", "base", folder, status=1).stderr
    assert not [*tmp_path.iterdir()]


@pytest.mark.slow
def test_an_export_runs_by_its_readme_without_lexgrid_and_nothing_prints_noise(study, tmp_path):
    done = study.run("export", "tuned,seed=1", folder := tmp_path / "out", env={})
    assert len(done.stderr.splitlines()) == 1
    text, hypotheses = stored(study, "tuned,seed=1")["gu", "en"]
    (folder / "source.txt").write_text(f"\n{text}")
    script = (folder / "README.md").read_text().partition("```sh\n")[2].partition("```")[0]
    for package in ("lexgrid", "orchestrator", "preprocess", "results_store", "trainables"):
        (tmp_path / f"{package}.py").write_text("raise ImportError('an export has no lexgrid')")
    path = {"PYTHONPATH": str(tmp_path), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=os.environ | path, text=True, capture_output=True)
    assert (done.stdout, done.stderr) == (f"\n{hypotheses}", "")
    text, hypotheses = stored(study, "tuned,seed=1")["en", "gu"]
    assert by_script(folder, "eng_Latn", "guj", text) == hypotheses


def test_transformers_own_way_of_naming_languages_serves_a_new_one(tmp_path):
    experiments = (
        "  base: {kind: pretrained, languages: [hi], grid: {checkpoint: [model], direction: [from-en]}}\n"
        f"  tuned: {{kind: fewshot, parent: base, languages: [{NEW}], {TRAIN}}}\n"
    )
    project = grid(tmp_path, experiments)
    published("nllb", tmp_path / "model")
    project.work()
    project.run("export", "tuned", folder := tmp_path / "out")
    tokeniser = transformers.AutoTokenizer.from_pretrained(folder, src_lang="eng_Latn")
    text, hypotheses = stored(project, "tuned")["en", NEW]
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    written = model.generate(**tokeniser(text.splitlines(), padding=True, return_tensors="pt"))
    assert set(tokeniser.convert_ids_to_tokens(written[:, 1])) == {NEW}
    found = tokeniser.batch_decode(written, skip_special_tokens=True)
    assert all(each.startswith(own) and own for each, own in zip(found, hypotheses.splitlines(), strict=True))
