"""Active checks, server_failover_http, and what is counted."""

import time
import zlib

import pytest

from harness import HOST, guest, http1_only, until
from harness.farm import A, B, await_report, named, report, servers, shares, who

pytestmark = http1_only

REQUEST = b"GET /ping HTTP/1.1\r\nHost: check\r\n\r\n"


def checked(body, every="200ms"):
    return f"""
    health_check ping {{
        request "GET /ping HTTP/1.1\\r\\nHost: check\\r\\n\\r\\n";
        {body} timeout {every};
    }}
    health ping;
    """


def pinged(port, status=200, body=b"well", others=200):
    def handle(exchange):
        if exchange.request.target != "/ping":
            named(port, others)(exchange)
        elif status:
            exchange.respond(status, body=body, framing="chunked")

    return handle


def pings(origin):
    return sum(request.target == "/ping" for request in origin.requests)


GOOD = f"resp_code 204 2*; resp_crc32 {zlib.crc32(b'well'):#x};"
BARE = f"resp_crc32 {zlib.crc32(b'well', 0xFFFFFFFF) ^ 0xFFFFFFFF};"


@pytest.mark.parametrize(
    ("check", "sickness"),
    [
        (GOOD, {"status": 500}),
        (GOOD, {"status": None}),
        (BARE, {"body": b"ill"}),
        ("resp_code 200; resp_crc32 auto;", {"body": b"ill"}),
    ],
    ids=["status", "silence", "checksum", "first checksum"],
)
def test_a_server_is_out_while_its_check_fails(run, farm, connect, check, sickness):
    for port in A, B:
        farm[port].serve(pinged(port))
    run(checked(check, "1s") + servers(A, B))
    until(lambda: pings(farm[A]) > 1, "checks come")
    assert farm[A].connections[0].received == REQUEST
    client = connect()
    assert shares(client, 4) == {A: 2, B: 2}

    farm[A].serve(pinged(A, **sickness))
    await_report(A, "State", "suspended")
    assert shares(client, 4) == {B: 4}
    assert report(A)["HTTP availability"] == "0"

    farm[A].serve(pinged(A))
    await_report(A, "HTTP availability", 1)
    assert shares(client, 4) == {A: 2, B: 2}


def test_a_suspension_outlasts_a_reload_but_not_the_check(run, farm, connect):
    farm[A].serve(pinged(A, 503))
    text = checked("resp_code 200;", "1h") + servers(A)
    site = run(text)
    await_report(A, "State", "suspended")
    site.reload(text)
    assert (connect().get().status, len(farm[A].requests)) == (502, 1)
    assert 3500 < int(report(A)["Time until next health check"]) <= 3600

    site.reload(servers(A))
    assert who(connect()) == A


def test_a_server_that_starts_late_need_not_wait_for_the_interval(run, origin, connect):
    origin.stop()
    run("health auto;" + servers(A))
    await_report(A, "State", "suspended")
    origin.serve(named(A))
    origin.start()
    await_report(A, "State", "up")
    assert who(connect()) == A
    assert origin.connections[0].received == b"GET / HTTP/1.0\r\n\r\n"


def test_clients_of_request_url_stand_in_for_the_check(run, farm, connect):
    def next_check():
        return int(report(A)["Time until next health check"])

    run(
        "health_check c { request_url /ping; resp_code 200; timeout 8s; } health c;"
        + servers(A)
    )
    client = connect()
    until(lambda: who(client, "/other") and next_check() in range(1, 7), "time passes")
    assert farm[A].connections[0].received == b"GET /ping HTTP/1.0\r\n\r\n"
    who(client, "/ping")
    assert next_check() >= 7


def test_failover_takes_a_server_out_for_its_time(run, farm, connect):
    run("server_failover_http 404 9 1h; server_failover_http 5* 2 2s;" + servers(A, B))
    farm[A].serve(named(A, 503))
    client = connect()
    assert [client.get().status for _ in range(4)].count(503) == 2
    assert report(A)["State"] == "up"
    assert [client.get().status for _ in range(8)].count(503) == 1
    assert (report(A)["State"], report(A)["HTTP '5' code"]) == (
        "failing",
        "3 (3 total)",
    )

    farm[A].serve(named(A))
    until(lambda: who(client) == A, "its time is over")


def test_failover_with_a_check_lasts_until_that_passes(run, farm, connect):
    farm[A].serve(pinged(A, others=500))
    failover = f"server_failover_http 500 1 100ms; {servers(A)}"
    site = run(checked("resp_code 200;", "1h") + failover)
    client = connect()
    until(lambda: client.get().status == 502, "it is suspended")
    time.sleep(0.3)
    assert client.get().status == 502

    site.reload(checked("resp_code 200;") + failover)
    await_report(A, "State", "up")


def test_statuses_and_times_are_counted(run, origin, connect):
    def handle(exchange):
        status = int(exchange.request.target[1:])
        time.sleep(0.4 * (status == 500))
        exchange.respond(status)

    site = run(
        "health_stat 404 5*; health_stat_server 4*; apm_stats window=4s scale=4;"
        f"srv_group web {{ server {HOST}; server [::1]; server [::1]:81; }}"
        + servers(A)
    )
    assert guest.sh("ls /proc/tempesta/servers/web").split() == [
        HOST,
        "::1",
        "[::1]:81",
    ]
    origin.serve(handle)
    client = connect()
    for status in [200] * 7 + [404, 403, 500]:
        assert client.get(f"/{status}").status == status

    seen = report(A)
    assert (seen["HTTP '200' code"], seen["HTTP '4' code"]) == (
        "7 (7 total)",
        "2 (2 total)",
    )
    assert (seen["Responses"], seen["Total schedulable connections"]) == ("10", "1")
    median, slowest = (int(seen[label].removesuffix("ms")) for label in ("50%", "99%"))
    assert median < 200 <= slowest
    stat = site.module.perfstat()
    assert (stat["HTTP '404' code"], stat["HTTP '5' code"]) == (1, 1)

    await_report(A, "HTTP '4' code", "0 (2 total)")
    await_report(A, "99%", "0ms")
