"""The record layer's edges."""

import socket
import ssl
import time
from contextlib import closing, suppress

import pytest

from harness import DEADLINE, GUEST6, KB, MB, echo, ok, pattern, site, until, volume
from harness.client import dial_tcp
from harness.frames import PREFACE, WINDOW, Error, Peer, headers, request, settings
from harness.tls import TLS12
from harness.wire import Wire, head
from tls.kit import (
    FAILED,
    MAIN,
    RELAYED,
    SUCCESSFUL,
    both_versions,
    get,
    live_s_client,
    tcp_ending,
    visit,
)

pytestmark = [pytest.mark.over_tls, MAIN]


def post(body):
    fields = {"Host": "site.test", "Content-Length": len(body)}
    return head("POST / HTTP/1.1", fields) + body


def trickle(tcp, data, step=1):
    tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for at in range(0, len(data), step):
        tcp.sendall(data[at : at + step])
        time.sleep(0.003)


def ending_with_the_client(begin, version, **options):
    """In TLS 1.2 the client has the last word only when it resumes."""
    session = None
    if version == TLS12:
        with closing(begin(version=version, **options)) as first:
            session = first.shake_hands().tls.session
    sock = begin(version=version, session=session, **options)
    finished = sock.finish()
    assert finished
    return sock, finished


@both_versions
def test_requests_may_share_a_segment_with_finished(proxy, origin, begin, version):
    origin.serve(echo)
    sock, finished = ending_with_the_client(begin, version)
    second = sock.seal(post(b"one")) + sock.seal(post(b"two"))
    sock.tcp.sendall(finished + second[:-9])
    wire = Wire(sock)
    assert wire.response().body == b"one"
    sock.tcp.sendall(second[-9:])
    assert wire.response().body == b"two"

    sock, finished = ending_with_the_client(begin, version, alpn="h2")
    opening = PREFACE + settings() + headers(1, request("POST"))
    sock.tcp.sendall(finished + sock.seal(opening))
    assert Peer(sock).outcome(1).status == 200


@both_versions
def test_a_whole_visit_may_share_a_segment_with_finished(proxy, origin, begin, version):
    origin.serve(echo)
    sock, finished = ending_with_the_client(begin, version)
    sock.tcp.sendall(finished + sock.seal(post(b"all")) + sock.close_notify())
    wire = Wire(sock)
    assert (wire.response().body, wire.ending()) == (b"all", "fin")


@both_versions
def test_records_may_be_cut_anywhere(proxy, origin, begin, version):
    origin.serve(echo)
    sock = begin(version=version)
    hello = sock.hello()
    trickle(sock.tcp, hello[:8])
    trickle(sock.tcp, hello[8:], 50)
    trickle(sock.tcp, sock.finish())
    wire = Wire(sock)

    trickle(sock.tcp, sock.seal(post(b"small")))
    assert wire.response().body == b"small"
    trickle(sock.tcp, sock.seal(post(pattern(40 * KB))), 1001)
    assert wire.response().body == pattern(40 * KB)
    sock.tcp.sendall(b"".join(sock.seal(bytes([c])) for c in post(pattern(500))))
    assert wire.response().body == pattern(500)


DAMAGES = {
    "a changed bit": lambda good: good[:-20] + bytes([good[-20] ^ 1]) + good[-19:],
    "another version": lambda good: good[:2] + b"\x01" + good[3:],
    "too long": lambda good: good[:3] + b"\xff\xff" + good[5:],
    "too short": lambda good: good[:3] + b"\x00\x01" + good[5:],
    "cleartext": lambda _: get(),
}


@both_versions
def test_a_damaged_record_resets(proxy, origin, begin, version):
    origin.serve(ok)
    for name, damage in DAMAGES.items():
        sock = begin(version=version).shake_hands()
        sock.sendall(get())
        assert Wire(sock).response().body == b"ok"
        sock.tcp.sendall(damage(sock.seal(get("/damaged"))))
        assert tcp_ending(sock.tcp) == "reset", name
    assert b"damaged" not in origin.received


