"""The configuration that most of these tests share, and ways to shake hands."""

import ssl
import subprocess
from contextlib import closing, contextmanager

import pytest

from harness import DEADLINE, GUEST, HOST, HOST6, config, guest, tls
from harness.certificates import pair
from harness.client import AUTHORITY, dial
from harness.wire import Wire, head

SUCCESSFUL, FAILED, RESUMED = (
    f"Server {kind} TLS handshakes" for kind in ("successful", "failed", "resumed")
)
NO_DAEMON = "started\nTLS is refused: tempestad is not running"
RELAYED = 446

both_versions = pytest.mark.parametrize(
    "version", [tls.TLS12, tls.TLS13], ids=["1.2", "1.3"]
)


def vhost(name, directives):
    return f"vhost {name} {{ proxy_pass default; {directives} }}\n"


BASE = f"listen 443 proto=h2,https; server {HOST}:9000;\n"
SITE = f"{BASE}{pair('site')}\n"
# The deadline is past the tests' own, so that it cannot stand in for a refusal.
MAIN = config(
    servers=f"""{SITE}
{pair("site-rsa")} {pair("wild")}
listen [::]:443 proto=https,h2;
listen 444 proto=https;
listen 445 proto=h2;
listen [::]:{RELAYED} proto=h2,https proxy_protocol;
tls_handshake_timeout 2m;
trusted_proxies {HOST6};
cache_fulfill prefix /cached;
req_hdr_set X-Real-IP $client_ip;
{vhost("exact", pair("exact"))}
{vhost("other", pair("other"))}
{vhost("second", pair("second"))}
{vhost("address", pair("address"))}
{vhost("off", pair("off") + "tls_tickets off;")}
{vhost("brief", pair("brief") + "tls_tickets on lifetime=10m;")}
"""
)


def get(target="/", host=AUTHORITY, **fields):
    return head(f"GET {target} HTTP/1.1", {"Host": host, **fields})


def shown(sock):
    """The name of the certificate's file."""
    return sock.tls.getpeercert()["subject"][0][0][1]


def visit(name=AUTHORITY, host=None, status=200, target="/", **options):
    """Make one request on a new connection, and return its closed TlsSocket."""
    with closing(Wire(dial(name=name, **options))) as wire:
        wire.send(get(target, host or name))
        assert wire.response().status == status
    return wire.sock


def alert(**options):
    """Return the alert with which a handshake is refused, in OpenSSL's words."""
    with pytest.raises(ssl.SSLError) as refusal:
        dial(**{"name": AUTHORITY} | options).close()
    return str(refusal.value).lower()


def assert_refused():
    with pytest.raises(ConnectionResetError) as refusal:
        dial(name=AUTHORITY).close()
    assert not isinstance(refusal.value, tls.Cut)


def tcp_ending(tcp):
    """Pass over whatever comes, until "fin" or "reset"."""
    try:
        while tcp.recv(4096):
            pass
    except ConnectionError:
        return "reset"
    return "fin"


def refusals(reason):
    lines = guest.read("/proc/tempesta/refusals").splitlines()
    return int(dict(map(str.strip, line.split(":")) for line in lines)[reason])


def _s_client(options):
    command = ["openssl", "s_client", "-connect", f"{GUEST}:443", "-CAfile", tls.root]
    command += ["-servername", AUTHORITY, "-verify_hostname", AUTHORITY]
    return [*command, "-verify_return_error", *options]


def s_client(request, *options):
    """Return the finished process: the response, and a summary on stderr."""
    command = _s_client(["-brief", "-ign_eof", *options])
    return subprocess.run(command, input=request, capture_output=True, timeout=DEADLINE)


@contextmanager
def live_s_client(*options):
    """Yield a process that takes commands, and ends when the connection does."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(_s_client(options), bufsize=0, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
