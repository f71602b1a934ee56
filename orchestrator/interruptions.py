"""The signals that ask lexgrid to stop: Ctrl-C, a scheduler's SIGTERM, and the SIGHUP of a closed terminal."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
INTERRUPTED = "Interrupted. Run the same command again to continue."


@contextmanager
def handling(handler: Callable[[int, object], None] | None = None) -> Iterator[None]:
    """Afterwards the handlers are as before, whoever set others meanwhile. Under `nohup`, SIGHUP stays ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in SIGNALS if is_main}
    for number, own in before.items():
        if handler and (number, own) != (signal.SIGHUP, signal.SIG_IGN):
            signal.signal(number, handler)
    try:
        yield
    finally:
        for number, own in before.items():
            signal.signal(number, signal.SIG_DFL if own is None else own)


@contextmanager
def deferred() -> Iterator[None]:
    """Processes started meanwhile stay deaf to them. Slurm signals them all, and trials need Ray up to save."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
