"""Retries, and servers that die or freeze."""

import signal
from collections import Counter

from harness import HOST, Closed, http1_only, lasts, ok, until
from harness.farm import PORTS, A, B, C, Process, await_report, report, servers, who
from harness.load import Load
from harness.tools import black_hole


def hang_up(exchange):
    exchange.close()


def asked(farm):
    return [len(origin.requests) for origin in farm.values()]


def test_a_retry_after_a_timeout_goes_to_another_server(run, farm, connect):
    run(f"server_read_timeout 500ms; sched hash; {servers(A, B)}")
    client = connect()
    home = who(client)
    other = A + B - home
    farm[home].serve(None)
    assert client.request("POST", "/", body=b"").status == 504
    assert farm[other].requests == []

    farm[other].serve(None)
    assert client.get().status == 504
    assert (len(farm[home].requests), len(farm[other].requests)) == (3, 1)


@http1_only
def test_a_silent_server_gets_trials_until_it_answers(run, farm, connect):
    run(f"server_read_timeout 500ms; {servers(A, B)}")
    client = connect()
    farm[A].serve(None)
    assert [who(client) for _ in range(2)] == [B, B]
    assert report(A)["State"] == "silent"
    posts = [client.request("POST", "/", body=b"") for _ in range(4)]
    assert [int(response.body) for response in posts] == [B] * 4

    farm[A].serve(lambda exchange: exchange.respond(body=b"%d" % A))
    until(lambda: who(client) == A, "it gets a trial")
    assert report(A)["State"] == "up"


@http1_only
def test_no_request_waits_for_a_server_known_to_be_unreachable(run, farm, connect):
    site = run(f"server_connect_timeout 300ms; {servers(A, B)}")
    farm[A].stop()
    client = connect()
    with black_hole(A):
        assert [who(client) for _ in range(2)] == [B, B]
        assert report(A)["State"] == "unreachable"
        until(
            lambda: (
                who(client) and site.module.perfstat()["Server connection attempts"] > 3
            ),
            "the proxy tries by itself",
        )
        assert report(A)["Failures"] == "1"
    farm[A].start()
    until(lambda: who(client) == A, "it is back")


@http1_only
def test_forward_retries_bound_the_resends(run, farm, connect):
    for origin in farm.values():
        origin.serve(hang_up)
    site = run(servers(A, B, C))
    assert (connect().get().status, asked(farm)) == (502, [1, 1, 1])
    for retries, total in (0, 4), (1, 6), (4, 11):
        site.reload(f"server_forward_retries {retries}; {servers(A, B, C)}")
        assert (connect().get().status, sum(asked(farm))) == (504, total)


@http1_only
def test_an_old_request_is_not_sent_again(run, farm, connect):
    run(f"server_read_timeout 600ms; server_forward_timeout 300ms; {servers(A, B)}")
    farm[A].serve(None)
    farm[B].serve(None)
    assert (connect().get().status, sum(asked(farm))) == (504, 1)


def test_nonidempotent_requests_are_sent_once_and_not_cached(run, farm, connect):
    def sends(method, target):
        before = sum(asked(farm))
        assert connect().request(method, target, body=None).status == 502
        return sum(asked(farm)) - before

    def cacheable(exchange):
        exchange.respond(200, {"Cache-Control": "max-age=99", "Connection": "close"})

    rules = (
        "nonidempotent GET prefix /buy; cache_fulfill * *;"
        "location prefix /own { nonidempotent * suffix .do; }"
    )
    site = run(f"{servers(A, B)} {rules}")
    farm[A].serve(hang_up)
    farm[B].serve(hang_up)
    once = [("GET", "/%62uy"), ("DELETE", "/own/a.do"), ("POST", "/")]
    twice = [("GET", "/bu"), ("HEAD", "/buy"), ("GET", "/a.do")]
    assert [sends(*request) for request in once + twice] == [1, 1, 1, 2, 2, 2]

    site.reload(f"server_retry_nonidempotent; {servers(A, B)} {rules}")
    assert [sends(*request) for request in once] == [2, 2, 2]

    farm[A].serve(cacheable)
    farm[B].serve(cacheable)
    for target, status in ("/buy", "fwd=bypass"), ("/look", "hit"):
        assert status in [connect().get(target)["Cache-Status"] for _ in range(2)][1]


@http1_only
def test_connect_retries_carry_a_request_over_a_restart(run, origin, connect):
    site = run(f"server_connect_retries 4; {servers(A)}")
    origin.stop()
    with site.module.counting() as counted, lasts(0.24):
        assert connect().get().status == 502
    assert report(A)["Failures"] == "5"
    assert counted["Server connection attempts"] >= 5

    site.reload(f"server_connect_retries 0; {servers(A)}")
    stream = connect().send("POST", "/", body=b"once")
    until(lambda: int(report(A)["Failures"]) > 10, "it goes on trying")
    origin.serve(ok)
    origin.start()
    assert (stream.response().status, len(origin.requests)) == (200, 1)


class Visitor:
    """A client for a Load, whose POST alone may fail."""

    def __init__(self, client, lost):
        self._client = client
        self._lost = lost
        self.close = client.close

    def request(self, method, target, body):
        response = self._client.request(method, target, body=body)
        assert response.status == 200 or method == "POST", response.status
        if response.status != 200:
            self._lost.append(target)
            raise Closed(response.status)
        return response


@http1_only
def test_killing_freezing_and_restarting_an_origin_fails_no_get(
    run, protocol, cleanup, tmp_path, record_property
):
    journal, lost = tmp_path / "posts", []
    origins = [Process(port, journal) for port in PORTS]
    for origin in origins:
        cleanup.callback(origin.kill)
    run("server_read_timeout 3s;" + "".join(f"server {HOST}:{p};" for p in PORTS))
    victim = origins[1]

    def comes_back():
        await_report(B, "State", "up")
        before = int(report(B)["Responses"])
        until(lambda: int(report(B)["Responses"]) > before + 5, "it serves again")

    with Load(lambda: Visitor(protocol(), lost), sizes=(0, 612, 3000, 17)) as load:
        load.advance(10)
        victim.kill()
        await_report(B, "State", "unreachable")
        load.advance(10)
        victim.start()
        comes_back()

        victim.signal(signal.SIGSTOP)
        await_report(B, "State", "silent")
        load.advance(10)
        victim.signal(signal.SIGCONT)
        comes_back()

    posts = Counter(journal.read_text().split())
    record_property("POSTs made, and lost with their origin", (len(posts), len(lost)))
    assert len(load.failures) == len(lost)
    assert max(posts.values()) == 1
