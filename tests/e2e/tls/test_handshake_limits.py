"""The deadline, the queue and the rates of handshakes."""

import select
import ssl
from contextlib import closing, suppress

import pytest

from harness import MB, guest, lasts, ok, settled, until
from harness.wire import Wire
from tls.kit import FAILED, SITE, assert_refused, get, refusals, tcp_ending, visit

pytestmark = pytest.mark.over_tls

QUEUE = 1024


def ended(socks):
    poll = select.poll()
    for sock in socks:
        poll.register(sock.tcp, select.POLLRDHUP)
    return len(poll.poll(0))


def served(socks):
    """Send every hello at once, and count the handshakes that lead to an answer."""
    for sock, hello in [(sock, sock.hello()) for sock in socks]:
        with suppress(ConnectionError):
            sock.tcp.sendall(hello)
    count = 0
    for sock in socks:
        with suppress(ConnectionError, ssl.SSLError):
            sock.shake_hands().sendall(get())
            count += Wire(sock).response().status == 200
        sock.close()
    return count


def test_a_stalled_handshake_has_a_deadline(run, origin, begin):
    origin.serve(ok)
    module = run(f"{SITE} tls_handshake_timeout 2s;").module
    established = Wire(begin().shake_hands())
    with lasts(2):
        _, begun, unfinished, dribbling = stalled = [begin() for _ in range(4)]
        begun.tcp.sendall(begun.hello()[:20])
        unfinished.finish()
        hello = iter(dribbling.hello())

        def dribble():
            with suppress(ConnectionError):
                dribbling.tcp.send(bytes([next(hello)]))
            return ended(stalled)

        until(dribble, "a handshake is ended")
    until(lambda: dribble() == len(stalled), "all are ended")
    module.wait_for("Client connections active", 1)
    # The silent one has begun no handshake.
    assert module.perfstat()[FAILED] == 3

    established.send(get())
    assert established.response().body == b"ok"


def test_handshakes_past_the_queues_length_are_reset(run, origin, begin):
    origin.serve(ok)
    module = run(f"{SITE} tls_handshake_timeout 10m;").module
    first = begin()
    workers = " ".join(map(str, module.daemon.workers()))
    # A worker of the previous test's module may have left since.
    guest.attempt(f"kill -STOP {workers}")
    try:
        first.tcp.sendall(first.hello())
        settled(lambda: module.perfstat()["Client established connections"], 0.1)
        socks = [first]
        for _ in range(QUEUE + 4):
            with suppress(ConnectionError):
                socks.append(begin())
                socks[-1].tcp.sendall(b"\x16\x03\x01\x02\x00")
        until(lambda: len(socks) - ended(socks) <= QUEUE, "the rest are reset")
        assert settled(lambda: len(socks) - ended(socks)) == QUEUE
    finally:
        guest.attempt(f"kill -CONT {workers}")
    first.shake_hands().sendall(get())
    assert Wire(first).response().body == b"ok"


# Long windows, since a starved guest may take a second over a handshake.
RATES = {
    "tls_connection_rate": "tls_connection_rate 2 1h;",
    "tls_connection_burst": "tls_connection_rate 100 1h; tls_connection_burst 2;",
}


@pytest.mark.parametrize("limit", RATES)
def test_full_handshakes_are_limited_and_resumed_ones_are_not(
    run, origin, begin, limit
):
    origin.serve(ok)
    run(f"{SITE} frang_limits {{ {RATES[limit]} }}")
    session = visit().tls.session
    assert served([begin(session=session) for _ in range(4)]) == 4
    assert served([begin() for _ in range(3)]) == 1
    assert refusals(limit) == 2
    assert served([begin(session=session)]) == 1


def test_unfinished_handshakes_are_limited(run, origin, begin):
    def fail():
        with closing(begin().tcp) as tcp:
            tcp.sendall(b"\x16\x03\x01\x00\x04\x63\0\0\0")
            tcp_ending(tcp)

    limit = "tls_incomplete_connection_rate"
    origin.serve(ok)
    module = run(f"{SITE} frang_limits {{ {limit} 3 1h; }}").module
    for failures in 1, 2, 3:
        visit()
        fail()
        module.wait_for(FAILED, failures)
    assert_refused()
    assert refusals(limit) == 1


def test_a_handshake_that_is_shed_is_not_the_clients_fault(run, begin):
    limit = "tls_incomplete_connection_rate"
    module = run(
        f"{SITE} frang_limits {{ {limit} 3 1h; }} tls_handshake_timeout 10m;"
        "cache_size 16M; cache_fulfill * *;"
    ).module
    module.set("memory_limit", 16 * MB)

    def crowd_in():
        for _ in range(50):
            with suppress(ConnectionError):
                sock = begin()
                sock.tcp.sendall(sock.hello()[:20])
        return module.perfstat()["Client connections shed"] > 50

    until(crowd_in, "handshakes are shed")
    crowd_in()
    assert refusals(limit) == 0
