"""Windows, and how streams share a connection."""

import itertools
import os
import time

import pytest

from harness import (
    KB,
    MB,
    config,
    echo,
    lasts,
    ok,
    pattern,
    settled,
    site,
    until,
)
from harness.frames import (
    DATA,
    FIRST_WINDOW,
    MAX_FRAME,
    WINDOW,
    Error,
    data,
    priority_update,
    request,
)

SMALL = config("request_buffer 64K; response_buffer 64K;")

# More than the sockets between two ends can hold.
ENDLESS = 256 * MB


def test_a_hundred_streams_at_once(h2, origin):
    """All are at the origin before any is answered, and the answers interleave."""
    size, half = 20 * KB, 10 * KB
    streams = [h2.open("POST", f"/{n}") for n in range(100)]
    for offset in 0, half:
        for n, stream in enumerate(streams):
            stream.write(pattern(half, n * size + offset))
    for stream in streams:
        stream.end()

    exchanges = [origin.next() for _ in streams][::-1]
    for exchange in exchanges:
        exchange.start()
        exchange.write(exchange.request.body[:half])
    for exchange in exchanges:
        exchange.write(exchange.request.body[half:])
        exchange.end()
    for n, stream in enumerate(streams):
        assert stream.response().body == pattern(size, n * size), n


@pytest.mark.timeout(3600)
def test_bodies_pass_under_a_window_of_a_kilobyte(proxy, dial_h2, origin):
    """One connection carries 100 MB each way if FULL_SIZE is set, and else 4 MB.

    The module chooses the window for uploads, so there the client keeps to 1 KB
    a stream by waiting for a PING's answer after each.
    """
    peer = dial_h2({WINDOW: KB})
    peer.grant([0], 100 * MB)
    origin.serve(echo)
    for _ in range(25 if os.environ.get("FULL_SIZE") else 1):
        echo_by_the_kilobyte(peer, count=32, each=128 * KB)


def echo_by_the_kilobyte(peer, count, each):
    numbers = [peer.open(request("PUT"), end=False) for _ in range(count)]
    streams = [peer.streams[number] for number in numbers]
    for at in range(0, each, KB):
        peer.wait(lambda: all(seen.room >= KB for seen in streams))
        last = at + KB == each
        peer.sync(
            *(peer.body_frames(n, pattern(KB, n * MB + at), last) for n in numbers)
        )
    for size in range(KB, each, KB):
        peer.wait(lambda size=size: all(len(seen.body) == size for seen in streams))
        peer.grant(numbers, KB)

    for n in numbers:
        assert peer.outcome(n).body == pattern(each, n * MB), n


def test_a_response_follows_both_windows(proxy, dial_h2, origin):
    """Peer fails on any byte past a window; this shows that all of each is used."""
    peer = dial_h2({WINDOW: 0})
    origin.serve(site)
    number = peer.open(request("GET", f"/{100 * KB}"))
    seen = peer.streams[number]

    def stops_at(size):
        peer.wait(lambda: seen.blocks and len(seen.body) >= size)
        peer.sync()
        return len(seen.body) == size

    assert stops_at(0)
    peer.grant([number], 1000)
    assert stops_at(1000)
    peer.configure({WINDOW: 5000})
    assert stops_at(6000)
    peer.configure({WINDOW: 1000})  # The window is now -4000.
    peer.grant([number], 4100)
    assert stops_at(6100)
    peer.grant([number], MB)
    assert stops_at(FIRST_WINDOW)
    peer.grant([0], MB)
    assert peer.outcome(number).body == pattern(100 * KB)


@SMALL
def test_a_stream_without_window_stalls_its_origin_and_no_other(
    proxy, h2, origin, background
):
    idle = proxy.perfstat()["Memory used"]
    stalled = h2.send("GET", "/")
    exchange = origin.next()
    background(exchange.stream, ENDLESS)

    origin.serve(site)
    assert h2.get(f"/{2 * MB}").body == pattern(2 * MB)
    sent = settled(lambda: exchange.sent)
    assert h2.get("/100").body == pattern(100)
    assert sent < ENDLESS / 4
    assert proxy.perfstat()["Memory used"] - idle < MB
    assert stalled.head().read(3 * MB) == pattern(3 * MB)


@SMALL
def test_a_stalled_origin_closes_the_window_of_its_stream_alone(proxy, peer, origin):
    idle = proxy.perfstat()["Memory used"]
    number = peer.open(request("PUT"), end=False)
    seen, sent = peer.streams[number], 0

    def fill():
        nonlocal sent
        peer.sync()
        while size := seen.room:
            assert sent < ENDLESS / 4
            peer.sync(peer.body_frames(number, pattern(size, sent)))
            sent += size
        return sent

    settled(fill)
    assert proxy.perfstat()["Memory used"] - idle < MB
    received = origin.next_head().request

    origin.serve(echo)
    other = peer.open(request("POST"), end=False)
    peer.wait(lambda: peer.streams[0].room >= 50 * KB)
    peer.send(peer.body_frames(other, pattern(50 * KB), end=True))
    assert peer.outcome(other).body == pattern(50 * KB)

    assert received.read(sent) == pattern(sent)
    peer.wait(lambda: seen.room > 0)


