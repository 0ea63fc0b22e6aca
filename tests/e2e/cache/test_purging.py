"""Invalidation by unsafe methods, and PURGE."""

import pytest

from cache.configs import MAIN, OTHER
from cache.kit import (
    ETAG,
    FRESH,
    REPLACED,
    STALE,
    STORED,
    VALIDATED,
    ask,
    flush,
    how,
    is_fresh,
    purge,
    unique,
)
from harness import GUEST6, KB, http1_only, pattern, tls
from harness.client import AUTHORITY

pytestmark = MAIN

PREFIX = {"X-Tempesta-Cache": "prefix"}

# With what the next request for a purged response then meets.
both_modes = pytest.mark.parametrize(
    "after",
    [
        pytest.param(VALIDATED, id="invalidate"),
        pytest.param(STORED, id="immediate", marks=OTHER),
    ],
)


@http1_only
def test_which_methods_and_statuses_invalidate(client, publish):
    cases = {
        ("POST", 200): True,
        ("PUT", 201): True,
        ("DELETE", 204): True,
        ("PATCH", 303): True,
        ("BREW", 200): True,
        ("POST", 400): False,
        ("DELETE", 500): False,
        ("OPTIONS", 200): False,
        ("PROPFIND", 200): False,
        ("HEAD", 200): False,
    }

    def invalidates(method, status):
        page = publish(FRESH | ETAG)
        client.get(page.url)
        page.status = status
        assert client.request(method, page.url).status == status
        page.status = 200
        return {STORED: True, "hit": False}[how(client.get(page.url))]

    assert {case: invalidates(*case) for case in cases} == cases


def test_invalidation_follows_locations_on_the_same_host(client, publish):
    cases = {
        "/dir/{}": True,
        "{}": True,
        "/dir/{}#part": True,
        f"{tls.scheme()}://{AUTHORITY}/dir/{{}}": True,
        f"{tls.scheme()}://other.test/dir/{{}}": False,
        f"{tls.scheme()}://{AUTHORITY}:81/dir/{{}}": False,
    }

    def invalidates(field, reference):
        url = publish(at="/dir/{}").url
        client.get(url)
        ask(client, "other.test", url)
        form = publish({field: reference.format(url[5:])}, at="/dir/{}.php")
        client.request("POST", form.url, body=b"form")
        assert is_fresh(client, url, host="other.test")
        return not is_fresh(client, url)

    for field in "Location", "Content-Location":
        assert {case: invalidates(field, case) for case in cases} == cases


@both_modes
def test_purge_covers_one_url_with_all_its_variants(client, publish, after):
    page = publish(FRESH | ETAG | {"Vary": "X-N"})
    for n in range(2):
        client.get(page.url, {"X-N": n})
    client.get(page.url + "/more")
    ask(client, "other.test", page.url)

    purge(client, page.url)
    assert not any(is_fresh(client, page.url, {"X-N": n}) for n in range(2))
    assert [how(client.get(page.url, {"X-N": 0})) for _ in range(2)] == [after, "hit"]
    assert is_fresh(client, page.url + "/more")
    assert is_fresh(client, page.url, host="other.test")
    assert {request.method for request in page.requests} == {"GET"}
    purge(client, unique())


@http1_only
def test_purge_and_invalidation_ignore_what_the_key_does(client, publish):
    for method in "PURGE", "POST":
        url = publish(at="/query/{}").url
        client.get(f"{url}?utm_a=1")
        assert client.request(method, f"{url}?utm_b=2").status == 200
        assert not is_fresh(client, url), method


@http1_only
def test_a_purged_response_is_not_used_stale(client, publish):
    page = publish({"Cache-Control": "max-age=1000, stale-while-revalidate=1000"})
    client.get(page.url)
    purge(client, page.url)
    assert how(client.get(page.url, {"Cache-Control": "max-stale"})) == REPLACED

    page = publish({"Cache-Control": "max-age=1000, stale-if-error=1000"}, "/stale/{}")
    client.get(page.url)
    purge(client, page.url)
    page.status, page.fields = 503, {}
    assert client.get(page.url).status == 503


def test_purge_and_get(client, publish):
    page = publish(body=b"old")
    client.get(page.url)
    page.fields, page.body = FRESH | {"X-New": "1"}, pattern(20 * KB)

    response = client.request("PURGE", page.url, {"X-Tempesta-Cache": "get"})
    assert (response.status, response["X-New"], response.body) == (200, "1", b"")
    assert client.get(page.url).body == page.body
    assert [request.method for request in page.requests] == ["GET", "GET"]

    page.fields, page.status = {"Cache-Control": "no-store"}, 404
    response = client.request("PURGE", page.url, {"X-Tempesta-Cache": "get"})
    assert (response.status, response.body) == (404, b"")
    assert client.get(page.url).status == 404


