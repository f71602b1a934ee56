"""Hearing that the launch is to stop. Ray Tune would allow a few seconds, and a checkpoint may take minutes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from results_store.storage.runs import StopRequest
from trainables.errors import Stopped

_LOOK_SECONDS = 1.0
Check = Callable[[], None]
"""A function that raises `Stopped` if the work is to end. It is cheap, and is called wherever work can stop."""


def never_stop() -> None:
    """The check of work that no launch is watching."""


@contextmanager
def listening(request: StopRequest | None) -> Iterator[Check]:
    heard, ended = threading.Event(), threading.Event()

    def listen(request: StopRequest) -> None:
        while not heard.is_set() and not ended.is_set():
            with suppress(OSError):  # the trial's own writes report a store that is gone
                if request.stands():
                    heard.set()
            ended.wait(_LOOK_SECONDS)

    def check() -> None:
        if heard.is_set():
            raise Stopped

    if request:
        threading.Thread(target=listen, args=(request,), daemon=True).start()
    try:
        yield check
    finally:
        ended.set()
