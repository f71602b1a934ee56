"""Each release's model and checkpoint after 100 updates, and what that release made of them by update 150."""

import json
from pathlib import Path

import pytest

from results_store.storage.records import DevScores, ModelRecord
from results_store.storage.workspace import Workspace
from tests.golden.test_format_1 import unpacked
from trainables.registry import ENGINES
from trainables.training.validation import Validator

RELEASES = ["e6e5fbb", "a18a0d1"]
FURTHER = "train.max_updates=150"


def continued(project, *overrides):
    (trial,) = project.work(FURTHER, *overrides).trials
    assert "continuing from the checkpoint at update 100" in project.logs()
    return Workspace(project.workspace).view().get(trial.model).facts(ModelRecord)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_translates_and_goes_on_as_the_release_did(tmp_path, release, engine):
    project = unpacked(f"{release}-checkpoint", tmp_path)
    stored, wanted = project.outcome(), json.loads((tmp_path / "continued.json").read_text())
    for translation in project.made("evaluation"):
        translation.unlink()
    project.work(f"resources.engine={engine}")
    assert project.outcome() == stored
    assert continued(project, f"resources.engine={engine}").curve[-1].loss == pytest.approx(wanted["loss"], rel=1e-3)
    assert Path(project.rows()[0]["hypotheses"]).read_text() != next(iter(stored.values()))[2]


@pytest.mark.parametrize("release", RELEASES)
def test_a_later_bleu_is_judged_by_the_rule_of_the_checkpoints(tmp_path, release, monkeypatch):
    without_matches = DevScores(bleu=99, by_language={}, chrf=50)
    monkeypatch.setattr(Validator, "scores", lambda *_: (without_matches, ""))
    record = continued(unpacked(f"{release}-checkpoint", tmp_path))
    assert (record.curve[-2].bleu > 1, record.best_update) == (True, 150)
