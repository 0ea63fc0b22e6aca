"""WebSocket and other upgrades, and responses that never end."""

import threading

import pytest
from websockets.sync.client import ClientConnection
from websockets.sync.client import connect as websocket
from websockets.sync.server import serve

from harness import (
    DEADLINE,
    GUEST,
    HOST,
    KB,
    MB,
    config,
    lasts,
    ok,
    pattern,
    settled,
    until,
)
from harness.client import dial
from harness.farm import A, B, servers
from harness.tls import is_sent_by_copy
from harness.wire import head


def offer(protocols="chat", version="1.1"):
    fields = {"Host": "a", "Connection": "keep-alive, Upgrade", "Upgrade": protocols}
    return head(f"GET / HTTP/{version}", fields)


def switch(protocol="chat"):
    fields = {"Connection": "upgrade", "Upgrade": protocol}
    return head("HTTP/1.1 101 Switching Protocols", fields)


def tunnel(wire, origin):
    """Return the sockets at its two ends."""
    wire.send(offer())
    exchange = origin.next()
    request = exchange.request
    assert (request["Upgrade"], request["Connection"]) == ("chat", "Upgrade")
    exchange.connection.send(switch())
    response = wire.response()
    assert (response.status, response["Upgrade"]) == (101, "chat")
    assert response["Connection"] == "Upgrade"
    return wire.sock, exchange.connection.sock


def read_to_end(sock):
    return b"".join(iter(lambda: sock.recv(MB), b""))


class Greedy(ClientConnection):
    """It polls the descriptor, so it must take all that a TlsSocket has decrypted."""

    recv_bufsize = MB


def test_a_websocket_goes_on_across_a_reload(run, cleanup):
    def echo(connection):
        for message in connection:
            connection.send(message)

    def exchange(*sizes):
        for size in sizes:
            client.send(pattern(size, size))
            assert client.recv(DEADLINE) == pattern(size, size)

    options = {"max_size": None, "compression": None, "ping_interval": None}
    server = cleanup.enter_context(serve(echo, HOST, A, **options))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    site = run(f"{servers(A)} cache_fulfill * *; server_read_timeout 5s;")

    url = f"ws://{GUEST}/"
    with websocket(url, sock=dial(), create_connection=Greedy, **options) as client:
        exchange(0, 125, 64 * KB)
        with site.module.counting() as counted:
            client.send(pattern(10 * MB))
            site.reload(servers(B))
            assert client.recv(DEADLINE) == pattern(10 * MB)
        exchange(1, MB)
    assert client.close_code == 1000
    directions = 1 if is_sent_by_copy() else 2
    assert counted["Bytes sent by reference"] > 0.9 * directions * 10 * MB


@pytest.mark.parametrize("first", [0, 1], ids=["client", "origin"])
def test_a_half_close_leaves_the_other_direction_open(wire, origin, first):
    ends = tunnel(wire, origin)
    for sender, receiver in ends[:: 1 - 2 * first], ends[:: 2 * first - 1]:
        sender.sendall(pattern(50 * KB))
        sender.shutdown(1)
        assert read_to_end(receiver) == pattern(50 * KB)


def test_a_reset_is_passed_on(wire, origin):
    client, _ = tunnel(wire, origin)
    origin.connections[0].reset()
    with pytest.raises(ConnectionResetError):
        read_to_end(client)


def test_a_peer_that_does_not_read_stops_the_other(proxy, wire, origin, background):
    client, server = tunnel(wire, origin)
    before = proxy.perfstat()["Memory used"]
    sending = background(server.sendall, pattern(30 * MB))
    settled(lambda: proxy.perfstat()["Server RX bytes"])
    assert not sending.done()
    assert proxy.perfstat()["Memory used"] < before + 2 * MB
    client.close()
    until(sending.done, "the origin is let go")


@config("client_ws_timeout 2s; server_read_timeout 1s; client_body_timeout 1s;")
def test_a_tunnel_has_its_own_idle_timeout(wire, origin):
    client, server = tunnel(wire, origin)
    for sender, receiver in (client, server), (server, client):
        assert not wire.readable(1.2)
        sender.sendall(b"x")
        assert receiver.recv(1) == b"x"
    with lasts(2):
        assert (read_to_end(client), read_to_end(server)) == (b"", b"")


def test_what_follows_a_refused_offer_is_filtered_as_http(wire, origin):
    origin.serve(ok)
    wire.send(offer() + b"GET /smuggled HTTP/1.1\r\n\r\n")
    assert [wire.response().status for _ in range(2)] == [200, 400]
    assert b"smuggled" not in origin.received


@pytest.mark.parametrize(
    ("asked", "taken", "passed_on"),
    [
        (offer("h2c"), "h2c", False),
        (offer("chat, H2C"), "chat", False),
        (offer(version="1.0"), "chat", False),
        (offer(), "h2c", True),
    ],
    ids=["h2c", "h2c among others", "HTTP/1.0", "another protocol"],
)
def test_only_a_safe_offer_opens_a_tunnel(wire, origin, asked, taken, passed_on):
    wire.send(asked)
    exchange = origin.next()
    assert ("Upgrade" in exchange.request) == passed_on
    exchange.raw(switch(taken))
    assert wire.response().status == 502


@config(
    "http_chain { hdr Upgrade == chat -> block; -> default; }",
)
def test_rules_see_the_offer(wire):
    wire.send(offer())
    assert wire.response().status == 403


@config("cache_fulfill * *; cache_ttl 1h;", servers=servers(A))
def test_each_event_stream_is_its_own_and_live(proxy, connect, origin):
    fields = {"Accept": "text/event-stream"}
    streams = [connect().send("GET", "/events", fields) for _ in range(2)]
    exchanges = [origin.next() for _ in streams]
    for exchange in exchanges:
        exchange.start(fields={"Content-Type": "text/event-stream"})
    responses = [stream.head() for stream in streams]
    for event in b"data: 1\n\n", b"data: 2\n\n":
        for exchange in exchanges:
            exchange.write(event)
        assert [response.read(len(event)) for response in responses] == [event] * 2
