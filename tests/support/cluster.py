"""A real Ray cluster of several nodes on this machine, which keeps to loopback."""

import inspect
import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from orchestrator.execution.cluster import environment
from orchestrator.execution.forking.server import server_command
from orchestrator.execution.keeper import kept

TEST_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_AUTH_MODE": "disabled",
    "RAY_worker_niceness": "0",  # or the tests in other processes would starve the trials
    "OMP_WAIT_POLICY": "passive",  # and idle threads would spin on their cores
    "OPENBLAS_NUM_THREADS": "1",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # hundreds of processes start, and huge pages spare them faults
    "AWS_ACCESS_KEY_ID": "lexgrid-test-key",  # for a test's own S3 server
    "AWS_SECRET_ACCESS_KEY": "lexgrid-test-secret",
    "AWS_EC2_METADATA_DISABLED": "true",
}
NODE = {"num_cpus": 1, "num_gpus": 1, "object_store_memory": 100 << 20}
# No process that lexgrid does not use, and no fixed port, since several clusters run at once.
NODE |= {"include_log_monitor": False, "no_monitor": True, "dashboard_agent_listen_port": 0}


@contextmanager
def local_cluster(nodes, dashboard=False, node=NODE, forks=False, kernels=None):
    """With `forks`, its workers are forks, as those of lexgrid's own Ray are. `kernels` is a folder of built ones."""
    from ray.cluster_utils import Cluster

    with tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True) as home:
        # Without this file in its home, a head asks cloud metadata addresses where it is.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        has_option = "enable_token_auth" in inspect.signature(Cluster).parameters  # older releases have none
        cluster = Cluster(enable_token_auth=False) if has_option else Cluster()
        private, server = {"HOME": home, "RAY_TMPDIR": home, "LEXGRID_CACHE": f"{home}/cache"}, ExitStack()
        private["RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO"] = "1"  # the default of older releases
        if kernels and kernels.exists():
            shutil.copytree(kernels, f"{home}/cache/kernels")
        if not dashboard:  # nothing reads these, and reporting them is a quarter of an idle cluster's work
            private |= {"RAY_enable_metrics_collection": "0", "RAY_task_events_report_interval_ms": "0"}
        if forks:
            private["FORK_SERVER"] = f"{home}/forks"
            server.enter_context(kept(Path(home), [server_command(Path(home, "forks"), trials=True)]))
            node = node | {"setup_worker_path": str(Path(__file__).with_name("forked_worker.py"))}
        try:
            with environment(private):
                cluster.add_node(**node, include_dashboard=dashboard, dashboard_port=0)
                for _ in range(nodes - 1):
                    cluster.add_node(**node)
            yield cluster
        finally:
            cluster.shutdown()
            server.close()
