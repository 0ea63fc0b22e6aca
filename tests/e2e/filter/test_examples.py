"""Three whole sites as a Tempesta FW user would write them, in cleartext."""

import pytest

from cache.kit import ask
from harness import HOST, config, until

WEB, SPARE, API = (f"server {HOST}:{port};" for port in (9000, 9001, 9002))

CACHE = f"""
server {HOST}:9000 conns_n=16;
cache 2; cache_methods GET HEAD; cache_ttl 300;
cache_bypass prefix "/api/" "/login";
cache_fulfill * *;
"""

SITES = f"""
block_action attack reply;
frang_limits {{
    request_rate 300; request_burst 80; concurrent_tcp_connections 128;
    client_header_timeout 15; client_body_timeout 30;
    http_methods get head post options;
}}
srv_group web   {{ {WEB} }}
srv_group spare {{ {SPARE} }}
srv_group api   {{ {API} }}
vhost www {{
    proxy_pass web backup=spare;
    resp_hdr_set Strict-Transport-Security "max-age=15552000";
    location prefix "/assets/" {{ proxy_pass web; cache_fulfill * *; }}
}}
vhost rest {{
    proxy_pass api;
    frang_limits {{
        http_methods get post put patch delete options;
        http_ct_vals "application/json";
    }}
}}
http_chain site {{
    uri == "/.git*" -> block; uri == "/old-shop/*" -> 302 = "/shop/"; -> www;
}}
http_chain {{
    hdr User-Agent == "sqlmap*" -> block;
    host == "example.org"       -> 301 = https://www.$host$request_uri;
    host == "api.example.org"   -> rest;
    host == "www.example.org"   -> site;
    -> block;
}}
"""

BLOG = f"""
cache_size 1G; cache_ttl 600;
cache_purge; cache_purge_acl 127.0.0.1 {HOST}/24;
frang_limits {{
    http_methods get head post put delete options purge; http_body_len 134217728;
}}
srv_group php {{ {WEB} }}
vhost blog.example.net {{
    proxy_pass php;
    req_hdr_set X-Forwarded-Proto "https";
    sticky {{
        cookie name=__lb; cookie_options Secure HttpOnly SameSite=Lax;
        secret "replace-this-key"; sess_lifetime 7200;
    }}
    cache_resp_hdr_del set-cookie;
    cache_use_stale 502 503 504;
    cache_bypass prefix "/wp-admin" "/wp-login.php" "/wp-json/" "/wp-cron.php";
    cache_fulfill * *;
}}
http_chain {{
    uri == "/xmlrpc.php*" -> block;
    cookie "wordpress_logged_in_*" == "*" -> cache_disable;
    uri == "/wp-content/*" -> cache_ttl = 86400;
    -> blog.example.net;
}}
"""


@pytest.fixture
def page(request, client):
    """A path of this test's own, since both versions meet the same cache."""
    return f"/{request.node.callspec.id}"


def named(name, fields=()):
    return lambda exchange: exchange.respond(200, fields, name.encode())


def is_hit(response):
    return response["Cache-Status"] == "tempesta; hit"


@config(servers=CACHE)
def test_a_cache_in_front_of_one_server(client, origin, page):
    origin.serve(named("web"))
    for target, cached in (page, True), (f"/api{page}", False), ("/login", False):
        assert not is_hit(client.get(target))
        assert is_hit(client.get(target)) == cached


@config(servers=SITES)
def test_several_vhosts(client, start_origin, page):
    web, spare, api = map(start_origin, (9000, 9001, 9002))
    web.serve(named("web", {"Cache-Control": "max-age=60"}))
    spare.serve(named("spare"))
    api.serve(named("api"))

    def www(target, method="GET", fields=()):
        return ask(client, "www.example.org", target, fields, method)

    # The run over the other version may just have left it shunned.
    until(lambda: www("/").body == b"web", "the first group answers")
    home = www("/")
    assert home["Strict-Transport-Security"] == "max-age=15552000"
    assert [is_hit(www(f"/assets{page}")) for _ in range(2)] == [False, True]
    assert www("/.git/config").status == 403
    assert www("/", "DELETE").status == 405
    assert www("/", fields={"User-Agent": "sqlmap/1.8"}).status == 403
    moved = www("/old-shop/shoes")
    assert (moved.status, moved["Location"]) == (302, "/shop/")
    bare = ask(client, "example.org", "/a?b=c")
    assert (bare.status, bare["Location"]) == (301, "https://www.example.org/a?b=c")
    assert ask(client, "other.example", "/").status == 403

    assert ask(client, "api.example.org", "/1", (), "DELETE").body == b"api"
    for kind, status in ("application/json", 200), ("text/plain", 403):
        fields = {"Content-Type": kind}
        assert ask(client, "api.example.org", "/", fields, "POST").status == status

    web.stop()
    assert www("/").body == b"spare"


@config(servers=BLOG)
def test_a_blog(client, origin, page):
    origin.serve(named("php", {"Set-Cookie": "php=1"}))
    first, second = client.get(page), client.get(page)
    assert origin.requests[0]["X-Forwarded-Proto"] == "https"
    assert "php=1" in first.values("Set-Cookie")
    assert is_hit(second)
    assert second["Set-Cookie"].startswith("__lb=")
    options = set(second["Set-Cookie"].split("; "))
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= options

    assert not is_hit(client.get(page, {"Cookie": "wordpress_logged_in_abc=1"}))
    assert not any(is_hit(client.get("/wp-admin/")) for _ in range(2))
    assert client.get("/xmlrpc.php").status == 403
    assert client.request("PURGE", page).status == 200
    assert not is_hit(client.get(page))
