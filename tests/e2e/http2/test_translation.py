"""From streams to HTTP/1.1 and back."""

import pytest
from h2.settings import SettingCodes

from harness import KB, MB, UNBUFFERED, Truncated, config, ok, pattern
from harness.frames import CONTINUATION, Error, data, headers, request


def test_pseudo_fields_become_the_request_line_and_host(peer, origin):
    origin.serve(ok)
    get = [(":path", "/a?b"), (":method", "GET"), (":scheme", "http")]
    heads = [
        [*get, (":authority", "one.test:8080")],
        [*get, ("host", "two.test")],
        [*get, (":authority", "three.test"), ("host", "three.test")],
        request("OPTIONS", "*"),
    ]
    assert [peer.outcome(peer.open(head)).status for head in heads] == [200] * 4
    assert [(r.method, r.target, r["Host"]) for r in origin.requests] == [
        ("GET", "/a?b", "one.test:8080"),
        ("GET", "/a?b", "two.test"),
        ("GET", "/a?b", "three.test"),
        ("OPTIONS", "*", "site.test"),
    ]


def test_cookie_crumbs_are_joined(h2, origin):
    origin.serve(ok)
    fields = [("cookie", "a=1"), ("x-between", "x"), ("cookie", "b=2; c=3")]
    fields.append(("cookie", "long=" + "v" * 100))
    # The second time, they come from the dynamic table.
    for _ in range(2):
        assert h2.get("/", fields).status == 200
        assert origin.requests[-1]["Cookie"] == "a=1; b=2; c=3; long=" + "v" * 100


def test_more_crumbs_than_a_head_may_have_fields(h2, origin):
    crumbs = [f"c{n}={n}" for n in range(180)]
    origin.serve(ok)
    assert h2.get("/", [("cookie", crumb) for crumb in crumbs]).status == 200
    assert origin.requests[0]["Cookie"] == "; ".join(crumbs)


def test_an_empty_body_is_framed_as_the_method_needs(peer, origin):
    origin.serve(ok)
    assert peer.outcome(peer.open(request("POST"))).status == 200
    assert origin.requests[0]["Content-Length"] == "0"

    number = peer.open(request("GET"), end=False)
    peer.send(data(number, b"", end=True))
    assert peer.outcome(number).status == 200
    assert "Transfer-Encoding" not in origin.requests[1]


@config(UNBUFFERED)
def test_a_body_without_a_length_streams_in_chunks(h2, origin):
    stream = h2.open("POST", "/")
    stream.write(b"part")
    received = origin.next_head().request
    assert received["Transfer-Encoding"] == "chunked"
    assert received.read(4) == b"part"


def test_trailers_after_a_length_that_fits_are_kept(h2, origin):
    stream = h2.open("POST", "/", {"te": "trailers"}, length=4)
    stream.write(b"body")
    stream.end({"x-sum": "1"})
    received = origin.next().request
    assert (received.body, received.trailers) == (b"body", [("x-sum", "1")])


@config(UNBUFFERED)
def test_trailers_after_a_length_that_streams_are_dropped(h2, origin):
    stream = h2.open("POST", "/", length=4)
    stream.write(b"body")
    exchange = origin.next_head()
    stream.end({"x-sum": "1"})
    assert exchange.request.whole().body == b"body"
    ok(exchange)
    assert stream.response().body == b"ok"
    assert origin.received.endswith(b"\r\n\r\nbody")


@pytest.mark.parametrize("framing", ["chunked", "close"])
def test_a_response_loses_its_framing_and_its_capitals(peer, origin, framing):
    origin.serve(lambda e: e.respond(200, {"X-MiXed": "CaSe"}, b"body", framing))
    seen = peer.get()
    [fields] = seen.blocks
    assert seen.body == b"body"
    assert ("x-mixed", "CaSe") in fields
    assert sorted(name for name, _ in fields) == [":status", "date", "via", "x-mixed"]


def test_hints_head_and_trailers_are_three_blocks(peer, origin):
    number = peer.open(request())
    exchange = origin.next()
    exchange.interim(103, {"Link": "</a>"})
    exchange.start()
    exchange.end({"Grpc-Status": "0"})

    hints, head, trailers = peer.outcome(number).blocks
    assert (hints[0], head[0]) == ((":status", "103"), (":status", "200"))
    assert trailers == [("grpc-status", "0")]


def test_trailers_that_wait_for_window_are_overtaken_safely(peer, origin):
    def answer(exchange):
        size = int(exchange.request.target[1:])
        exchange.start(fields={f"X-{size}": "head"})
        exchange.write(pattern(size))
        exchange.end({"X-Size": size})

    origin.serve(answer)
    peer.grant([0], MB)
    waiting = peer.open(request("GET", f"/{70 * KB}"))
    peer.wait(lambda: len(peer.streams[waiting].body) > 60 * KB)
    for size in 1, 2, 1:
        assert peer.get(f"/{size}").blocks[1] == [("x-size", str(size))]

    peer.grant([waiting], MB)
    seen = peer.outcome(waiting)
    assert (seen.body, seen.blocks[1]) == (pattern(70 * KB), [("x-size", "71680")])


def test_long_blocks_are_continued_both_ways(peer, origin):
    fields = [(f"x-{n}", pattern(5 * KB, n).hex()) for n in range(4)]
    # A name from the head would be refused in the trailers.
    late = [("x-late", pattern(5 * KB, 4).hex())]
    number = next(peer.ids)
    peer.send(headers(number, request("POST", "/", fields), end=False, size=1000))
    peer.send(data(number, b"body"), headers(number, late, size=1000))

    exchange = origin.next()
    assert [(name, exchange.request[name]) for name, _ in fields] == fields
    assert exchange.request.trailers == late
    exchange.start(fields=fields)
    exchange.end(fields[:3])

    head, trailers = peer.outcome(number).blocks
    assert (head[1:5], trailers) == (fields, fields[:3])
    assert sum(frame.type == CONTINUATION for frame in peer.frames) >= 2


@pytest.mark.parametrize("size", [0, 100])
def test_a_small_header_table_is_honoured(proxy, dial_h2, origin, size):
    peer = dial_h2({SettingCodes.HEADER_TABLE_SIZE: size})
    peer.decoder.max_allowed_table_size = size
    origin.serve(lambda e: e.respond(200, {"Server": "s" * 40, "X-Same": "same"}))
    for _ in range(3):
        assert {("server", "s" * 40), ("x-same", "same")} < set(peer.get().blocks[0])


def test_a_cut_response_resets_its_stream_alone(h2, origin):
    other, other_exchange = h2.send("GET", "/other"), origin.next()
    cut, exchange = h2.send("GET", "/cut"), origin.next()
    exchange.start()
    exchange.write(b"part")
    response = cut.head()
    exchange.close()

    with pytest.raises(Truncated):
        response.whole()
    assert cut.reset == Error.INTERNAL_ERROR
    ok(other_exchange)
    assert other.response().body == b"ok"


@config(UNBUFFERED)
def test_an_early_answer_tells_the_client_to_stop(h2, origin):
    stream = h2.open("POST", "/", length=MB)
    stream.write(b"part")
    origin.next_head().respond(403, body=b"no")
    assert stream.response().body == b"no"
    assert stream.wait_reset() == Error.NO_ERROR

    origin.serve(ok)
    assert h2.get().body == b"ok"
