import pytest

from results_store.storage.records import Validation
from trainables.settings import TrainSettings
from trainables.training.history import History


@pytest.mark.parametrize(
    ("scores", "warmup", "stop", "best"),
    [
        ([1, 2, 1, 1, 9], 0, ("patience", 40), 20),
        ([1, 2, 2, 2, 9], 0, ("patience", 40), 20),  # a tie is no improvement
        ([0, 0, 0, 0, 0, 0], 30, ("patience", 50), 10),  # nothing counts during warm-up
        ([0, 0, 0, 0, 1, 2], 30, ("max_updates", 55), 55),
        ([1, 2, 3, 4, 1, 1], 0, ("max_updates", 55), 40),  # the extra validation at the cap costs no patience
    ],
)
def test_early_stopping(scores, warmup, stop, best):
    settings, history = TrainSettings(warmup=warmup, patience=2, max_updates=55), History(precision="fp32")
    for score in scores:
        history.updates = min(history.updates + 10, 55)
        history.curve.append(Validation(updates=history.updates, loss=0, bleu=score, by_language={}))
        if history.stopped_by(settings, every=10):
            break
    assert (history.stopped_by(settings, every=10), history.updates) == stop
    assert history.best.updates == best
