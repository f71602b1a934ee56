import threading
from types import SimpleNamespace

import pytest

from trainables.training.checkpointing import CheckpointWriter


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr("trainables.training.checkpointing.time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_the_writer_rests_ten_times_as_long_as_a_write_took(clock):
    may_end = threading.Event()
    writer = CheckpointWriter(SimpleNamespace(save=lambda updates, state: may_end.wait(60)), eager=False)
    assert writer.is_rested
    writer.write(100, {})
    clock.now = 3
    assert not writer.is_rested
    may_end.set()
    writer.wait()
    clock.now = 32
    assert not writer.is_rested
    clock.now = 33
    assert writer.is_rested
    assert not writer.is_overdue


def test_a_write_that_failed_is_raised_by_the_next_without_a_rest(clock):
    def save(updates, state):
        clock.now += 3
        raise OSError("the disk is full")

    writer = CheckpointWriter(SimpleNamespace(save=save), eager=False)
    writer.write(100, {})
    with pytest.raises(OSError, match="full"):
        writer.wait()
    assert writer.is_rested
    with pytest.raises(OSError, match="full"):
        writer.write(200, {})


@pytest.mark.parametrize("eager", [False, True])
def test_after_a_lost_worker_a_checkpoint_is_due_within_seconds(clock, eager):
    writer = CheckpointWriter(SimpleNamespace(), eager=eager)
    clock.now = 6
    assert writer.is_overdue == eager
