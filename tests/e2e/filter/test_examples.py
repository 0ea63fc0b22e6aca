"""Three whole sites as a Tempesta FW user would write them."""

import pytest

from cache.kit import ask
from harness import HOST, HOST6, config, until
from harness.certificates import pair
from harness.farm import report

CACHE = f"""
server {HOST}:9000 conns_n=16;
cache 2; cache_methods GET HEAD; cache_ttl 300;
cache_bypass prefix "/api/" "/login";
cache_fulfill * *;
"""

SITES = f"""
listen 443 proto=h2,https;
block_action attack reply;
frang_limits {{
    request_rate 300; request_burst 80; concurrent_tcp_connections 128;
    client_header_timeout 15; client_body_timeout 30;
    http_methods get head post options;
}}
health_check ping {{
    request "GET /ping HTTP/1.0\\r\\n\\r\\n"; request_url "/ping";
    resp_code 200 204; timeout 5;
}}
server_failover_http 5* 20 10;
srv_group web {{
    server {HOST}:9000 weight=70; server {HOST}:9003 weight=30; health ping;
}}
srv_group spare {{ server {HOST}:9001; }}
srv_group api {{
    sched ratio dynamic percentile 95; server {HOST}:9002; server [{HOST6}]:9002;
}}
{pair("example")}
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
listen 443 proto=h2,https;
cache_size 1G; cache_ttl 600;
cache_purge; cache_purge_acl 127.0.0.1 {HOST}/24;
frang_limits {{
    http_methods get head post put delete options purge; http_body_len 134217728;
}}
srv_group php {{ server {HOST}:9000; server {HOST}:9001; }}
vhost blog.example.net {{
    {pair("blog")}
    proxy_pass php;
    req_hdr_set X-Forwarded-Proto "https";
    sticky {{
        cookie name=__lb; cookie_options Secure HttpOnly SameSite=Lax;
        secret "replace-this-key"; sess_lifetime 7200; sticky_sessions allow_failover;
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


@pytest.fixture(scope="module", autouse=True)
def certificates(authority):
    authority.issue("example", "example.org", "*.example.org")
    authority.issue("blog", "blog.example.net")


@pytest.fixture
def page(request, protocol):
    """A path of this test's own, since both versions meet the same cache."""
    return f"/{request.node.callspec.id}"


def named(name, fields=()):
    return lambda exchange: exchange.respond(200, fields, name.encode())


def pinged(origin):
    return any(request.target == "/ping" for request in origin.requests)


def is_hit(response):
    return response["Cache-Status"] == "tempesta; hit"


@config(servers=CACHE)
def test_a_cache_in_front_of_one_server(client, origin, page):
    origin.serve(named("web"))
    for target, cached in (page, True), (f"/api{page}", False), ("/login", False):
        assert not is_hit(client.get(target))
        assert is_hit(client.get(target)) == cached


@pytest.mark.over_tls
@config(servers=SITES)
def test_several_vhosts(start_origin, proxy, connect, cleanup, page):
    # No later test's origin is to get a health check.
    cleanup.callback(proxy.unload)
    web, spare, api, lesser = map(start_origin, (9000, 9001, 9002, 9003))
    start_origin(9002, HOST6).serve(named("api"))
    lesser.serve(named("lesser", {"Cache-Control": "max-age=60"}))
    web.serve(named("web", {"Cache-Control": "max-age=60"}))
    spare.serve(named("spare"))
    api.serve(named("api"))

    def www(target, method="GET", fields=()):
        return ask(client, "www.example.org", target, fields, method)

    def is_up(port):
        return report(port, "web")["State"] == "up"

    until(lambda: pinged(web) and pinged(lesser), "both are checked")
    until(lambda: is_up(9000) and is_up(9003), "both have passed")
    client = connect(name="www.example.org")
    assert 12 <= [www("/").body for _ in range(20)].count(b"web") <= 16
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
    assert ask(client, "other.example.org", "/").status == 403

    assert ask(client, "api.example.org", "/1", (), "DELETE").body == b"api"
    for kind, status in ("application/json", 200), ("text/plain", 403):
        fields = {"Content-Type": kind}
        assert ask(client, "api.example.org", "/", fields, "POST").status == status

    web.stop()
    lesser.stop()
    assert www("/").body == b"spare"
    assert ask(client, "other.example", "/").status == 421


@pytest.mark.over_tls
@config(servers=BLOG)
def test_a_blog(proxy, connect, start_origin, cleanup, page):
    # The run over the other version is not to find a server shunned.
    cleanup.callback(proxy.unload)
    origins = {f"php{port}": start_origin(port) for port in (9000, 9001)}
    for name, origin in origins.items():
        origin.serve(named(name, {"Set-Cookie": "php=1"}))
    client = connect(name="blog.example.net")

    def blog(target, fields=(), method="GET"):
        return ask(client, "blog.example.net", target, fields, method)

    first, second = blog(page), blog(page)
    assert origins[first.body.decode()].requests[0]["X-Forwarded-Proto"] == "https"
    assert "php=1" in first.values("Set-Cookie")
    assert is_hit(second)
    assert second["Set-Cookie"].startswith("__lb=")
    options = set(second["Set-Cookie"].split("; "))
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= options

    assert not is_hit(blog(page, {"Cookie": "wordpress_logged_in_abc=1"}))
    assert not any(is_hit(blog("/wp-admin/")) for _ in range(2))
    assert blog("/xmlrpc.php").status == 403
    assert blog(page, method="PURGE").status == 200
    assert not is_hit(blog(page))

    login = blog("/wp-login.php")
    [cookie] = [v for v in login.values("Set-Cookie") if v.startswith("__lb=")]
    session = {"Cookie": cookie.partition(";")[0]}
    assert {blog("/wp-admin/", session).body for _ in range(4)} == {login.body}
    origins.pop(login.body.decode()).stop()
    assert blog("/wp-admin/", session).body.decode() in origins
