"""http_chain, regular expressions in locations, and backup groups."""

import pytest

from cache.kit import ask, how, unique
from harness import GUEST6, HOST, HOST6, config, until

PORTS = {"default": 9000, "one": 9001, "two": 9002}
GROUPS = "".join(
    f"srv_group {name} {{ server {HOST}:{port}; }}\n" for name, port in PORTS.items()
)

pytestmark = config(
    "listen 81 proto=http,h2c; listen [::]:80 proto=http,h2c;",
    servers=rf"""{GROUPS}
srv_group down {{ server {HOST}:9003; server {HOST}:9004; }}
vhost one {{ proxy_pass one; }}
vhost two {{ proxy_pass two; }}
vhost patterns {{
    proxy_pass default;
    location ~ "/^/item/\d+$/" {{ proxy_pass one; }}
    location regex "/[?&]debug/i" {{ proxy_pass two; }}
    cache_bypass ~ "/private/";
    cache_fulfill regex "/^[^?]*\.css$/";
}}
vhost cached {{ proxy_pass default; cache_fulfill * *; }}
vhost spare {{
    proxy_pass down backup=two;
    cache_fulfill prefix /cached;
    location prefix /up {{ proxy_pass one backup=two; }}
    location prefix /alone {{ proxy_pass down; }}
}}

http_chain marked {{ uri == "*" -> two; mark == 7 -> one; }}
http_chain nowhere {{ uri == /somewhere -> one; }}
http_chain cached {{
    uri == "*/long/*" -> cache_ttl = 1h;
    cookie "logged_in_*" == "*" -> cache_disable;
    uri == "*.png" -> cache_disable = 0;
    uri == "*.old" -> $cache = 0;
    -> cached;
}}
http_chain negated {{ hdr X-Key != "open*" -> block; query v != 2 -> two; -> one; }}
http_chain by_scheme {{ scheme == https -> two; scheme == http -> one; }}
http_chain by_client {{ client == "10.0.0.0/8 {HOST6}/127" -> one; -> two; }}
http_chain {{
    uri == "/admin*" -> block;
    uri == /exact -> one;
    uri == "*.php" -> one;
    uri == "*/inside/*" -> one;
    uri == "/star\*" -> one;
    uri == "/find?all*" -> one;
    uri ~ "/^/re/[a-c]+\?x=1$/" -> one;
    host == Named.test -> one;
    host == "*.wild.test" -> one;
    host == port.test:8080 -> one;
    host ~ "/^node\d\.test$/" -> one;
    hdr X-Tool == "scan*" -> one;
    hdr X-Present == "*" -> one;
    hdr Host == "field.test" -> one;
    hdr User-Agent ~ "/bot[0-9]/i" -> one;
    cookie group == Beta -> one;
    query "a b" == "c&d" -> one;
    query id ~ "/[^0-9]/" -> one;
    method == delete -> one;
    port == 81 -> one;

    host == patterns.test -> patterns;
    host == spare.test -> spare;
    host == cached.test -> cached;
    host == negated.test -> negated;
    host == nowhere.test -> nowhere;
    host == scheme.test -> by_scheme;
    host == client.test -> by_client;
    uri == /mark/set -> mark = 7;
    uri == "/mark/*" -> marked;

    host == moved.test -> 301 = https://www.$host$request_uri;
    host == local.test -> 302 = $request_uri;
    uri == /303 -> 303 = /a;
    uri == /307 -> 307 = /b;
    uri == /308 -> 308 = "/c?d=$e";
    uri == /health -> respond = 200 "alive";
    uri == /json -> respond = 503 "{{}}" type=application/json;
    uri == /gone -> respond = 410;
    -> default;
}}
""",
)


@pytest.fixture
def goes(client, start_origin):
    """Says which group answers a request, or else the status."""
    for name, port in PORTS.items():

        def answer(exchange, name=name):
            fresh = (
                {}
                if "/long/" in exchange.request.target
                else {"Cache-Control": "max-age=99"}
            )
            exchange.respond(200, fresh, name.encode())

        start_origin(port).serve(answer)

    def goes(target="/", fields=(), host="site.test", method="GET", by=client):
        response = ask(by, host, target, fields, method)
        return response.body.decode() if response.status == 200 else response.status

    return goes


def test_uri(goes):
    for inside, outside in [
        ("/EXACT?x", "/exact/"),
        ("/a.php?x", "/a?x=.php"),
        ("/a/inside/b", "/a/inside"),
        ("/star*", "/stars"),
        ("/find?all=1", "/find?al"),
        ("//re/%61bc?x=1", "/re/ABC?x=1"),
    ]:
        assert (goes(inside), goes(outside)) == ("one", "default"), inside


def test_host(goes):
    for inside, outside in [
        ("named.TEST.:81", "named.tests"),
        ("a.wild.test", "wild.test"),
        ("port.test.:08080", "port.test"),
        ("NODE1.test:80", "node12.test"),
        ("field.test", "field.test:80"),
    ]:
        assert (goes(host=inside), goes(host=outside)) == ("one", "default"), inside


