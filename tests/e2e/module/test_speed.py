"""The techniques that make it fast: that each is in use, and can be switched."""

import re
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import KB, config, guest, http1_only, ok, pattern, until
from harness.load import Load, answer

pytestmark = http1_only

LOCAL = "Client connections on their packets' CPU"
REMOTE = "Client connections on another CPU"
# Where struct tcp_info has tcpi_segs_in.
SEGS_IN = 140


@pytest.fixture
def switch(proxy, cleanup):
    def switch(name, value):
        cleanup.callback(proxy.set, name, proxy.get(name))
        proxy.set(name, value)

    return switch


def test_without_zero_copy_no_page_is_passed_on(proxy, switch, client, origin):
    origin.serve(answer)
    for value in 1, 0:
        switch("zero_copy", value)
        with proxy.counting() as growth:
            assert client.get(f"/{300 * KB}/3").body == pattern(300 * KB, 3)
        assert (growth["Bytes sent by reference"] > 0) == bool(value)
    assert growth["Bytes copied into buffers"] > 300 * KB


def test_without_free_lists_idle_objects_are_freed(proxy, switch, connect, origin):
    def kept_after_a_burst():
        clients = [connect() for _ in range(200)]
        held = [(client.send("GET", "/"), origin.next()) for client in clients]
        for stream, exchange in held:
            exchange.respond(200, {"Connection": "close"})
            assert stream.response().status == 200
        for client in clients:
            client.close()
        proxy.wait_for("Client connections active", 0)
        return proxy.perfstat()["Memory used"]

    switch("free_lists", 1)
    with_lists = kept_after_a_burst()
    switch("free_lists", 0)
    assert kept_after_a_burst() < with_lists - 200 * KB


def test_busy_polling_finds_requests(proxy, switch, protocol, origin):
    def polls():
        return proxy.perfstat()["Busy polls that found work"]

    origin.serve(answer)
    with Load(protocol, clients=2) as load:
        before = polls()
        load.advance()
        assert polls() == before
        switch("busy_poll", 10000)
        until(lambda: polls() > before + 10, "polls find work")
        load.advance()
    assert load.failures == []


def test_connections_stay_on_the_cpu_of_their_packets(proxy, connect, origin):
    def visit(count):
        for _ in range(count):
            client = connect()
            assert client.get().body == b"ok"
            client.close()
        proxy.wait_for("Client connections active", 0)

    origin.serve(ok)
    # The first few show the module that every CPU has a queue.
    visit(50)
    with proxy.counting() as growth:
        visit(200)
    assert growth[LOCAL] + growth[REMOTE] == 200
    assert growth[LOCAL] >= 198


@pytest.mark.skipif(not guest.DEBUG, reason="no other kernel keeps lock statistics")
@config("cache_fulfill * *;")
def test_a_hit_waits_for_no_lock(proxy, connect, origin):
    def ask(client):
        for _ in range(40):
            assert client.get().body == b"ok"

    origin.serve(lambda it: it.respond(200, {"Cache-Control": "max-age=600"}, b"ok"))
    clients = [connect() for _ in range(48)]
    ask(clients[0])
    clients = clients[16:]
    before = proxy.requests_by_cpu()
    guest.sh("echo 0 >/proc/lock_stat; echo 1 >/proc/sys/kernel/lock_stat")
    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(ask, clients))
    guest.sh("echo 0 >/proc/sys/kernel/lock_stat")

    after = proxy.requests_by_cpu()
    assert all(now > then for now, then in zip(after, before, strict=True))
    text = guest.read("/proc/lock_stat")
    # A class's line has its contentions second, and its acquisitions eighth.
    rows = {
        name: rest.split() for name, rest in re.findall(r"(?m)^ *(\S+): (.*)", text)
    }
    for name in "k-slock-AF_INET", "k-sk_lock-AF_INET", "&w->running":
        assert (int(rows[name][1]), int(rows[name][7]) > 0) == (0, True), name
    assert "[tempesta]" not in text


@pytest.mark.cleartext
def test_a_last_response_and_its_fin_share_a_packet(proxy, protocol, dial, origin):
    def segments(sock):
        info = sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256)
        return struct.unpack_from("I", info, SEGS_IN)[0]

    origin.serve(ok)
    counts = []
    for _ in range(6):
        wire = dial()
        wire.send(b"GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
        assert (wire.response().body, wire.sock.recv(1)) == (b"ok", b"")
        counts.append(segments(wire.sock))
    # The SYN's answer, the request's acknowledgement, and the response.
    assert min(counts) <= 3, counts
