"""A site with every feature on, and clients of every protocol that check each byte."""

import itertools
import ssl

from harness import HOST, KB, Closed, pattern
from harness.client import Http1Client
from harness.http2 import Http2Client
from harness.load import Load

PORTS = 9000, 9001
LOG = "/run/access.mix"
SITE = f"""
server {HOST}:{PORTS[0]}; server {HOST}:{PORTS[1]};
cache_size 16M; cache_fulfill * *; cache_purge; cache_purge_acl {HOST};
waf log; access_log {LOG} format=json; metrics_listen 127.0.0.1:9113;
frang_limits {{ request_rate 60000; concurrent_tcp_connections 60000; }}
sticky {{ cookie; }}
resp_hdr_set X-Served mix;
grace_shutdown_time 1;
"""
_URLS = 210
_CONTROLS = "max-age=3, stale-while-revalidate=60", "max-age=60", "private", "no-cache"


def answer(exchange):
    """As load.answer(), but half of the pages may be cached for a while."""
    _, size, offset = exchange.request.target.split("/")
    body = exchange.request.body + pattern(int(size), int(offset))
    control = _CONTROLS[int(offset) % len(_CONTROLS)]
    framing = "chunked" if int(offset) % 3 else "length"
    exchange.respond(200, {"Cache-Control": control}, body, framing)


def _clients():
    kinds = itertools.cycle(
        itertools.product((Http1Client, Http2Client), (False, True))
    )

    def connect():
        kind, secure = next(kinds)
        try:
            return kind(secure=secure)
        except ssl.SSLError as alert:
            raise Closed(alert) from alert

    return connect


class Mix(Load):
    """The test that runs it is marked over_tls, and serves answer() on PORTS."""

    def __init__(self, clients=8):
        super().__init__(
            _clients(), clients, sizes=(0, 612, 3 * KB, 70 * KB, 17, 9 * KB, 1)
        )
        self._numbers = itertools.cycle(range(_URLS))
