"""Sources that change, jobs that run twice, and the keys that choose training pairs."""

import hashlib
import io
import os
import re
import shutil
from pathlib import Path

import pytest
from rich.console import Console

from orchestrator.data import corpus_steps, script_steps, step
from orchestrator.execution.damage import check_files
from orchestrator.execution.display import Display
from orchestrator.execution.options import LaunchOptions
from orchestrator.grid.document import read_grid
from orchestrator.launch import launch
from preprocess.errors import DataError
from preprocess.text import transliteration
from results_store.errors import DamagedError, StoreError
from results_store.storage import artifact
from results_store.storage.source_memory import SourceMemory
from results_store.storage.workspace import Workspace
from tests.support.in_process import make_text, needed, run_jobs
from tests.support.project import CASES, Project, write_pairs
from tests.support.toy import toy_pairs, written_pairs
from trainables.stored import load_vocabulary

ALONE = "experiments: {a: {kind: bilingual, languages: [gu], grid: {vocab: [char]}}}"
HOLDOUT = "{dev: null, test: null, holdout: {dev: 20, test: 30}}"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, ALONE)


def pairs_of(project, *overrides):
    """By language and split."""
    plan, view = project.prepared(*overrides), Workspace(project.workspace).view()
    return {
        (split.language, split.name): written_pairs(Path(view.get(split.cleaned).folder.path, "shards"))
        for split in plan.study.corpora
    }


