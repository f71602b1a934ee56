"""A Hugging Face hub on loopback, and a cache of its own."""

import hashlib
import json
import re
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import constants

TOKEN = "hf_madeUpForTheseTests"
_PATH = re.compile(r"/api/models/([^/]+/[^/]+)(?:/revision/([^/]+))?|/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


class Hub(ThreadingHTTPServer):
    def __init__(self, home, monkeypatch):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.cache, self._monkeypatch = home / "hub", monkeypatch
        self.models, self.gated, self.cut, self.requests, self.sent = {}, set(), set(), [], []
        """`cut` has the files whose download breaks off, and `sent` those that were asked for."""
        monkeypatch.setenv("HF_HOME", str(home))
        for name in ("HF_TOKEN", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN_PATH"):
            monkeypatch.delenv(name, raising=False)
        private = {"HF_HOME": home, "HF_HUB_CACHE": self.cache, "HF_TOKEN_PATH": home / "token"}
        private["AGENT_HARNESSES_PATH"] = home / "agents.json"
        for name, path in private.items():  # the library has read its settings already
            monkeypatch.setattr(constants, name, str(path), raising=False)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        self._point_at(self.server_port)

    def publish(self, name, folder, revision="main"):
        """Gives the new commit."""
        files, revisions = {each.name: each.read_bytes() for each in folder.iterdir()}, self.models.setdefault(name, {})
        commit = hashlib.sha1(f"{name} {len(revisions)}".encode()).hexdigest()
        revisions[revision] = revisions[commit] = commit, files
        return commit

    def unplug(self):
        self._closed = socket.socket()
        self._closed.bind(("127.0.0.1", 0))  # and never listens
        self._point_at(self._closed.getsockname()[1])

    def go_offline(self):
        self._monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def server_close(self):
        super().server_close()
        getattr(self, "_closed", self.socket).close()

    def _point_at(self, port):
        url = f"http://127.0.0.1:{port}"
        self._monkeypatch.setenv("HF_ENDPOINT", url)
        self._monkeypatch.setattr(constants, "ENDPOINT", url)
        self._monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append(self.path)
        found = _PATH.fullmatch(self.path.partition("?")[0])
        if not found or (name := found[1] or found[3]) not in hub.models:
            return self._answer(401, {"X-Error-Code": "RepoNotFound"})
        if (revision := found[2] or found[4] or "main") not in hub.models[name]:
            return self._answer(404, {"X-Error-Code": "RevisionNotFound"})
        (commit, files), file = hub.models[name][revision], found[5]
        if not file:
            listing = {"id": name, "sha": commit, "siblings": [{"rfilename": each} for each in files]}
            return self._answer(200, {"X-HF-Warning": "auth; Please set a token"}, json.dumps(listing).encode())
        if name in hub.gated and self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self._answer(403, {"X-Error-Code": "GatedRepo"})
        hub.sent += [file] if self.command == "GET" else []
        headers = {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(files[file]).hexdigest()}"'}
        return self._answer(200, headers, files[file], sent=100 if file in hub.cut else None)

    do_HEAD = do_GET

    def _answer(self, status, headers, content=b"", sent=None):
        self.send_response(status)
        for header in {**headers, "Content-Length": str(len(content))}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content[:sent] if self.command == "GET" else b"")

    def log_message(self, *arguments):
        pass


@contextmanager
def mock_hub(home, monkeypatch):
    with Hub(home, monkeypatch) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.shutdown()
