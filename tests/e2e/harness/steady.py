"""HTTP/1 clients that never retry, so that each lost request shows."""

import itertools
from contextlib import closing

from harness.client import AUTHORITY, dial
from harness.crowd import Crowd
from harness.message import KB, pattern
from harness.wire import Wire, head

# Requests on a connection, for each client. None stays until it is told to go.
_STAYS = (None, None, None, 3, 5)
_PAUSE = 0.02


def answer(exchange):
    """The origin's side: the target, then the body sent."""
    request = exchange.request
    exchange.respond(body=request.target.encode() + request.body)


class Steady(Crowd):
    def __init__(self, address):
        super().__init__(len(_STAYS))
        self.posted = []  # the target of each POST, all different
        self.dismissals = []  # the target of each `Connection: close` answer
        self._address = address

    def _visit(self, index):
        with closing(Wire(dial(self._address))) as wire:
            self._converse(index, wire)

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
