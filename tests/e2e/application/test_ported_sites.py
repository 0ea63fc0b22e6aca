"""The sites of docs/from-*.md, read from those pages, do what the pages say.

An origin at 10.0.0.N is played on the host's port 9000 + N.
"""

import json
import re
import shutil

import pytest
from pages import Page, side

from harness import GUEST, HOST, MB, guest, tools, until
from harness.client import AUTHORITY, Http1Client, dial_tcp
from harness.farm import await_report, named, who
from harness.http2 import Http2Client
from harness.wire import Wire, head

ONE, TWO, SPARE, API = 9011, 9012, 9019, 9021
HIT = "tempesta; hit"
# The host is made a trusted proxy, so that it can speak for the site's own network.
INSIDER = {"X-Forwarded-For": "10.0.3.7"}

SCRIPT = '<?php echo "$_SERVER[REMOTE_ADDR] $_SERVER[HTTPS] ", random_int(0, 1 << 60);'


@pytest.fixture
def load(module, cleanup):
    """Loads a page's site, and returns a client of it."""

    def load(text, protocol):
        text = re.sub(
            r"10\.0\.0\.(\d+):\d+", lambda m: f"{HOST}:{9000 + int(m[1])}", text
        )
        text = re.sub(r"/etc/\S+\.(crt|key);", r"site.\1;", text)
        text = text.replace("/var/log/tempesta/", "/run/")
        text = text.replace("forum.example.org", "site.test")
        module.load(f"{text}trusted_proxies {HOST};\n")
        client = protocol(name=AUTHORITY)
        cleanup.callback(client.close)
        return client

    cleanup.callback(module.unload)
    return load


@pytest.fixture
def origins(start_origin):
    origins = {port: start_origin(port) for port in (ONE, TWO, SPARE, API)}
    for port, origin in origins.items():
        origin.serve(named(port))
    return origins


def answer_with(origins, status=200, fields=()):
    for port in ONE, TWO:
        origins[port].serve(named(port, status, fields))


def seen(origins, target):
    requests = [request for origin in origins.values() for request in origin.requests]
    return [request for request in requests if request.target == target]


def is_cached(client, target, fields=()):
    assert client.get(target, fields).status == 200
    return client.get(target, fields).values("Cache-Status") == [HIT]


@pytest.fixture
def shop(origins, load):
    [text] = Page("docs/from-nginx.md").examples("conf")
    return load(text, Http2Client)


@pytest.fixture
def news(origins, load):
    [text] = Page("docs/from-varnish.md").examples("conf")
    return load(text, Http1Client)


@pytest.fixture
def forum(origins, load):
    [diff] = Page("docs/from-tempesta-fw.md").examples("diff")
    return load(side(diff, "+"), Http2Client)


@pytest.fixture
def nginx_behind(cleanup, tmp_path):
    """The page's nginx, in the guest. Returns the folder that it serves.

    PHP runs on the host, since it would take a minute to start in the guest.
    """
    server = Page("docs/from-nginx.md").examples("nginx")[-1]
    server = server.replace("/srv/shop", str(tmp_path))
    server = server.replace("unix:/run/php/php-fpm.sock", f"{HOST}:{tools.PHP_PORT}")
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    paths = "".join(f"{kind}_temp_path /run/nginx;" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid /run/nginx.pid; events {}\n"
        f"http {{ access_log off; {paths}\n{server} }}"
    )
    shutil.copy("/etc/nginx/fastcgi.conf", tmp_path)
    cleanup.enter_context(tools.php(tmp_path))
    command = f"nginx -e stderr -c {tmp_path}/nginx.conf"
    cleanup.enter_context(tools.guest_server(8080, command))
    return tmp_path


@pytest.mark.over_tls
def test_the_shop_routes_and_limits(shop, origins, cleanup):
    plain = Wire(cleanup.enter_context(dial_tcp(GUEST, 80)))
    plain.send(head("GET /cart?id=1 HTTP/1.1", {"Host": "site.test"}))
    moved = plain.response()
    assert (moved.status, moved["Location"]) == (301, "https://site.test/cart?id=1")
    assert shop.get("/health").body == b"ok"

    assert shop.get("/")["Strict-Transport-Security"] == "max-age=15552000"
    [request] = seen(origins, "/")
    assert (request["Host"], request["X-Real-IP"]) == ("site.test", HOST)

    assert who(shop, "/api/items?page=2") == API
    assert seen(origins, "/v2/items?page=2")
    assert shop.get("/admin/orders").status == 403
    assert not is_cached(shop, "/admin/orders", INSIDER)
    assert not is_cached(shop, "/api/items")

    logins = [shop.get("/login", INSIDER).status for _ in range(11)]
    assert logins == [200] * 10 + [429]
    assert len(seen(origins, "/login")) == 10
    assert shop.open("POST", "/photos", length=20 * MB + 1).head().status == 413


