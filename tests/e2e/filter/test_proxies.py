"""Behind a balancer or CDN. The host's IPv4 address is trusted, its IPv6 one not."""

import shutil
import socket
import struct
import subprocess
import time

import pytest

from harness import GUEST, GUEST6, HOST, HOST6, Closed, guest, lasts, ok, until
from harness import client as clients

BLOCKED = "/proc/tempesta/blocked"
RELAYED = 81
CONFIG = f"""
listen 80 proto=http,h2c; listen [::]:80 proto=http,h2c;
listen 81 proto=http,h2c proxy_protocol; listen [::]:81 proxy_protocol;
trusted_proxies {HOST} 10.0.0.0/8;
server {HOST}:9000;
req_hdr_set X-Real-IP $client_ip;
cache_fulfill prefix /cached;
cache_purge immediate; cache_purge_acl 198.51.100.9;
block_action attack drop;
frang_limits {{ ip_block 1h; concurrent_tcp_connections 3; }}
vhost limited {{ proxy_pass default; frang_limits {{ request_rate 2 1h; }} }}
http_chain secure {{
    scheme == http -> 301 = https://$host$request_uri;
    -> default;
}}
http_chain office {{
    client == "198.51.100.9" -> respond = 200;
    -> respond = 401;
}}
http_chain {{
    uri == /bad -> block;
    uri == /limited -> limited;
    uri == /secure -> secure;
    uri == /office -> office;
    -> default;
}}
"""
HAPROXY = f"""
defaults
    mode tcp
    timeout connect 30s
    timeout client 30s
    timeout server 30s
listen one
    bind 127.0.0.1:9101,{HOST6}:9101
    server module {GUEST}:{RELAYED} send-proxy
listen two
    bind 127.0.0.1:9102,{HOST6}:9102
    server module {GUEST}:{RELAYED} send-proxy-v2 proxy-v2-options crc32c
"""


def v1(address):
    return f"PROXY TCP4 {address} 192.0.2.200 40000 443\r\n".encode()


def v2(address, tlv=b"", command=0x21):
    rest = socket.inet_aton(address) + socket.inet_aton("192.0.2.200")
    rest += struct.pack("!HH", 40000, 443)
    rest += struct.pack("!BH", 4, len(tlv)) + tlv
    start = b"\r\n\r\n\0\r\nQUIT\n"
    return start + struct.pack("!BBH", command, 0x11, len(rest)) + rest


def named(address):
    return {"X-Forwarded-For": address}


def refusals(reason):
    lines = guest.read("/proc/tempesta/refusals").splitlines()
    return int(dict(map(str.strip, line.split(":")) for line in lines)[reason])


def blocked():
    return [line.split()[0] for line in guest.read(BLOCKED).splitlines()]


def tell(command):
    guest.sh(f"echo '{command}' >{BLOCKED}")


def seen(client, origin, fields=(), target="/"):
    assert client.get(target, fields).status == 200
    return origin.requests[-1]


@pytest.fixture
def behind(module, origin):
    module.use(CONFIG)
    origin.serve(ok)
    yield module
    tell("flush")


@pytest.fixture
def relay(connect, monkeypatch):
    """Makes clients whose connections start with a header."""
    plain = clients.dial_tcp

    def relay(header):
        def dial_tcp(*arguments):
            sock = plain(*arguments)
            sock.sendall(header)
            return sock

        with monkeypatch.context() as patch:
            patch.setattr(clients, "dial_tcp", dial_tcp)
            return connect(port=RELAYED)

    return relay


@pytest.fixture(scope="module")
def haproxy(tmp_path_factory):
    def listens():
        with socket.socket() as sock:
            return sock.connect_ex(("127.0.0.1", 9102)) == 0

    path = tmp_path_factory.mktemp("haproxy") / "haproxy.cfg"
    path.write_text(HAPROXY)
    program = shutil.which("haproxy") or "/usr/sbin/haproxy"
    with subprocess.Popen([program, "-db", "-n", "100", "-f", path]) as server:
        try:
            until(listens, "haproxy listens")
            yield
        finally:
            server.terminate()


