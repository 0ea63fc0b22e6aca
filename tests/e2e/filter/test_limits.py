"""frang_limits: the request just inside each limit, and the one just outside."""

import itertools
import socket
import subprocess

import pytest

from harness import (
    DEADLINE,
    GUEST,
    HOST,
    KB,
    Closed,
    Truncated,
    config,
    frames,
    guest,
    http1_only,
    lasts,
    ok,
)

requests = config("""
    request_buffer 0;
    http_allow_empty_body_content_type false;
    frang_limits {
        http_header_cnt 8; http_hdr_len 100;
        http_header_chunk_cnt 2; http_body_chunk_cnt 4;
    }
    location prefix /uri { frang_limits { http_uri_len 10; } }
    location eq /body { frang_limits { http_body_len 10; } }
    location eq /get { frang_limits { http_methods get put; } }
    location eq /odd { frang_limits { http_methods trace unknown; } }
    location eq /host { frang_limits { http_strict_host_checking true; } }
    location eq /typed { frang_limits { http_ct_required true; } }
    location eq /json { frang_limits { http_ct_vals "Application/JSON" text/; } }
    location eq /split { frang_limits { http_trailer_split_allowed true; } }
    location eq /plain { frang_limits { http_method_override_allowed false; } }
    location eq /rate { frang_limits { request_rate 2 1h; } }
    location eq /burst { frang_limits { request_rate 99 1h; request_burst 1; } }
    location eq /login { http_resp_code_block 401 5* 2 1h; }
""")
rates = config("""
    whitelist_mark 7;
    frang_limits {
        request_rate 6 1h; tcp_connection_rate 6 1h; concurrent_tcp_connections 4;
    }
""")
bursts = config("""
    frang_limits {
        request_rate 99 1h; request_burst 4;
        connection_rate 99 1h; connection_burst 2; concurrent_connections 99;
        http_header_cnt 200; http_hdr_len 70K;
    }
""")
timeouts = config(
    "frang_limits { client_header_timeout 500ms; client_body_timeout 500ms; }"
)

ADDRESSES = [f"192.0.2.{n}" for n in range(160, 250)]


@pytest.fixture(scope="module")
def addresses():
    def change(verb):
        lines = "".join(f"addr {verb} {a}/32 dev {guest.TAP}\n" for a in ADDRESSES)
        subprocess.run(["ip", "-batch", "-"], input=lines, text=True, check=True)

    change("add")
    yield itertools.cycle(ADDRESSES)
    change("del")


@pytest.fixture
def become_new_client(addresses, monkeypatch):
    """Has later connections come from an address that has no past."""

    def become_new_client():
        source = (next(addresses), 0)

        def dial_tcp(address=GUEST, port=80, window=None):
            return socket.create_connection((address, port), DEADLINE, source)

        monkeypatch.setattr("harness.client.dial_tcp", dial_tcp)

    become_new_client()
    return become_new_client


@pytest.fixture
def ask(proxy, connect, origin):
    """Returns the status of a request on a connection of its own."""
    origin.serve(ok)
    return lambda *request: connect().request(*request).status


def fields(count):
    return [(f"x-{n}", "1") for n in range(count)]


def is_turned_away(connect):
    try:
        connect().get()
    except (ConnectionError, Closed):
        return True
    return False


@requests
def test_http_header_cnt_counts_the_host_too(ask):
    assert [ask("GET", "/", fields(n)) for n in (7, 8)] == [200, 431]


@requests
def test_http_hdr_len(ask):
    assert [ask("GET", "/", {"x": "v" * n}) for n in (97, 98)] == [200, 431]


@bursts
def test_field_limits_may_exceed_the_defaults(become_new_client, client, origin):
    origin.serve(ok)
    heads = fields(199), fields(200), {"x": "v" * (70 * KB - 3)}, {"x": "v" * 70 * KB}
    assert [client.get("/", head).status for head in heads] == [200, 431, 200, 431]


@requests
def test_http_uri_len(ask):
    assert [ask("GET", t) for t in ("/uri?67890", "/uri?678901")] == [200, 414]


@requests
def test_http_body_len_refuses_a_length_at_once(ask, connect, origin):
    assert connect().open("POST", "/body", length=11).response().status == 413
    assert origin.received == b""
    assert ask("POST", "/body", (), b"0123456789") == 200


