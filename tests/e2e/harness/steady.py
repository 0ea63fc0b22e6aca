"""HTTP/1 clients that never retry, so that each lost request shows."""

import itertools
import threading
from contextlib import closing

from harness.client import AUTHORITY, dial
from harness.message import KB, pattern
from harness.waiting import until
from harness.wire import Wire, head

# Requests on a connection, for each client. None stays until it is told to go.
_STAYS = (None, None, None, 3, 5)
_PAUSE = 0.02


def answer(exchange):
    """The origin's side: the target, then the body sent."""
    request = exchange.request
    exchange.respond(body=request.target.encode() + request.body)


class Steady:
    """Runs for the length of a `with` block, whose end raises any failure."""

    def __init__(self, address):
        self.posted = []  # the target of each POST, all different
        self.dismissals = []  # the target of each `Connection: close` answer
        self._address = address
        self._numbers = itertools.count()
        self._answered = [0] * len(_STAYS)
        self._errors = []
        self._stop = threading.Event()
        self._threads = [
            threading.Thread(target=self._run, args=[i]) for i in range(len(_STAYS))
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self._check()

    def advance(self, requests=4):
        """Wait until every client has had this many more answers."""
        for i, start in enumerate(list(self._answered)):
            until(
                lambda i=i, goal=start + requests: (
                    self._check() or self._answered[i] >= goal
                ),
                f"client {i} gets its answers",
            )

    def _check(self):
        if self._errors:
            raise self._errors[0]

    def _run(self, index):
        try:
            while not self._stop.is_set():
                with closing(Wire(dial(self._address))) as wire:
                    self._converse(index, wire)
        except Exception as error:
            self._errors.append(error)

    def _converse(self, index, wire):
        for n in itertools.islice(self._numbers, _STAYS[index]):
            response = self._ask(wire, n, post=self._answered[index] % 2)
            self._answered[index] += 1
            if "close" in response.values("Connection"):
                self.dismissals.append(f"/{n}")
                return
            # Like any pool, it drops a connection that was closed while idle.
            if self._stop.wait(_PAUSE) or wire.readable():
                return

    def _ask(self, wire, n, post):
        target, fields, body = f"/{n}", {"Host": AUTHORITY}, b""
        if post:
            body = pattern(3 * KB, n)
            fields["Content-Length"] = len(body)
            self.posted.append(target)
        wire.send(head(f"{'POST' if post else 'GET'} {target} HTTP/1.1", fields) + body)
        response = wire.response()
        assert (response.status, response.body) == (200, target.encode() + body)
        return response
