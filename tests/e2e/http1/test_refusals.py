"""Requests that could be read two ways, or break a limit: the origin sees none."""

import pytest

from harness import KB, UNBUFFERED, Truncated, config, ok

GET = b"GET / HTTP/1.1\r\nHost: a\r\n"
POST = b"POST / HTTP/1.1\r\nHost: a\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"
END = b"0\r\n\r\n"
FOLLOWER = b"GET /smuggled HTTP/1.1\r\nHost: a\r\n\r\n"


def length(value):
    return POST + b"Content-Length: %b\r\n\r\nx" % value


def coding(value):
    return POST + b"Transfer-Encoding: %b\r\n\r\n" % value + END


MALFORMED = {
    "lengths": {
        "then a coding": POST
        + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n"
        + END,
        "after a coding": coding(b"chunked\r\nContent-Length: 5"),
        "differing": length(b"1\r\nContent-Length: 2"),
        "differing in a list": length(b"1, 2"),
        "2^64 + 1": length(b"18446744073709551617"),
        "forty digits": length(b"9" * 40),
        "negative": length(b"-1"),
        "signed": length(b"+1"),
        "hexadecimal": length(b"0x1"),
        "with a space": length(b"1 0"),
        "empty": length(b""),
    },
    "codings": {
        "chunked twice": coding(b"chunked, chunked"),
        "two fields": coding(b"chunked\r\nTransfer-Encoding: chunked"),
        "chunked missing": coding(b"gzip"),
        "chunked not last": coding(b"chunked, identity"),
        "vertical tab": coding(b"\vchunked"),
        "in HTTP/1.0": b"POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n" + END,
    },
    "fields": {
        "space before the colon": POST + b"Content-Length : 0\r\n\r\n",
        "tab before the colon": POST + b"Transfer-Encoding\t: chunked\r\n\r\n" + END,
        "folded": GET + b"X: a\r\n b\r\n\r\n",
        "folded with a tab": GET + b"X: a\r\n\tContent-Length: 5\r\n\r\n",
        "indented first": b"GET / HTTP/1.1\r\n Host: a\r\n\r\n",
        "bare CR": GET + b"X: a\rContent-Length: 5\r\n\r\n",
        "bare CR at the end": GET + b"\r\r\n",
        "NUL": GET + b"X: a\0b\r\n\r\n",
        "NUL far into a value": GET + b"X: " + b"a" * 300 + b"\0b\r\n\r\n",
        "no colon": GET + b"Nothing\r\n\r\n",
        "no name": GET + b": a\r\n\r\n",
        "name not a token": GET + b"X\xff(: a\r\n\r\n",
    },
    "hosts": {
        "missing": b"GET / HTTP/1.1\r\n\r\n",
        "doubled": GET + b"Host: b\r\n\r\n",
        "doubled alike": GET + b"host: a\r\n\r\n",
        "with a space": b"GET / HTTP/1.1\r\nHost: a b\r\n\r\n",
        "with a path": b"GET / HTTP/1.1\r\nHost: a/b\r\n\r\n",
        "with a user": b"GET / HTTP/1.1\r\nHost: a@b\r\n\r\n",
    },
    "request lines": {
        "no version": b"GET /\r\n\r\n",
        "no target": b"GET HTTP/1.1\r\nHost: a\r\n\r\n",
        "relative target": b"GET a HTTP/1.1\r\nHost: a\r\n\r\n",
        "space in the target": b"GET /a b HTTP/1.1\r\nHost: a\r\n\r\n",
        "control in the target": b"GET /a\x01 HTTP/1.1\r\nHost: a\r\n\r\n",
        "bare CR in the target": b"GET /a\rb HTTP/1.1\r\nHost: a\r\n\r\n",
        "lower-case version": b"GET / http/1.1\r\nHost: a\r\n\r\n",
        "method not a token": b"G@T / HTTP/1.1\r\nHost: a\r\n\r\n",
        "a TLS hello": b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03",
    },
    "chunks": {
        "size not hexadecimal": CHUNKED + b"g\r\nx\r\n" + END,
        "size with 0x": CHUNKED + b"0x1\r\nx\r\n" + END,
        "negative size": CHUNKED + b"-1\r\nx\r\n" + END,
        "no size": CHUNKED + b"\r\nx\r\n" + END,
        "size 2^64 + 1": CHUNKED + b"10000000000000001\r\nx\r\n" + END,
        "data too long": CHUNKED + b"1\r\nxyz\r\n" + END,
        "bare LF after the size": CHUNKED + b"1\nx\r\n" + END,
        "bare LF in an extension": CHUNKED + b"1;a\nx\r\n" + END,
        "bare LF after the data": CHUNKED + b"1\r\nx\n" + END,
        "folded trailer": CHUNKED + b"0\r\nX: a\r\n b\r\n\r\n",
    },
}