@requests
@pytest.mark.parametrize("answered", [False, True])
def test_a_body_that_grows_too_long_is_cut(client, origin, answered):
    stream = client.open("POST", "/body")
    stream.write(b"0123456789")
    exchange = origin.next_head()
    assert exchange.request.read(10) == b"0123456789"
    if answered:
        exchange.start()
        response = stream.head()
    stream.write(b"!")

    if answered:
        with pytest.raises(Truncated):
            response.whole()
    else:
        assert stream.response().status == 413
    with pytest.raises(Truncated):
        exchange.request.whole()
    assert b"!" not in origin.received


@requests
def test_http_methods(ask, connect):
    assert [ask(m, "/get") for m in ("GET", "PUT", "HEAD")] == [200, 200, 405]
    assert [ask(m, "/odd") for m in ("TRACE", "BREW", "GET")] == [200, 200, 405]
    assert connect().request("BREW", "/get")["Allow"] == "GET, PUT"


@requests
def test_method_overrides(ask):
    def override(target, method):
        return ask("GET", target, {"x-http-method-override": method})

    assert [override("/get", m) for m in ("put", "DELETE")] == [200, 405]
    assert [override(t, "DELETE") for t in ("/", "/plain")] == [200, 403]
    assert ask("GET", "/plain") == 200


@requests
def test_http_strict_host_checking(ask, monkeypatch):
    def status(host, target="/host"):
        for module in "client", "http2":
            monkeypatch.setattr(f"harness.{module}.AUTHORITY", host)
        return ask("GET", target)

    bad = "site.test:81", GUEST, "[2001:db8::2]"
    assert [status(host) for host in ("site.test", "site.test:80")] == [200, 200]
    assert [status(host) for host in bad] == [403] * 3
    assert [status(host, "/") for host in bad] == [200] * 3


@requests
def test_content_types(ask):
    def post(target, *types):
        return ask("POST", target, [("content-type", t) for t in types], b"x")

    assert [post("/typed", "a/b"), post("/typed"), post("/")] == [200, 403, 200]
    assert post("/json", "application/json; charset=utf-8") == 200
    assert post("/json", "TEXT/plain") == 200
    assert [post("/json"), post("/json", "application/jso")] == [403, 403]
    assert post("/json", "text/plain", "a/b") == 403


@requests
def test_http_allow_empty_body_content_type(ask):
    typed = {"content-type": "a/b"}
    assert [ask("GET", "/", typed), ask("DELETE", "/", typed, b"")] == [400, 400]
    assert [ask("DELETE", "/", typed, b"x"), ask("POST", "/", typed)] == [200, 200]


@requests
def test_trailers(proxy, connect, origin):
    def status(target, trailers):
        stream = connect().open("POST", target, {"x-sum": "1"})
        stream.write(b"x")
        stream.end(trailers)
        return stream.response().status

    origin.serve(ok)
    assert [status(t, {"x-sum": "2"}) for t in ("/split", "/")] == [200, 403]
    assert [status("/", fields(n)) for n in (8, 9)] == [200, 431]
    assert status("/", {"x": "v" * 98}) == 431


@requests
def test_http_header_chunk_cnt_in_http1(proxy, dial, origin):
    origin.serve(ok)
    whole, slow = dial(), dial()
    proxy.trickle(whole.send, [b"GET / HTTP/1.1\r\n", b"Host: a\r\n\r\n"])
    proxy.trickle(slow.send, [b"GET ", b"/ HTTP", b"/1.1\r\n"])
    assert [whole.response().status, slow.response().status] == [200, 403]


@requests
@pytest.mark.parametrize("protocol", ["h2"], indirect=True)
def test_http_header_chunk_cnt_in_http2(protocol, peer, proxy, origin):
    origin.serve(ok)
    peer.sync()
    whole, slow = (frames.headers(n, frames.request(), size=20) for n in (1, 3))
    proxy.trickle(peer.send, [whole[:12], whole[12:]])
    assert peer.outcome(1).status == 200
    proxy.trickle(peer.send, [slow[:12], slow[12:14], slow[14:16]])
    assert peer.outcome(3).status == 403


@requests
@pytest.mark.parametrize(("pieces", "status"), [(4, 200), (5, 403)])
def test_http_body_chunk_cnt(client, origin, pieces, status):
    stream = client.open("POST", "/", length=pieces)
    exchange = origin.next_head()
    for _ in range(pieces - 1):
        stream.write(b"x")
        assert exchange.request.read(1) == b"x"
    stream.write(b"!")
    if status == 200:
        stream.end()
        exchange.request.whole()
        ok(exchange)

    assert stream.response().status == status
    assert (b"!" in origin.received) == (status == 200)


