"""Edits of fields and of a path's prefix."""

import re

import pytest

from harness import GUEST6, HOST, config, ok

pytestmark = config("""
    hdr_via "edge (one)";
    cache_purge immediate;
    cache_purge_acl 192.0.2.1;
    req_hdr_add X-Top top;
    resp_hdr_add X-Top top;
    srv_group g { server 192.0.2.1:9000; }
    vhost site.test {
        proxy_pass g;
        resp_hdr_set X-Vhost vhost;
        location prefix /fields {
            req_hdr_add X-List ours;
            req_hdr_add User-Agent ours;
            req_hdr_set X-Real-IP $client_ip;
            req_hdr_set X-Gone;
            resp_hdr_add X-List ours;
            resp_hdr_add Content-Type ours;
            resp_hdr_set Server ours;
            resp_hdr_set X-Gone;
            cache_fulfill prefix /fields/cached;
        }
        location prefix /variables {
            req_hdr_set X-Id $request_id;
            req_hdr_set X-Text "$scheme://$host/ $hostname $ $5";
            resp_hdr_set X-Id $request_id;
            cache_fulfill * *;
        }
        location prefix /own {
            req_hdr_set Via "1.1 other";
            req_hdr_set X-Forwarded-For;
            req_hdr_set X-Forwarded-Proto https;
            resp_hdr_set Via;
        }
        location prefix /vary {
            req_hdr_set X-Forwarded-Client $client_ip;
            req_hdr_set X-Id $request_id;
            req_hdr_set X-Same same;
            cache_fulfill * *;
        }
        location prefix /api {
            replace_prefix /api/ /v2/;
            req_hdr_set Host inner.test;
            cache_fulfill prefix /api/cached;
        }
        location prefix /strip { replace_prefix /strip /; }
        location prefix /upload { http_post_validate; }
    }
    listen [::]:80 proto=http,h2c;
""")

FRESH = [("Cache-Control", "max-age=60")]


def is_hit(response):
    return response["Cache-Status"] == "tempesta; hit"


def test_the_nearest_level_with_edits_is_used_alone(protocol, client, origin):
    origin.serve(ok)
    inherited, own = client.get("/"), client.get("/fields")

    assert [request.values("X-Top") for request in origin.requests] == [["top"], []]
    assert (inherited.values("X-Top"), inherited["X-Vhost"]) == ([], "vhost")
    assert "X-Vhost" not in own
    assert origin.requests[0]["Via"] == f"{protocol.version} edge (one)"
    assert inherited["Via"] == "1.1 edge (one)"


def test_fields_of_a_request_are_added_set_and_deleted(client, origin):
    origin.serve(ok)
    names = ["x-list", "user-agent", "x-real-ip", "x-real-ip", "x_real_ip", "x-gone"]
    client.get("/fields", [(name, "theirs") for name in [*names, "x-gone2"]])
    client.get("/fields")

    full, bare = origin.requests
    assert full.values("X-List") == ["theirs", "ours"]
    assert (full["User-Agent"], bare["User-Agent"]) == ("theirs", "ours")
    assert full["X-Real-IP"] == bare["X-Real-IP"] == HOST
    assert "X_Real_IP" not in full and "X-Gone" not in full and "X-Gone2" in full


def test_a_trailer_cannot_bring_back_what_was_replaced(client, origin):
    stream = client.open("POST", "/fields")
    stream.write(b"x")
    stream.end([("x-real-ip", "theirs"), ("x-sum", "1")])
    exchange = origin.next()
    assert exchange.request.trailers == [("x-sum", "1")]
    exchange.respond()
    assert stream.response().status == 200


def test_relayed_and_cached_responses_are_edited_alike(protocol, client, origin):
    theirs = [(n, "theirs") for n in ("X-List", "Content-Type", "Server", "X-Gone")]
    origin.serve(lambda e: e.respond(200, [*theirs, *FRESH, ("ETag", '"1"')], b"ok"))
    cached = f"/fields/cached/{protocol.version}"
    responses = [client.get(target) for target in ("/fields", cached, cached, cached)]

    assert is_hit(responses[2]) and is_hit(responses[3])
    for response in responses:
        assert response.values("X-List") == ["theirs", "ours"]
        assert (response["Content-Type"], response["Server"]) == ("theirs", "ours")
        assert "X-Gone" not in response and response.body == b"ok"
    unchanged = client.get(cached, {"if-none-match": '"1"'})
    assert (unchanged.status, unchanged["Server"]) == (304, "ours")


def test_the_proxys_own_responses_are_edited(client, origin, dial):
    origin.serve(lambda exchange: exchange.close())
    failed = client.get("/fields")
    assert (failed.status, failed["Server"]) == (502, "ours")

    wire = dial()
    wire.send(b"GET / HTTP/1.1\r\nHost: unknown.test\r\n\r\n")
    assert wire.response_head("GET")["X-Top"] == "top"


