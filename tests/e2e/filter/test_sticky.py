"""The sticky cookie and the JavaScript challenge, under the shipped limits."""

import hmac
import ipaddress
import os
import re
from pathlib import Path

import pytest

from harness import GUEST6, HOST, HOST6, config, guest, http1_only, ok, until
from harness.tools import chromium

LIMITS = Path(__file__).parents[3] / "etc/limits.conf"
PAGES = Path(__file__).parent / "pages"
SECRET = "kept between us"
HTML = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
BRIEF = "js_challenge delay_min=100 delay_range=50"
HOUR = 3_600_000

VHOSTS = {
    "plain": "",
    "options": "cookie_options Domain=a.test Path=/a Max-Age=5 Secure HttpOnly;",
    "rekeyed": "secret another; sess_lifetime 0;",
    "older": 'cookie name=old path=/p options="SameSite=Lax; Secure" timeout=3;',
    "enforce": "cookie enforce;",
    "misses": "cookie enforce max_misses=2;",
    "slow": "cookie; js_challenge delay_min=60000 delay_range=1000;",
    "browser": f"cookie; {BRIEF} delay_limit=9;",
    "dialect": f"cookie name=own; {BRIEF} resp_code=200 {PAGES}/dialect.html;",
    # Without TLS a browser does not keep a Secure cookie.
    "refusing": f"cookie; cookie_options Secure; {BRIEF} {PAGES}/watched.html;",
    "losing": f"cookie; {BRIEF} {PAGES}/watched.html;",
}
SITES = f"""
    listen [::]:81 proto=http,h2c;
    !include {LIMITS}
    whitelist_mark 7;
    cache_fulfill prefix /cached;
    srv_group g {{ server {HOST}:9000; }}
    vhost above.test {{ proxy_pass g; }}
    sticky {{ cookie name=replaced enforce; cookie_options Secure; }}
    sticky {{ cookie name=top; secret "{SECRET}"; sess_lifetime 1h; }}
    vhost site.test {{ proxy_pass g; }}
""" + "".join(
    f"vhost {name}.test {{ proxy_pass g; sticky {{ {lines} }} }}\n"
    for name, lines in VHOSTS.items()
)
pytestmark = config(SITES)


@pytest.fixture
def visit(monkeypatch):
    """Sets the Host of the requests that follow."""

    def visit(name):
        for module in "client", "http2":
            monkeypatch.setattr(f"harness.{module}.AUTHORITY", f"{name}.test")

    return visit


@pytest.fixture
def now(client, origin):
    """The guest's time, in ms, from a cookie."""
    origin.serve(ok)
    issued = time_of(client.get()["Set-Cookie"])
    origin.requests.clear()
    return issued


def sign(issued, address=HOST, agent="", secret=SECRET, challenged=False):
    ip = ipaddress.ip_address(address if ":" in address else f"::ffff:{address}")
    time = issued.to_bytes(8, "big")
    text = ip.packed + agent.encode() + time + bytes([challenged])
    return time.hex() + hmac.new(secret.encode(), text, "sha1").hexdigest()


def time_of(cookie):
    return int(cookie.partition("=")[2][:16], 16)


def returned(response):
    return {"Cookie": response["Set-Cookie"].partition(";")[0]}


def showing(value):
    return {"Cookie": f"__tfw={value}"}


def refusals():
    lines = guest.read("/proc/tempesta/refusals").splitlines()
    rows = [line.partition(":") for line in lines]
    return {label.strip(): value.strip() for label, _, value in rows}


def test_a_cookie_is_issued_once(client, origin):
    origin.serve(ok)
    agent = {"User-Agent": "Agent/1.0"}
    first = client.get("/", agent)
    issued = time_of(first["Set-Cookie"])

    assert first.body == b"ok"
    assert abs(issued / 1000 - int(guest.sh("date +%s"))) < 60
    value = sign(issued, agent="Agent/1.0")
    assert first["Set-Cookie"] == f"top={value}; Path=/; Max-Age=3600"
    assert "Set-Cookie" not in client.get("/", agent | returned(first))


def test_a_cookie_is_for_one_address(proxy, connect, origin):
    origin.serve(ok)
    response = connect(address=GUEST6, port=81).get()
    value = sign(time_of(response["Set-Cookie"]), HOST6)
    assert returned(response) == {"Cookie": f"top={value}"}
    assert "Set-Cookie" in connect().get("/", returned(response))


def test_inheritance_options_and_older_spellings(client, origin, visit):
    origin.serve(ok)
    cookies = {
        "plain": "top={}; Path=/; Max-Age=3600",
        "options": "top={}; Domain=a.test; Path=/a; Max-Age=5; Secure; HttpOnly",
        "rekeyed": "top={}; Path=/; Max-Age=4294967295",
        "older": "old={}; Path=/p; SameSite=Lax; Secure; Max-Age=3600",
    }
    for name, wanted in cookies.items():
        visit(name)
        cookie = client.get()["Set-Cookie"]
        secret = "another" if name == "rekeyed" else SECRET
        assert cookie == wanted.format(sign(time_of(cookie), secret=secret))
    visit("above")
    assert "Set-Cookie" not in client.get()