@both_modes
@http1_only
def test_purge_by_prefix(client, publish, after):
    url = publish(FRESH | ETAG).url
    purged = [(AUTHORITY, url + end) for end in ("/a", "/a/b", "/ab", "/a?q")]
    kept = [(AUTHORITY, url), (AUTHORITY, f"{url}/b/a"), ("other.test", f"{url}/a")]
    for place in purged + kept:
        ask(client, *place)

    purge(client, f"{url}/a", PREFIX)
    assert [how(ask(client, *place)) for place in purged] == [after] * len(purged)
    assert [how(ask(client, *place)) for place in kept] == ["hit"] * len(kept)


@both_modes
def test_purge_by_tag(client, publish, after):
    def store(*lines, host=AUTHORITY):
        tags = [("Surrogate-Key", line) for line in lines]
        url = publish([*(FRESH | ETAG).items(), *tags]).url
        ask(client, host, url)
        assert "Surrogate-Key" not in ask(client, host, url)
        return host, url

    a, b = unique("{}"), unique("{}")
    purged = [store(a), store(f"x {b} y"), store("x", a), store(a, host="other.test")]
    kept = [store(), store(f"{a}x x{b}"), store(a, host="heir.test")]

    for _ in range(2):  # The tags outlast a validation.
        purge(client, "/", {"Surrogate-Key": f"{a} {b}"})
        assert [how(ask(client, *place)) for place in purged] == [after] * len(purged)
        assert [how(ask(client, *place)) for place in kept] == ["hit"] * len(kept)


@http1_only
def test_a_flush_removes_everything_in_every_vhost(proxy, client, publish):
    url, hosts = publish(FRESH | ETAG).url, [AUTHORITY, "heir.test"]
    for host in hosts:
        ask(client, host, url)
    flush(client)
    assert proxy.perfstat()["Cache objects"] == 0
    assert [how(ask(client, host, url)) for host in hosts] == [STORED] * 2


@http1_only
def test_a_purge_that_makes_no_sense_purges_nothing(client, publish):
    url = publish(FRESH | {"Surrogate-Key": "t"}).url
    client.get(url)
    for fields in {"Surrogate-Key": "t " + "t" * KB}, {"X-Tempesta-Cache": "flsuh"}:
        assert client.request("PURGE", url, fields).status == 400
    assert is_fresh(client, url)
    purge(client, url, {"Surrogate-Key": "t " + "t" * (KB - 10)})
    assert not is_fresh(client, url)


def test_a_client_outside_cache_purge_acl_gets_403(client, connect, publish):
    page = publish(FRESH | {"Surrogate-Key": "t"})
    client.get(page.url)
    for fields in (
        {},
        {"X-Forwarded-For": "198.51.100.1"},
        {"Surrogate-Key": "t"},
        *({"X-Tempesta-Cache": kind} for kind in ("get", "prefix", "flush")),
    ):
        assert connect(address=GUEST6).request("PURGE", page.url, fields).status == 403
    assert is_fresh(client, page.url) and len(page.requests) == 1


@OTHER
@http1_only
def test_cache_purge_acl_takes_ipv6_networks(client, connect, publish):
    url = publish().url
    client.get(url)
    purge(connect(address=GUEST6), url)
    assert not is_fresh(client, url)


@http1_only
@pytest.mark.parametrize("when", ["before the head", "in the body"])
def test_what_is_purged_while_it_is_fetched_is_not_stored(
    client, connect, origin, when
):
    old, fields = pattern(20 * KB), FRESH | {"Surrogate-Key": "racing"}
    for kind in {}, PREFIX, {"Surrogate-Key": "racing"}, {"X-Tempesta-Cache": "flush"}:
        url = unique()
        stream = connect().send("GET", url)
        exchange = origin.next()
        if when == "before the head":
            purge(client, url, kind)
        exchange.start(200, fields, "length", len(old))
        response = stream.head()
        if when == "in the body":
            purge(client, url, kind)

        # Nor may a request that comes after the purge join that fetch.
        later = connect().send("GET", url)
        origin.next().respond(200, {"Cache-Control": "no-store"}, b"new")
        assert later.response().body == b"new"

        exchange.write(old)
        exchange.end()
        assert response.whole().body == old
        assert not is_fresh(client, url), kind


@http1_only
@pytest.mark.parametrize("method", ["PURGE", "POST"])
def test_a_validation_under_way_does_not_undo_a_purge(
    client, connect, origin, publish, method
):
    page = publish(STALE)
    body = client.get(page.url).body
    origin.serve(None)
    stream = connect().send("GET", page.url)
    exchange = origin.next()

    origin.serve(page.answer)
    assert client.request(method, page.url).status == 200
    exchange.bare(304, FRESH)
    assert stream.response().body == body
    assert not is_fresh(client, page.url)