@SMALL
def test_data_past_the_window_resets_its_stream(peer, origin):
    number = peer.open(request("PUT"), end=False)
    for _ in range(ENDLESS // 4 // MB):
        peer.sync(data(number, bytes(MAX_FRAME)) * (MB // MAX_FRAME))
        if peer.streams[number].reset is not None:
            break
    assert peer.streams[number].reset == Error.FLOW_CONTROL_ERROR


@config("client_send_timeout 500ms;")
def test_a_paused_stream_is_reset_alone(peer, origin, background):
    peer.grant([0], MB)
    other, waiting = peer.open(request()), origin.next()
    with lasts(0.5):
        paused = peer.open(request())
        sending = background(origin.next().stream, ENDLESS)
        assert peer.outcome(paused).reset == Error.CANCEL

    until(sending.done, "the origin is let go")
    ok(waiting)
    assert peer.outcome(other).body == b"ok"


@config("client_send_timeout 500ms;")
def test_a_trickle_of_window_does_not_keep_a_stream(proxy, dial_h2, origin):
    peer = dial_h2({WINDOW: 0})
    origin.serve(site)
    number = peer.open(request("GET", f"/{50 * KB}"))
    seen = peer.streams[number]

    def trickle():
        time.sleep(0.1)
        peer.grant([number], 40)
        peer.sync()
        return seen.reset

    assert until(trickle, "the stream is reset") == Error.CANCEL


def test_stalled_streams_do_not_each_get_a_whole_buffer(proxy, dial_h2, origin):
    origin.serve(lambda exchange: exchange.stream(MB))
    peer = dial_h2({WINDOW: 0})
    with proxy.counting() as counted:
        streams = [peer.streams[peer.open(request())] for _ in range(32)]
        peer.wait(lambda: all(seen.blocks for seen in streams))
        settled(lambda: proxy.perfstat()["Server RX bytes"])
    # The shared 4 MB, one stream's buffer, and a read that each had under way.
    assert counted["Server RX bytes"] < 4 * MB + MB + len(streams) * MB / 2


@config("client_body_timeout 500ms;")
def test_a_silent_upload_gets_408_alone(h2, origin):
    other, waiting = h2.send("GET", "/"), origin.next()
    assert h2.open("POST", "/").response().status == 408
    ok(waiting)
    assert other.response().body == b"ok"


FRAMES = 40


@pytest.fixture
def race(proxy, dial_h2, origin):
    """Buffers a response for each priority, opens all windows in one frame, and
    returns the turns as (which response, how many frames)."""

    def race(*priorities, then=b""):
        peer, numbers = dial_h2({WINDOW: 0}), []
        for value in priorities:
            fields = {"priority": value} if value else {}
            numbers.append(peer.open(request("GET", "/", fields)))
        for exchange in [origin.next() for _ in numbers]:
            exchange.respond(body=pattern(FRAMES * MAX_FRAME))
        proxy.wait_for("Server connections schedulable", len(numbers))

        peer.send(then)
        peer.grant([0], 64 * MB)
        peer.configure({WINDOW: MB})
        for number in numbers:
            assert peer.outcome(number).body == pattern(FRAMES * MAX_FRAME)
        order = [f.id // 2 for f in peer.frames if f.type == DATA and f.size]
        return [(which, len(list(run))) for which, run in itertools.groupby(order)]

    return race


def test_streams_of_one_urgency_take_turns(race):
    assert race(None, "i", "u=3, i") == [(0, 1), (1, 1), (2, 1)] * FRAMES


def test_streams_that_are_not_incremental_take_long_turns(race):
    assert race("u=2", "u=2") == [(0, 16), (1, 16)] * 2 + [(0, 8), (1, 8)]


def test_the_most_urgent_stream_goes_first(race):
    turns = race("u=7", None, "u=0, i", "u=4")
    assert turns == [(which, FRAMES) for which in (2, 1, 3, 0)]


def test_priority_update_changes_the_order(race):
    turns = race("u=1", "u=5", then=priority_update(3, "u=0"))
    assert turns == [(1, FRAMES), (0, FRAMES)]


def test_an_urgent_response_overtakes_what_waits_for_tcp(proxy, dial_h2, origin):
    peer = dial_h2({WINDOW: 64 * MB}, window=16 * KB)
    peer.grant([0], 64 * MB)
    bulk = peer.open(request())
    origin.next().respond(body=pattern(900 * KB))
    proxy.wait_for("Server connections schedulable", 1)

    urgent = peer.open(request("GET", "/", {"priority": "u=0"}))
    origin.next().respond(body=pattern(50 * KB))
    proxy.wait_for("Server connections schedulable", 1)

    assert peer.outcome(urgent).body == pattern(50 * KB)
    assert len(peer.streams[bulk].body) < 300 * KB
