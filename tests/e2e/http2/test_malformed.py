"""Requests that are refused reach no origin, and leave the connection in use."""

import pytest

from harness import KB, UNBUFFERED, Truncated, both_bufferings, config, ok
from harness.frames import Error, data, frame, headers, request

METHOD, SCHEME, AUTHORITY, PATH = GET = request()


def field(name, value="1"):
    return [*GET, (name, value)]


def authority(value):
    return [METHOD, SCHEME, (":authority", value), PATH]


MALFORMED = {
    "connection": field("connection", "keep-alive"),
    "keep-alive": field("keep-alive"),
    "proxy-connection": field("proxy-connection", "close"),
    "transfer-encoding": field("transfer-encoding", "chunked"),
    "upgrade": field("upgrade", "websocket"),
    "te": field("te", "gzip"),
    "upper-case name": field("X-Name"),
    "upper-case known name": field("Accept"),
    "empty name": field(""),
    **{f"{c!r} in a name": field(f"x{c}y") for c in "\r\n\0 :\x7f\xe9"},
    **{f"{c!r} in a value": field("x", f"a{c}b") for c in "\r\n\0"},
    **{f"{c!r} far in a value": field("x", "a" * 99 + c + "b") for c in "\r\n\0"},
    **{f"{c!r} in a crumb": field("cookie", f"a={c}b") for c in "\r\n\0"},
    **{f"{c!r} in the path": request(path=f"/a{c}b") for c in "\r\n\0 \t"},
    **{f"{c!r} in the method": request(f"GE{c}T") for c in "\r\n\0 "},
    **{f"{c!r} in the authority": authority(f"a{c}b") for c in "\r\n\0"},
    "space before a value": field("x", " a"),
    "tab after a value": field("x", "a\t"),
    "no method": [SCHEME, AUTHORITY, PATH],
    "no scheme": [METHOD, AUTHORITY, PATH],
    "no path": [METHOD, SCHEME, AUTHORITY],
    "no fields": [],
    "empty method": request(""),
    "empty path": request(path=""),
    "relative path": request(path="a/b"),
    "absolute target": request(path="http://other.test/"),
    "asterisk with GET": request(path="*"),
    **{f"second {pseudo[0]}": [*GET, pseudo] for pseudo in GET},
    "late pseudo-field": [METHOD, SCHEME, AUTHORITY, ("x", "1"), PATH],
    "unknown pseudo-field": field(":other"),
    "status": field(":status", "200"),
    "another host": field("host", "other.test"),
    "length with no DATA": field("content-length", "5"),
    "negative length": field("content-length", "-0"),
    "overflowing length": field("content-length", str(2**64)),
    "differing lengths": [*field("content-length", "1"), ("content-length", "0")],
}


def assert_nothing_came(peer, origin):
    origin.serve(ok)
    assert peer.get("/after").body == b"ok"
    assert origin.received.startswith(b"GET /after ")
    assert len(origin.requests) == 1


@both_bufferings
def test_a_malformed_head_is_reset(proxy, peer, origin):
    origin.serve(ok)
    with proxy.counting() as counted:
        numbers = {name: peer.open(head) for name, head in MALFORMED.items()}
        resets = {name: peer.outcome(n).reset for name, n in numbers.items()}

    assert resets == dict.fromkeys(MALFORMED, Error.PROTOCOL_ERROR)
    assert counted["Client messages parsing errors"] == len(MALFORMED)
    assert_nothing_came(peer, origin)


def test_a_bad_field_is_as_bad_from_the_dynamic_table(peer, origin):
    origin.serve(ok)
    get, newest = b"\x82\x86\x84\x01\x01a", b"\xbe"
    for indexed in b"\x01x\x04a\r\nb", b"\x01X\x01a", b"\x07upgrade\x01a":
        for encoded in get + b"\x40" + indexed, get + newest:
            assert peer.outcome(peer.open(encoded)).reset == Error.PROTOCOL_ERROR
    assert_nothing_came(peer, origin)


def test_other_refusals_get_their_status(peer, origin):
    refused = [
        *((400, authority(f"a{c}b")) for c in " /@"),
        (400, [METHOD, SCHEME, PATH]),
        (400, field("x", "a\x01b")),
        (405, [(":method", "CONNECT"), (":authority", "site.test:443")]),
        (414, request(path="/" + "x" * 33 * KB)),
        (431, request(fields=[(f"x-{n}", "1") for n in range(129)])),
    ]
    for status, head in refused:
        assert peer.outcome(peer.open(head)).status == status
    assert_nothing_came(peer, origin)


# The content-length, if any, and what follows the head and four bytes of DATA.
BAD_ENDINGS = {
    "too little": (5, data(1, b"", end=True)),
    "too little before trailers": (5, headers(1, {"x": "1"})),
    "too much in a frame": (5, data(1, b"56", end=True)),
    "too much after all of it": (4, data(1, b"5", end=True)),
    "trailers that do not end": (4, headers(1, {"x": "1"}, end=False)),
    "pseudo-field in trailers": (None, headers(1, {":path": "/"})),
    "line break in trailers": (None, headers(1, {"x": "1\r\n\r\nGET / HTTP/1.1"})),
    "upper case in trailers": (4, headers(1, {"X": "1"})),
}


def begin(peer, length):
    fields = {"content-length": length} if length else {}
    peer.sync(headers(next(peer.ids), request("POST", "/", fields), end=False))
    peer.sync(data(1, b"1234"))


def test_a_buffered_body_that_ends_badly_reaches_no_origin(proxy, dial_h2, origin):
    for name, (length, ending) in BAD_ENDINGS.items():
        peer = dial_h2()
        begin(peer, length)
        peer.send(ending)
        assert peer.outcome(1).reset == Error.PROTOCOL_ERROR, name
    assert_nothing_came(peer, origin)


@config(UNBUFFERED)
def test_a_streamed_body_that_ends_badly_never_looks_whole(proxy, dial_h2, origin):
    for name, (length, ending) in BAD_ENDINGS.items():
        peer = dial_h2()
        begin(peer, length)
        received = origin.next_head().request
        assert received.read(3) == b"123", name
        peer.send(ending)
        assert peer.outcome(1).reset == Error.PROTOCOL_ERROR, name
        with pytest.raises(Truncated):
            received.whole()


@both_bufferings
def test_data_after_a_length_of_nothing_reaches_no_origin(peer, origin):
    number = peer.open(request("POST", "/", {"content-length": 0}), end=False)
    peer.sync()
    peer.send(data(number, b"GET /inner HTTP/1.1\r\nHost: a\r\n\r\n", end=True))
    assert peer.outcome(number).reset == Error.PROTOCOL_ERROR
    assert_nothing_came(peer, origin)


def test_a_broken_connection_ends_in_goaway_and_is_counted(proxy, dial_h2, origin):
    broken = [
        (headers(1, b"\xff\x7f"), Error.COMPRESSION_ERROR),
        (headers(2, GET), Error.PROTOCOL_ERROR),
        (frame(0xFF, payload=bytes(16 * KB + 1)), Error.FRAME_SIZE_ERROR),
    ]
    with proxy.counting() as counted:
        for frames, code in broken:
            peer = dial_h2()
            peer.send(frames, headers(3, GET))
            assert peer.ending() == code
    assert counted["Client HTTP/2 connection errors"] == len(broken)
    assert origin.received == b""
