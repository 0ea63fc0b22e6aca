"""The life of an HTTP/1 connection: pipelining, closing and its own timers."""

import itertools
import time
from contextlib import suppress

import pytest

from harness import (
    KB,
    MB,
    UNBUFFERED,
    Truncated,
    both_bufferings,
    config,
    lasts,
    ok,
    pattern,
    settled,
    site,
    until,
    volume,
)
from harness.load import answer
from harness.wire import chunk, head, last_chunk


def get(target="/", **fields):
    return head(f"GET {target} HTTP/1.1", {"Host": "a", **fields})


def post(target="/", **fields):
    fields = {name.replace("_", "-"): value for name, value in fields.items()}
    return head(f"POST {target} HTTP/1.1", {"Host": "a", **fields})


@both_bufferings
def test_pipelined_requests_are_answered_in_order(wire, origin, background):
    sizes = itertools.cycle([0, 1, 200 * KB, 612, 5 * KB, 2, 70 * KB])
    requests, bodies = [], []
    for n, size in zip(range(volume(200)), sizes, strict=False):
        upload = pattern(1 + n * 97, n) if n % 4 > 1 else b""
        kinds = [
            get(f"/{size}/{n}"),
            get(f"/{size}/{n}", Cookie="c" * n * 20),
            post(f"/{size}/{n}", Content_Length=len(upload)) + upload,
            post(f"/{size}/{n}", Transfer_Encoding="chunked")
            + chunk(upload)
            + last_chunk(),
        ]
        requests.append(kinds[n % 4])
        bodies.append(upload + pattern(size, n))

    origin.serve(answer)
    background(wire.send, b"".join(requests))
    for n, body in enumerate(bodies):
        assert wire.response().body == body, f"response {n}"


def test_a_pipelined_head_request_gets_no_body(wire, origin):
    wire.send(head("HEAD / HTTP/1.1", {"Host": "a"}) + get())
    origin.next().bare(200, {"Content-Length": 50})
    origin.next().respond(body=b"second")
    assert [wire.response("HEAD").body, wire.response().body] == [b"", b"second"]


def test_a_client_that_pipelines_and_never_reads_costs_little(
    proxy, dial, origin, background
):
    origin.serve(site)
    idle = proxy.perfstat()["Memory used"]
    wire = dial(window=4 * KB)
    background(wire.send, get(f"/{100 * KB}") * 100_000)

    until(lambda: origin.requests, "the first request is forwarded")
    assert settled(lambda: len(origin.requests)) < 200
    assert proxy.perfstat()["Memory used"] - idle < 4 * MB


def test_connection_close_ends_a_pipeline(wire, origin):
    origin.serve(ok)
    wire.send(get("/1") + get("/2", Connection="Close") + get("/3"))

    assert "Connection" not in wire.response()
    assert wire.response()["Connection"] == "close"
    assert wire.ending() == "fin"
    assert [request.target for request in origin.requests] == ["/1", "/2"]
    assert "Connection" not in origin.requests[1]


@config("keepalive_timeout 0;")
def test_keep_alive_can_be_turned_off(wire, origin):
    origin.serve(ok)
    wire.send(get() + get())
    response = wire.response()
    assert (response.body, response["Connection"]) == (b"ok", "close")
    assert wire.ending() == "fin"


@both_bufferings
def test_a_half_closed_client_gets_all_its_answers(proxy, wire, origin):
    wire.send(get("/1") + post("/2", Content_Length=4) + b"body")
    wire.half_close()

    origin.next().respond(body=b"first")
    assert wire.response().body == b"first"
    second = origin.next()
    assert second.request.body == b"body"
    second.respond(body=pattern(50 * KB))
    assert wire.response().body == pattern(50 * KB)
    assert wire.ending() == "fin"


@pytest.mark.parametrize(
    "part",
    [b"GET / HTTP/1.1\r\nHost: a\r\n", post(Content_Length=10) + b"half"],
    ids=["head", "body"],
)
def test_a_half_close_inside_a_request_forwards_nothing(proxy, wire, origin, part):
    wire.send(part)
    wire.half_close()
    until(wire.readable, "the proxy gives up")
    proxy.wait_for("Client connections active", 0)
    assert origin.received == b""


@config(UNBUFFERED)
def test_a_half_close_inside_a_streamed_body_truncates_it(wire, origin):
    wire.send(post(Transfer_Encoding="chunked") + chunk(b"half"))
    request = origin.next_head().request
    wire.half_close()
    with pytest.raises(Truncated):
        request.whole()


@both_bufferings
def test_closing_loses_nothing_that_is_in_flight(proxy, dial, origin):
    """Input that meets a closed socket draws a reset, which drops unsent output."""
    origin.serve(site)
    wire = dial(window=4 * KB)
    wire.send(get(f"/{200 * KB}", Connection="close") + b"unread " * KB)
    response = wire.response_head()

    for offset in range(0, 200 * KB, 10 * KB):
        wire.send(b"late")
        assert response.read(10 * KB) == pattern(10 * KB, offset)
    assert wire.ending() == "fin"


def test_a_late_reader_gets_a_response_whose_connection_is_closing(proxy, dial, origin):
    origin.serve(site)
    wire = dial(window=2 * KB)
    wire.send(get(f"/{30 * KB}", Connection="close"))
    wire.half_close()
    proxy.wait_for("Server connections schedulable", 1)

    assert wire.response().body == pattern(30 * KB)


@config(UNBUFFERED)
def test_a_response_that_ends_before_its_request_closes_the_connection(wire, origin):
    rest = get("/smuggled")
    wire.send(post(Content_Length=4 + len(rest)) + b"half")
    origin.next_head().respond(403, body=b"no")
    assert wire.response().body == b"no"

    wire.send(rest)
    assert wire.ending() == "fin"
    assert b"smuggled" not in origin.received


def test_lingering_has_an_end(proxy, wire, origin):
    wire.send(b"nonsense\r\n\r\n")
    assert wire.response().status == 400
    proxy.wait_for("Client connections active", 0)


@config("client_header_timeout 500ms;")
def test_a_stalled_head_gets_408(proxy, dial, origin):
    with lasts(0.5):
        wire = dial()
        wire.send(b"GET / HTTP/1.1\r\nHost:")
        response = wire.response()
    assert (response.status, response.body) == (408, b"")
    assert wire.ending() == "fin"


@config("client_header_timeout 500ms;")
def test_dribbling_a_head_does_not_renew_its_timer(proxy, dial, origin):
    wire = dial()
    wire.send(b"GET / HTTP/1.1\r\nHost: a\r\nX: ")

    def answered():
        with suppress(ConnectionError):
            wire.send(b"x")
        return wire.readable()

    until(answered, "the proxy gives up")
    assert wire.response().status == 408


@config("client_header_timeout 500ms;")
def test_the_header_timer_does_not_run_between_requests(proxy, dial, origin):
    origin.serve(ok)
    wire = dial()
    wire.send(get())
    assert wire.response().status == 200
    time.sleep(1)

    with lasts(0.5):
        wire.send(b"GET /second")
        assert wire.response().status == 408


def test_a_response_may_come_a_byte_at_a_time(proxy, wire, origin):
    response = b"HTTP/1.1 200 OK\r\nX: y\r\nTransfer-Encoding: chunked\r\n\r\n"
    response += b"2;a\r\nok\r\n0\r\nT: u\r\n\r\n"
    wire.send(get())
    exchange = origin.next()
    for byte in response:
        exchange.connection.send(bytes([byte]))
        time.sleep(0.005)

    got = wire.response()
    assert (got["X"], got.body, got.trailers) == ("y", b"ok", [("t", "u")])
