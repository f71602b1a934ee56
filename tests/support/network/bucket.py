"""A real S3 server on loopback."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from pyarrow import fs

from tests.support.cluster import TEST_ENVIRONMENT
from tests.support.programs import program
from tests.support.project import wait_for

KEY, SECRET = TEST_ENVIRONMENT["AWS_ACCESS_KEY_ID"], TEST_ENVIRONMENT["AWS_SECRET_ACCESS_KEY"]


def free_ports():
    """Below those that the system hands out, or another test's Ray could get one before the server does."""
    for port in range(20_000, 32_768):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port


@contextmanager
def served_bucket(tmp_path):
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
