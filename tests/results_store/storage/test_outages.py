"""pyarrow's own S3 client, against a server on loopback that fails as S3 does."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pyarrow import fs

from results_store.storage import outages
from results_store.storage.folder import Folder
from results_store.storage.runs import RunRecord

CONTENT = b"text" * 100  # pyarrow reads an error's text into a buffer of the object's size
CODES = {404: "NoSuchKey", 403: "AccessDenied", 500: "InternalError", 503: "SlowDown"}


@pytest.fixture
def store(monkeypatch):
    """A folder whose every object is there for HEAD. GET takes its statuses from a list; None drops the connection."""
    statuses = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.answer(200, CONTENT)

        def do_GET(self):
            if status := statuses.pop(0) if statuses else 200:
                body = f"<Error><Code>{CODES[status]}</Code></Error>".encode() if status in CODES else CONTENT
                self.answer(status, body)
                self.wfile.write(body)

        def answer(self, status, body):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        place = {"endpoint_override": f"127.0.0.1:{server.server_port}", "scheme": "http", "region": "here"}
        once = fs.AwsStandardS3RetryStrategy(max_attempts=1)
        yield Folder(fs.S3FileSystem(anonymous=True, retry_strategy=once, **place), "bucket/runs"), statuses
        server.shutdown()


@pytest.mark.parametrize("code", ["NoSuchKey", "<garbled"])
def test_a_record_that_vanishes_between_head_and_get_is_absent(store, code, monkeypatch):
    monkeypatch.setitem(CODES, 404, code)
    folder, statuses = store
    statuses.extend([404, 404])
    with pytest.raises(FileNotFoundError):
        folder.read("a.json")
    assert (folder.read_record("a.json", RunRecord), statuses) == (None, [])


def test_an_outage_is_waited_out(store):
    folder, statuses = store
    statuses.extend([503, None, 500])
    assert (folder.read("a"), statuses) == (CONTENT, [])


def test_a_refusal_and_an_endless_outage_are_not_waited_out(store, monkeypatch):
    folder, statuses = store
    statuses.extend([403] * 9)
    with pytest.raises(OSError, match="ACCESS_DENIED"):
        folder.read("a")
    statuses.clear()
    monkeypatch.setattr(outages, "PATIENCE_SECONDS", 1)
    statuses.extend([503] * 9)
    with pytest.raises(OSError, match="has not answered"):
        outages.patient(folder.read)("a")
    assert len(statuses) == 7  # the outer wait added nothing
