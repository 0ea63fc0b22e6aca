"""However TCP delivers a request, the origin gets the same one."""

import itertools
import random
import socket

import pytest

from harness import both_bufferings, echo, pattern

pytestmark = pytest.mark.cleartext

BODY = pattern(150)
REQUEST = (
    b"POST /path?query HTTP/1.1\r\nHost: site.test\r\nX-Long: " + b"v" * 70 + b"\r\n"
    b"Connection: x-drop\r\nX-Drop: 1\r\nTransfer-Encoding: chunked\r\n\r\n"
    b"64;ext\r\n"
    + BODY[:100]
    + b"\r\n32\r\n"
    + BODY[100:]
    + b"\r\n0\r\nX-Sum: 1\r\n\r\n"
)

ports = itertools.count(20000)


@pytest.fixture
def tcp(proxy, origin, cleanup):
    # Imported late: scapy takes a second to load.
    from harness.segments import Segments

    origin.serve(echo)
    segments = Segments(next(ports))
    cleanup.callback(segments.close)
    return segments


def assert_intact(response, origin):
    assert (response.status, response.body) == (200, BODY)
    [request] = origin.requests
    assert (request.method, request.target) == ("POST", "/path?query")
    assert (request["Host"], request["X-Long"]) == ("site.test", "v" * 70)
    assert "X-Drop" not in request
    assert request.trailers == [("x-sum", "1")]


@both_bufferings
def test_one_byte_segments(tcp, origin):
    for offset in range(len(REQUEST)):
        tcp.send(offset, REQUEST[offset : offset + 1])
    assert_intact(tcp.wire().response(), origin)


@pytest.mark.parametrize("order", ["reversed", "shuffled"])
def test_reordered_segments(tcp, origin, order):
    offsets = list(range(0, len(REQUEST), 7))[::-1]
    if order == "shuffled":
        random.Random(1).shuffle(offsets)
    for offset in offsets:
        tcp.send(offset, REQUEST[offset : offset + 7])
    assert_intact(tcp.wire().response(), origin)


@pytest.mark.parametrize("step", [1, -1], ids=["forwards", "backwards"])
def test_overlapping_segments(tcp, origin, step):
    for offset in list(range(0, len(REQUEST), 11))[::step]:
        tcp.send(offset, REQUEST[offset : offset + 30])
    assert_intact(tcp.wire().response(), origin)


def test_a_retransmission_cannot_change_what_was_received(tcp, origin):
    for offset in range(0, len(REQUEST), 50):
        tcp.wait_acknowledged(offset)
        tcp.send(0, b"#" * offset + REQUEST[offset : offset + 50])
    assert_intact(tcp.wire().response(), origin)


@pytest.mark.parametrize(
    "index",
    [0, REQUEST.index(b"vvv"), REQUEST.index(BODY[:100]) + 50, len(REQUEST) - 1],
    ids=["first", "head", "body", "last"],
)
def test_an_urgent_byte_is_read_in_its_place(tcp, origin, index):
    tcp.send(0, REQUEST, urgent=index)
    assert_intact(tcp.wire().response(), origin)


def test_an_urgent_byte_from_the_origin_is_read_in_its_place(wire, origin):
    wire.send(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
    exchange = origin.next()
    exchange.start(framing="close")
    exchange.connection.sock.send(b"before !", socket.MSG_OOB)
    exchange.write(b" after")
    exchange.end()
    assert wire.response().body == b"before ! after"
