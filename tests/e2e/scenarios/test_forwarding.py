"""What the proxy keeps, drops and adds in a head."""

import time
from email.utils import parsedate_to_datetime

import pytest

from harness import GUEST6, HOST, HOST6, KB, config, ok, pattern, tls


def test_a_request_and_its_response_pass_through(client, origin):
    stream = client.send("GET", "/a/b?c=d", {"Accept": "text/html"})

    exchange = origin.next()
    request = exchange.request
    assert (request.method, request.target, request.version) == (
        "GET",
        "/a/b?c=d",
        "1.1",
    )
    assert request["Host"] == "site.test"
    assert request["Accept"] == "text/html"
    assert "Content-Length" not in request
    assert "Transfer-Encoding" not in request
    exchange.respond(200, {"Server": "origin/1", "Content-Type": "text/html"}, b"hello")

    response = stream.response()
    assert (response.status, response.body) == (200, b"hello")
    assert response["Server"] == "origin/1"
    assert response["Content-Type"] == "text/html"
    assert response["Content-Length"] == "5"


def test_the_proxy_names_itself_and_the_client(protocol, client, origin):
    origin.serve(ok)
    response = client.get()

    [request] = origin.requests
    assert request["Via"] == f"{protocol.version} tempesta"
    assert request["X-Forwarded-For"] == HOST
    assert request["X-Forwarded-Proto"] == tls.scheme()
    assert response["Via"] == "1.1 tempesta"


@config("listen [::]:80 proto=http,h2c;")
def test_an_ipv6_client_is_named_without_brackets(proxy, connect, origin):
    origin.serve(ok)
    assert connect(address=GUEST6).get().status == 200
    assert connect().get().status == 200
    assert [request["X-Forwarded-For"] for request in origin.requests] == [HOST6, HOST]


def test_via_grows_at_its_end(protocol, client, origin):
    origin.serve(lambda exchange: exchange.respond(200, {"Via": "1.1 inner"}))
    response = client.get("/", {"Via": "1.0 outer"})

    [request] = origin.requests
    assert ", ".join(request.values("Via")) == f"1.0 outer, {protocol.version} tempesta"
    assert ", ".join(response.values("Via")) == "1.1 inner, 1.1 tempesta"


def test_a_client_cannot_forge_where_it_came_from(protocol, client, origin):
    names = ["Forwarded", "X-Forwarded-For", "x-forwarded-for", "X-FORWARDED-PROTO"]
    names += ["X-Forwarded-Host", "X-Forwarded-Port", "X-Forwarded-Anything"]
    names += ["X_Forwarded_For"]  # The same, to an application behind CGI.
    origin.serve(ok)
    assert client.get("/", [(name, "forged") for name in names]).status == 200

    assert b"forged" not in origin.received
    assert origin.requests[0]["X-Forwarded-For"] == HOST
    assert origin.requests[0]["X-Forwarded-Proto"] == tls.scheme()


def test_the_hop_by_hop_fields_of_a_response_are_dropped(client, origin):
    hop_by_hop = {
        "Connection": "keep-alive, X-Private",
        "Keep-Alive": "timeout=5",
        "Proxy-Connection": "keep-alive",
        "Upgrade": "h2c",
        "X-Private": "1",
    }
    origin.serve(lambda exchange: exchange.respond(200, hop_by_hop | {"X-Public": "1"}))
    response = client.get()

    assert response["X-Public"] == "1"
    assert [name for name in hop_by_hop if name in response] == []


def test_a_date_is_added_only_where_there_is_none(client, origin):
    origin.serve(ok)
    added = parsedate_to_datetime(client.get()["Date"])
    assert abs(added.timestamp() - time.time()) < 600

    date = "Sun, 06 Nov 1994 08:49:37 GMT"
    origin.serve(lambda exchange: exchange.respond(200, {"Date": date}))
    assert client.get()["Date"] == date