def test_each_request_has_a_client_of_its_own(behind, origin, connect):
    client = connect()
    for sent, address in [
        ([], HOST),
        (["198.51.100.1"], "198.51.100.1"),
        (["203.0.113.1, 198.51.100.2:4711", "10.1.1.1"], "198.51.100.2"),
        (['"x, [2001:db8:1::1]:80'], "2001:db8:1::1"),
        (["203.0.113.1, unknown, 10.1.1.1"], "10.1.1.1"),
    ]:
        request = seen(client, origin, [("X-Forwarded-For", value) for value in sent])
        assert request["X-Real-IP"] == address
        assert request["X-Forwarded-For"] == ", ".join([*sent, HOST])
    assert client.get("/office", named("198.51.100.9")).status == 200
    assert client.get("/office", named("198.51.100.9, 203.0.113.1")).status == 401


def test_nobody_else_can_name_a_client(behind, origin, connect, relay):
    forged = named("198.51.100.9") | {"X-Forwarded-Proto": "https"}
    for client, address in [
        (connect(address=GUEST6), HOST6),
        (relay(v1("203.0.113.1")), "203.0.113.1"),
    ]:
        request = seen(client, origin, forged)
        assert request["X-Real-IP"] == request["X-Forwarded-For"] == address
        assert request["X-Forwarded-Proto"] == "http"
        assert client.get("/office", forged).status == 401
        assert client.request("PURGE", "/cached", forged).status == 403


def test_the_scheme_reaches_rules_and_the_cache(behind, origin, connect, protocol):
    def scheme(exchange):
        body = exchange.request["X-Forwarded-Proto"].encode()
        exchange.respond(fields={"Cache-Control": "max-age=600"}, body=body)

    origin.serve(scheme)
    client, target = connect(), f"/cached/{protocol.version}"
    https = named("198.51.100.1") | {"X-Forwarded-Proto": "https"}
    poison = {"X-Forwarded-Host": "evil.test", "Forwarded": "host=evil.test"}
    for _ in range(2):
        assert client.get(target, https | poison).body == b"https"
        assert client.get(target, {"X_Forwarded_Proto": "https"}).body == b"http"
    fill, _ = origin.requests
    assert fill["X-Forwarded-For"] == f"198.51.100.1, {HOST}"
    assert b"evil" not in origin.received
    assert client.get("/secure").status == 301
    assert client.get("/secure", https).status == 200
    assert client.request("PURGE", target, https).status == 403
    assert client.request("PURGE", target, https | named("198.51.100.9")).status == 200


def test_a_block_falls_on_the_visitor_alone(behind, connect):
    client = connect()
    before = refusals("blocked")
    with behind.log() as log:
        assert client.get("/bad", named("203.0.113.1")).status == 403
    assert "client 203.0.113.1: refused with 403 and blocked: rule" in log[0]
    assert client.get("/", named("203.0.113.1")).status == 403
    assert client.get("/", named("203.0.113.2")).status == 200
    assert client.get("/bad").status == 403
    tell(f"add {HOST}")
    assert client.get("/").status == 200
    assert blocked() == ["203.0.113.1"]
    assert refusals("blocked") == before + 1


def test_limits_count_visitors_and_not_the_proxy(behind, connect):
    def statuses(fields):
        return [client.get("/limited", fields).status for _ in range(3)]

    for _ in range(5):
        client = connect()
        assert statuses({}) == [200, 200, 200]
    assert statuses(named("203.0.113.1")) == [200, 200, 429]
    assert statuses(named("203.0.113.2")) == [200, 200, 429]


@pytest.mark.parametrize("port", [9101, 9102], ids=["v1", "v2"])
def test_haproxy_names_the_client(behind, haproxy, origin, connect, port):
    for address in "127.0.0.1", HOST6:
        request = seen(connect(address=address, port=port), origin)
        assert request["X-Real-IP"] == request["X-Forwarded-For"] == address


