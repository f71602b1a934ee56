"""Waiting out an object store that does not answer. pyarrow itself gives up within seconds."""

import re
import time
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

PATIENCE_SECONDS = 300.0
_LONGEST_PAUSE = 8.0
_TRANSIENT = re.compile(
    r"AWS Error (NETWORK_CONNECTION|SLOW_DOWN|THROTTLING|SERVICE_UNAVAILABLE|INTERNAL_FAILURE|REQUEST_TIMEOUT)"
    r"|HTTP status (5\d\d|429)"
)
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def patient(work: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Retry `work` while the object store is down, for up to `PATIENCE_SECONDS`. It must be safe to repeat."""

    @wraps(work)
    def repeated(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        waited, pause = 0.0, 0.5
        while True:
            started = time.monotonic()
            try:
                return work(*arguments, **named)
            except OSError as error:
                if not _TRANSIENT.search(str(error)):
                    raise
                # An error after so long a run belongs to a new outage, and the wait starts again.
                took = time.monotonic() - started
                waited = 0 if took > PATIENCE_SECONDS else waited + took + pause
                if waited > PATIENCE_SECONDS:  # worded so that no caller waits again
                    raise OSError(f"the object store has not answered for {waited:.0f} seconds") from error
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    return repeated
