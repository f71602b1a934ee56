"""A workspace in a real S3 server."""

import json
import os
import re
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from pyarrow import fs

from tests.support.cluster import TEST_ENVIRONMENT
from tests.support.network.relay import Relay
from tests.support.pretrained.projects import SMALL, TUNED, pretrained_project
from tests.support.programs import program
from tests.support.project import Project, wait_for

KEY, SECRET = TEST_ENVIRONMENT["AWS_ACCESS_KEY_ID"], TEST_ENVIRONMENT["AWS_SECRET_ACCESS_KEY"]


def free_ports():
    """Below those that the system hands out, or another test's Ray could get one before the server does.

    Each of pytest's workers starts elsewhere, since two servers that start together would find the same ports free.
    """
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    for port in range(20_000 + 100 * worker, 32_768):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port


@pytest.fixture
def bucket(tmp_path):
    identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (home := tmp_path / "server").mkdir()
    (home / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(), strict=False))
    flags = "-ip=127.0.0.1 -ip.bind=127.0.0.1 -dir=. -s3 -s3.config=s3.json -s3.port.iceberg=0 -master.telemetry=false"
    command = [program("weed"), "server", *flags.split(), "-master.volumeSizeLimitMB=16", "-volume.max=30"]
    endpoint = f"127.0.0.1:{ports['s3.port']}"
    store = fs.S3FileSystem(endpoint_override=endpoint, scheme="http", region="here", allow_bucket_creation=True)

    def is_up():
        try:
            store.create_dir("studies")
            store.open_output_stream("studies/probe").close()
        except OSError:
            time.sleep(1)
            return False
        return True

    with (home / "log").open("w") as log:
        server = subprocess.Popen([*command, *(f"-{k}={v}" for k, v in ports.items())], cwd=home, stderr=log)
    try:
        wait_for(is_up, 180)
        yield store, f"s3://studies/toy?endpoint_override={endpoint}&scheme=http&region=here"
    finally:
        server.kill()
        server.wait()


def launched_through_outages(project, address, *options):
    """What the launch said. The store is cut off once in preparation, and once in training."""
    port, said, moments = re.search(r":(\d+)", address)[1], [], ["preparing the data", ": started"]
    with Relay(int(port)) as relay:
        launch = project.start("launch", "grid.yaml", "--workspace", address.replace(port, str(relay.port)), *options)
        for line in launch.stderr:
            said.append(line)
            if moments and moments[0] in line:
                moments.pop(0)
                with relay.cut():
                    time.sleep(int(os.environ.get("OUTAGE_SECONDS", 15)))  # pyarrow gives up after about six
        assert (launch.wait(), moments, bool(relay.refused)) == (0, [], True), said
    return "".join(said)


def test_a_grid_runs_in_a_bucket_as_in_a_folder_and_waits_out_outages(undisturbed, bucket, tmp_path, monkeypatch):
    (store, address), project = bucket, Project(tmp_path)
    monkeypatch.setenv("LEXGRID_WORKSPACE", address)
    monkeypatch.setenv("LEXGRID_CACHE_GB", "0.00002")
    said = launched_through_outages(project, address, "--reuse-workers")
    assert [row["bleu"] for row in project.rows()] == [row["bleu"] for row in undisturbed.rows()]
    assert "Ray" not in project.run("launch", "grid.yaml").stderr
    assert "token ids" in project.run("gc").stdout
    assert "Does multilinguality help?" in project.run("report").stdout
    assert 0 < sum(path.stat().st_size for path in tmp_path.glob("cache/token-ids/*")) <= 20_000
    assert not project.workspace.exists()

    stored = [info.path for info in store.get_file_info(fs.FileSelector("studies/toy", recursive=True)) if info.is_file]
    everything = b"".join(store.open_input_stream(path).read() for path in stored) + said.encode()
    assert b"dev BLEU" in everything
    assert KEY.encode() not in everything
    assert SECRET.encode() not in everything
    refused = project.run("status", "--workspace", address.replace("//", f"//{KEY}:{SECRET}@"), status=2).stderr
    assert SECRET not in refused


def test_a_gated_model_is_tested_tuned_and_distilled_in_a_bucket(hub, tiny_nllb, bucket, tmp_path, monkeypatch):
    from tests.support.pretrained.mock_hub import TOKEN

    hub.publish("lab/tiny", tiny_nllb)
    hub.gated.add("lab/tiny")
    children = TUNED.replace("[0, 2]", "[2]") + SMALL.replace("parent: base", "parent: tuned")
    (store, address), project = bucket, pretrained_project(tmp_path / "study", "lab/tiny", children=children)
    monkeypatch.setenv("LEXGRID_WORKSPACE", address)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    launch, said, rays_logs = project.start("launch", "grid.yaml", "--reuse-workers"), "", b""
    for line in launch.stderr:
        said += line
        if "starting Ray" in line:
            hub.requests.clear()
        if "tuned" in line and ": started" in line:
            logs = Path(re.search(r"cat (\S+)/token", said)[1], "ray/session_latest/logs")
            rays_logs = b"".join(each.read_bytes() for each in logs.iterdir() if each.is_file())
    assert (launch.wait(), hub.requests) == (0, []), said
    assert [row["experiment"] for row in project.rows()] == ["base", "tuned", "small"]
    assert not re.search(r"Warning|it/s|B/s", said), said

    stored = [info.path for info in store.get_file_info(fs.FileSelector("studies/toy", recursive=True)) if info.is_file]
    everything = b"".join(store.open_input_stream(path).read() for path in stored) + said.encode() + rays_logs
    assert (b"env_vars" in rays_logs, TOKEN.encode() in everything) == (True, False)
    assert sum(path.endswith("model.safetensors") for path in stored) == 1
