"""Clients that keep the proxy busy, and check every byte that they get."""

import itertools

from harness.crowd import Crowd
from harness.guest import CPUS, volume
from harness.message import KB, Closed, Truncated, pattern

_SIZES = (0, 612, 3 * KB, 70 * KB, 17, volume(300 * KB))


def answer(exchange):
    """The origin's side of a Load: the body sent, then the one asked for."""
    _, size, offset = exchange.request.target.split("/")
    body = exchange.request.body + pattern(int(size), int(offset))
    exchange.respond(body=body, framing="chunked" if int(offset) % 3 else "length")


def assert_every_worker_serves(proxy, connect):
    """Ports are hashed over the workers, so 64 connections miss none."""
    before = proxy.requests_by_cpu()
    for _ in range(64):
        assert connect().get().body == b"ok"
    served = [
        now - then for now, then in zip(proxy.requests_by_cpu(), before, strict=True)
    ]
    assert (len(served), sum(served)) == (CPUS, 64)
    assert min(served) >= 64 / CPUS / 8, served


class Load(Crowd):
    """An exchange that visibly fails is no wrong answer; it goes into `failures`."""

    def __init__(self, protocol, clients=8, requests_per_connection=10, sizes=_SIZES):
        super().__init__(clients)
        self.failures = []
        self._protocol = protocol
        self._sizes = sizes
        self._requests = requests_per_connection

    def advance(self, requests=5):
        super().advance(max(volume(requests), 2))

    def _visit(self, index):
        try:
            self._connection(index)
        except (Closed, Truncated, ConnectionError) as failure:
            self.failures.append(failure)
            self._stop.wait(0.05)

    def _connection(self, index):
        client = self._protocol()
        try:
            for n in itertools.islice(self._numbers, self._requests):
                if self._stop.is_set():
                    return
                size = self._sizes[n % len(self._sizes)]
                upload = pattern(20 * KB, n) if n % 5 == 0 else None
                response = client.request(
                    "POST" if upload else "GET", f"/{size}/{n}", body=upload
                )
                if response.status >= 500:
                    raise Closed(response.status)
                assert response.status == 200
                assert response.body == (upload or b"") + pattern(size, n), (
                    f"body {n} is damaged"
                )
                self._answered[index] += 1
        finally:
            client.close()