def fields(count, size=1):
    return b"".join(b"X-%03d: %b\r\n" % (i, b"v" * size) for i in range(count))


def request_line_of(size):
    return b"GET /".ljust(size - 9, b"x") + b" HTTP/1.1\r\nHost: a\r\n\r\n"


def outcome(wire, request):
    """Return the status of a refusal, which must end the connection."""
    wire.send(request + FOLLOWER)
    response = wire.response()
    if (response.body, response.values("Connection")) != (b"", ["close"]):
        return f"{response.status} {response.fields}"
    assert wire.ending() == "fin"
    return response.status


@pytest.mark.parametrize("kind", MALFORMED)
def test_a_malformed_request_gets_400_and_a_close(proxy, dial, origin, kind):
    origin.serve(ok)
    requests = MALFORMED[kind]
    with proxy.counting() as counted:
        statuses = {
            name: outcome(dial(), request) for name, request in requests.items()
        }

    assert statuses == dict.fromkeys(requests, 400)
    assert origin.received == b""
    assert counted["Client messages parsing errors"] == len(requests)


REFUSED = {
    "long request line": (request_line_of(32 * KB + 1), {414}),
    "endless target": (b"GET /" + b"x" * 500 * KB, {414}),
    "129 fields": (GET + fields(128) + b"\r\n", {431}),
    "long head": (GET + fields(65, KB) + b"\r\n", {431}),
    "endless field": (GET + b"X: " + b"x" * 500 * KB, {431}),
    "endless empty lines": (b"\r\n" * 50 * KB, {400, 431}),
    "endless extension": (CHUNKED + b"1;" + b"x" * 500 * KB, {400, 413, 431}),
    "endless trailer": (CHUNKED + b"0\r\nX: " + b"x" * 500 * KB, {431}),
    "unknown coding": (coding(b"gzip, chunked"), {501}),
    "HTTP/2.0": (b"GET / HTTP/2.0\r\nHost: a\r\n\r\n", {505}),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_request_past_what_is_supported_is_refused(wire, origin, name):
    origin.serve(ok)
    request, statuses = REFUSED[name]
    assert outcome(wire, request) in statuses
    assert origin.received == b""


def test_a_request_at_each_limit_passes(wire, origin):
    full = GET + fields(127, 500)
    full = full[:-2] + b"v" * (64 * KB - len(full) - 2) + b"\r\n\r\n"
    assert len(full) == 64 * KB
    longest = request_line_of(32 * KB)

    origin.serve(ok)
    for request in full, longest:
        wire.send(request)
        assert wire.response().status == 200
    assert full[len(GET) : -2] in origin.received


def test_connect_is_refused(wire, origin):
    wire.send(b"CONNECT site.test:443 HTTP/1.1\r\nHost: site.test:443\r\n\r\n")
    assert wire.response().status == 405
    assert origin.received == b""


def test_the_body_of_a_refused_request_is_not_read_as_a_request(wire, origin):
    origin.serve(ok)
    wire.send(
        b"TRACE / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(FOLLOWER)
    )
    assert wire.response().status == 405
    wire.send(FOLLOWER)
    wire.half_close()

    assert wire.ending() == "fin"
    assert origin.received == b""


def test_requests_before_a_malformed_one_are_answered(wire, origin):
    origin.serve(ok)
    wire.send((GET + b"\r\n") * 2 + length(b"-1") + FOLLOWER)

    assert [wire.response().status for _ in range(3)] == [200, 200, 400]
    assert wire.ending() == "fin"
    assert len(origin.requests) == 2


@config(UNBUFFERED)
def test_a_streamed_body_that_turns_bad_never_looks_whole(wire, origin):
    wire.send(CHUNKED + b"4\r\ngood\r\n")
    request = origin.next_head().request
    assert request.read(4) == b"good"

    assert outcome(wire, b"zz\r\n" + END) == 400
    with pytest.raises(Truncated):
        request.whole()
    assert b"smuggled" not in origin.received