def edit_unseen(path, old="ant", new="bat"):
    """Keeping its size and its time."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_file_edited_between_hashing_and_staging_is_stored_under_its_new_digest(project, monkeypatch):
    path, learn, edits = project.folder / "train.gu-en.en", SourceMemory.learn, [edit_unseen]
    original = path.read_text()

    def learn_then_edit(self, name, file):
        digest = learn(self, name, file)
        if file == path and edits:
            edits.pop()(path)
        return digest

    monkeypatch.setattr(SourceMemory, "learn", learn_then_edit)
    assert "bat" in str(pairs_of(project)["gu", "train"])
    path.write_text(original)
    assert "bat" not in str(pairs_of(project)["gu", "train"])


def test_a_file_that_changes_at_every_reading_is_refused(project, monkeypatch):
    path, stage = project.folder / "train.gu-en.en", corpus_steps.stage
    monkeypatch.setattr(corpus_steps, "stage", lambda *given: (stage(*given), edit_unseen(path, "\n", " \n"))[0])
    with pytest.raises(DataError, match=r"train.gu-en.en keeps changing"):
        project.prepare()


def test_verify_finds_an_edit_that_kept_the_size_and_the_time(project):
    project.work(short := "train.max_updates=1")
    edit_unseen(project.folder / "train.gu-en.en")
    assert set(project.states("--set", short).values()) == {"done"}
    project.run("launch", "grid.yaml", "--set", short, "--verify", "--address=127.0.0.1:none", status=2)
    assert set(project.states("--set", short).values()) == {"pending"}


def test_results_from_before_an_edit_say_so_but_not_after_a_mere_touch(project):
    project.work("train.max_updates=1")
    (path := project.folder / "test.gu-en.en").touch()
    (project.folder / "train.hi-en.en").write_text("not in use")
    assert not project.run("report").stderr
    path.write_text(path.read_text().replace("ant", "aunt"))
    for command in (["report"], ["results"], ["compare", "a", "a"]):
        assert f"These results are from before {path} changed" in project.run(*command).stderr
    noted = [table["name"] for table in project.tables() if "These results are from before" in table["notes"][0]]
    assert noted == ["summary", "a/test/bleu"]


def test_a_damaged_manifest_is_named_and_its_results_return(project):
    plan = project.work("train.max_updates=1")
    manifest = Path(Workspace(project.workspace).view().get(plan.study.corpora[0].cleaned).folder.path, "manifest.json")
    manifest.write_text("{")
    errors = project.run("report").stderr
    assert (f"{manifest} cannot be read" in errors, "has finished" in errors) == (True, False)
    project.prepare()
    assert (len(project.rows()), project.run("report").stderr) == (1, "")


def launch_here(project, *overrides):
    grid, said = read_grid(str(project.folder / "grid.yaml"), overrides), io.StringIO()
    launch(grid, Workspace(project.workspace), Display(Console(file=said)), LaunchOptions(address="none"))
    return said.getvalue()


def test_a_damaged_source_is_read_again_without_ray_or_retraining(project):
    project.work(short := "train.max_updates=1")
    (shard := next(project.workspace.glob("staged/*/*/shards/*"))).write_bytes(b"damaged")
    said = launch_here(project, short)
    assert said.index(f"{shard} does not match its checksum; rebuilding it") < said.index("reading ")
    assert said.endswith("1 trials: 1 done, 0 to run\n")


def test_a_disk_that_keeps_damaging_files_ends_the_launch(project, monkeypatch):
    project.work(short := "train.max_updates=1")
    commit = artifact.Attempt.commit

    def commit_and_damage(attempt, *arguments):
        commit(attempt, *arguments)
        damage()

    def damage():
        for shard in project.workspace.glob("staged/*/*/shards/*"):
            shard.write_bytes(b"damaged")

    damage()
    for apart in project.workspace.glob("corpus/*/*/manifest.json"):
        if '"apart"' in apart.read_text():  # a step that reads a source, and needs no Ray
            apart.unlink()
    monkeypatch.setattr(artifact.Attempt, "commit", commit_and_damage)
    with pytest.raises(StoreError, match="keep changing; check its disk"):
        launch_here(project, short)


def test_every_job_bears_running_twice(tmp_path):
    once, twice = Project(tmp_path / "once"), Project(tmp_path / "twice")
    changes = [f"corpora.hi={HOLDOUT}"]
    once.prepared(*changes)
    make_text(
        Workspace(twice.workspace), needed(twice.staged(*changes)), lambda jobs: run_jobs(jobs) and run_jobs(jobs)
    )

    def stored(project):
        workspace = Workspace(project.workspace)
        kinds = ("corpus", "leaks", "words", "vocabulary", "token_ids", "token_counts")
        return {name: each.manifest.files for kind in kinds for name, each in workspace.each_artifact(kind)}

    assert stored(twice) == stored(once) != {}


def test_the_driver_reads_no_shard_and_workers_find_the_damaged_ones(project, monkeypatch):
    workspace, plan = Workspace(project.workspace), project.staged()
    monkeypatch.setattr(step, "DRIVER_BYTES", 0)
    with monkeypatch.context() as patch:
        patch.setattr(artifact, "_entry_on_disk", lambda folder, name: pytest.fail(f"the driver read {name}"))
        make_text(workspace, needed(plan))
    check_files(workspace, plan.trials, [], thoroughly=True)

    shutil.rmtree(project.workspace / "corpus")
    (shard := next(project.workspace.glob("staged/*/*/shards/*"))).write_bytes(b"damaged")
    with pytest.raises(DamagedError, match=f"{shard} does not match") as error:
        make_text(workspace, needed(plan))
    assert error.value.folder == str(shard.parents[1])


def test_a_holdout_is_trained_on_in_no_language_and_does_not_depend_on_the_order(tmp_path):
    project, pairs = Project(tmp_path), toy_pairs(660, language="gu")[60:]
    write_pairs(tmp_path / "train.hi-en", "hi", [(f"घर {number}", target) for number, (_, target) in enumerate(pairs)])
    found = pairs_of(project, f"corpora.gu={HOLDOUT}")
    train, dev, test = (found["gu", split] for split in ("train", "dev", "test"))
    assert (len(dev), len(test), sorted(train + dev + test)) == (20, 30, sorted(pairs))
    assert {target for _, target in dev + test}.isdisjoint(target for _, target in found["hi", "train"])
    write_pairs(tmp_path / "train.gu-en", "gu", pairs[::-1])
    assert pairs_of(project, f"corpora.gu={HOLDOUT}")["gu", "test"] == test
    with pytest.raises(DataError, match=r"can spare at most \d+ test pairs, not 500; lower holdout.test"):
        pairs_of(project, f"corpora.gu={HOLDOUT}", "corpora.gu.holdout.test=500")


@pytest.mark.parametrize(("held", "given"), [("dev", "test"), ("test", "dev")])
def test_a_holdout_may_take_one_set_alone_and_reserves_only_that(tmp_path, held, given):
    project, pairs = Project(tmp_path), toy_pairs(660, language="gu")
    write_pairs(tmp_path / "train.hi-en", "hi", [(f"घर {number}", target) for number, (_, target) in enumerate(pairs)])
    files = {split: f"{{source: {split}.gu-en.gu, target: {split}.gu-en.en}}" for split in ("train", given)}
    corpus = f"train: {files['train']}, {given}: {files[given]}, holdout: {{{held}: 25}}"
    text = (tmp_path / "grid.yaml").read_text()
    (tmp_path / "grid.yaml").write_text(re.sub(r"(?s)  gu:.*?  hi:", f"  gu: {{{corpus}}}\n  hi:", text, count=1))
    found = pairs_of(project)
    assert (len(found["gu", held]), len(found["gu", "train"])) == (25, 575)
    assert found["gu", given] == (pairs[:20] if given == "dev" else pairs[20:60])
    in_hindi = {target for _, target in found["hi", "train"]}
    assert in_hindi.isdisjoint(target for _, target in found["gu", held])
    assert not in_hindi.isdisjoint(target for _, target in found["gu", given])
    twice = project.run("plan", "grid.yaml", f"--set=corpora.gu.holdout.{given}=5", status=2)
    assert f"{given} is given, and holdout splits one off train too" in twice.stderr


def test_a_binding_limit_keeps_a_nested_random_part_in_order(project):
    every, few, more = (pairs_of(project, f"corpora.gu.limit={size}")["gu", "train"] for size in ("1k", 100, 200))
    assert (len(every), len(few), len(more)) == (600, 100, 200)
    assert set(few) < set(more)
    assert few == [pair for pair in every if pair in few] != every[:100]


def test_byte_fallback_spells_an_unseen_script(tmp_path):
    child = "b: {kind: fewshot, parent: a, languages: [hi], grid: {examples: [0]}}}"
    project = Project(tmp_path, f"{ALONE[:-1]}, {child}")
    plan = project.work("experiments.a.grid.model.byte_fallback=[false, true]", "train.max_updates=2")
    assert [row["unknown_characters"] for row in project.rows() if row["language"] == "hi"] == [1, 0]
    view = Workspace(project.workspace).view()
    plain, spelling = (load_vocabulary(view.get(trial.model.vocabulary)) for trial in plan.trials[:2])
    assert len(spelling.pieces) == len(plain.pieces) + 256
    assert spelling.decode(spelling.encode(["घर 中"])) == ["घर 中"] != plain.decode(plain.encode(["घर 中"]))


def test_pairs_with_an_invalid_byte_are_dropped_and_counted_when_asked(project):
    path = project.folder / "train.gu-en.en"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\n\xe9", 1))
    with pytest.raises(DataError, match=r"train.gu-en.en:2: this is not utf-8 .* add skip_invalid: true"):
        project.prepare()
    pairs = toy_pairs(660, language="gu")[60:]
    assert pairs_of(project, "corpora.gu.train.skip_invalid=true")["gu", "train"] == [pairs[0], *pairs[2:]]
    staged = [each for _, each in Workspace(project.workspace).each_artifact("staged")]
    assert {"invalid_bytes": 1} in [each.manifest.facts["dropped"] for each in staged]
    (project.folder / "test.gu-en.en").write_bytes(b"\xe9\n" * 40)
    with pytest.raises(DataError, match=r"test.gu-en.en:1: this is not utf-8"):
        project.prepared("corpora.gu.train.skip_invalid=true", "corpora.gu.test.skip_invalid=true")


def test_chinese_pairs_pass_the_filters_that_count_words(tmp_path):
    project = Project(tmp_path, languages=())
    shutil.copytree(CASES / "zh-ratio", tmp_path, dirs_exist_ok=True)
    with (tmp_path / "zh.tsv").open("a") as file:
        file.write("国王每天早上看见一个芒果和一匹马还有一条船。\tThe king.\n")
    kept = pairs_of(project, "clean.min_words=2")
    assert sum(map(len, kept.values())) == 40 + ("The king." in str(kept["zh", "dev"] + kept["zh", "test"]))


def test_only_text_that_an_earlier_edition_transliterated_wrongly_is_made_again(tmp_path, monkeypatch):
    project = Project(tmp_path, languages=())
    shutil.copytree(CASES / "malayalam", tmp_path, dirs_exist_ok=True)

    def outdated(edition):
        monkeypatch.setattr(script_steps, "EDITION", edition)
        shutil.rmtree(project.workspace, ignore_errors=True)
        try:
            check_files(Workspace(project.workspace), project.prepared().trials, [], thoroughly=False)
        except ExceptionGroup as damage:
            return damage.exceptions
        return []

    assert (len(outdated(1)), outdated(transliteration.EDITION)) == (3, [])
    (tmp_path / "ml.tsv").write_text((tmp_path / "ml.tsv").read_text().replace("\u0d57", "\u0d4c"))
    assert not outdated(1)


def test_verify_holds_a_file_to_its_stated_digest(project):
    files = [project.folder / f"train.gu-en.{side}" for side in ("gu", "en")]
    stated = f"corpora.gu.train.sha256={[hashlib.sha256(file.read_bytes()).hexdigest() for file in files]}"
    project.prepared(stated)
    edit_unseen(files[1])
    assert "en has sha256" in project.run("launch", "grid.yaml", "--set", stated, "--verify", status=2).stderr