def test_fields_and_cookies(goes):
    for inside, outside in [
        ([("X-Tool", "a"), ("X-Tool", "SCANNER")], {"X-Tool": "a scanner"}),
        ({"X-Present": ""}, {"X-Presents": "1"}),
        ({"User-Agent": "A Bot7"}, {"User-Agent": "A Bot"}),
        ([("Cookie", "a=1"), ("Cookie", "b=2; group=Beta")], {"Cookie": "group=beta"}),
    ]:
        assert (goes("/", inside), goes("/", outside)) == ("one", "default"), inside


def test_query(goes):
    assert goes("/?a+b=1&%61%20b=c%26d") == goes("/?id=1&id=%27") == "one"
    assert goes("/?a+b=c&d") == goes("/?id=%31&uid=x") == "default"


def test_method_port_scheme_and_client(goes, connect):
    assert (goes(method="DELETE"), goes(method="OPTIONS")) == ("one", "default")
    assert goes(by=connect(port=81)) == "one"
    assert goes(host="scheme.test") == "one"
    assert goes(host="client.test", by=connect(address=GUEST6)) == "one"
    assert goes(host="client.test") == "two"


def test_negation(goes):
    key = {"X-Key": "open up"}
    assert goes("/?v=2", key, "negated.test") == "one"
    assert goes("/?v=3", key, "negated.test") == goes("/", key, "negated.test") == "two"
    assert goes("/", {"X-Key": "shut"}, "negated.test") == 403
    assert goes("/", (), "negated.test") == 403


def test_block_sees_every_spelling(proxy, goes):
    with proxy.log() as log:
        for target in ("/admin", "/a/../admin", "//admin", "/%61dmin/x"):
            assert goes(target) == 403
    assert any("rule at " in line and '"/a/../admin"' in line for line in log), log
    assert goes("/admi") == "default"


def test_a_jump_never_returns(goes):
    assert goes("/somewhere", host="nowhere.test") == "one"
    assert goes("/else", host="nowhere.test") == 403


def test_later_chains_test_the_mark_first(goes):
    assert (goes("/mark/set"), goes("/mark/unset")) == ("one", "two")


def test_redirects(client):
    for host, target, status, location in [
        ("moved.test:80", "/a%20b?c", 301, "https://www.moved.test/a%20b?c"),
        ("local.test", "//other.test/", 302, "/other.test/"),
        ("local.test", "/\\other.test/", 302, "/%5Cother.test/"),
        ("site.test", "/303", 303, "/a"),
        ("site.test", "/307", 307, "/b"),
        ("site.test", "/308", 308, "/c?d=$e"),
    ]:
        response = ask(client, host, target)
        assert (response.status, response["Location"]) == (status, location)
    assert ask(client, "local.test", "/" + "a" * 16383).status == 302
    assert ask(client, "local.test", "/" + "a" * 16384).status == 414


def test_fixed_responses(client):
    def answer(target, method="GET"):
        response = client.request(method, target)
        return response.status, response.values("Content-Type"), response.body

    assert answer("/health", "HEAD") == (200, ["text/plain; charset=utf-8"], b"")
    assert answer("/health") == (200, ["text/plain; charset=utf-8"], b"alive")
    assert answer("/json") == (503, ["application/json"], b"{}")
    assert answer("/gone") == (410, [], b"")


def is_cached(client, host, at, fields=()):
    target = unique(at)
    ask(client, host, target, fields)
    return how(ask(client, host, target, fields)) == "hit"


def test_cache_actions(client, goes):
    user = {"Cookie": "logged_in_5=yes"}
    assert is_cached(client, "cached.test", "/{}")
    assert not is_cached(client, "cached.test", "/{}", user)
    assert is_cached(client, "cached.test", "/{}.png", user)
    assert not is_cached(client, "cached.test", "/{}.old")
    # The origin gives no lifetime to either of these.
    assert is_cached(client, "cached.test", "/long/{}")
    assert not is_cached(client, "cached.test", "/{}?/long/")


def test_regular_expressions_in_locations_and_cache_patterns(client, goes):
    assert goes("/item/12", host="patterns.test") == "one"
    assert goes("/item/12x", host="patterns.test") == "default"
    assert goes("/item/12?DEBUG", host="patterns.test") == "two"
    assert is_cached(client, "patterns.test", "/{}.css")
    assert not is_cached(client, "patterns.test", "/{}?.css")
    assert not is_cached(client, "patterns.test", "/private/{}.css")


def test_backup(goes, start_origin):
    assert goes("/up", host="spare.test") == "one"
    assert goes(host="spare.test", method="POST") == "two"
    assert goes(unique("/cached/{}"), host="spare.test") == "two"
    assert goes("/alone", host="spare.test") == 502
    start_origin(9004).serve(lambda exchange: exchange.respond(body=b"back"))
    until(lambda: goes(host="spare.test") == "back", "the first group is used again")


def test_clients_from_a_file(module, protocol, connect):
    lines = "".join(f"10.{n >> 8}.{n & 255}.1\n" for n in range(2000))
    listed = module.write(f"# Unwanted.\n{lines}{HOST6} # This one too.\n")
    module.load(
        f"""{protocol.listen} listen [::]:80 proto=http,h2c; server {HOST};
        http_chain {{ client == file={listed.name} -> block; -> respond = 204; }}"""
    )
    assert connect().get().status == 204
    assert connect(address=GUEST6).get().status == 403
