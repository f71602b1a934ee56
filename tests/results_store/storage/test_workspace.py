import weakref
from dataclasses import dataclass

import pytest
from pydantic import BaseModel

from results_store.errors import StoreError
from results_store.storage.checkpoints import Checkpoints
from results_store.storage.step import Step
from results_store.storage.workspace import Workspace


class Nothing(BaseModel):
    pass


@dataclass(eq=False)
class Note(Step):
    name: str
    parent: Step | None = None
    cap: int | None = None
    kind = "note"
    version = 1

    def settings(self):
        return {"name": self.name}

    def inputs(self):
        return {"parent": self.parent} if self.parent else {}

    def budget(self):
        return self.cap


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


def commit(workspace, step, content=b"text", spent=None):
    with workspace.view().attempt(step, within_budget=spent is not None) as attempt:
        attempt.write("file", content)
        return attempt.commit(content.decode(), Nothing(), spent)


def test_an_attempt_counts_only_once_its_manifest_parses(workspace, tmp_path):
    commit(workspace, Note("a"))
    (manifest,) = tmp_path.glob("note/*/*/manifest.json")
    manifest.write_bytes(manifest.read_bytes()[:-5])
    assert not workspace.view().find(Note("a"))
    commit(workspace, Note("a"), b"again")
    assert workspace.view().get(Note("a")).read("file") == b"again"


def test_the_earliest_of_rival_attempts_stands(workspace):
    with workspace.view().attempt(Note("a")) as slow:
        slow.write("file", b"slow")
        commit(workspace, Note("a"), b"quick")
        assert slow.commit("slow", Nothing()).digest == "quick"
    assert workspace.view().get(Note("a")).read("file") == b"quick"


def test_inputs_count_by_content_and_not_by_recipe(workspace):
    for name, content in {"a": b"same", "b": b"same", "c": b"other"}.items():
        commit(workspace, Note(name), content)
    commit(workspace, Note("child", Note("a")))
    assert workspace.view().find(Note("child", Note("b")))
    assert not workspace.view().find(Note("child", Note("c")))


def test_work_that_ended_by_itself_serves_every_cap_that_it_fits(workspace):
    commit(workspace, Note("early", cap=100), spent=60)
    commit(workspace, Note("capped", cap=100))
    assert [bool(workspace.view().find(Note("early", cap=cap))) for cap in (59, 60, 500)] == [False, True, True]
    assert [bool(workspace.view().find(Note("capped", cap=cap))) for cap in (99, 100, 500)] == [False, True, False]


def test_a_changed_file_is_noticed(workspace, tmp_path):
    artifact = commit(workspace, Note("a"))
    next(tmp_path.glob("note/*/*/file")).write_bytes(b"test")
    with pytest.raises(StoreError, match="does not match its checksum"):
        artifact.read("file")


def test_a_checkpoint_goes_only_once_its_successor_stands(workspace, monkeypatch):
    checkpoints = Checkpoints(workspace, workspace.view().recipe(Note("a")).model_copy(update={"budget": 30}))
    checkpoints.save(10, b"first")
    checkpoints.save(20, b"second")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("results_store.storage.artifact.Attempt.commit", lambda *_: 1 / 0)
        checkpoints.save(30, b"third")
    assert checkpoints.latest(30, print) == b"second"


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "workspace.json").write_text('{"format": 999}')
    with pytest.raises(StoreError, match="upgrade"):
        Workspace(tmp_path)


def test_a_view_frees_what_it_forgets_and_still_finds_it(workspace):
    commit(workspace, step := Note("a"))
    view = workspace.view()
    found = weakref.ref(view.get(step))
    assert found()
    view.forget([step])
    assert not found()
    assert view.find(step)


def test_work_that_ended_sooner_on_other_hardware_counts_under_the_cap_that_it_fits(workspace):
    commit(workspace, Note("a", cap=100), b"long", spent=80)
    assert commit(workspace, Note("a", cap=50), b"short", spent=40).digest == "short"
    found = (workspace.view().find(Note("a", cap=cap)) for cap in (39, 50, 60, 100))
    assert [each and each.digest for each in found] == [None, "short", "short", "long"]
