"""Reloading and stopping, with traffic under way."""

import struct
from contextlib import suppress

import pytest

from harness import GUEST, HOST, Closed, guest, http1_only, lasts, ok, until
from harness.client import Http1Client, dial
from harness.farm import A, B, C, await_report, report, servers, shares, who
from harness.frames import GOAWAY, Error, Peer, request
from harness.http2 import Http2Client
from harness.load import Load, answer


def test_a_request_finishes_under_the_configuration_it_began_with(run, farm, connect):
    site = run(f"{servers(A)} resp_hdr_set X-From old;")
    farm[A].serve(None)
    client = connect()
    stream = client.send("GET", "/")
    exchange = farm[A].next()

    site.reload(f"{servers(B)} resp_hdr_set X-From new;")
    assert report(A) is None
    assert connect().get()["X-From"] == "new"
    ok(exchange)
    assert stream.response()["X-From"] == "old"
    assert who(client) == B
    until(lambda: not farm[A].open_connections, "the removed server is left alone")


@http1_only
def test_connections_the_cache_and_blocks_carry_over(run, origin, connect):
    text = f"{servers(A)} cache_fulfill prefix /c; frang_limits {{ ip_block 1h; }}"
    site = run(text)
    origin.serve(
        lambda exchange: exchange.respond(200, {"Cache-Control": "max-age=99"})
    )
    client = connect()
    client.get("/c")
    guest.sh("echo add 198.51.100.7 >/proc/tempesta/blocked")

    site.reload(f"{text} listen 81; keepalive_timeout 9m;")
    assert client.get("/c")["Cache-Status"] == "tempesta; hit"
    assert client.get().status == 200
    assert (len(origin.connections), report(A)["Responses"]) == (1, "2")
    assert "198.51.100.7" in guest.read("/proc/tempesta/blocked")


@http1_only
def test_a_bad_file_changes_nothing(run, farm, connect):
    site = run(f"listen 81; {servers(A)}")
    client = connect(port=81)
    for text, cause in (
        (f"{servers(B)}\nsched fair;", ':3:7: unexpected "fair"'),
        (f"{servers(B)} listen 82; listen 198.51.100.1:83;", "no such address"),
    ):
        with site.module.log() as log:
            assert not site.accepts(text)
        assert cause in log[-1]
        assert site.module.get("state") == "start (failed reconfig)"
        assert (who(client), guest.listening_ports(), report(B)) == (A, {80, 81}, None)
    site.reload(servers(B))
    assert site.module.state() == "started"


@http1_only
def test_the_clients_of_a_removed_listener_are_dismissed(run, origin, connect):
    site = run(f"listen 81; {servers(A)}")
    stays, idle = connect(), connect(port=81)
    stream = connect(port=81).send("GET", "/")
    exchange = origin.next()
    site.reload(servers(A))
    ok(exchange)
    assert stream.response()["Connection"] == "close"
    idle.wait_closed()
    origin.serve(ok)
    assert "Connection" not in stays.get()


@http1_only
def test_a_removed_server_has_its_grace_and_no_more(run, farm, connect):
    site = run(servers(A))
    farm[A].serve(None)
    streams = [connect().send("POST", "/", body=b"") for _ in range(2)]
    exchanges = [farm[A].next() for _ in streams]
    with lasts(3):
        site.reload(f"grace_shutdown_time 3s; {servers(B)}")
        ok(exchanges[0])
        assert shares(connect(), 3) == {B: 3}
        assert sorted(stream.response().status for stream in streams) == [200, 502]


@http1_only
def test_a_server_that_is_put_back_is_spared(run, farm, connect):
    site = run(servers(A))
    farm[A].serve(None)
    stream = connect().send("GET", "/")
    exchange = farm[A].next()
    site.reload(f"grace_shutdown_time 3s; {servers(B)}")
    site.reload(f"{servers(A)} client_header_timeout 3s;")
    connect().wait_closed()
    ok(exchange)
    assert stream.response().status == 200


class Patient(Peer):
    """Goes on after a GOAWAY."""

    def __init__(self, sock):
        super().__init__(sock)
        self.goaways = []

    def _handle(self, kind, flags, number, payload):
        if kind == GOAWAY:
            self.goaways.append(struct.unpack(">II", payload))
        else:
            super()._handle(kind, flags, number, payload)


@http1_only
def test_stop_lets_requests_finish(run, origin, connect, cleanup, background):
    site = run(servers(A))
    idle, busy, peer = connect(), connect(), Patient(dial())
    cleanup.callback(peer.close)
    peer.greet()
    stream, number = busy.send("GET", "/"), peer.open(request())
    exchanges = [origin.next(), origin.next()]

    stopping = background(site.module.set, "state", "stop")
    peer.wait(lambda: len(peer.goaways) == 2)
    assert peer.goaways == [(2**31 - 1, Error.NO_ERROR), (number, Error.NO_ERROR)]
    assert peer.get().reset == Error.REFUSED_STREAM
    idle.wait_closed()
    with pytest.raises(ConnectionRefusedError):
        connect()
    assert (site.module.state(), stopping.done()) == ("stopping", False)

    for exchange in exchanges:
        ok(exchange)
    assert stream.response()["Connection"] == "close"
    assert peer.outcome(number).body == b"ok"
    busy.close()
    peer.close()
    stopping.result()
    assert site.module.state() == "stopped"


@http1_only
def test_stop_waits_no_longer_than_the_grace(run, origin, connect):
    site = run(
        "grace_shutdown_time 1s; cache_fulfill * *;" + servers(A, options="max_conns=1")
    )
    streams = [connect().send("GET", f"/{i}") for i in range(8)]
    await_report(A, "Queued requests", 7)
    with lasts(1):
        site.module.set("state", "stop")
    for stream in streams:
        with suppress(Closed):
            assert stream.response().status == 503
    assert site.module.perfstat()["Server connections active"] == 0


def variant(n):
    """Files that differ in listeners, groups and all else; each fifth is bad."""
    capped = servers(A, C, options=f"max_conns={2 + n % 3}")
    return [
        f"{servers(A, B, C)} listen 81;",
        f"srv_group one {{ {capped} }} sched least_conn; listen {GUEST}:81;",
        f"srv_group two {{ sched hash; {servers(B)} }} srv_group one {{ {capped} }}"
        "proxy_pass two backup=one; cache_fulfill prefix /612/; cache_ttl 1;"
        "sticky { learn name=a; } listen 82 proto=h2c;",
        "health_check c { request_url /0/1; resp_code 200; timeout 1m; } health c;"
        f"{servers(B, C)} sched ratio dynamic; frang_limits {{ request_rate 99999; }}",
        f"{servers(A)} listen 83; " + ("lissen 84;" if n % 2 else f"listen {HOST}:84;"),
    ][n % 5]


def test_a_hundred_reloads_under_load_fail_nothing(run, farm, record_property):
    for origin in farm.values():
        origin.serve(answer)
    site = run(variant(0))
    endless = {"clients": 3, "requests_per_connection": None, "sizes": (612, 17, 20000)}
    with Load(Http1Client, **endless) as one, Load(Http2Client, **endless) as two:
        for n in range(1, 101):
            assert site.accepts(variant(n)) == (n % 5 != 4)
            if n % 10 == 0:
                one.advance(2)
                two.advance(2)
        stat = site.module.perfstat()
    record_property("requests across 100 reloads", stat["Client messages received"])
    assert (one.failures, two.failures) == ([], [])
    assert stat["Client established connections"] == 6
