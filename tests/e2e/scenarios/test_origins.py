"""Pools, round robin, and origins that are dead, closing or wrong."""

from collections import Counter

import pytest

from harness import (
    HOST,
    HOST6,
    KB,
    Truncated,
    both_bufferings,
    config,
    echo,
    http1_only,
    ok,
    pattern,
    settled,
    until,
)
from harness.guest import CPUS

THREE = config(servers="".join(f"server {HOST}:{port};" for port in (9000, 9001, 9002)))


def warm(client, origin):
    """Leave one idle origin connection in the pool of the client's CPU."""
    stream = client.send("GET", "/warm")
    exchange = origin.next()
    ok(exchange)
    assert stream.response().status == 200
    return exchange.connection


def test_connections_open_on_demand_and_are_kept(client, origin):
    assert origin.connections == []
    origin.serve(ok)
    assert [client.get().body for _ in range(20)] == [b"ok"] * 20
    assert len(origin.connections) == 1


def test_clients_share_a_connection_on_each_cpu(proxy, connect, origin):
    origin.serve(ok)
    for _ in range(20):
        client = connect()
        assert client.get().body == b"ok"
        client.close()
    assert len(origin.connections) <= CPUS


@config(servers=f"server {HOST}:9000 conns_n={CPUS * 2};")
@http1_only
def test_conns_n_limits_idle_connections_and_not_busy_ones(proxy, connect, origin):
    streams = [connect().send("GET", f"/{i}") for i in range(40)]
    exchanges = [origin.next() for _ in streams]
    assert origin.open_connections == 40

    for exchange in reversed(exchanges):
        exchange.respond(body=exchange.request.target.encode())
    assert [stream.response().body for stream in streams] == [
        b"/%d" % i for i in range(40)
    ]

    until(lambda: origin.open_connections <= CPUS * 2, "the excess is closed")
    assert settled(lambda: origin.open_connections, quiet=1) == CPUS * 2


@THREE
def test_servers_take_turns(client, start_origin):
    for port in 9000, 9001, 9002:
        start_origin(port).serve(
            lambda exchange, port=port: exchange.respond(body=b"%d" % port)
        )

    order = [client.get().body for _ in range(30)]
    assert Counter(order) == {b"9000": 10, b"9001": 10, b"9002": 10}
    assert order == order[:3] * 10


@THREE
def test_dead_servers_are_passed_over_for_any_method(client, origin):
    origin.serve(echo)
    for i in range(6):
        assert client.request("POST", "/", body=pattern(5 * KB, i)).body == pattern(
            5 * KB, i
        )
    assert len(origin.requests) == 6


@THREE
@http1_only
def test_a_server_that_returns_gets_its_turns_back(client, origin, start_origin):
    origin.serve(ok)
    assert [client.get().status for _ in range(3)] == [200] * 3

    returned = start_origin(9001)
    returned.serve(ok)
    until(lambda: client.get().status == 200 and returned.requests, "it is tried again")


@THREE
def test_a_group_with_no_live_server_gives_502(client):
    assert client.get().status == 502


@config(servers=f"server [{HOST6}]:9000;")
def test_an_ipv6_origin(client, start_origin):
    start_origin(9000, HOST6).serve(ok)
    assert client.get().body == b"ok"


@both_bufferings
def test_a_dead_origin_gives_502_until_it_returns(proxy, connect, origin):
    origin.serve(ok)
    assert connect().get().status == 200

    origin.stop()
    for method, body in ("GET", None), ("POST", b"body"), ("HEAD", None):
        response = connect().request(method, "/", body=body)
        assert (response.status, response.body) == (502, b"")

    origin.start()
    assert [connect().get().status for _ in range(4)] == [200] * 4


@pytest.mark.parametrize("ending", ["close", "reset"])
@pytest.mark.parametrize(
    ("method", "body"),
    [("GET", None), ("DELETE", None), ("PUT", pattern(100 * KB))],
    ids=["GET", "DELETE", "PUT"],
)
def test_an_idempotent_request_is_retried(client, origin, method, body, ending):
    kept = warm(client, origin)
    stream = client.send(method, "/again", body=body)
    first = origin.next()
    assert first.connection is kept
    getattr(first, ending)()

    second = origin.next()
    assert (second.request.method, second.request.target) == (method, "/again")
    assert second.request.fields == first.request.fields
    assert second.request.body == (body or b"")
    ok(second)
    assert stream.response().body == b"ok"


@both_bufferings
@pytest.mark.parametrize("method", ["POST", "PATCH", "UNHEARD-OF"])
def test_any_other_request_is_never_sent_twice(client, origin, method):
    kept = warm(client, origin)
    stream = client.send(method, "/once", body=b"")
    exchange = origin.next()
    assert exchange.connection is kept
    exchange.close()

    assert stream.response().status == 502
    assert origin.received.count(b"/once") == 1


