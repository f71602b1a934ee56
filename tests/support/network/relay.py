"""A relay between two loopback ports, which a test can cut."""

import socket
import threading
from contextlib import contextmanager, suppress


class Relay:
    def __init__(self, port):
        self._target, self._server = ("127.0.0.1", port), socket.create_server(("127.0.0.1", 0))
        self.port, self.refused = self._server.getsockname()[1], 0
        self._open, self._is_cut = set(), False

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error):
        self._drop(self._server, *self._open)

    @contextmanager
    def cut(self):
        self._is_cut = True
        self._drop(*self._open)
        yield
        self._is_cut = False

    def _accept(self):
        with suppress(OSError):
            while client := self._server.accept()[0]:
                if self._is_cut:
                    self.refused += 1
                    client.close()
                    continue
                ends = client, socket.create_connection(self._target)
                self._open.update(ends)
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            while block := source.recv(1 << 16):
                sink.sendall(block)
        self._drop(source, sink)

    def _drop(self, *ends):
        for end in ends:
            self._open.discard(end)
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()
