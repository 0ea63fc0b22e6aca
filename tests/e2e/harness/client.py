"""Clients. The scenarios use only what Client and Stream declare.

To run them over another protocol, implement those two and add it to PROTOCOLS,
in conftest.py.
"""

import socket
from abc import ABC, abstractmethod

from harness import tls
from harness.guest import GUEST
from harness.waiting import DEADLINE
from harness.wire import Wire, chunk, head, last_chunk, pairs

AUTHORITY = "site.test"


def dial_tcp(address=GUEST, port=80, window=None):
    """Connect; a small receive `window` makes a reader that is soon full."""
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        if window:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, window)
        sock.settimeout(DEADLINE)
        sock.connect((address, port))
    except OSError:
        sock.close()
        raise
    return sock


def dial(address=GUEST, port=None, window=None, secure=None, **options):
    """Connect in the way of this test. The options are those of a TlsSocket."""
    secure = tls.on if secure is None else secure
    sock = dial_tcp(address, port or (443 if secure else 80), window)
    try:
        return tls.TlsSocket(sock, **options).shake_hands() if secure else sock
    except OSError:
        sock.close()
        raise


class Stream(ABC):
    """One request and its responses."""

    @abstractmethod
    def write(self, data):
        """Send a part of the body."""

    @abstractmethod
    def end(self, trailers=()):
        """End the body."""

    @abstractmethod
    def cancel(self):
        """Abandon the exchange."""

    @abstractmethod
    def head(self):
        """Return the next Response, interim or final, with its body unread."""

    def response(self):
        """Return the next Response, read to its end."""
        return self.head().whole()


class Client(ABC):
    """One connection to the proxy, made with the arguments of dial()."""

    # Protocols that share this directive share one loading of the module.
    listen = "listen 80 proto=http,h2c;"
    version: str  # what Via calls it
    curl_options: tuple
    sock: socket.socket

    @abstractmethod
    def open(self, method, target, fields=(), length=None):
        """Send the head of a request with a body, whose length may be unknown."""

    @abstractmethod
    def send(self, method, target, fields=(), body=None):
        """Send a whole request, and return its Stream."""

    @abstractmethod
    def wait_closed(self):
        """Return when the proxy has ended the connection."""

    @abstractmethod
    def close(self):
        """End the connection."""

    def request(self, method, target, fields=(), body=None):
        return self.send(method, target, fields, body).response()

    def get(self, target="/", fields=()):
        return self.request("GET", target, fields)


class Http1Stream(Stream):
    def __init__(self, wire, method, chunked):
        self._wire = wire
        self._method = method
        self._chunked = chunked

    def write(self, data):
        if data:
            self._wire.send(chunk(data) if self._chunked else data)

    def end(self, trailers=()):
        assert self._chunked or not trailers
        if self._chunked:
            self._wire.send(last_chunk(trailers))

    def cancel(self):
        self._wire.reset()

    def head(self):
        return self._wire.response_head(self._method)


class Http1Client(Client):
    version = "1.1"
    curl_options = ("--http1.1",)

    def __init__(self, address=GUEST, port=None, window=None, **options):
        self.sock = dial(address, port, window, **options)
        self._wire = Wire(self.sock)

    def open(self, method, target, fields=(), length=None):
        framing = (
            ("Transfer-Encoding", "chunked")
            if length is None
            else ("Content-Length", length)
        )
        self._wire.send(self._head(method, target, [*pairs(fields), framing]))
        return Http1Stream(self._wire, method, chunked=length is None)

    def send(self, method, target, fields=(), body=None):
        framing = [] if body is None else [("Content-Length", len(body))]
        self._wire.send(
            self._head(method, target, pairs(fields) + framing) + (body or b"")
        )
        return Http1Stream(self._wire, method, chunked=False)

    def wait_closed(self):
        self._wire.ending()

    def close(self):
        self._wire.close()

    @staticmethod
    def _head(method, target, fields):
        return head(f"{method} {target} HTTP/1.1", [("Host", AUTHORITY), *fields])
