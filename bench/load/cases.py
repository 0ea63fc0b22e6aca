"""The benchmark's table: which work is given to which servers."""

from dataclasses import dataclass, replace

from clients import Client, H2load, Wrk
from servers import Floor, H2o, Haproxy, Module, Nginx, Server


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


FLOOR = (Floor(),)
PROXIES = (Module("proxy"), Nginx("proxy"), Haproxy("proxy"), H2o("proxy"))
NO_SPLICE = Haproxy("proxy", "copy", name="haproxy-copy")
H2_PROXIES = (Module("proxy"), Nginx("proxy-h2"), Haproxy("proxy"), H2o("proxy"))

BARE = Wrk()
BROWSER = Wrk(request="browser.http")
CONNECT = replace(BARE, fields=("Connection: close",))
MEGABYTE = H2load(options=("--h1",), connections=4, length=1 << 20)
STREAMS = H2load(options=("--max-concurrent-streams=32",), connections=8)
BROWSER_STREAMS = replace(STREAMS, request="browser.http")

CASES = (
    Case("floor-bare", BARE, FLOOR, 15000),
    Case("floor-browser", BROWSER, FLOOR, 15000),
    Case("proxy-bare", BARE, PROXIES, 3000, proxied=True),
    Case("proxy-browser", BROWSER, PROXIES, 3000, proxied=True),
    Case("proxy-1m", MEGABYTE, (*PROXIES, NO_SPLICE), 100, proxied=True),
    Case("proxy-h2", STREAMS, H2_PROXIES, 4000, proxied=True),
    Case("proxy-h2-browser", BROWSER_STREAMS, H2_PROXIES, 4000, proxied=True),
    # Last, or later cases would pay for its TIME_WAIT sockets as they expire.
    Case("floor-connect", CONNECT, (Floor("keepalive=0"),), 2000),
)