@both_versions
def test_a_replayed_record_resets(proxy, origin, begin, version):
    origin.serve(ok)
    sock = begin(version=version).shake_hands()
    sock.tcp.sendall(record := sock.seal(get()))
    assert Wire(sock).response().body == b"ok"
    sock.tcp.sendall(record)
    assert (tcp_ending(sock.tcp), len(origin.requests)) == ("reset", 1)


@both_versions
def test_a_fatal_alert_resets_and_frees_the_origin(proxy, origin, begin, version):
    sock = begin(version=version).shake_hands()
    sock.sendall(get())
    origin.next()
    sock.tcp.sendall(sock.fatal_alert())
    assert tcp_ending(sock.tcp) == "reset"
    proxy.wait_for("Server connections active", 0)


@both_versions
def test_a_client_that_gives_up_is_a_failed_handshake(proxy, begin, authority, version):
    with proxy.counting() as counted:
        sock = begin(version=version, trusted=authority.folder / "other.crt")
        with pytest.raises(ssl.SSLCertVerificationError):
            sock.shake_hands()
        tcp_ending(sock.tcp)
        sock.close()
        proxy.wait_for("Client connections active", 0)
    assert (counted[FAILED], counted[SUCCESSFUL]) == (1, 0)


@both_versions
def test_close_notify_both_ways(proxy, origin, begin, version):
    origin.serve(ok)
    wire = Wire(begin(version=version).shake_hands())
    wire.send(get(Connection="close"))
    assert (wire.response().body, wire.ending()) == (b"ok", "fin")
    assert tcp_ending(wire.sock.tcp) == "fin"

    # TCP stays open, so that only the alert can have ended the input.
    origin.serve(None)
    sock = begin(version=version).shake_hands()
    sock.sendall(get())
    exchange = origin.next()
    sock.tcp.sendall(sock.close_notify())
    ok(exchange)
    wire = Wire(sock)
    assert (wire.response().body, wire.ending()) == (b"ok", "fin")


@both_versions
def test_both_sides_may_say_close_notify_at_once(proxy, origin, begin, version):
    origin.serve(site)
    sock = begin(window=4 * KB, version=version).shake_hands()
    asked = sock.seal(get(f"/{200 * KB}", Connection="close"))
    sock.tcp.sendall(asked + sock.close_notify())
    wire = Wire(sock)
    assert (wire.response().body, wire.ending()) == (pattern(200 * KB), "fin")
    assert tcp_ending(sock.tcp) == "fin"


def test_a_large_hit_ends_without_a_word_from_the_client(proxy, origin, dial_h2):
    """Nothing comes in that would push out a record left open."""
    fresh = {"Cache-Control": "max-age=1000"}
    origin.serve(lambda exchange: exchange.respond(200, fresh, pattern(MB)))
    peer = dial_h2({WINDOW: 16 * MB}, name="site.test")
    peer.grant([0], 16 * MB)
    for _ in range(3):
        assert peer.get("/cached").body == pattern(MB)
    assert len(origin.requests) == 1


def test_close_notify_follows_goaway(proxy, begin):
    peer = Peer(begin(alpn="h2").shake_hands())
    peer.greet()
    peer.sock.tcp.sendall(peer.sock.close_notify())
    assert peer.ending() == Error.NO_ERROR


def test_a_record_cut_short_by_a_close_forwards_nothing(proxy, origin, begin):
    sock = begin().shake_hands()
    until(lambda: not sock.readable(0) and sock.tls.session.has_ticket, "it is served")
    sock.tcp.sendall(sock.seal(get())[:-1])
    sock.tcp.shutdown(socket.SHUT_WR)
    tcp_ending(sock.tcp)
    assert origin.received == b""