@config("request_buffer 64K; response_buffer 64K;")
def test_a_body_that_is_no_longer_held_is_not_retried(client, origin, background):
    warm(client, origin)
    sending = background(client.send, "PUT", "/once", body=pattern(500 * KB))
    origin.next().close()

    assert sending.result().response().status == 502
    assert origin.received.count(b"PUT /once") == 1


def test_retries_have_an_end(client, origin):
    warm(client, origin)
    origin.serve(lambda exchange: exchange.close())
    assert client.get().status == 502
    assert len(origin.requests) <= 7


def test_a_request_is_not_retried_once_its_response_has_begun(client, origin):
    warm(client, origin)
    stream = client.send("GET", "/once")
    exchange = origin.next()
    exchange.connection.send(b"HTTP/1.1 200 OK\r\nContent-Le")
    exchange.close()

    assert stream.response().status == 502
    assert origin.received.count(b"/once") == 1


def test_a_connection_that_closes_while_idle_leaves_the_pool(proxy, client, origin):
    warm(client, origin).close()
    proxy.wait_for("Server connections active", 0)

    origin.serve(echo)
    assert client.request("POST", "/", body=b"body").body == b"body"


@pytest.mark.parametrize(
    "response",
    [
        b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok",
        b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok",
    ],
    ids=["close", "1.0"],
)
def test_an_origin_that_will_close_is_not_asked_again(client, origin, response):
    origin.serve(lambda exchange: exchange.raw(response))
    assert [client.request("POST", "/", body=b"x").body for _ in range(3)] == [
        b"ok"
    ] * 3
    assert len(origin.connections) == 3


STRAY = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nstray"


@pytest.mark.parametrize(
    ("method", "response"),
    [
        ("GET", b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"),
        ("GET", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
        ("HEAD", b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(STRAY)),
        ("GET", b"HTTP/1.1 204 No Content\r\n\r\n"),
    ],
    ids=["length", "chunked", "HEAD", "204"],
)
def test_bytes_after_a_response_answer_no_other_request(
    client, origin, method, response
):
    stream = client.send(method, "/")
    origin.next().raw(response + STRAY)
    assert stream.response().body in (b"ok", b"")

    origin.serve(ok)
    assert client.get().body == b"ok"
    assert len(origin.connections) == 2


def test_bytes_on_an_idle_connection_answer_no_request(client, origin):
    kept = warm(client, origin)
    kept.send(STRAY)
    until(kept.gone.is_set, "the proxy drops the connection")

    origin.serve(ok)
    assert client.get().body == b"ok"


OK = b"HTTP/1.1 200 OK\r\n"
BAD_RESPONSES = {
    "not HTTP": b"SSH-2.0-OpenSSH_9.2\r\n",
    "two-digit status": b"HTTP/1.1 20 OK\r\n\r\n",
    "four-digit status": b"HTTP/1.1 2000 OK\r\n\r\n",
    "unasked-for upgrade": b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: x\r\n\r\n",
    "differing lengths": OK + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nok",
    "negative length": OK + b"Content-Length: -2\r\n\r\nok",
    "overflowing length": OK + b"Content-Length: 18446744073709551618\r\n\r\nok",
    "two framings": OK
    + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    "bare CR": OK + b"X: a\rSet-Cookie: b\r\nContent-Length: 0\r\n\r\n",
    "NUL": OK + b"X: a\0b\r\nContent-Length: 0\r\n\r\n",
    "endless head": OK + b"X: " + b"x" * 80 * KB,
}


@pytest.mark.parametrize("name", BAD_RESPONSES)
def test_a_malformed_response_gives_502(client, origin, name):
    stream = client.send("GET", "/")
    exchange = origin.next()
    exchange.raw(BAD_RESPONSES[name])

    response = stream.response()
    assert (response.status, response.body) == (502, b"")
    until(exchange.connection.gone.is_set, "the proxy drops the connection")


@pytest.mark.parametrize(
    "rest", [b"zz\r\n", b"2\r\ntoo long\r\n0\r\n\r\n", b"0\r\nbad trailer\r\n\r\n"]
)
def test_a_malformed_chunk_truncates_the_response(client, origin, rest):
    stream = client.send("GET", "/")
    exchange = origin.next()
    exchange.start()
    exchange.write(b"good")
    response = stream.head()

    exchange.raw(rest)
    with pytest.raises(Truncated):
        response.whole()


@pytest.mark.parametrize(
    "line", [b"HTTP/1.1 200 ", b"HTTP/1.1 200", b"HTTP/1.1 200 Tr\xe8s bien"]
)
def test_a_reason_phrase_may_be_odd_or_missing(client, origin, line):
    origin.serve(
        lambda exchange: exchange.raw(line + b"\r\nContent-Length: 2\r\n\r\nok")
    )
    response = client.get()
    assert (response.status, response.body) == (200, b"ok")