def test_repeated_fields_keep_their_order(client, origin):
    cookies = ["b=2; Expires=Wed, 21 Oct 2043 07:28:00 GMT", "a=1", "c=3; HttpOnly"]
    origin.serve(
        lambda exchange: exchange.respond(200, [("Set-Cookie", c) for c in cookies])
    )
    response = client.get("/", [("X-List", "2"), ("X-Other", "x"), ("X-List", "1")])

    assert origin.requests[0].values("X-List") == ["2", "1"]
    assert response.values("Set-Cookie") == cookies


def test_unusual_values_are_not_touched(client, origin):
    fields = {
        "X-Empty": "",
        "X-Utf-8": "naïve ☃".encode().decode("latin-1"),
        "X-Spaces": "a \t b",
        "X-Every-Byte": bytes([*range(0x21, 0x7F), *range(0x80, 0x100)]).decode(
            "latin-1"
        ),
        "Cookie": 'json={"a": [1, 2]}; path=c:\\x',
        "X_!#$%&'*+.^`|~": "token",
    }
    origin.serve(lambda exchange: exchange.respond(200, fields))
    response = client.get("/", fields)

    assert {name: origin.requests[0][name] for name in fields} == fields
    assert {name: response[name] for name in fields} == fields


def test_a_large_head_passes_both_ways(client, origin):
    fields = {f"x-{i}": pattern(KB // 4, i).hex() for i in range(120)}
    origin.serve(lambda exchange: exchange.respond(200, fields))
    response = client.get("/", fields)

    assert response.status == 200
    assert {name: origin.requests[0][name] for name in fields} == fields
    assert {name: response[name] for name in fields} == fields


def test_targets_reach_the_origin_as_they_were_sent(client, origin):
    targets = ["/q?a=|^{}[]`\\", "//a/../b/./%2e%2E/%61", "/;p=1?", "/" + "x" * 30 * KB]
    targets.append("/naïve?☃".encode().decode("latin-1"))
    origin.serve(ok)

    assert [client.get(target).status for target in targets] == [200] * len(targets)
    assert [request.target for request in origin.requests] == targets


def test_any_method_passes_with_its_body(client, origin):
    methods = [
        "GET",
        "POST",
        "PUT",
        "PATCH",
        "DELETE",
        "OPTIONS",
        "PROPFIND",
        "M-SEARCH",
        "GETS",
    ]
    origin.serve(ok)
    for method in methods:
        assert client.request(method, "/", body=method.encode()).status == 200

    assert [(r.method, r.body) for r in origin.requests] == [
        (m, m.encode()) for m in methods
    ]


def test_trace_is_refused(client, origin):
    response = client.request("TRACE", "/")
    assert (response.status, response.body) == (405, b"")
    assert "GET" in response["Allow"]
    assert origin.received == b""


def test_any_status_passes_with_its_body(client, origin):
    origin.serve(
        lambda e: e.respond(int(e.request.target[1:]), body=b"from the origin")
    )
    for status in 201, 206, 299, 301, 400, 404, 418, 500, 502, 503, 599:
        response = client.get(f"/{status}")
        assert (response.status, response.body) == (status, b"from the origin")


@pytest.mark.parametrize(
    ("method", "status", "fields"),
    [
        ("HEAD", 200, {"Content-Length": "1234"}),
        ("HEAD", 200, {"Transfer-Encoding": "chunked"}),
        ("HEAD", 200, {}),
        ("GET", 204, {}),
        ("GET", 304, {"Content-Length": "1234"}),
        ("GET", 304, {}),
    ],
)
def test_a_response_without_a_body_ends_at_its_head(
    client, origin, method, status, fields
):
    stream = client.send(method, "/")
    origin.next().bare(status, fields)

    response = stream.response()
    assert (response.status, response.body) == (status, b"")
    if method == "HEAD" and "Content-Length" in fields:
        assert response["Content-Length"] == "1234"

    origin.serve(ok)
    assert client.get().body == b"ok"
    assert len(origin.connections) == 1