def test_a_cut_response_gets_no_close_notify(proxy, origin, begin):
    """To a client of HTTP/1.0, nothing else says that the body is not whole."""
    sock = begin().shake_hands()
    sock.sendall(b"GET / HTTP/1.0\r\nHost: site.test\r\n\r\n")
    exchange = origin.next()
    exchange.start()
    exchange.write(b"half")
    wire = Wire(sock)
    assert wire.response_head().read(4) == b"half"
    exchange.close()
    assert wire.ending() == "reset"


def order(client, command, echoed):
    client.stdin.write(command)
    assert any(echoed in line for line in client.stderr)


@pytest.mark.parametrize("command", [b"K\n", b"k\n"], ids=["requested", "one-sided"])
def test_a_key_update_ends_the_connection_after_its_answers(proxy, origin, command):
    with live_s_client("-tls1_3", "-msg") as client:
        client.stdin.write(get())
        exchange = origin.next()
        order(client, command, b"KEYUPDATE")
        exchange.respond(body=b"the answer")
        client.wait(DEADLINE)
        _, answer, rest = client.stdout.read().partition(b"the answer")
    assert answer
    assert b"<<< TLS 1.3, Alert [length 0002], warning close_notify" in rest


def test_a_renegotiation_ends_the_connection(proxy, origin):
    origin.serve(ok)
    with live_s_client("-tls1_2", "-msg") as client:
        client.stdin.write(get())
        assert any(line.startswith(b"HTTP/1.1 200") for line in client.stdout)
        order(client, b"R\n", b"RENEGOTIATING")
        client.wait(DEADLINE)
        rest = client.stdout.read()
    assert b"<<< TLS 1.2, Alert [length 0002], fatal no_renegotiation" in rest
    assert b"ServerHello" not in rest


PROXY_HEADERS = [
    b"PROXY TCP4 198.51.100.7 192.0.2.200 40000 443\r\n",
    b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x0c"
    + bytes([198, 51, 100, 7, 192, 0, 2, 200, 156, 64, 1, 187]),
]


def test_a_proxy_header_comes_before_the_hello(proxy, origin, begin):
    origin.serve(ok)
    for header in PROXY_HEADERS:
        for step in 4 * KB, len(header), 11:
            sock = begin(GUEST6, RELAYED)
            trickle(sock.tcp, header + sock.hello(), step)
            sock.shake_hands().sendall(get())
            assert Wire(sock).response().body == b"ok"
            assert origin.requests[-1]["X-Real-IP"] == "198.51.100.7"

    with pytest.raises(ConnectionResetError):
        begin(GUEST6, RELAYED).shake_hands()


def test_cleartext_is_told_in_cleartext_that_the_port_speaks_tls(
    proxy, origin, cleanup
):
    for port, asked in (443, get()), (444, post(pattern(20 * KB))), (445, get()):
        wire = Wire(cleanup.enter_context(dial_tcp(port=port)))
        wire.send(asked)
        response = wire.response()
        assert (response.status, wire.ending()) == (400, "fin")
        assert b"HTTPS" in response.body or b"TLS" in response.body
    assert origin.received == b""


def test_nonsense_for_a_hello_ends_the_connection(proxy, origin, begin):
    origin.serve(ok)
    for start in b"\x16\x03\x01\x01\x00", b"\x16\x03\x01\xff\xff", b"\x80\x2e\x01\0\2":
        tcp = begin().tcp
        with suppress(ConnectionError):
            tcp.sendall(start + pattern(KB))
        tcp_ending(tcp)
    visit()


@both_versions
def test_a_slow_reader_gets_all_before_the_close(proxy, origin, begin, version):
    origin.serve(site)
    for size in 60 * KB, volume(MB):
        wire = Wire(begin(window=4 * KB, version=version).shake_hands())
        wire.send(get(f"/{size}", Connection="close"))
        response = wire.response_head()
        for offset in range(0, size, step := -(-size // 10)):
            time.sleep(0.03)
            assert response.read(step) == pattern(min(step, size - offset), offset)
        assert wire.ending() == "fin"
