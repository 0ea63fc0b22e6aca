"""A scriptable HTTP/1.1 origin that records what it is sent.

A test either plays the origin itself, one step at a time:

    exchange = origin.next()
    exchange.respond(200, body=b"hello")

or calls origin.serve(handler), and each connection's thread does that.
"""

import queue
import socket
import threading
from contextlib import nullcontext, suppress
from http import HTTPStatus

from harness.message import MB, Closed, Truncated, pattern
from harness.waiting import DEADLINE, until
from harness.wire import Wire, chunk, head, last_chunk, pairs

FRAMINGS = ("length", "chunked", "close")
_REASONS = {status.value: status.phrase for status in HTTPStatus}


class Exchange:
    """A request at the origin, and the means to answer it."""

    def __init__(self, connection, request):
        self.connection = connection
        self.request = request
        self.sent = 0  # bytes of body that the origin's socket has taken
        self.finished = threading.Event()
        self._framing = None

    def interim(self, status, fields=()):
        self.connection.send(self._head(status, fields))

    def bare(self, status, fields=()):
        """Answer with a head alone, and add no framing to it."""
        self.raw(self._head(status, fields))

    def respond(self, status=200, fields=(), body=b"", framing="length"):
        if framing == "length":
            fields = [*pairs(fields), ("Content-Length", len(body))]
            self.raw(self._head(status, fields) + body)
        else:
            self.start(status, fields, framing)
            self.write(body)
            self.end()

    def start(self, status=200, fields=(), framing="chunked", length=None):
        """Send a head. `length` counts only if the framing is "length"."""
        self._framing = framing
        field = {
            "length": ("Content-Length", length),
            "chunked": ("Transfer-Encoding", "chunked"),
            "close": ("Connection", "close"),
        }[framing]
        self.connection.send(self._head(status, [*pairs(fields), field]))

    def write(self, data):
        if data:
            self.connection.send(chunk(data) if self._framing == "chunked" else data)
            self.sent += len(data)

    def end(self, trailers=()):
        if self._framing == "chunked":
            self.connection.send(last_chunk(trailers))
        elif self._framing == "close":
            self.connection.half_close()
        self.finished.set()

    def stream(self, size, framing="length"):
        """Answer with pattern(size), without holding it in memory."""
        self.start(framing=framing, length=size)
        for offset in range(0, size, MB // 4):
            self.write(pattern(min(MB // 4, size - offset), offset))
        self.end()

    def raw(self, data):
        """Answer with exactly these bytes."""
        self.connection.send(data)
        self.finished.set()

    def close(self):
        self.connection.close()
        self.finished.set()

    def reset(self):
        self.connection.reset()
        self.finished.set()

    @staticmethod
    def _head(status, fields):
        return head(f"HTTP/1.1 {status} {_REASONS.get(status, 'Other')}", fields)


def ok(exchange):
    exchange.respond(body=b"ok")


def echo(exchange):
    exchange.respond(body=exchange.request.body)


def site(exchange):
    """Answer /SIZE[/OFFSET[/FRAMING]] with that part of the pattern."""
    given = exchange.request.target.split("/")[1:]
    size, offset, framing = given + ["", "0", "length"][len(given) :]
    exchange.respond(body=pattern(int(size), int(offset)), framing=framing)


class Connection(Wire):
    def __init__(self, sock):
        self.received = bytearray()
        self.gone = threading.Event()
        super().__init__(sock, self.received)


class Origin:
    def __init__(self, address, port):
        self.requests = []  # each one from the moment that its head is here
        self.connections = []
        self._address = (address, port)
        self._handler = None
        self._workers = nullcontext()
        self._waiting = queue.Queue()
        self._exchanges = []
        self._errors = []
        self._listener = None
        self.start()

    @property
    def received(self):
        """Every byte that has come, one connection after another."""
        return b"".join(connection.received for connection in self.connections)

    @property
    def open_connections(self):
        return sum(not connection.gone.is_set() for connection in self.connections)

    def serve(self, handler, workers=None):
        """Give each whole request to `handler`, or with None to next() again.

        One of the `workers` is taken from a request's head to its answer's end.
        """
        self._handler = handler
        self._workers = threading.Semaphore(workers) if workers else nullcontext()

    def next_head(self):
        """Return the next Exchange, with the request's body unread."""
        until(
            lambda: self._errors or not self._waiting.empty(),
            "the origin has a request",
        )
        self.check()
        return self._waiting.get()

    def next(self):
        exchange = self.next_head()
        exchange.request.whole()
        return exchange

    def check(self):
        """Raise what has gone wrong in the origin's threads."""
        if self._errors:
            raise self._errors.pop()

    def start(self):
        family = socket.AF_INET6 if ":" in self._address[0] else socket.AF_INET
        self._listener = socket.create_server(
            self._address, family=family, backlog=1024
        )
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def stop(self):
        if self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
            self._acceptor.join(DEADLINE)
            self._listener.close()
            self._listener = None
        for connection in self.connections:
            connection.close()
        for exchange in self._exchanges:
            exchange.finished.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                connection = Connection(self._listener.accept()[0])
                self.connections.append(connection)
                threading.Thread(
                    target=self._converse, args=[connection], daemon=True
                ).start()

    def _converse(self, connection):
        try:
            while True:
                try:
                    request = connection.request()
                except TimeoutError:
                    continue
                self._exchange(Exchange(connection, request))
        except (Closed, Truncated, OSError):
            pass
        except Exception as error:
            self._errors.append(error)
        finally:
            connection.close()
            connection.gone.set()

    def _exchange(self, exchange):
        self.requests.append(exchange.request)
        if handler := self._handler:
            with self._workers:
                exchange.request.whole()
                handler(exchange)
        else:
            self._exchanges.append(exchange)
            self._waiting.put(exchange)
            exchange.finished.wait()
            exchange.request.whole()
