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
from pathlib import Path
from typing import Any

from orchestrator.errors import UsageError
from orchestrator.execution.forking.server import forking_python, server_command
from orchestrator.execution.keeper import Command, kept
from orchestrator.interruptions import deferred, handling, uninterrupted

GPUS_STAY_VISIBLE = {"RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}
"""Without this, older releases of Ray hide the GPUs from a task that reserves none, and warn of it."""
_ALWAYS = GPUS_STAY_VISIBLE | {
    "RAY_AIR_NEW_OUTPUT": "0",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a thread that calls Ray after its shutdown would start a head with defaults
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would upload the current folder
}
_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, this keeps every listener on loopback on Linux too
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # `ray start` would still post one report; this is no URL, so it cannot
    "RAY_AUTH_MODE": "token",
}
_HEAD_DEFAULTS = {  # the user's own values win
    "RAY_gcs_server_port_wait_time_s": "120",  # these three are for a busy machine
    "RAY_agent_register_timeout_ms": "120000",
    "RAY_DASHBOARD_STARTUP_TIMEOUT_S": "240",
    "RAY_gcs_create_placement_group_retry_min_interval_ms": "20",  # or a waiting trial misses `ray_tune`'s nudges
    "RAY_gcs_create_placement_group_retry_max_interval_ms": "100",
    "RAY_enable_worker_prestart": "0",  # such workers lack the launch's runtime environment, and are never used
    "RAY_prestart_worker_first_driver": "0",
}
_RAY = "from importlib.metadata import entry_points; entry_points(group='console_scripts')['ray'].load()()"
"""Runs the `ray` command of this Python, which may not be on the PATH."""
_STARTS = 3
"""Ray gives a node 30 seconds to register, and has no setting for that."""
_HOST, _USUAL_DASHBOARD_PORT = "127.0.0.1", 8265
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
        stack.enter_context(environment(_ALWAYS if address else _ALWAYS | _PRIVATE))
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints there when a worker dies
        cluster = _connect(address, stack) if address else _start_patiently(trials, stack)
        import ray.data
        import ray.tune  # noqa: F401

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


def _start_patiently(trials: bool, stack: ExitStack) -> Cluster:
    token = os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32)  # the variable would win over the file
    for number in range(_STARTS):
        attempt = stack.enter_context(ExitStack())
        try:
            # Another program may have taken the usual port meanwhile, so a later try leaves it alone.
            return _start(trials, token, 0 if number else _USUAL_DASHBOARD_PORT, attempt)
        except Exception as error:  # Ray raises bare ones
            cause = _first_line(error)
            with uninterrupted():
                attempt.close()
    raise UsageError(f"Ray did not start in {_STARTS} tries ({cause}); launch again when the machine is less busy")


def _start(trials: bool, token: str, dashboard_port: int, stack: ExitStack) -> Cluster:
    """Start a head with `ray start`. `ray.init` fixes the log agent's port, and beside another Ray shows no logs."""
    # `ray start` always adds a Ray Client server. Nothing uses that, so it gets a port that is taken, and gives up.
    taken = stack.enter_context(socket.create_server((_HOST, 0)))
    port = _free_port(0, stack)
    ports = {
        "port": port,
        "dashboard-port": _free_port(dashboard_port, stack),
        "ray-client-server-port": taken.getsockname()[1],
    }
    with uninterrupted():
        is_short = len(tempfile.gettempdir()) <= _LONGEST_TEMPORARY_FOLDER
        folder = Path(tempfile.mkdtemp(prefix="lexgrid-", dir=None if is_short else "/tmp"))  # the keeper removes it
        (token_file := folder / "token").write_text(token)
        stack.enter_context(environment({"RAY_AUTH_TOKEN_PATH": str(token_file)}))
        commands = [_head_command(folder, ports)]
        runtime_env: dict[str, Any] = {"env_vars": {"HOME": str(Path.home())}}
        if sys.platform == "linux":  # macOS's libraries do not survive a fork
            commands.insert(0, server_command(folder / "forks", trials))
            runtime_env["py_executable"] = forking_python(folder / "forks")
        wait_for_head = stack.enter_context(kept(folder, commands))
    import ray.data
    import ray.tune  # noqa: F401  # while the head starts

    wait_for_head()
    with deferred():
        return Cluster(_join(f"{_HOST}:{port}", runtime_env, folder, stack), token_file)


def _head_command(folder: Path, ports: Mapping[str, int]) -> Command:
    # A head asks cloud metadata addresses where it is, unless this file in its home says so.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    # The dashboard opens sockets in TMPDIR, which may be too long for one.
    private = {"HOME": str(folder), "TMPDIR": str(folder), "PYTHONUSERBASE": site.getuserbase()}
    options = {
        **ports,
        **dict.fromkeys(("dashboard-agent-listen-port", "min-worker-port", "max-worker-port"), 0),  # any free ones
        "include-dashboard": "true",
        "include-log-monitor": "false",  # it only sends the workers' logs to the driver, which shows none
        "dashboard-host": _HOST,
        "object-store-memory": _OBJECT_STORE_BYTES,
        "temp-dir": folder / "ray",  # Ray opens it to all users, who must not reach the token or the forks
    }
    if sys.platform == "linux" and (allowed := len(os.sched_getaffinity(0))) != os.cpu_count():
        options["num-cpus"] = allowed  # Ray counts cores that Slurm withholds
    flags = [f"--{name}={value}" for name, value in options.items()]
    return [sys.executable, "-P", "-c", _RAY, "start", "--head", *flags], _HEAD_DEFAULTS | dict(os.environ) | private


def _free_port(preferred: int, stack: ExitStack) -> int:
    """Launches that start together would all find `preferred` free. The one that holds its UDP namesake gets it."""
    with suppress(OSError):
        stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((_HOST, preferred))
        with socket.create_server((_HOST, preferred)) as probe:
            return probe.getsockname()[1]
    with socket.create_server((_HOST, 0)) as probe:
        return probe.getsockname()[1]


def _connect(address: str, stack: ExitStack) -> Cluster:
    host, _, port = address.rpartition(":")
    if "://" in address or not (address == "auto" or port.isdecimal()):
        raise UsageError(f"--address {address}: give the head's HOST:PORT, or auto, from a machine of the cluster")
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lexgrid-")))
    try:
        if address != "auto":  # Ray would keep trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        return Cluster(_join(address, None, folder, stack), None)
    except Exception as error:  # Ray's own time-outs are of several types
        raise UsageError(f"--address {address}: cannot join a Ray cluster there ({_first_line(error)})") from None


def _first_line(error: Exception) -> str:
    return (str(error).strip() or repr(error)).splitlines()[0]


def _join(address: str, runtime_env: Mapping[str, Any] | None, folder: Path, stack: ExitStack) -> str | None:
    """Join the cluster, and return its dashboard's address."""
    import ray

    stack.callback(ray.shutdown)
    # Ray puts the current folder on its workers' import path, where a user's preprocess.py would shadow ours.
    # It also sets a signal handler of its own, which would end the launch without a word.
    with chdir(folder), handling():
        context = ray.init(address, runtime_env=runtime_env, logging_level=logging.ERROR, log_to_driver=False)
    return context.dashboard_url
