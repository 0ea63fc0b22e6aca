"""Real clients, and what they may agree on with the proxy."""

import hashlib
import http.client
import ssl
import subprocess
from pathlib import Path

import pytest

from harness import (
    GUEST,
    GUEST6,
    KB,
    echo,
    ok,
    pattern,
    site,
    tls,
    tools,
    until,
)
from harness.client import AUTHORITY, dial_tcp
from harness.frames import Peer
from harness.wire import Wire, head
from tls.kit import MAIN, alert, get, s_client

pytestmark = [pytest.mark.over_tls, MAIN]

BODY = pattern(40 * KB)
FIELDS = {"Host": AUTHORITY, "Content-Length": len(BODY), "Connection": "close"}
POST = head("POST / HTTP/1.1", FIELDS) + BODY


def test_curl(proxy, origin):
    origin.serve(site)
    for option, version in ("--http1.1", b"1.1"), ("--http2", b"2"):
        for most in "1.2", "1.3":
            options = [option, "--tls-max", most, "-w", "%{http_version}"]
            done = tools.curl(*options, tools.url(f"/{200 * KB}"))
            assert (done.stderr, done.stdout) == (b"", pattern(200 * KB) + version)
    assert {request["X-Forwarded-Proto"] for request in origin.requests} == {"https"}


def test_pythons_ssl(proxy, origin):
    origin.serve(echo)
    context = ssl.create_default_context(cafile=tls.root)
    client = http.client.HTTPConnection(AUTHORITY)
    with context.wrap_socket(dial_tcp(port=443), server_hostname=AUTHORITY) as sock:
        client.sock = sock
        for _ in range(2):
            client.request("POST", "/", BODY)
            assert client.getresponse().read() == BODY


def test_go(proxy, origin):
    origin.serve(echo)
    source = Path(__file__).with_name("client.go")
    command = ["go", "run", source, tls.root, f"{GUEST}:443", tools.url("/")]
    done = subprocess.run(command, input=BODY, capture_output=True, timeout=500)
    assert done.stderr == b""
    assert done.stdout.decode().splitlines() == [
        f"{version} HTTP/{protocol} {hashlib.sha256(BODY).hexdigest()}"
        for version in (303, 304)
        for protocol in ("1.1", "2.0")
    ]


def test_chromium(proxy, origin, authority, tmp_path):
    page = (
        '<!DOCTYPE html><link rel="icon" href="data:,"><script>var n = 0</script>'
        + "".join(f'<script src="/asset/{n}.js"></script>' for n in range(20))
        + '<script>onload = () => fetch("/loaded/" + n)</script>'
    )

    def serve(exchange):
        is_page = exchange.request.target == "/"
        script = " " * 20 * KB + "n++"
        kind, body = ("text/html", page) if is_page else ("text/javascript", script)
        exchange.respond(fields={"Content-Type": kind}, body=body.encode())

    def loaded():
        return [r.target for r in origin.requests if r.target.startswith("/loaded")]

    origin.serve(serve)
    trust = authority.chromium_option("site", "site-rsa")
    with tools.chromium(tools.url("/"), tmp_path, trust):
        assert until(loaded, "the page loads") == ["/loaded/20"]
    assert {request["Via"] for request in origin.requests} == {"2 tempesta"}


def assert_echoes(options, *summary):
    done = s_client(POST, *options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith(b"\r\n\r\n" + BODY)
    for line in summary:
        assert line in done.stderr.decode()


def test_s_client_with_each_cipher(proxy, origin):
    origin.serve(echo)
    for name in "AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305_SHA256":
        assert_echoes(["-ciphersuites", f"TLS_{name}"], "TLSv1.3", f"TLS_{name}")
    for name in "AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305":
        for suite in f"ECDHE-ECDSA-{name}", f"ECDHE-RSA-{name}":
            assert_echoes(["-tls1_2", "-cipher", suite], "TLSv1.2", suite)


def test_a_client_may_pad_its_records(proxy, origin):
    origin.serve(echo)
    for size in "512", "16384":
        assert_echoes(["-record_padding", "500", "-max_send_frag", size], "TLSv1.3")


@pytest.mark.parametrize("version", ["-tls1_2", "-tls1_3"])
def test_a_client_may_ask_for_short_records(proxy, origin, version):
    origin.serve(echo)
    assert_echoes([version, "-maxfraglen", "1024"])


def test_a_client_gets_the_kind_of_certificate_that_it_takes(proxy, origin):
    origin.serve(echo)
    assert_echoes(["-sigalgs", "rsa_pss_rsae_sha256"], "CN = site-rsa\n")
    assert_echoes(["-sigalgs", "ecdsa_secp256r1_sha256"], "CN = site\n")


def test_a_client_whose_first_key_share_is_of_no_use_is_asked_again(proxy, origin):
    origin.serve(echo)
    assert_echoes(["-groups", "ffdhe2048:P-256"], "TLSv1.3", "prime256v1")


def test_nothing_older_or_weaker_is_spoken(proxy):
    others = "ALL:!ECDHE+AESGCM:!ECDHE+CHACHA20:@SECLEVEL=0"
    for options, words in [
        (["-tls1", "-cipher", "ALL:@SECLEVEL=0"], b"alert protocol version"),
        (["-tls1_1", "-cipher", "ALL:@SECLEVEL=0"], b"alert protocol version"),
        (["-tls1_2", "-cipher", others], b"alert handshake failure"),
        (["-ciphersuites", "TLS_AES_128_CCM_SHA256"], b"alert handshake failure"),
    ]:
        assert words in s_client(POST, *options).stderr, options


def test_alpn(proxy, origin, begin):
    origin.serve(ok)
    for address, port, offered, chosen in [
        (GUEST, 443, "http/1.1,h2", "h2"),
        (GUEST6, 443, "http/1.1,h2", "h2"),
        (GUEST, 443, "spdy/3,http/1.1", "http/1.1"),
        (GUEST, 443, None, None),
        (GUEST, 444, "h2,http/1.1", "http/1.1"),
        (GUEST, 444, None, None),
        (GUEST, 445, "http/1.1,h2", "h2"),
    ]:
        sock = begin(address, port, alpn=offered).shake_hands()
        assert sock.tls.selected_alpn_protocol() == chosen, (port, offered)
        if chosen == "h2":
            peer = Peer(sock)
            peer.greet()
            assert peer.get().body == b"ok"
        else:
            sock.sendall(get())
            assert Wire(sock).response().body == b"ok"

    for port, offered in (443, "spdy/3"), (444, "h2"), (445, "http/1.1"), (445, None):
        assert "no application protocol" in alert(port=port, alpn=offered), port