def test_a_cookie_is_never_shared(client, origin, protocol):
    fields = {
        "Cache-Control": "public, max-age=600, s-maxage=900",
        "CDN-Cache-Control": "max-age=900",
    }
    origin.serve(lambda e: e.respond(fields=fields, body=b"page"))
    target = f"/cached/{protocol.version}"
    for agent in "miss", "hit":
        response = client.get(target, {"User-Agent": agent})
        assert sign(time_of(response["Set-Cookie"]), agent=agent) in str(response)
        assert response["Cache-Control"] == "private, max-age=600"
        assert "CDN-Cache-Control" not in response

    known = client.get(target, {"User-Agent": "hit"} | returned(response))
    assert "Set-Cookie" not in known
    assert {name: known[name] for name in fields} == fields
    assert (known.body, len(origin.requests)) == (b"page", 1)


def test_enforce_redirects_to_the_same_url(client, origin, visit):
    origin.serve(ok)
    visit("enforce")
    for method, status in ("GET", 302), ("HEAD", 302), ("POST", 307):
        response = client.request(method, "/a/b?c=%2F&d")
        assert (response.status, response["Location"]) == (status, "/a/b?c=%2F&d")
        assert response["Cache-Control"] == "private, no-store"
    assert client.request("OPTIONS", "*").status == 403
    assert not origin.requests
    assert client.get("/a/b?c=%2F&d", returned(response)).body == b"ok"


