"""vhost, location and proxy_pass."""

import pytest

from cache.kit import ask
from harness import HOST, config, http1_only

PORTS = {"default": 9000, "shop": 9001, "api": 9002}
GROUPS = "".join(
    f"srv_group {name} {{ server {HOST}:{port}; }}\n" for name, port in PORTS.items()
)

pytestmark = config(
    servers=f"""{GROUPS}
location prefix "/top/" {{ proxy_pass api; }}

vhost Shop.test {{
    proxy_pass shop;
    location prefix "/api/old/" {{ }}
    location prefix "/api/" {{ proxy_pass api; }}
    location prefix "/api/longer/" {{ proxy_pass default; }}
    location eq "/status" {{ proxy_pass default; }}
    location suffix ".css" {{ proxy_pass default; }}
    location eq "/find?all" {{ proxy_pass api; }}
}}
vhost api.test {{
    proxy_pass default;
    location * * {{ proxy_pass api; }}
}}
"""
)


@pytest.fixture
def group(client, start_origin):
    """Says which group a request goes to, once that has got it unchanged."""
    for name, port in PORTS.items():

        def answer(exchange, name=name):
            request = exchange.request
            exchange.respond(body=f"{name} {request['Host']} {request.target}".encode())

        start_origin(port).serve(answer)

    def group(host, target="/"):
        response = ask(client, host, target)
        assert response.status == 200
        name, *rest = response.body.decode().split()
        assert rest == [host, target]
        return name

    return group


def test_host_chooses_the_vhost(group):
    cases = {
        "shop.test": "shop",
        "SHOP.Test": "shop",
        "shop.test:8080": "shop",
        "shop.test.": "shop",
        "api.test": "api",
        "www.shop.test": "default",
        "shop.testing": "default",
        "192.0.2.2": "default",
        "[2001:db8::2]:80": "default",
    }
    assert {host: group(host) for host in cases} == cases


def test_the_first_location_that_matches_is_used(group):
    cases = {
        "/": "shop",
        "/api": "shop",
        "/api/x": "api",
        "/API/x": "api",
        "/api/longer/x": "api",
        "/api/x.css": "api",
        "/api/old/x": "shop",
        "/status": "default",
        "/status?full": "default",
        "/status/x": "shop",
        "/a.css": "default",
        "/a.css?v=1": "default",
        "/account?x=.css": "shop",
        "/find?all": "api",
        "/find?one": "shop",
        "/find": "shop",
    }
    assert {target: group("shop.test", target) for target in cases} == cases


def test_locations_see_the_normalised_path(group):
    cases = {
        "/%61pi/x": "api",
        "//api///x": "api",
        "/./api/x": "api",
        "/x/../api/x": "api",
        "/x/%2e%2E/api/x": "api",
        "/../../api/x": "api",
        "/api/x/..": "api",
        "/api/../x": "shop",
        "/api%2Fx": "shop",
        "/%2561pi/x": "shop",
        "/x?/../api/x": "shop",
        "/a%2Ecss": "default",
    }
    assert {target: group("shop.test", target) for target in cases} == cases


@http1_only
def test_locations_at_the_top_are_the_default_vhost_s_alone(group):
    assert group("other.test", "/top/x") == "api"
    assert group("shop.test", "/top/x") == "shop"
    assert group("other.test", "/api/x") == "default"


@http1_only
def test_the_host_in_an_absolute_target_chooses_the_vhost(client, group):
    response = ask(client, "api.test", "http://shop.test/x")
    assert response.body == b"shop shop.test /x"


@config(
    servers=f"srv_group shop {{ server {HOST}:9000; }}"
    "vhost shop.test { proxy_pass shop; }"
)
def test_without_a_default_vhost_other_hosts_get_404(proxy, connect, origin):
    origin.serve(lambda exchange: exchange.respond(body=b"shop"))
    assert ask(connect(), "other.test", "/").status == 404
    assert origin.requests == []
    assert ask(connect(), "shop.test", "/").body == b"shop"


@config(servers=f"{GROUPS} vhost default {{ proxy_pass api; }}")
@http1_only
def test_the_default_vhost_may_be_written_out(group):
    assert group("other.test") == "api"