def test_other_headers(behind, origin, relay):
    for header, address in [
        (v2("203.0.113.1", tlv=bytes(65535 - 15)), "203.0.113.1"),
        (v2("203.0.113.1", command=0x20), HOST),
        (b"PROXY UNKNOWN\r\n", HOST),
    ]:
        assert seen(relay(header), origin)["X-Real-IP"] == address
    request = seen(relay(v1("10.1.1.1")), origin, named("203.0.113.2"))
    assert request["X-Real-IP"] == "203.0.113.2"
    assert request["X-Forwarded-For"] == "203.0.113.2, 10.1.1.1"


@pytest.mark.parametrize("make", [v1, v2])
def test_a_header_in_pieces_and_a_request_behind_it(behind, origin, dial, make):
    header, wire = make("203.0.113.1"), dial(port=RELAYED)
    for byte in header[:-1]:
        wire.send(bytes([byte]))
        time.sleep(0.002)
    wire.send(header[-1:] + b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
    assert wire.response().status == 200
    assert origin.requests[-1]["X-Real-IP"] == "203.0.113.1"


def test_a_header_brings_connection_limits_and_blocks(behind, dial):
    def ask(address):
        wire = dial(port=RELAYED)
        wire.send(v1(address) + b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        assert wire.response().status == 200
        return wire

    bystander = ask("203.0.113.2")
    wires = [ask("203.0.113.1") for _ in range(3)]
    for reason in "concurrent_tcp_connections", "blocked":
        before = refusals(reason)
        with pytest.raises(Closed):
            ask("203.0.113.1")
        assert refusals(reason) == before + 1
    assert [wire.ending() for wire in wires] == ["reset"] * 3
    assert blocked() == ["203.0.113.1"]
    assert not bystander.readable()


def test_a_bad_header_is_refused(behind, origin, dial):
    before = refusals("proxy_protocol")
    with behind.log() as log:
        dial(port=RELAYED).close()
        for data in b"GET / HTTP/1.1\r\n\r\n", v1("203.0.113.256"):
            wire = dial(port=RELAYED)
            wire.send(data)
            assert wire.ending() == "reset"
        wire = dial(port=RELAYED)
        wire.send(b"PROXY TCP4")
        wire.half_close()
        assert wire.ending() == "reset"
        with pytest.raises((Closed, ConnectionError)):
            wire = dial(GUEST6, RELAYED)
            wire.send(v1("198.51.100.9") + b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
            wire.response()
    assert [line.partition("client ")[2] for line in log] == [
        f"{HOST}: dropped: proxy_protocol: the header is missing",
        f"{HOST}: dropped: proxy_protocol: bad address",
        f"{HOST}: dropped: proxy_protocol: the header is cut short",
        f"{HOST6}: dropped: proxy_protocol: the peer is not in trusted_proxies",
    ]
    assert refusals("proxy_protocol") == before + 4
    assert not origin.requests
    assert not blocked()


def test_a_proxy_outlives_a_block_of_its_network(module, origin, dial):
    module.use(
        f"listen [::]:80; listen [::]:81 proxy_protocol; server {HOST}:9000;"
        f"trusted_proxies {HOST6}; client_header_timeout 2;"
    )
    origin.serve(ok)
    request = b"GET / HTTP/1.1\r\nHost: a\r\nX-Forwarded-For: %b\r\n\r\n"
    old = dial(GUEST6)
    old.send(request % b"203.0.113.1")
    assert old.response().status == 200
    tell("add 2001:db8::99")
    with lasts(2):
        assert dial(GUEST6, RELAYED).ending() == "reset"
    for wire in old, dial(GUEST6):
        for visitor, status in (b"2001:db8::7", 403), (b"203.0.113.1", 200):
            wire.send(request % visitor)
            assert wire.response().status == status
    tell("flush")
