"""What real HTTP/1 clients send, and the exact bytes that the origin gets."""

import pytest

from harness import (
    GUEST,
    HOST,
    KB,
    Truncated,
    both_bufferings,
    echo,
    ok,
    pattern,
    site,
    tls,
)
from harness.wire import head


def test_fields_keep_their_spelling_and_order(wire, origin):
    sent = b"GET /p?q HTTP/1.1\r\nHost: a\r\nzEbRa: 1\r\naCCept: */*\r\nZebra: 2\r\n"
    origin.serve(ok)
    wire.send(sent + b"\r\n")
    assert wire.response().status == 200

    assert origin.received.startswith(sent)
    assert sorted(origin.received[len(sent) :].split(b"\r\n")) == [
        b"",
        b"",
        b"Via: 1.1 tempesta",
        b"X-Forwarded-For: " + HOST.encode(),
        b"X-Forwarded-Proto: " + tls.scheme().encode(),
    ]


@pytest.mark.parametrize(
    ("sent", "target", "host"),
    [
        (b"\r\nGET / HTTP/1.1\r\nHost: a\r\n\r\n", "/", "a"),
        (b"GET / HTTP/1.1\r\nhOsT:a\r\n\r\n", "/", "a"),
        (b"GET / HTTP/1.1\r\nHost: \t a \t\r\n\r\n", "/", "a"),
        (b"GET / HTTP/1.1\r\nHost: 192.0.2.2:8080\r\n\r\n", "/", "192.0.2.2:8080"),
        (b"GET / HTTP/1.1\r\nHost: [2001:db8::2]:80\r\n\r\n", "/", "[2001:db8::2]:80"),
        (b"GET http://b:81/p?q HTTP/1.1\r\nHost: a\r\n\r\n", "/p?q", "b:81"),
        (b"GET HTTP://b HTTP/1.1\r\nHost: b\r\n\r\n", "/", "b"),
        (b"GET http://b?q HTTP/1.1\r\nHost: b\r\n\r\n", "/?q", "b"),
        (b"GET http://b/p HTTP/1.0\r\n\r\n", "/p", "b"),
        (b"OPTIONS * HTTP/1.1\r\nHost: a\r\n\r\n", "*", "a"),
    ],
)
def test_forms_of_target_and_host(wire, origin, sent, target, host):
    origin.serve(ok)
    wire.send(sent)
    assert wire.response().status == 200
    assert (origin.requests[0].target, origin.requests[0]["Host"]) == (target, host)


def test_an_empty_line_after_a_body_is_ignored(wire, origin):
    origin.serve(echo)
    wire.send(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nhi\r\n" * 2)
    assert [wire.response().body, wire.response().body] == [b"hi", b"hi"]


@both_bufferings
def test_every_legal_spelling_of_a_chunk(wire, origin):
    origin.serve(echo)
    wire.send(
        b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: Chunked\r\n\r\n"
        b"A\r\n0123456789\r\n00a;name\r\nabcdefghij\r\n"
        b'1;a=b;c="d;\\"e"\r\n!\r\n000;last\r\n\r\n'
    )
    assert wire.response().body == b"0123456789abcdefghij!"


def test_the_hop_by_hop_fields_of_a_request_are_dropped(wire, origin):
    hop_by_hop = [
        ("X-Before", "1"),
        ("Connection", "keep-alive, x-before,Upgrade"),
        ("connection", "X-AFTER"),
        ("Keep-Alive", "timeout=5"),
        ("Proxy-Connection", "keep-alive"),
        ("Proxy-Authorization", "Basic YTpi"),
        ("TE", "gzip"),
        ("Upgrade", "h2c"),
        ("X-After", "1"),
    ]
    origin.serve(ok)
    wire.send(
        head("GET / HTTP/1.1", [("Host", "a"), *hop_by_hop, ("X-After-All", "kept")])
    )
    assert wire.response().status == 200

    [request] = origin.requests
    assert [name for name, _ in hop_by_hop if name in request] == []
    assert request["X-After-All"] == "kept"


@both_bufferings
@pytest.mark.parametrize("name", ["Content-Length", "Host", "X-Forwarded-For", "Via"])
def test_connection_cannot_remove_what_the_origin_relies_on(wire, origin, name):
    body = b"GET /smuggled HTTP/1.1\r\nHost: a\r\n\r\n"
    origin.serve(echo)
    fields = {"Host": "a", "Connection": name, "Content-Length": len(body)}
    wire.send(head("POST / HTTP/1.1", fields) + body)

    if wire.response().status == 400:
        assert origin.received == b""
    else:
        [request] = origin.requests
        assert (request.body, request["Host"]) == (body, "a")
        assert (request["X-Forwarded-For"], request["Via"]) == (HOST, "1.1 tempesta")


@both_bufferings
def test_trailers_cannot_carry_what_a_head_may_not(wire, origin):
    origin.serve(ok)
    for trailer in b"X-Forwarded-For: forged", b"Forwarded: for=forged":
        wire.send(b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n")
        wire.send(b"1\r\nx\r\n0\r\n" + trailer + b"\r\n\r\n")
        assert wire.response().status == 200
    assert b"forged" not in origin.received


def test_http10_is_upgraded_for_the_origin_and_closed_for_the_client(wire, origin):
    origin.serve(ok)
    wire.send(b"GET / HTTP/1.0\r\n\r\n")
    assert wire.response().body == b"ok"
    assert wire.ending() == "fin"

    [request] = origin.requests
    assert (request.version, request["Via"]) == ("1.1", "1.0 tempesta")
    assert request["Host"] in (GUEST, f"{GUEST}:{wire.sock.getpeername()[1]}")


def test_via_has_the_version_that_the_origin_spoke(wire, origin):
    wire.send(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
    origin.next().raw(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")
    response = wire.response()
    assert (response.version, response["Via"]) == ("1.1", "1.0 tempesta")


def test_http10_may_ask_for_keep_alive(wire, origin):
    origin.serve(ok)
    for _ in range(2):
        wire.send(b"GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n")
        response = wire.response()
        assert (response.body, response["Connection"].lower()) == (b"ok", "keep-alive")


@pytest.mark.parametrize("framing", ["chunked", "close"])
def test_http10_gets_a_body_of_unknown_length_until_the_close(wire, origin, framing):
    origin.serve(site)
    wire.send(
        head(f"GET /{300 * KB}/0/{framing} HTTP/1.0", {"Connection": "keep-alive"})
    )

    response = wire.response()
    assert "Transfer-Encoding" not in response
    assert response.body == pattern(300 * KB)
    assert wire.ending() == "fin"


def test_http10_sees_truncation_as_a_reset(wire, origin):
    wire.send(b"GET / HTTP/1.0\r\n\r\n")
    exchange = origin.next()
    exchange.start()
    exchange.write(b"part")
    response = wire.response_head()
    assert response.read(4) == b"part"

    exchange.close()
    with pytest.raises(Truncated, match="reset"):
        response.whole()


@both_bufferings
def test_http10_gets_neither_interim_responses_nor_trailers(wire, origin):
    wire.send(b"POST / HTTP/1.0\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\nx")
    exchange = origin.next()
    exchange.interim(100)
    exchange.interim(103)
    exchange.start()
    exchange.write(b"body")
    exchange.end({"X-Sum": "1"})

    response = wire.response()
    assert (response.status, response.body) == (200, b"body")
