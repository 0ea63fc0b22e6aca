"""Who gets a request, and how it waits for a connection."""

import time
from collections import Counter

import pytest

from harness import HOST, http1_only, lasts, ok, until
from harness.farm import A, B, C, await_report, named, report, servers, shares, who

pytestmark = http1_only

WEIGHTS = {A: 70, B: 25, C: 5}


def test_shares_follow_the_weights(run, farm, connect, record_property):
    run("".join(servers(port, options=f"weight={n}") for port, n in WEIGHTS.items()))
    got = sum((shares(connect(), 61) for _ in range(8)), Counter())
    percents = {port: 100 * got[port] / got.total() for port in WEIGHTS}
    record_property(
        "shares for weights 70, 25, 5", [round(n, 1) for n in percents.values()]
    )
    assert percents == pytest.approx(WEIGHTS, abs=2)
    assert [report(port)["Share"] for port in WEIGHTS] == ["70.00%", "25.00%", "5.00%"]


@pytest.mark.parametrize("measure", ["", "percentile 75"])
def test_dynamic_weights_follow_response_times(run, farm, connect, measure):
    def slow(exchange):
        time.sleep(0.3)
        named(B)(exchange)

    def share_of_b():
        shares(client, 10)
        return float(report(B)["Share"].rstrip("%"))

    run(f"sched ratio dynamic {measure}; {servers(A, B)}")
    client = connect()
    farm[B].serve(slow)
    until(lambda: share_of_b() < 15, "the slow server loses its turns")
    assert shares(client, 30)[B] <= 7
    farm[B].serve(named(B))
    until(lambda: share_of_b() > 30, "it wins them back")


def test_a_hash_moves_only_the_keys_of_a_server_that_goes(run, farm, connect):
    def homes():
        client = connect()
        return [who(client, f"/{key}") for key in range(90)]

    site = run(f"sched hash; {servers(A, B, C)}")
    before = homes()
    assert min(before.count(port) for port in farm) >= 15

    farm[B].stop()
    failed_over = homes()
    site.reload(f"sched hash; {servers(C, A)}")
    assert homes() == failed_over
    assert all(then in (now, B) for now, then in zip(failed_over, before, strict=True))


def test_least_conn_passes_a_busy_server_by(run, farm, connect):
    run(f"sched least_conn; {servers(A, B)}")
    farm[A].serve(None)
    farm[B].serve(None)
    streams = [connect().send("GET", "/") for _ in range(6)]
    held = {port: [farm[port].next() for _ in range(3)] for port in (A, B)}
    for exchange in held[B]:
        ok(exchange)
    await_report(B, "Busy connections", 0)

    farm[B].serve(named(B))
    assert shares(connect(), 10) == {B: 10}
    for exchange in held[A]:
        ok(exchange)
    assert [stream.response().status for stream in streams] == [200] * 6


def test_the_queue_is_bounded_and_kept_in_order(run, origin, connect):
    run(f"server_queue_size 2; {servers(A, options='max_conns=2')}")
    streams = [connect().send("GET", "/first") for _ in range(2)]
    first, second = origin.next(), origin.next()
    for i in range(4):
        streams.append(connect().send("GET", f"/{i}"))
        await_report(A, "Queued requests", i + 1)
    assert connect().get().status == 503
    seen = report(A)
    assert (seen["Busy connections"], seen["Maximum forwarding queue size"]) == (
        "2",
        "4",
    )

    ok(first)
    for i in range(4):
        exchange = origin.next()
        assert exchange.request.target == f"/{i}"
        ok(exchange)
    ok(second)
    assert [stream.response().status for stream in streams] == [200] * 6
    assert len(origin.connections) == 2


def test_a_queued_request_meets_the_forward_timeout(run, origin, connect):
    run(f"server_forward_timeout 500ms; {servers(A, options='max_conns=1')}")
    holder = connect().send("GET", "/")
    exchange = origin.next()
    with lasts(0.5):
        assert connect().get().status == 504
    ok(exchange)
    assert (holder.response().status, len(origin.requests)) == (200, 1)


def test_a_full_server_leaves_requests_to_the_others(run, farm, connect):
    run(
        f"server_queue_size 1; srv_group a {{ {servers(A, B, options='max_conns=1')} }}"
        f"srv_group b {{ {servers(C)} }} proxy_pass a backup=b;"
    )
    farm[A].serve(None)
    until(lambda: connect().send("GET", "/") and farm[A].requests, "A is busy")
    await_report(B, "Busy connections", 0, "a")
    queued = int(report(A, "a")["Queued requests"])
    assert shares(connect(), 4) == {B: 4}

    farm[B].serve(None)
    for _ in range(3 - queued):
        connect().send("GET", "/")
    for port in A, B:
        await_report(port, "Queued requests", 1, "a")
    assert who(connect()) == C


def test_all_cpus_share_one_connection(run, origin, connect, background):
    site = run(f"server {HOST}:{A} max_conns=1;")
    origin.serve(
        lambda exchange: exchange.respond(body=exchange.request.target.encode())
    )

    def visit(name):
        client = connect()
        return all(
            client.get(f"/{name}/{i}").body == f"/{name}/{i}".encode() for i in range(5)
        )

    assert all(visit(name) for name in range(8))
    visits = [background(visit, name) for name in range(24)]
    assert all(future.result() for future in visits)
    assert min(site.module.requests_by_cpu()) > 0
    assert len(origin.connections) == 1