def test_a_redirect_stays_on_the_site(client, dial, visit):
    visit("enforce")
    for target in "//evil.test/", "/\\evil.test", "///evil.test", "//":
        assert client.get(target)["Location"] == f"/.{target}"

    for target, host, location in (
        ("http://enforce.test//evil.test", "evil.test", "/.//evil.test"),
        ("http://enforce.test?@evil.test", "evil.test", "/?@evil.test"),
        ("/a", "ENFORCE.test.:444", "/a"),
    ):
        wire = dial()
        wire.send(f"GET {target} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
        assert wire.response_head("GET")["Location"] == location


def test_which_cookies_pass(client, now, visit):
    visit("enforce")
    good = sign(now)
    for value, status in (
        (good, 200),
        (f"stale; a=b; __tfw={good}; c", 200),
        (sign(now - HOUR + 120_000), 200),
        (sign(now - HOUR), 302),
        (sign(now + 29_000), 200),
        (sign(now + 150_000), 302),
        (sign(now, secret="another"), 302),
        (sign(now, agent="another"), 302),
        (sign(now - 1)[:16] + good[16:], 302),
        (good[:-1], 302),
        (good + "0", 302),
    ):
        assert client.get("/", showing(value)).status == status, value


def test_max_misses(client, connect, now, visit):
    visit("misses")
    streams = [client.send("GET", "/") for _ in range(6)]
    statuses = [stream.response().status for stream in streams]
    assert statuses[:2] == [302, 302]
    assert 403 in statuses
    assert refusals()["sticky"] != "0"
    assert client.get("/", showing(sign(now))).status == 200
    assert connect().get().status == 302


def test_a_burst_of_misses_is_no_attack_by_default(client, now, visit):
    visit("enforce")
    before = refusals()
    for fields in {}, showing(sign(now - HOUR)):
        streams = [client.send("GET", f"/{n}.png", fields) for n in range(60)]
        assert {stream.response().status for stream in streams} == {302}
    assert refusals() == before


def test_only_a_page_is_challenged(client, origin, visit):
    visit("slow")
    page = client.get("/", HTML)
    assert (page.status, page["Cache-Control"]) == (503, "no-store")
    assert page["Content-Type"].startswith("text/html")
    assert "Set-Cookie" not in page
    for accept in "*/*", "image/png", "text/html;q=0", "text/htmlx":
        assert client.get("/", {"Accept": accept}).status == 403
    assert client.request("POST", "/", HTML).status == 403
    assert not origin.requests


def test_the_challenge_takes_its_time(client, now, visit):
    visit("slow")
    value = re.search(r"__tfw=(\w+)", client.get("/", HTML).body.decode())[1]
    assert value == sign(int(value[:16], 16), challenged=True)
    for shown, status in (
        (value, 503),
        (sign(now - 61_000, challenged=True), 200),
        (sign(now - 61_000), 503),  # as a vhost with no challenge gives away
    ):
        assert client.get("/", HTML | showing(shown)).status == status


def test_a_page_from_a_file(client, origin, visit):
    visit("dialect")
    page = client.get("/", HTML)
    assert page.status == 200
    assert b'var key = "own", least = 100, spread = 50;' in page.body
    issued = time_of(page["Set-Cookie"])

    def is_still_challenged_after_the_delay():
        again = client.get("/", HTML | returned(page))
        assert again.body.startswith(b"<!DOCTYPE html>")
        return time_of(again["Set-Cookie"]) > issued + 150

    origin.serve(ok)
    until(is_still_challenged_after_the_delay, "the delay has passed")
    assert not origin.requests


def test_curl_follows_the_redirect_but_fails_the_challenge(curl, origin, tmp_path):
    def status(name, *options):
        options += ("-H", f"Host: {name}.test", "-o", os.devnull)
        return curl("/", *options, "-w", "%{http_code}").stdout

    origin.serve(ok)
    jar = ("-b", tmp_path / "jar", "-c", tmp_path / "jar")
    assert status("browser") == b"403"
    for options in (), jar, jar:
        assert status("browser", "-H", "Accept: text/html", *options) == b"503"
    assert not origin.requests
    assert [status("enforce", *jar) for _ in range(2)] == [b"302", b"200"]


@http1_only
def test_whitelist_mark_skips_it_all(protocol, proxy, origin):
    def head(mark):
        return guest.sh(f"""perl -e '
            socket(my $s, 2, 1, 0);
            setsockopt($s, 1, 36, {mark}) or die;
            connect($s, pack("SnC4x8", 2, 80, 127, 0, 0, 1)) or die;
            syswrite($s, "GET / HTTP/1.1\\r\\nHost: enforce.test\\r\\n\\r\\n");
            sysread($s, $_, 999);
            print'""")

    origin.serve(ok)
    guest.sh("echo 1 >/proc/sys/net/ipv4/tcp_fwmark_accept")
    try:
        listed, other = head(7), head(8)
    finally:
        guest.sh("echo 0 >/proc/sys/net/ipv4/tcp_fwmark_accept")
    assert (listed[9:12], "Set-Cookie" in listed) == ("200", False)
    assert (other[9:12], "Set-Cookie" in other) == ("302", True)


def seen(origin, prefix):
    return [r.target for r in origin.requests if r.target.startswith(prefix)]


def test_chromium_passes_and_loads_50_assets(proxy, origin, tmp_path):
    page = (
        '<!DOCTYPE html><link rel="icon" href="data:,"><script>var n = 0</script>'
        + "".join(f'<script src="/asset/{n}.js"></script>' for n in range(50))
        + '<script>onload = () => fetch("/loaded/" + n)</script>'
    )

    def site(exchange):
        is_page = exchange.request.target == "/"
        kind, body = ("text/html", page) if is_page else ("text/javascript", "n++")
        exchange.respond(fields={"Content-Type": kind}, body=body.encode())

    origin.serve(site)
    before = refusals()
    with chromium("http://browser.test/", tmp_path):
        assert until(lambda: seen(origin, "/loaded"), "it loads") == ["/loaded/50"]
    assert len(seen(origin, "/asset")) == 50
    assert all(request["Cookie"].startswith("__tfw=") for request in origin.requests)
    assert refusals() == before


def test_chromium_passes_a_dialect_page_and_never_loops(proxy, origin, tmp_path):
    """Each step ends at the origin, which sends the browser on to the next."""
    steps = iter(["http://refusing.test/step", "http://losing.test/step"])

    def site(exchange):
        if exchange.request.target.startswith("/step") and (url := next(steps, None)):
            exchange.respond(302, {"Location": url})
        else:
            ok(exchange)

    origin.serve(site)
    with chromium("http://dialect.test/step", tmp_path):
        until(lambda: len(seen(origin, "/step")) == 3, "it has made every step")
    assert seen(origin, "/step") == ["/step", "/step?loads=1", "/step?loads=6"]


@config(f"filter_mode log; {SITES}")
def test_log_only_mode_lets_everything_pass(proxy, client, origin, visit):
    origin.serve(ok)
    with proxy.log() as log:
        for name in "enforce", "misses", "slow":
            visit(name)
            responses = [client.get("/", fields) for fields in (HTML, {}, {}, {})]
            assert [response.body for response in responses] == [b"ok"] * 4
            assert ("Set-Cookie" in responses[0]) == (name != "slow")
    for reason in "sticky", "js_challenge":
        assert re.search(f"would be refused: {reason} at .*: no cookie", "\n".join(log))


@http1_only
@pytest.mark.parametrize("keyed", [True, False])
def test_only_a_secret_outlives_the_module(module, connect, origin, keyed):
    origin.serve(ok)
    secret = f'secret "{SECRET}";' if keyed else ""
    text = f"listen 80; server {HOST}:9000; sticky {{ cookie enforce; {secret} }}"
    with module.log() as log:
        module.load(text)
        client = connect()
        cookie = returned(client.get())
        assert client.get("/", cookie).status == 200
        module.load(text)
        assert connect().get("/", cookie).status == (200 if keyed else 302)
    assert log
    assert SECRET not in "\n".join(log)
