"""Two hosts behind IPVS, as in docs/cluster.md."""

import threading
from contextlib import closing

import pytest

from harness import DEADLINE, HOST, steady, tools, until
from harness.client import Http1Client
from harness.pair import VIRTUAL, behind_ipvs

PORTS = (9000, 9001, 9002)
SERVERS = " ".join(f"server {HOST}:{port};" for port in PORTS)
COOKIE = 'secret "kept between us"; cookie name=lb'
CONFIG = f"""
    listen 80 proto=http,h2c;
    grace_shutdown_time 200;
    srv_group app {{ {SERVERS} }}
    vhost site.test {{
        proxy_pass app;
        sticky {{ {COOKIE}; sticky_sessions allow_failover; }}
    }}
    vhost enforce.test {{
        proxy_pass app;
        sticky {{ {COOKIE} enforce; sticky_sessions; }}
    }}
"""


@pytest.fixture(scope="module")
def config_file(session_module):
    return session_module.write(CONFIG)


@pytest.fixture(scope="module")
def running_pair(session_module, config_file):
    with behind_ipvs() as pair:
        session_module.unload()
        for host in pair.hosts.values():
            host.load(config_file)
        yield pair
        session_module.unload()


@pytest.fixture
def pair(running_pair, config_file, module):
    for host in running_pair.hosts.values():
        if host.state() != "started":  # A test has failed while draining it.
            host.load(config_file)
    running_pair.weigh(plain=1, director=1)
    return running_pair


@pytest.fixture
def origins(start_origin):
    """By port. Each answers with its own."""
    origins = {port: start_origin(port) for port in PORTS}
    for port, origin in origins.items():
        origin.serve(lambda exchange, port=port: exchange.respond(body=b"%d" % port))
    return origins


class Session:
    """Keeps its cookie, and makes a new connection for each request."""

    def __init__(self, name, protocol=Http1Client):
        self.fields = {"User-Agent": name}
        self._protocol = protocol

    def get(self):
        with closing(self._protocol(VIRTUAL)) as client:
            response = client.get("/", self.fields)
        if "Set-Cookie" in response:
            self.fields["Cookie"] = response["Set-Cookie"].partition(";")[0]
        return response

    def origin(self):
        response = self.get()
        assert response.status == 200
        return int(response.body)


def origins_on_both(pair, session):
    """Return the origins that answer the session, which both hosts must serve."""
    cookie = session.fields["Cookie"]
    with pair.counting() as served:
        ports = {session.origin() for _ in range(4)}
    assert sum(served.values()) == 4 and all(served.values()), served
    assert session.fields["Cookie"] == cookie
    return ports


def test_sessions_keep_their_origin_on_both_hosts(pair, origins, protocol):
    sessions = [Session(f"agent {n}", protocol) for n in range(4)]
    with pair.counting() as issued:
        homes = [session.origin() for session in sessions]
    assert all(issued.values()), issued
    assert len(set(homes)) > 1

    for session, home in zip(sessions, homes, strict=True):
        assert origins_on_both(pair, session) == {home}


@pytest.mark.parametrize("issuer", ["plain", "director"])
def test_an_enforced_cookie_holds_on_both_hosts(pair, origins, issuer, monkeypatch):
    monkeypatch.setattr("harness.client.AUTHORITY", "enforce.test")
    session = Session("owner")
    pair.weigh(**{name: int(name == issuer) for name in pair.hosts})
    assert session.get().status == 302
    home = session.origin()
    pair.weigh(plain=1, director=1)

    assert origins_on_both(pair, session) == {home}

    with pair.counting() as served:
        for _ in range(4):
            other = Session("another")
            other.fields["Cookie"] = session.fields["Cookie"]
            assert other.get().status == 302
    assert all(served.values()), served


@pytest.mark.parametrize("name", ["plain", "director"])
def test_draining_a_host_loses_no_request(
    pair, origins, config_file, background, cleanup, name
):
    host = pair.hosts[name]
    (other,) = pair.hosts.keys() - {name}
    release = threading.Event()
    cleanup.callback(release.set)

    def answer(exchange):
        if exchange.request.target.startswith("/slow"):
            release.wait()
        steady.answer(exchange)

    def posts():
        requests = [r for origin in origins.values() for r in origin.requests]
        return sorted(r.target for r in requests if r.method == "POST")

    def post_slowly(target, version):
        options = [version, "-fH", "Host: site.test", "-d", "+body"]
        return background(tools.curl, *options, f"http://{VIRTUAL}{target}")

    for origin in origins.values():
        origin.serve(answer)

    # What stays connected, and what is slow, starts on the host to be drained.
    pair.weigh(**{other: 0})
    with steady.Steady(VIRTUAL) as load:
        slow = {
            "/slow1": post_slowly("/slow1", "--http1.1"),
            "/slow2": post_slowly("/slow2", "--http2-prior-knowledge"),
        }
        until(lambda: slow.keys() <= set(posts()), "the slow requests have arrived")
        load.advance()
        assert not load.dismissals

        pair.weigh(**{other: 1, name: 0})
        load.advance()  # By now no handshake with the host is under way.
        stop = background(host.sh, "sysctl -w net.tempesta.state=stop")
        until(lambda: load.dismissals or stop.done(), "a client is told to leave")
        load.advance()
        assert not stop.done(), "stop did not wait for the slow requests"

        release.set()
        for target, curl in slow.items():
            done = curl.result()
            assert done.returncode == 0, done.stderr
            assert done.stdout.decode() == f"{target}+body"
        stop.result(DEADLINE)
        load.advance()

        host.load(config_file)
        assert host.requests() == 0
        pair.weigh(**{name: 1})
        until(host.requests, "the host serves again")
        load.advance()

    assert posts() == sorted([*load.posted, *slow])


def test_a_session_that_failed_over_has_moved_on_both_hosts(pair, origins):
    """This comes last, as it leaves a host wary of an origin."""
    session = Session("mover")
    first = session.origin()
    origins[first].stop()
    second = session.origin()
    origins[first].start()

    assert second != first
    assert origins_on_both(pair, session) == {second}
