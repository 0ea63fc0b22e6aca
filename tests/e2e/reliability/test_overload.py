"""More than fits in the memory limit. FULL_SIZE=1 takes 20,000 connections each."""

import os
import select
import socket
import struct
from contextlib import closing, suppress

import pytest

from harness import KB, MB, Closed, config, guest, http1_only, pattern, until, volume
from harness.client import Http1Client, dial_tcp

FULL_SIZE = bool(os.environ.get("FULL_SIZE"))
CACHE = 16 * MB
LIMIT = CACHE + (40 if FULL_SIZE else 8) * MB
CROWD = 20000 if FULL_SIZE else 3000
BATCH = 100
GET = b"GET /%d HTTP/1.1\r\nHost: a\r\n\r\n"
ABORT = struct.pack("ii", 1, 0)

pytestmark = [
    pytest.mark.cleartext,
    config(
        f"cache_size {CACHE}; cache_fulfill * *; keepalive_timeout 1h;"
        "client_header_timeout 1h; client_body_timeout 1h; client_send_timeout 1h;"
    ),
]


def page(exchange):
    size = int(exchange.request.target[1:].partition("?")[0])
    exchange.respond(200, {"Cache-Control": "max-age=600"}, pattern(size))


class Siege:
    """Holds the attacker's sockets, and looks after an ordinary client meanwhile."""

    def __init__(self, proxy):
        self.proxy = proxy
        self.socks = []
        self.opened = self.peak = 0
        self.visits = self.refusals = 0

    def open(self, data, window=None):
        with suppress(ConnectionError):
            self.socks.append(sock := dial_tcp(window=window))
            self.opened += 1
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, ABORT)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.setblocking(False)
            self.send(sock, data)

    @staticmethod
    def send(sock, data):
        with suppress(ConnectionError, BlockingIOError):
            sock.send(data)

    def visit(self):
        """A new ordinary client. One that is refused comes again, and is counted."""
        stat = self.proxy.perfstat()
        assert stat["Memory used"] < LIMIT
        self.peak = max(self.peak, stat["Memory used"] - stat["Cache bytes"])
        self.visits += 1
        until(self._is_served, "an ordinary client is served")

    def _is_served(self):
        with suppress(ConnectionError, Closed):
            with closing(Http1Client()) as client:
                response = client.get("/612")
            if response.status != 503:
                assert response.body == pattern(612)
                return True
        self.refusals += 1
        return False

    def gather(self, count, data, window=None):
        for _ in range(0, count, BATCH):
            for _ in range(BATCH):
                self.open(data, window)
            self.visit()
            self._bury()

    def _bury(self):
        """Those that have been reset need no descriptor, of which there are few."""
        poll = select.poll()
        for sock in self.socks:
            poll.register(sock, select.POLLHUP)
        dead = dict(poll.poll(0))
        for sock in self.socks:
            if sock.fileno() in dead:
                sock.close()
        self.socks = [sock for sock in self.socks if sock.fileno() >= 0]

    def lift(self):
        while self.socks:
            self.socks.pop().close()


@pytest.fixture
def siege(proxy, origin, cleanup, request, record_property):
    origin.serve(page)
    proxy.set("memory_limit", LIMIT)
    siege = Siege(proxy)
    cleanup.callback(siege.lift)
    siege.visit()
    before = proxy.perfstat()
    yield siege

    siege.visit()
    after = proxy.perfstat()
    shed = after["Client connections shed"] - before["Client connections shed"]
    record_property(
        request.node.name,
        f"{siege.opened} opened, {shed} shed, at most "
        f"{siege.peak / (LIMIT - CACHE):.0%} of the limit, "
        f"{siege.refusals} refusals in {siege.visits} visits",
    )
    assert siege.peak < LIMIT - CACHE
    assert "oom-killer" not in guest.kernel_log()
    siege.lift()
    proxy.wait_for("Client connections active", 0)
    proxy.set("state", "stop")
    assert proxy.perfstat()["Memory used"] == 0


def shed(proxy):
    return proxy.perfstat()["Client connections shed"]


def test_idle_connections(siege, proxy):
    siege.gather(CROWD, GET % 17)
    assert shed(proxy) > CROWD / 10


def test_connections_that_say_nothing(siege, proxy):
    siege.gather(CROWD, b"")
    assert shed(proxy) > CROWD / 10


def test_slow_senders(siege, proxy):
    siege.gather(CROWD, b"POST / HTTP/1.1\r\nHost: a\r\nX: ")
    for sock in siege.socks:
        siege.send(sock, b"x")
    assert shed(proxy) > CROWD / 10


def test_clients_that_never_read(siege, proxy):
    siege.gather(CROWD // 3, GET % (200 * KB), window=2 * KB)
    assert shed(proxy) > CROWD / 30


def test_tiny_fragments(siege):
    """Each byte would pin a page of the NIC's."""
    siege.gather(BATCH, b"POST /1 HTTP/1.1\r\nHost: a\r\nContent-Length: 99999\r\n\r\n")
    for n in range(volume(1000 if FULL_SIZE else 100)):
        for sock in siege.socks:
            siege.send(sock, b"x")
        if n % 10 == 0:
            siege.visit()
    assert siege.refusals == 0


def test_endless_pipelining(siege):
    siege.gather(BATCH, b"", window=2 * KB)
    for _ in range(20):
        for sock in siege.socks:
            siege.send(sock, GET % 612 * 500)
        siege.visit()


@http1_only
def test_a_flood_of_new_cache_keys(siege, proxy, client):
    for n in range(volume(CROWD // 2)):
        assert client.get(f"/{16 * KB}?{n}").body == pattern(16 * KB)
        if n % BATCH == 0:
            siege.visit()
    client.close()
    assert siege.refusals == 0
    assert guest.DEBUG or proxy.perfstat()["Cache evictions"] > 0


@http1_only
def test_a_busy_client_outlasts_the_idle(siege, proxy, client):
    for _ in range(CROWD // BATCH):
        siege.gather(BATCH, GET % 17)
        response = client.get(f"/{4 * KB}")
        assert response.status == 503 or response.body == pattern(4 * KB)
    client.close()
    assert shed(proxy) > CROWD / 10
