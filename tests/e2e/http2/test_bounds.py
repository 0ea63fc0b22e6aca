"""The bounds in docs/http2.md, and the directives that move them."""

import time
from collections import namedtuple
from contextlib import contextmanager, suppress

import pytest
from h2.settings import SettingCodes

from harness import KB, MB, Closed, config, echo, ok, pattern, settled, site
from harness.frames import (
    CONTINUATION,
    HEADERS,
    MAX_FRAME,
    PRIORITY,
    WINDOW,
    Error,
    block,
    cancel,
    data,
    frame,
    headers,
    ping,
    priority_update,
    request,
    settings,
    window_update,
)

Limits = namedtuple("Limits", "streams control window")
TUNED = config(
    "max_concurrent_streams 10;"
    "ctrl_frame_rate_multiplier 3; window_update_frame_rate_multiplier 2;"
)
both_limits = pytest.mark.parametrize(
    "limits",
    [
        pytest.param(Limits(100, 1, 1), id="default"),
        pytest.param(Limits(10, 3, 2), id="tuned", marks=TUNED),
    ],
)

GET = block(request())
UPLOAD = 1  # the stream that each flood's connection has open

# A unit, given an unused stream; its counter; and its allowance at once, for
# each of max_concurrent_streams, and each second.
FLOODS = {
    "rapid reset": (lambda n: headers(n, GET) + cancel(n), "rst", 300, 2, 100),
    "provoked reset": (lambda n: headers(n, GET) + data(n, b"x"), "rst", 300, 2, 100),
    "malformed": (lambda n: headers(n, b"\x82"), "rst", 300, 2, 100),
    "ping": (lambda n: ping(), "ping", 500, 0, 100),
    "settings": (lambda n: settings({WINDOW: n}), "settings", 100, 0, 10),
    "priority": (lambda n: frame(PRIORITY, 0, n, bytes(5)), "priority", 300, 4, 100),
    "reprioritise": (lambda n: priority_update(UPLOAD, "i"), "priority", 300, 4, 100),
    "empty data": (lambda n: data(UPLOAD, b""), "empty", 500, 0, 50),
    "unknown": (lambda n: frame(0xFF), "empty", 500, 0, 50),
    "window update": (lambda n: window_update(0, 1), "window update", 500, 4, 100),
}


@contextmanager
def calmed(proxy, peer, what):
    """The block must earn GOAWAY and this counter alone, and leave little held."""
    with proxy.counting() as counted:
        yield
        assert peer.ending() == Error.ENHANCE_YOUR_CALM
    exceeded = {label: n for label, n in counted.items() if "exceeded" in label and n}
    assert exceeded == {f"Client {what} exceeded": 1}
    assert counted["Memory used"] < MB


@both_limits
@pytest.mark.parametrize("name", FLOODS)
def test_a_flood_is_borne_up_to_its_allowance(proxy, peer, origin, limits, name):
    unit, counter, at_once, per_stream, per_second = FLOODS[name]
    scale = limits.window if name == "window update" else limits.control
    allowance = (at_once + per_stream * limits.streams) * scale
    assert peer.open(request("POST"), end=False) == UPLOAD

    def flood(count):
        peer.sync(*(unit(next(peer.ids)) for _ in range(count)))
        return count

    with calmed(proxy, peer, f"{counter} frames number"):
        start = time.monotonic()
        borne = flood(allowance - 2)  # The greeting took two SETTINGS.
        with suppress(Closed):
            for doubling in range(10):
                borne += flood(8 << doubling)
                # The added second is for a guest's clock that was lagging.
                seconds = time.monotonic() - start + 1
                assert borne <= allowance + per_second * scale * seconds


@both_limits
def test_dribbled_windows(proxy, dial_h2, origin, limits):
    peer = dial_h2({WINDOW: 0})
    origin.serve(site)
    numbers = [peer.open(request("GET", "/20000")) for _ in range(10)]
    streams = [peer.streams[number] for number in numbers]
    peer.wait(lambda: all(seen.blocks for seen in streams))

    for size in range(1, 50 * limits.window + 1):
        peer.grant(numbers, 1)
        peer.wait(lambda size=size: all(len(seen.body) == size for seen in streams))
    peer.sync()
    with calmed(proxy, peer, "tiny windows number"):
        peer.grant(numbers[:1], 1)


