"""Sticky sessions, by the proxy's cookie and by the origins'."""

import itertools

import pytest

from harness import http1_only, until
from harness.farm import A, B, C, await_report, report, servers

OWN = "sticky { cookie name=lb; %s }"
LEARNED = "sticky { learn name=app; %s }"
KINDS = pytest.mark.parametrize("sticky", [OWN, LEARNED], ids=["own", "learned"])


class Session:
    def __init__(self, client):
        self.client = client
        self.jar = {}

    def get(self, target="/"):
        cookies = "; ".join(map("=".join, self.jar.items()))
        response = self.client.get(target, {"Cookie": cookies} if cookies else {})
        for line in response.values("Set-Cookie"):
            name, _, value = line.partition(";")[0].partition("=")
            self.jar[name] = value
        return response

    def servers(self, requests=4, target="/"):
        return {int(self.get(target).body) for _ in range(requests)}


@pytest.fixture
def apps(farm):
    """Origins that give a cookie to whoever has none."""
    numbers = itertools.count()

    def app(port):
        def handle(exchange):
            known = "app=" in "".join(exchange.request.values("Cookie"))
            fields = {} if known else {"Set-Cookie": f"app=s{next(numbers)}; Path=/"}
            exchange.respond(200, fields, b"%d" % port)

        return handle

    for port, origin in farm.items():
        origin.serve(app(port))
    return farm


def sessions_by_server(connect, number):
    client = connect()
    sessions = [Session(client) for _ in range(number)]
    return {int(session.get().body): session for session in sessions}


@KINDS
def test_a_session_keeps_its_server_across_reloads(run, apps, connect, sticky):
    site = run(servers(A, B) + sticky % "sticky_sessions;")
    sessions = sessions_by_server(connect, 2)
    site.reload(servers(C, B, A) + sticky % "sticky_sessions;")
    for port in A, B:
        sessions[port].client = connect()
        assert sessions[port].servers() == {port}

    apps[A].stop()
    assert [sessions[A].get().status for _ in range(2)] == [502, 502]
    assert Session(connect()).get().status == 200
    apps[A].start()
    assert sessions[A].servers() == {A}


@KINDS
@http1_only
def test_a_session_that_fails_over_stays_there(run, apps, connect, sticky):
    run(servers(A, B, C) + sticky % "sticky_sessions allow_failover;")
    session = sessions_by_server(connect, 3)[A]
    apps[A].stop()
    [new] = session.servers()

    apps[A].start()
    until(lambda: Session(connect()).servers(1) == {A}, "it is back")
    assert session.servers() == {new}


@KINDS
@http1_only
def test_a_removed_server_keeps_its_sessions_for_the_grace(run, apps, connect, sticky):
    rest = sticky % "sticky_sessions;" + "grace_shutdown_time 3s;"
    site = run(servers(A, B) + rest)
    session = sessions_by_server(connect, 2)[A]
    site.reload(servers(B) + rest)
    site.reload(servers(B) + rest)
    assert session.servers(2) == {A}
    assert list(sessions_by_server(connect, 2)) == [B]
    await_report(A, "State", "removed")

    until(lambda: session.servers(1) == {B}, "the grace is over")
    site.reload(servers(B) + rest)
    assert report(A) is None


@http1_only
def test_the_cookie_has_its_server_from_the_redirect_on(run, apps, connect):
    run(
        f"srv_group default {{ {servers(A)} }} srv_group api {{ {servers(B, C)} }}"
        "location prefix /api { proxy_pass api; }"
        "sticky { cookie name=lb enforce; sticky_sessions; }"
    )
    session = Session(connect())
    assert session.get().status == 302
    cookie = session.jar["lb"]
    assert len(session.servers(target="/api")) == 1
    assert (session.servers(), session.jar["lb"]) == ({A}, cookie)

    for at in 20, len(cookie) - 1:
        session.jar["lb"] = (
            f"{cookie[:at]}{int(cookie[at], 16) ^ 1:x}{cookie[at + 1 :]}"
        )
        assert session.get().status == 302


@http1_only
def test_a_learned_session_ends_with_its_lifetime(run, apps, connect):
    run(servers(A, B) + LEARNED % "sess_lifetime 1s;")
    session = sessions_by_server(connect, 2)[A]
    apps[A].stop()
    assert session.get().status == 502
    until(lambda: session.get().body == b"%d" % B, "it is forgotten")
