"""A loopback TCP relay that a test can silence or cut, standing in for a bad network."""

import re
import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, url):
        """`url` leads to the server; `self.url` leads there through the proxy."""
        match = re.search(r"([\w.]+):(\d+)(?=/|$)", url)
        self._target = (match[1], int(match[2]))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(match[0], f"127.0.0.1:{self._listener.getsockname()[1]}")
        self._sockets = []
        self._silenced = set()
        #: Called with what a client sends. If it returns true, the connection is cut instead.
        self.cut_when = lambda data: False
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._close(self._listener, *self._sockets)

    def silence(self):
        """Connections that are open now stay open, and carry nothing more."""
        self._silenced.update(self._sockets)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(self._target)
                self._sockets += [client, server]
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, sink, from_client):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(65536)) and not (from_client and self.cut_when(data)):
                if source not in self._silenced:
                    sink.sendall(data)
        self._close(source, sink)

    @staticmethod
    def _close(*sockets):
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
