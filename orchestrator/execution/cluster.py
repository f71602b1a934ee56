"""Connecting to a Ray cluster, or starting a private one that keeps to loopback."""

import logging
import os
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil

from orchestrator.errors import UsageError
from orchestrator.execution.forking import request
from orchestrator.execution.forking.server import fork_server
from orchestrator.execution.reaper import reaping
from orchestrator.interruptions import deferred, handling, uninterrupted

_QUIET = {
    "RAY_AIR_NEW_OUTPUT": "0",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would upload the current folder
}
_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, this keeps every listener on loopback on Linux too
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
}
_PATIENT = {  # for a busy machine; the user's own values win
    "RAY_gcs_server_port_wait_time_s": "120",
    "RAY_agent_register_timeout_ms": "120000",
}
_STARTS = 3
"""Ray gives a node 30 seconds to register, and has no setting for that."""
_TOKEN = "token"
_LONGEST_TEMPORARY_FOLDER = 16  # Ray's socket paths below it must stay within 107 bytes
_OBJECT_STORE_BYTES = 512 << 20  # data goes through the workspace, not through Ray


@dataclass(frozen=True)
class Cluster:
    dashboard: str | None
    token_file: Path | None

    def how_to_get_in(self) -> str:
        if not self.dashboard:
            return "Ray runs without its dashboard."
        if self.token_file:
            return f"Ray dashboard: http://{self.dashboard}  (it asks for a token: cat {self.token_file})"
        return f"Ray dashboard: http://{self.dashboard}  (if it asks for a token, give the cluster's)"


@contextmanager
def ray_cluster(address: str | None, trials: bool = True) -> Iterator[Cluster]:
    """Ray reads its settings on import, so nothing may import it before this is entered.

    Without `trials`, it is for data jobs alone, and its workers hold no torch.
    """
    with _closed_whole() as stack:
        short = len(tempfile.gettempdir()) <= _LONGEST_TEMPORARY_FOLDER
        scratch = tempfile.TemporaryDirectory(
            prefix="lexgrid-", dir=None if short else "/tmp", ignore_cleanup_errors=True
        )
        folder = Path(stack.enter_context(scratch))
        stack.enter_context(environment(_QUIET if address else _QUIET | _PRIVATE))
        others = set(psutil.Process().children())
        if not address:
            _make_token(folder, stack)
            _configure_node(folder, trials, stack)
        import ray

        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints there when a worker dies
        after_ray = stack.enter_context(ExitStack())
        stack.callback(ray.shutdown)
        # Ray puts the current folder on its workers' import path, where a user's preprocess.py would shadow ours.
        with chdir(folder):
            cluster = _connect(address) if address else _start(folder, after_ray, others)
        import ray.data
        import ray.tune

        for name in ("ray", "ray.data", "ray.tune"):  # each sets its own level on import
            logging.getLogger(name).setLevel(logging.CRITICAL)
        yield cluster


@contextmanager
def _closed_whole() -> Iterator[ExitStack]:
    """No signal cuts Ray's shutdown short. Ray would wait a minute for its head, and then exit with status 1."""
    stack = ExitStack()
    try:
        yield stack
    finally:
        with uninterrupted():
            stack.close()


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _make_token(folder: Path, stack: ExitStack) -> None:
    token = folder / _TOKEN
    token.write_text(secrets.token_hex(32))
    stack.enter_context(environment({"RAY_AUTH_TOKEN_PATH": str(token)}))
    if "RAY_AUTH_TOKEN" in os.environ:  # it would win over the file
        token.write_text(os.environ["RAY_AUTH_TOKEN"])


def _configure_node(folder: Path, trials: bool, stack: ExitStack) -> None:
    """Set what `ray.init` has no option for."""
    # Any free port. Ray's default is fixed, and if another Ray has it, the dashboard shows no logs.
    options: dict[str, Any] = {"dashboard_agent_listen_port": 0}
    if sys.platform == "linux":  # macOS's libraries do not survive a fork
        address = stack.enter_context(fork_server(folder, trials))  # its imports run while Ray starts
        stack.enter_context(environment(address))
        options["setup_worker_path"] = request.__file__
    from ray._private import parameter

    stack.enter_context(patch.object(parameter, "RayParams", partial(parameter.RayParams, **options)))


def _start(folder: Path, stack: ExitStack, others: set[psutil.Process]) -> Cluster:
    """`others` are the children of this process that are not Ray's."""
    # A head asks cloud metadata addresses where it is, unless this file in its home says so.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    real_home = str(Path.home())
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # The dashboard opens sockets in TMPDIR, which may be too long for one.
    private = {"HOME": str(folder), "TMPDIR": str(folder), "PYTHONUSERBASE": site.getuserbase()}
    private |= {name: value for name, value in _PATIENT.items() if name not in os.environ}
    before = set(psutil.Process().children())
    with environment(private), deferred():
        for attempt in count(1):
            try:
                dashboard = _init(
                    address="local",
                    num_cpus=allowed if allowed != os.cpu_count() else None,  # Ray counts cores that Slurm withholds
                    include_dashboard=True,
                    dashboard_host="127.0.0.1",
                    object_store_memory=_OBJECT_STORE_BYTES,
                    runtime_env={"env_vars": {"HOME": real_home}},
                    _temp_dir=str(folder / "ray"),  # Ray opens it to all users, who must not reach the token or forks
                )
                break
            except KeyboardInterrupt:
                _end_half_started(before)
                raise
            except Exception as error:  # Ray raises a bare one
                _end_half_started(before)
                if attempt == _STARTS:
                    cause = _first_line(error)
                    raise UsageError(
                        f"Ray did not start in {_STARTS} tries ({cause}); launch again when the machine is less busy"
                    ) from None
        stack.enter_context(reaping(set(psutil.Process().children()) - others, folder))
    return Cluster(dashboard, folder / _TOKEN)


@uninterrupted()
def _end_half_started(before: set[psutil.Process]) -> None:
    """End the children of this process that were not there `before`, and their descendants."""
    import ray

    processes = set(psutil.Process().children()) - before
    family = set(processes)
    for process in processes:
        with suppress(psutil.Error):
            family.update(process.children(recursive=True))
    ray.shutdown()
    for process in family:
        with suppress(psutil.Error):
            process.kill()


def _connect(address: str) -> Cluster:
    host, _, port = address.rpartition(":")
    if "://" in address or not (address == "auto" or port.isdecimal()):
        raise UsageError(f"--address {address}: give the head's HOST:PORT, or auto, from a machine of the cluster")
    try:
        if address != "auto":  # Ray would keep trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        return Cluster(_init(address=address), None)
    except Exception as error:  # Ray's own time-outs are of several types
        raise UsageError(f"--address {address}: cannot join a Ray cluster there ({_first_line(error)})") from None


def _first_line(error: Exception) -> str:
    return (str(error).strip() or repr(error)).splitlines()[0]


def _init(**options: Any) -> str | None:
    import ray

    with handling():  # Ray sets its own, which would end the launch without a word
        return ray.init(logging_level=logging.ERROR, log_to_driver=False, **options).dashboard_url
