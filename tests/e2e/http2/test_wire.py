"""Listeners, frames however TCP cuts them, timers, and real clients."""

import socket
import subprocess
import time

import pytest
from hpack import Encoder

from harness import (
    DEADLINE,
    GUEST,
    KB,
    MB,
    Closed,
    config,
    echo,
    lasts,
    ok,
    pattern,
    site,
    tls,
    tools,
)
from harness.frames import (
    CONTINUATION,
    DATA,
    END_HEADERS,
    HAS_PRIORITY,
    HEADERS,
    PADDED,
    PREFACE,
    WINDOW,
    Error,
    Peer,
    data,
    frame,
    headers,
    ping,
    priority_update,
    request,
    settings,
    window_update,
)

GET = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"
LISTENERS = config("listen 81 proto=h2c; listen 82 proto=http;")


@pytest.mark.cleartext
@LISTENERS
def test_an_h2c_listener_speaks_nothing_else(proxy, dial_h2, dial, origin):
    origin.serve(ok)
    peer = Peer(dial(port=81).sock)
    peer.send(GET)
    assert peer.ending() == Error.PROTOCOL_ERROR
    assert origin.received == b""
    assert dial_h2(port=81).get().body == b"ok"


@pytest.mark.cleartext
@LISTENERS
def test_an_http_listener_refuses_the_preface(proxy, dial, origin):
    wire = dial(port=82)
    wire.send(PREFACE + settings() + headers(1, request()))
    assert wire.response().status == 505
    assert origin.received == b""


def trickle(sock, content):
    for byte in content:
        sock.sendall(bytes([byte]))
        time.sleep(0.005)


@pytest.mark.cleartext
@LISTENERS
def test_a_preface_may_come_byte_by_byte(proxy, dial, origin):
    origin.serve(ok)
    for port in 80, 81:
        peer = Peer(dial(port=port).sock)
        trickle(peer.sock, PREFACE + settings({WINDOW: KB}))
        assert peer.get().body == b"ok"


def test_a_request_that_begins_like_the_preface_is_http1(wire, origin):
    origin.serve(ok)
    trickle(wire.sock, b"PRI /")
    wire.send(b" HTTP/1.1\r\nHost: a\r\n\r\n")
    assert wire.response().body == b"ok"
    assert origin.requests[0].method == "PRI"


@pytest.mark.cleartext
def test_an_upgrade_to_h2c_is_ignored(proxy, origin):
    origin.serve(ok)
    done = tools.curl("--http2", "-w", " %{http_version}", f"http://{GUEST}/")
    assert done.stdout == b"ok 1.1"
    assert "Upgrade" not in origin.requests[0]


def conversation(number):
    """One request, with every kind of frame and of field in it."""
    encoder = Encoder()
    fields = [("cookie", "a=1"), ("x-twice", "same"), ("x-twice", "same")]
    head = encoder.encode(request("POST", "/path?q", fields))
    head += encoder.encode([("cookie", "b=2", True)], huffman=False)
    padded = b"\2" + bytes(5) + head[:20] + bytes(2)
    return b"".join(
        [
            frame(HEADERS, PADDED | HAS_PRIORITY, number, padded),
            frame(CONTINUATION, END_HEADERS, number, head[20:]),
            frame(DATA, PADDED, number, b"\3first " + bytes(3)),
            window_update(number, 1),
            priority_update(number, "u=1"),
            frame(0xFF, 0, number, b"odd"),
            data(number, b"second"),
            headers(number, encoder.encode([("x-sum", "1")])),
        ]
    )


def test_frames_may_be_cut_at_any_byte(peer, origin):
    origin.serve(echo)
    for cut in range(1, len(conversation(1))):
        number = next(peer.ids)
        frames = conversation(number)
        # One segment: by the PING's answer, the module has read up to the cut.
        peer.send(ping(cut), frames[:cut])
        peer.wait(lambda cut=cut: cut in peer.pongs)
        peer.send(frames[cut:])

        assert peer.outcome(number).body == b"first second", cut
        received = origin.requests[-1]
        assert (received.method, received.target) == ("POST", "/path?q"), cut
        assert received["Cookie"] == "a=1; b=2", cut
        assert received.values("x-twice") == ["same", "same"], cut
        assert received.trailers == [("x-sum", "1")], cut


def test_a_client_that_half_closes_gets_its_answers(peer, origin):
    whole, cut = peer.open(request()), peer.open(request("POST"), end=False)
    exchange = origin.next()
    peer.sock.shutdown(socket.SHUT_WR)
    assert peer.outcome(cut).status == 400
    ok(exchange)
    assert peer.outcome(whole).body == b"ok"
    assert peer.ending() == Error.NO_ERROR


@config("client_header_timeout 500ms;")
def test_a_header_block_left_open_ends_the_connection(proxy, dial, origin):
    unanswered, left_open = headers(1, request()), frame(HEADERS, 0, 3, b"\x82")
    with lasts(0.5):
        peer = Peer(dial(alpn="h2").sock)
        peer.send(PREFACE, settings(), unanswered, left_open)
        assert (peer.ending(), peer.last_id) == (Error.NO_ERROR, 3)


@config("keepalive_timeout 500ms;")
def test_pings_do_not_keep_an_idle_connection(peer, origin):
    origin.serve(ok)
    assert peer.get().body == b"ok"
    end = time.monotonic() + DEADLINE
    try:
        while time.monotonic() < end:
            peer.sync()
            time.sleep(0.05)
    except Closed:
        pass
    assert (peer.goaway, peer.last_id) == (Error.NO_ERROR, 1)


def nghttp(*arguments):
    command = ["nghttp", "--no-verify-peer", *arguments]
    done = subprocess.run(command, capture_output=True, timeout=DEADLINE * 4)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def test_nghttp_with_small_windows_padding_and_continuation(proxy, origin, tmp_path):
    (tmp_path / "body").write_bytes(pattern(200 * KB))
    origin.serve(echo)
    options = ["--window-bits=10", "--connection-window-bits=12", "--padding=100"]
    options += ["--continuation", "--trailer=x-sum: 1", f"--data={tmp_path}/body"]
    assert nghttp(*options, f"{tls.scheme()}://{GUEST}/") == pattern(200 * KB)
    assert origin.requests[0].trailers == [("x-sum", "1")]


def test_nghttp_fetches_many_at_once(proxy, origin):
    origin.serve(site)
    urls = [f"{tls.scheme()}://{GUEST}/100/{n * 100}" for n in range(50)]
    output = nghttp(*urls)
    assert sorted(output[at : at + 100] for at in range(0, len(output), 100)) == sorted(
        pattern(100, n * 100) for n in range(50)
    )


def test_curl_speaks_http2(proxy, origin):
    origin.serve(site)
    url = tools.url(f"/{MB}/0/chunked")
    done = tools.curl("--http2-prior-knowledge", "-w", "%{http_version}", url)
    assert (done.stdout, done.stderr) == (pattern(MB) + b"2", b"")
