"""A web server on loopback, which serves what a test gives it."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(files, tls=None):
    """`files` maps a path to its bytes, or to a list of answers to give in turn. An answer of (bytes, n) breaks off."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            answer = files.get(self.path)
            if (answer := answer.pop(0) if isinstance(answer, list) else answer) is None:
                self.send_error(404)
                return
            content, sent = answer if isinstance(answer, tuple) else (answer, None)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:sent])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.url = [], f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
