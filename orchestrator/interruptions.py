"""The signals that ask lexgrid to stop: Ctrl-C, a scheduler's SIGTERM, and the SIGHUP of a closed terminal."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
INTERRUPTED = "Interrupted. Run the same command again to continue."


@contextmanager
def handling(handler: Callable[[], None] | None = None) -> Iterator[None]:
    """Call `handler` on each signal. Afterwards the handlers are as before, whoever set others meanwhile.

    A closing terminal sends several hang-ups, so after any signal they are ignored for good, as under `nohup`.
    """
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) or signal.SIG_DFL for number in SIGNALS if is_main}
    if handler:
        _set_handlers(dict.fromkeys(before, partial(_hear, handler)))
    try:
        yield
    finally:
        _set_handlers(before)


def _hear(handler: Callable[[], None], number: int, frame: object) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    handler()


def _set_handlers(handlers: Mapping[signal.Signals, Any]) -> None:
    for number, handler in handlers.items():
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal that comes meanwhile raises its KeyboardInterrupt only afterwards."""
    heard: list[bool] = []
    with handling(lambda: heard.append(True)):
        yield
    if heard:
        raise KeyboardInterrupt


@contextmanager
def deferred() -> Iterator[None]:
    """SIGTERM and SIGHUP arrive only afterwards, so a handler that a library sets meanwhile does not get them."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