def test_variables(protocol, client, origin):
    origin.serve(lambda exchange: exchange.respond(200, FRESH))
    ids = [client.get(f"/variables/{protocol.version}")["X-Id"] for _ in range(3)]

    [request] = origin.requests
    assert request["X-Text"] == "http://site.test/ $hostname $ $5"
    assert request["X-Id"] == ids[0]
    assert len(set(ids)) == 3
    assert all(re.fullmatch("[0-9a-f]{32}", each) for each in ids)


def test_the_proxys_own_fields_can_be_replaced(client, origin):
    origin.serve(ok)
    assert "Via" not in client.get("/own", {"via": "1.1 theirs"})
    [request] = origin.requests
    assert (request["Via"], request["X-Forwarded-Proto"]) == ("1.1 other", "https")
    assert "X-Forwarded-For" not in request


@pytest.mark.parametrize(
    ("name", "fetches"), [("X-Forwarded-Client", 2), ("X-Id", 4), ("X-Same", 1)]
)
def test_variants_follow_the_edited_fields(
    protocol, proxy, connect, origin, name, fetches
):
    origin.serve(
        lambda e: e.respond(200, [*FRESH, ("Vary", name)], e.request[name].encode())
    )
    target = f"/vary/{protocol.version}/{name}"
    one, other = connect(), connect(address=GUEST6)
    bodies = [one.get(target).body, one.get(target).body]
    claim = {name.lower(): bodies[0].decode()}
    bodies += [other.get(target, claim).body, other.get(target).body]

    assert len(origin.requests) == len(set(bodies)) == fetches


def test_a_prefix_is_replaced(client, origin):
    origin.serve(ok)
    cases = {
        "/api": "/v2",
        "/api/": "/v2/",
        "/api/a%2Fb?c=/../%61": "/v2/a%2Fb?c=/../%61",
        "/API/X": "/v2/X",
        "//%61pi/a/../b": "/v2/b",
        "/apiary": "/apiary",
        "/strip?a": "/?a",
        "/strip//a": "/a",
    }
    for target in cases:
        assert client.get(target).status == 200
    assert [request.target for request in origin.requests] == list(cases.values())
    assert origin.requests[0]["Host"] == "inner.test"
    assert origin.requests[-1]["Host"] == "site.test"


def test_no_spelling_leaves_the_new_prefix(proxy, connect, origin):
    for rest in ("/..%2fa", "/..\\a", "/..;/a", "/%%32%65%%32%65/a", "%2f..%2fa"):
        assert connect().get(f"/api{rest}").status == 400, rest
    assert not origin.requests


def test_locations_are_mapped_back(client, origin):
    for theirs, ours in {
        "/v2/a?b": "/api/a?b",
        "/v2": "/api",
        "http://inner.test/v2/a": "http://site.test/api/a",
        "https://site.test/v2/a": "https://site.test/api/a",
        "http://other.test/v2/a": "http://other.test/v2/a",
        "/v22": "/v22",
        "v2/a": "v2/a",
    }.items():
        stream = client.send("GET", "/api/")
        origin.next().respond(302, {"Location": theirs, "Content-Location": theirs})
        response = stream.response()
        assert response["Location"] == response["Content-Location"] == ours


def test_the_cache_goes_by_the_clients_target(protocol, client, origin):
    target, theirs = (f"/{top}/cached/{protocol.version}" for top in ("api", "v2"))
    origin.serve(lambda e: e.respond(200, [*FRESH, ("Content-Location", theirs)]))

    for method, at in (("PURGE", target), ("PUT", target), ("POST", "/api/other")):
        assert not is_hit(client.get(target))
        hit = client.get(target)
        assert is_hit(hit) and hit["Content-Location"] == target
        assert client.request(method, at).status == 200
    assert not is_hit(client.get(target))
    first = origin.requests[0]
    assert (first.target, first["Host"]) == (theirs, "inner.test")


def test_a_multipart_type_keeps_only_its_boundary(proxy, connect, origin):
    origin.serve(ok)
    odd = 'multipart/form-data; a="; boundary=x"; Boundary="b c";'

    def send(method, target, *types):
        fields = [("content-type", each) for each in types]
        return connect().request(method, target, fields, b"x").status

    assert send("POST", "/upload", odd) == 200
    assert send("POST", "/upload", "text/plain; a=b") == 200
    assert send("PUT", "/upload", odd) == send("POST", "/", odd) == 200
    assert send("POST", "/upload", odd + "boundary=d") == 400
    assert send("POST", "/upload", "multipart/form-data") == 400
    assert send("POST", "/upload", "text/plain", odd) == 400
    assert [request["Content-Type"] for request in origin.requests] == [
        'multipart/form-data; boundary="b c"',
        "text/plain; a=b",
        odd,
        odd,
    ]