@requests
def test_a_location_has_rates_of_its_own(become_new_client, ask):
    assert [ask("GET", "/rate") for _ in range(3)] == [200, 200, 429]
    assert [ask("GET", "/burst") for _ in range(2)] == [200, 429]
    assert ask("GET", "/") == 200
    become_new_client()
    assert ask("GET", "/rate") == 200


@requests
def test_http_resp_code_block(become_new_client, client, connect, origin):
    def draw(target, status):
        return client.get(target, {"x-status": status}).status

    origin.serve(lambda e: e.respond(int(e.request["x-status"])))
    harmless = [("/", 401), ("/login", 404), ("/login", 401), ("/login", 500)]
    assert [draw(*request) for request in harmless] == [401, 404, 401, 500]
    assert [draw("/login", 200), draw("/login", 401)] == [200, 401]
    assert [draw("/login", 200), draw("/", 200)] == [403, 403]
    become_new_client()
    assert connect().get("/login", {"x-status": 200}).status == 200


@rates
def test_request_rate_holds_across_connections(
    become_new_client, proxy, connect, origin
):
    origin.serve(ok)
    clients = [connect() for _ in range(4)]
    responses = [client.get() for client in clients * 2]
    assert [r.status for r in responses] == [200] * 6 + [429] * 2
    assert 3600 < int(responses[-1]["Retry-After"]) <= 4050
    assert len(origin.requests) == 6


@bursts
def test_request_burst(become_new_client, client, origin):
    origin.serve(ok)
    responses = [client.get() for _ in range(5)]
    assert [r.status for r in responses] == [200] * 4 + [429]
    assert 400 < int(responses[-1]["Retry-After"]) <= 507


@rates
def test_concurrent_tcp_connections(become_new_client, proxy, connect, origin):
    origin.serve(ok)
    clients = [connect() for _ in range(4)]
    assert [client.get().status for client in clients] == [200] * 4
    assert is_turned_away(connect)
    clients[0].close()
    proxy.wait_for("Client connections active", 3)
    assert connect().get().status == 200
    become_new_client()
    assert connect().get().status == 200
    assert proxy.perfstat()["Clients online"] == 2


@pytest.mark.parametrize(
    "allowed", [pytest.param(6, marks=rates), pytest.param(2, marks=bursts)]
)
def test_connection_rate_and_burst(become_new_client, proxy, connect, origin, allowed):
    origin.serve(ok)
    for _ in range(allowed):
        client = connect()
        assert client.get().status == 200
        client.close()
        proxy.wait_for("Client connections active", 0)
    assert is_turned_away(connect)


@rates
@http1_only
def test_whitelist_mark(protocol, proxy, origin):
    def statuses(mark, source):
        """Opens seven connections from inside the guest, and asks once on each."""
        return guest.sh(f"""perl -e '
            $SIG{{PIPE}} = "IGNORE";
            for (1 .. 7) {{
                socket(my $s, 2, 1, 0);
                push @open, $s;
                setsockopt($s, 1, 36, {mark}) or die;
                bind($s, pack("SnC4x8", 2, 0, 127, 0, 0, {source})) or die;
                connect($s, pack("SnC4x8", 2, 80, 127, 0, 0, 1));
                syswrite($s, "GET / HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n");
                print sysread($s, $_, 999) ? substr($_, 9, 4) : "none ";
            }}'""").split()

    origin.serve(ok)
    guest.sh("echo 1 >/proc/sys/net/ipv4/tcp_fwmark_accept")
    try:
        assert statuses(7, source=7) == ["200"] * 7
        assert statuses(8, source=8) == ["200"] * 4 + ["none"] * 3
    finally:
        guest.sh("echo 0 >/proc/sys/net/ipv4/tcp_fwmark_accept")


@timeouts
def test_timeouts_work_inside_the_block(proxy, connect, origin):
    with lasts(0.5):
        silent = connect()
        assert connect().open("POST", "/", length=1).response().status == 408
        silent.wait_closed()


@http1_only
def test_a_reload_counts_connections_that_are_open(module, protocol, connect, origin):
    def write(limits):
        text = f"listen 80; server {HOST}:9000; frang_limits {{ {limits} }}"
        guest.sh(f"echo '{text}' >/run/limits.conf")

    origin.serve(ok)
    write("")
    module.load_file("/run/limits.conf")
    client = connect()
    assert client.get().status == 200
    assert "Clients online" not in module.perfstat()

    write("concurrent_tcp_connections 1; request_rate 1 1h;")
    for status in 200, 429:
        module.set("state", "start")
        assert client.get().status == status
        assert is_turned_away(connect)

    module.set("state", "stop")
    assert "Clients online" not in module.perfstat()
    module.set("state", "start")
    assert connect().get().status == 200