@pytest.mark.over_tls
def test_the_shop_caches_and_outlives_its_servers(shop, origins):
    assert is_cached(shop, "/catalogue")
    assert not is_cached(shop, "/catalogue", {"Cookie": "cart=1"})
    assert {who(shop, f"/item/{n}") for n in range(10)} <= {ONE, TWO}

    answer_with(origins, fields={"Cache-Control": "max-age=1", "Age": 5, "ETag": '"1"'})
    stale = who(shop, "/offers")
    answer_with(origins, 503)
    assert who(shop, "/offers") == stale

    origins[ONE].stop()
    origins[TWO].stop()
    assert who(shop, "/contact") == SPARE


@pytest.mark.over_tls
def test_nginx_behind_the_shop_serves_files_and_php(nginx_behind, shop):
    (nginx_behind / "static/fonts").mkdir(parents=True)
    (nginx_behind / "static/shop.css").write_text("p { margin: 0 }")
    (nginx_behind / "who.php").write_text(SCRIPT)

    assert is_cached(shop, "/static/shop.css", {"Cookie": "cart=1"})
    assert shop.get("/static/shop.css").body == b"p { margin: 0 }"
    assert shop.get("/static/fonts")["Location"] == "/static/fonts/"

    first, second = (shop.get("/who.php").body.decode().split() for _ in range(2))
    assert first[:2] == [HOST, "on"]
    assert first != second
    assert shop.get("/absent.php").status == 404


def test_the_news_site_caches_for_readers_only(news, origins):
    answer_with(origins, fields={"X-Powered-By": "PHP"})
    assert is_cached(news, "/story?id=1&utm_source=mail", {"Cookie": "_ga=1"})
    [request] = seen(origins, "/story?id=1&utm_source=mail")
    assert "Cookie" not in request
    response = news.get("/story?id=1")
    assert response["Cache-Status"] == HIT
    assert "X-Powered-By" not in response

    member = {"Cookie": "_ga=1; session=abc"}
    assert not is_cached(news, "/story?id=1", member)
    assert [r["Cookie"] for r in seen(origins, "/story?id=1")] == [member["Cookie"]] * 2
    assert not is_cached(news, "/admin/")

    answer_with(origins, fields={"Set-Cookie": "seen=1"})
    assert not is_cached(news, "/poll")
    assert is_cached(news, "/assets/logo.svg")
    assert "Set-Cookie" not in news.get("/assets/logo.svg")


def test_the_news_site_keeps_assets_longer_and_covers_errors(news, origins):
    answer_with(origins, fields={"Age": 180, "ETag": '"1"'})
    assert is_cached(news, "/assets/site.css")
    assert not is_cached(news, "/front")
    answer_with(origins, 500)
    assert news.get("/front")["Cache-Status"].endswith("detail=stale")


def test_the_news_site_can_ignore_a_clients_no_cache(origins, load):
    [text] = Page("docs/from-varnish.md").examples("conf")
    edits = "req_hdr_set Cookie; req_hdr_set Cache-Control; req_hdr_set Pragma;"
    news = load(text.replace("req_hdr_set Cookie;", edits), Http1Client)
    assert is_cached(news, "/", {"Cache-Control": "no-cache", "Pragma": "no-cache"})


def test_the_news_site_is_purged_by_its_editors(news):
    assert is_cached(news, "/story")
    assert news.request("PURGE", "/story").status == 403
    assert news.get("/story")["Cache-Status"] == HIT
    assert news.request("PURGE", "/story", INSIDER).status == 200
    assert "fwd=uri-miss" in news.get("/story")["Cache-Status"]


def test_the_news_site_leaves_out_a_server_that_fails_its_probe(news, origins):
    assert {who(news, "/admin") for _ in range(8)} == {ONE, TWO}
    origins[ONE].serve(named(ONE, 500))
    await_report(ONE, "HTTP availability", 0, "cms")
    assert seen(origins, "/ping")
    assert {who(news, "/admin") for _ in range(8)} == {TWO}


@pytest.mark.over_tls
def test_the_forum(forum, origins):
    first = forum.get("/")
    assert first["X-Frame-Options"] == "DENY"
    session = {"Cookie": first["Set-Cookie"].partition(";")[0]}
    assert {who(forum, "/", session) for _ in range(8)} == {int(first.body)}

    assert is_cached(forum, "/styles/main.css", session)
    assert not is_cached(forum, "/topic/1", session)
    assert forum.request("PURGE", "/styles/main.css").status == 403
    assert forum.request("PURGE", "/styles/main.css", INSIDER).status == 200

    assert forum.get("/install/index.php").status == 403
    assert forum.request("DELETE", "/topic/1").status == 405
    assert forum.get("/", {"X-HTTP-Method-Override": "POST"}).status == 403

    origins[int(first.body)].stop()
    assert who(forum, "/", session) == ONE + TWO - int(first.body)

    def logged():
        return "/install/index.php" in (log := guest.read("/run/access.log")) and log

    assert all(map(json.loads, until(logged, "the log is written").splitlines()))
