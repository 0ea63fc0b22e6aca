"""Clients that keep the proxy busy, and check every byte that they get."""

import itertools
import threading

from harness.guest import CPUS, volume
from harness.message import KB, Closed, Truncated, pattern
from harness.waiting import until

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


class Load:
    """Runs for the length of a `with` block, whose end raises any wrong answer.

    An exchange that visibly fails is no wrong answer; it goes into `failures`.
    """

    def __init__(self, protocol, clients=8, requests_per_connection=10, sizes=_SIZES):
        self.failures = []
        self._protocol = protocol
        self._sizes = sizes
        self._requests = requests_per_connection
        self._numbers = itertools.count()
        self._answered = [0] * clients
        self._errors = []
        self._stop = threading.Event()
        self._threads = [
            threading.Thread(target=self._run, args=[i]) for i in range(clients)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        if self._errors:
            raise self._errors[0]

    def advance(self, requests=5):
        """Wait until every client has had this many more answers, scaled."""
        requests = max(volume(requests), 2)
        for i, start in enumerate(list(self._answered)):
            until(
                lambda i=i, goal=start + requests: (
                    self._errors or self._answered[i] >= goal
                ),
                f"client {i} gets its answers",
            )

    def _run(self, index):
        while not self._stop.is_set():
            try:
                self._connection(index)
            except (Closed, Truncated, ConnectionError) as failure:
                self.failures.append(failure)
                self._stop.wait(0.05)
            except Exception as error:
                self._errors.append(error)
                return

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
