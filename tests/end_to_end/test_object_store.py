"""A workspace in a real S3 server."""

import os
import re
import time

from pyarrow import fs

from tests.support.network.bucket import KEY, SECRET
from tests.support.network.relay import Relay
from tests.support.project import Project


def launched_through_outages(project, address, *options):
    """What the launch said. The store is cut off once in preparation, and once in training."""
    port, said, moments = re.search(r":(\d+)", address)[1], [], ["cleaning", ": started"]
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