@pytest.mark.parametrize(
    ("fragment", "count", "counter"),
    [
        (block({"x": "v" * 1000}), 2000, "continuation frames number"),
        (b"", 20000, "empty frames number"),
    ],
    ids=["fields", "empty"],
)
def test_endless_continuation(proxy, peer, origin, fragment, count, counter):
    with calmed(proxy, peer, counter):
        peer.send(
            frame(HEADERS, 0, 1, GET), frame(CONTINUATION, 0, 1, fragment) * count
        )
    assert origin.received == b""


def test_a_block_far_past_the_limit_still_gets_431(peer, origin):
    origin.serve(ok)
    assert peer.get("/", {"x": "v" * 250 * KB}).status == 431
    assert peer.get().body == b"ok"


def test_a_block_that_expands_hugely(proxy, peer, origin):
    origin.serve(ok)
    indexed, again = b"\x40" + block({"x": "v" * 4000})[1:], b"\xbe"
    for encoded in GET + indexed, GET + again * 4:
        assert peer.outcome(peer.open(encoded)).status == 200
    assert origin.requests[1].values("x") == ["v" * 4000] * 4

    with calmed(proxy, peer, "header expansion"):
        peer.open(GET + again * (MAX_FRAME - len(GET)))
    assert len(origin.requests) == 2


@config("ctrl_frame_rate_multiplier 65536; http_max_header_list_size 0;")
def test_a_client_that_reads_no_answers_is_not_read(proxy, dial_h2, background):
    peer = dial_h2(window=4 * KB)
    with proxy.counting() as counted:
        background(peer.send, ping() * (8 * MB // len(ping())))
        peer.wait(lambda: peer.pongs)
        settled(lambda: proxy.perfstat()["Client RX bytes"])
    assert 256 * KB <= counted["Client RX bytes"] < 2 * MB
    assert counted["Memory used"] < MB


@both_limits
def test_one_stream_too_many_is_refused(proxy, peer, origin, limits):
    assert peer.settings[SettingCodes.MAX_CONCURRENT_STREAMS] == limits.streams
    origin.serve(echo)
    with proxy.counting() as counted:
        *inside, outside = [
            peer.open(request("POST"), end=False) for _ in range(limits.streams + 1)
        ]
        peer.sync(data(outside, b"crosses the reset", end=True))
    resets = {n: seen.reset for n, seen in peer.streams.items() if seen.reset}
    assert resets == {outside: Error.REFUSED_STREAM}
    assert counted["Client max streams number exceeded"] == 1

    peer.send(data(inside[-1], b"last", end=True))
    assert peer.outcome(inside[-1]).body == b"last"
    assert peer.get().status == 200
    assert len(origin.requests) == 2


def test_a_page_may_cancel_all_its_streams_again_and_again(h2, origin):
    streams = [h2.send("GET", f"/image/{n}") for n in range(100)]
    exchanges = [origin.next() for _ in streams]
    for _ in range(3):
        for stream in streams:
            stream.cancel()
        streams = [h2.open("POST", "/beacon") for _ in range(100)]
    streams[0].cancel()

    for exchange in exchanges:
        exchange.connection.ending()
    origin.serve(ok)
    assert h2.get().body == b"ok"


def test_a_ping_and_window_updates_for_every_message(peer, origin):
    """As gRPC does to measure the link. In all it is past both allowances."""
    number = peer.open(request())
    exchange = origin.next()
    exchange.start()
    seen = peer.streams[number]
    for offset in range(0, 600 * 100, 100):
        exchange.write(pattern(100, offset))
        peer.wait(lambda offset=offset: len(seen.body) == offset + 100)
        peer.send(ping(), ping())
        peer.grant([0, number] * 2, 50)
    exchange.end()
    assert peer.outcome(number).body == pattern(600 * 100)
    peer.sync()
