"""The benchmark's table: which work is given to which servers."""

from dataclasses import dataclass, replace

from clients import Client, H2load, Handshakes, JsonPost, Wrk
from document import orders_page
from filtered import FilteredModule
from pool import Pool
from secure import KernelTlsPeer, TlsModule, TlsPeer
from servers import (
    Floor,
    FullModule,
    H2o,
    H2oFiles,
    Haproxy,
    LoggingModule,
    ModSecurity,
    Module,
    Nginx,
    ReducedModule,
    Server,
    Varnish,
)


@dataclass(frozen=True)
class Case:
    name: str
    client: Client
    # Ratios are to the server named "module".
    servers: tuple[Server, ...]
    # Requests in one run: enough for a few hundred million instructions.
    count: int
    # Whether every request must reach the origin; otherwise none may.
    proxied: bool = False
    # Whether it leaves TIME_WAIT sockets, which later cases would pay for.
    churns: bool = False

    def sized_for(self, server: Server) -> "Case":
        if server.count is None:
            return self
        # One connection keeps so slow a server busy, and more lengthen every run.
        client = replace(self.client, connections=1)
        return replace(self, client=client, count=server.count)


FLOOR = (Floor(),)
PROXIES = (Module("proxy"), Nginx("proxy"), Haproxy("proxy"), H2o("proxy"))
NO_SPLICE = Haproxy("proxy", "copy", name="haproxy-copy")
NO_LISTS = ReducedModule("free_lists", "proxy")
COPYING = ReducedModule("zero_copy", "proxy")
H2_PROXIES = (PROXIES[0], Nginx("proxy-h2"), *PROXIES[2:])
WAF = (Module("waf"), Module("proxy", name="module-waf-off"))

FILES = {
    "/index.html": 612,
    "/catalog/shoes/trail": 612,
    "/search/results.html": 612,
    "/bytes/16384": 1 << 14,
    "/bytes/1048576": 1 << 20,
}
MODULE = Module("hit")
NGINX = Nginx("hit")
HAPROXY_AND_H2O = (Haproxy("hit"), H2oFiles("hit", FILES))
OTHER_CACHES = (Varnish("hit"), *HAPROXY_AND_H2O)
CACHES = (MODULE, NGINX, *OTHER_CACHES)
H2_CACHES = (MODULE, Nginx("hit-h2"), *OTHER_CACHES)
NO_SIMD = ReducedModule("simd", "hit")
COPYING_CACHE = ReducedModule("zero_copy", "hit")
FULL_CACHE = FullModule("hit-large", objects=200_000)
LOGGING = (LoggingModule("log"), LoggingModule("log-json"))
METRICS = Module("metrics", name="module-metrics")
FILTERED = FilteredModule("shop", name="module-filtered")
REFUSING = FilteredModule("block", name="module")

TLS_MODULE = TlsModule("hit-tls")
TLS_NGINX = TlsPeer(Nginx("hit-tls"))
TLS_H2O = TlsPeer(H2oFiles("hit-tls", FILES))
TLS_CACHES = (TLS_MODULE, TLS_NGINX, TlsPeer(Haproxy("hit-tls")), TLS_H2O)
LARGE_TLS_CACHES = (
    TLS_MODULE,
    TLS_NGINX,
    KernelTlsPeer(Nginx("hit-ktls", name="nginx-ktls")),
    TlsPeer(Haproxy("hit-tls", "large")),
    TLS_H2O,
)

BARE = Wrk()
BROWSER = Wrk(request="browser.http")
LONG = Wrk(request="long.http")
LONG_FLOOR = Floor(f"request_len={len(LONG.wire())}")
JSON = JsonPost(body=orders_page(), connections=8)
CONNECT = replace(BARE, fields=("Connection: close",))
MEGABYTE = H2load(options=("--h1",), connections=4, length=1 << 20)
STREAMS = H2load(options=("--max-concurrent-streams=32",), connections=8)
BROWSER_STREAMS = replace(STREAMS, request="browser.http")
TLS = H2load(options=("--h1",), connections=16, scheme="https")
HANDSHAKES = Handshakes(connections=16)

BARE_VARIANTS = (ReducedModule("free_lists", "hit"), FULL_CACHE, *LOGGING, METRICS)

# Its rate is a share of what nginx reaches in the case of the same name.
LATENCY = Case("hit-bare", H2load(options=("--h1",)), CACHES, 3200)
PARSER_SHARES = {("hit-long", "module"), ("hit-long", "nginx")}
QUICK_RATES = ("hit-bare", "hit-h2", "proxy-bare")

CASES = (
    Case("hit-bare", BARE, (*CACHES, *FLOOR, *BARE_VARIANTS), 8000),
    Case("hit-browser", BROWSER, (*CACHES, *FLOOR, NO_SIMD, FILTERED, *LOGGING), 8000),
    Case(
        "hit-long", LONG, (MODULE, NGINX, *HAPROXY_AND_H2O, LONG_FLOOR, NO_SIMD), 5000
    ),
    # hit-bare again, but by the client of hit-10k.
    Case("hit-64", Pool(size=64), (MODULE, *FLOOR), 10_000),
    Case("hit-10k", Pool(size=10_000), (MODULE, *FLOOR), 10_000),
    Case("refused", replace(BROWSER, status=403, length=0), (REFUSING,), 8000),
    Case("hit-16k", replace(BARE, length=1 << 14), CACHES, 3000),
    Case("hit-1m", MEGABYTE, (*CACHES, COPYING_CACHE), 150),
    Case("hit-h2", STREAMS, H2_CACHES, 8000),
    Case("hit-h2-16k", replace(STREAMS, length=1 << 14), H2_CACHES, 3000),
    Case("hit-h2-1m", replace(MEGABYTE, options=()), H2_CACHES, 150),
    Case("proxy-bare", BARE, (*PROXIES, NO_LISTS), 3000, proxied=True),
    Case("proxy-browser", BROWSER, PROXIES, 3000, proxied=True),
    Case("proxy-1m", MEGABYTE, (*PROXIES, NO_SPLICE, COPYING), 100, proxied=True),
    Case("proxy-h2", STREAMS, H2_PROXIES, 4000, proxied=True),
    Case("proxy-h2-browser", BROWSER_STREAMS, H2_PROXIES, 4000, proxied=True),
    Case("waf-browser", BROWSER, (*WAF, ModSecurity(100)), 3000, proxied=True),
    Case("waf-json", JSON, (*WAF, ModSecurity(2)), 1500, proxied=True),
    Case("hit-tls", TLS, TLS_CACHES, 8000),
    Case("hit-tls-1m", replace(MEGABYTE, scheme="https"), LARGE_TLS_CACHES, 60),
    Case("tls-full", HANDSHAKES, TLS_CACHES, 300, churns=True),
    Case("tls-resumed", replace(HANDSHAKES, resume=True), TLS_CACHES, 300, churns=True),
    Case("hit-connect", CONNECT, (*CACHES, Floor("keepalive=0")), 2000, churns=True),
)
