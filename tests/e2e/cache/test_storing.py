"""What is stored, and what a hit is made of."""

import pytest

from cache.configs import MAIN, MAX_OBJECT, OTHER
from cache.kit import (
    DAY,
    ETAG,
    FRESH,
    STALE,
    STORED,
    aged,
    cc,
    date,
    how,
    is_fresh,
    reuse,
    unique,
)
from harness import KB, MB, Truncated, http1_only, pattern
from harness.client import Http1Client
from harness.http2 import Http2Client
from harness.origin import FRAMINGS

pytestmark = MAIN

GUESSABLE = {"Last-Modified": date(-DAY)}
LOGIN = {"Authorization": "Basic YTpi"}
COOKIE = {"Cookie": "session=1"}


def test_a_hit_is_the_response_that_was_stored(client, publish):
    sizes = 0, 1, 612, 2 * KB - 1, 2 * KB, 4 * KB + 1, 70 * KB
    own = [("Content-Type", "a/b"), ("X-Two", "1"), ("X-Two", "2"), ("X-Text", "\xe9")]
    for framing in FRAMINGS:
        for size in sizes:
            body = pattern(size, size)
            page = publish([*FRESH.items(), *own], body=body, framing=framing)
            miss, hit = client.get(page.url), client.get(page.url)

            assert (how(miss), how(hit), len(page.requests)) == (STORED, "hit", 1)
            assert miss.body == hit.body == body, (framing, size)
            assert hit["Content-Length"] == str(size)
            assert hit["Age"].isdigit()
            for name in "Content-Type", "X-Two", "X-Text", "Cache-Control", "Date":
                assert hit.values(name) == miss.values(name) != []
            assert (hit.values("X-Two"), hit["X-Text"]) == (["1", "2"], "\xe9")


def test_the_versions_of_http_share_a_response(proxy, publish, cleanup):
    clients = Http1Client(), Http2Client()
    for client in clients:
        cleanup.callback(client.close)
    for first, second in clients, reversed(clients):
        page = publish(FRESH | {"X-Own": "1", "Keep-Alive": "timeout=5"})
        miss, hit = first.get(page.url), second.get(page.url)
        assert (how(hit), hit.body, hit["X-Own"]) == ("hit", miss.body, "1")
        assert "Keep-Alive" not in hit


@pytest.mark.parametrize("framing", ["length", "chunked"])
def test_a_response_is_stored_while_it_streams(client, origin, framing):
    url = unique()
    stream = client.send("GET", url)
    exchange = origin.next()
    exchange.start(200, FRESH, framing, length=20 * KB)
    exchange.write(pattern(10 * KB))
    response = stream.head()
    assert response.read(10 * KB) == pattern(10 * KB)

    exchange.write(pattern(10 * KB, 10 * KB))
    exchange.end({"X-Trailer": "1"})
    assert response.whole().body == pattern(10 * KB, 10 * KB)
    hit = client.get(url)
    assert (how(hit), hit.body, hit.trailers) == ("hit", pattern(20 * KB), [])
    assert "X-Trailer" not in hit


def test_a_response_that_is_cut_short_is_not_stored(proxy, connect, origin):
    for framing, ending in (
        ("length", "close"),
        ("chunked", "close"),
        ("close", "reset"),
    ):
        url = unique()
        stream = connect().send("GET", url)
        exchange = origin.next()
        exchange.start(200, FRESH, framing, length=10 * KB + 1)
        exchange.write(pattern(10 * KB))
        response = stream.head()
        getattr(exchange, ending)()

        with pytest.raises(Truncated):
            response.whole()
        assert not is_fresh(connect(), url), framing


@http1_only
def test_fields_that_keep_a_response_out(client, publish):
    cases = [
        cc("max-age=1000, no-store"),
        cc("max-age=1000, PRIVATE"),
        cc('max-age=1000, private="X-A"'),
        [*FRESH.items(), ("Cache-Control", "no-store")],
        FRESH | {"CDN-Cache-Control": "no-store"},
        FRESH | {"Set-Cookie": "session=1"},
        FRESH | {"Vary": "*"},
        FRESH | {"Vary": "Accept, *"},
        FRESH | {"Vary": "x-forwarded-for"},
        FRESH | {"Vary": "Via"},
        aged(1100),
        {},
    ]
    for fields in cases:
        page = publish(fields)
        assert how(client.get(page.url)) == "fwd=uri-miss", fields
        assert reuse(client, page, second=cc("max-stale")) == "fetched", fields


@http1_only
def test_must_understand_overrides_no_store_for_known_statuses(client, publish):
    fields = cc("max-age=1000, no-store, must-understand")
    assert reuse(client, publish(fields)) == "hit"
    assert reuse(client, publish(fields, status=299)) == "fetched"


@http1_only
def test_an_expired_answer_to_a_cookie_is_stored_only_if_public(client, publish):
    for directives, wanted in ("", "fetched"), ("public", "validated"):
        page = publish(aged(1100, directives) | ETAG, "/cookies/{}")
        assert reuse(client, page, first=COOKIE) == wanted


@http1_only
def test_statuses_that_are_never_stored(client, publish):
    never = [206, 304, 407, 408, 412, 416, 417, 421, 428, 429, 431, 511]
    others = [200, 201, 204, 302, 307, 400, 403, 404, 500, 503, 599]

    def is_stored(status):
        page = publish(cc("max-age=1000, public"), status=status)
        assert [client.get(page.url).status for _ in range(2)] == [status] * 2
        return len(page.requests) == 1

    assert [status for status in never + others if is_stored(status)] == others


def test_set_cookie_reaches_only_the_client_that_fetched(client, publish):
    cookies = [("Set-Cookie", "a=1"), ("set-cookie", "b=2")]
    fields = [*FRESH.items(), *cookies, ("x-debug", "1"), ("X-Kept", "1")]
    page = publish(fields, at="/del/{}")
    miss, hit = client.get(page.url), client.get(page.url)

    assert (miss.values("Set-Cookie"), miss["X-Debug"]) == (["a=1", "b=2"], "1")
    assert (how(hit), hit["X-Kept"]) == ("hit", "1")
    assert "Set-Cookie" not in hit and "X-Debug" not in hit


@http1_only
@pytest.mark.parametrize("at", ["/{}", "/del/{}"])
def test_the_set_cookie_of_a_304_is_not_stored(client, publish, at):
    page = publish(STALE, at=at)
    page.renewal = FRESH | {"Set-Cookie": "a=1"}
    body = client.get(page.url).body
    validated = client.get(page.url)
    assert (validated.body, validated["Set-Cookie"]) == (body, "a=1")

    page.renewal = FRESH
    assert "Set-Cookie" not in client.get(page.url)


def test_credentials_bar_storing_and_using(client, publish):
    cases = [
        (LOGIN, FRESH, "/{}", "fetched"),
        (LOGIN, cc("max-age=1000, proxy-revalidate"), "/{}", "fetched"),
        (LOGIN, cc("max-age=1000, public"), "/{}", "hit"),
        (LOGIN, cc("s-maxage=1000"), "/{}", "hit"),
        (LOGIN, cc("max-age=1000, must-revalidate"), "/{}", "hit"),
        (LOGIN, FRESH, "/cookies/{}", "fetched"),
        (COOKIE, GUESSABLE, "/{}", "fetched"),
        (COOKIE, GUESSABLE, "/cookies/{}", "hit"),
        (COOKIE, FRESH, "/{}", "hit"),
        (COOKIE, {"Expires": date(DAY)}, "/{}", "hit"),
    ]
    for credentials, fields, at, wanted in cases:
        storing = reuse(client, publish(fields, at), first=credentials)
        using = reuse(client, publish(fields, at), second=credentials)
        assert (storing, using) == (wanted, wanted), (credentials, fields, at)


@http1_only
def test_a_user_s_own_page_leaves_the_anonymous_one_alone(client, publish):
    for credentials in LOGIN, COOKIE:
        page = publish(GUESSABLE | ETAG)
        anonymous = client.get(page.url)
        own = client.get(page.url, credentials)
        assert how(own) == "fwd=request" and own.body != anonymous.body
        hit = client.get(page.url)
        assert (how(hit), hit.body) == ("hit", anonymous.body)


@http1_only
def test_a_request_that_says_no_store(client, publish):
    assert reuse(client, publish(), first=cc("no-store")) == "fetched"


def test_requests_that_always_go_to_the_origin(client, publish):
    cases = [
        ("GET", {}, b"body", "fwd=bypass"),
        ("GET", {"If-Match": '"1"'}, None, "fwd=bypass"),
        ("GET", {"If-Unmodified-Since": date()}, None, "fwd=bypass"),
        ("GET", {"X-HTTP-Method-Override": "DELETE"}, None, "fwd=bypass"),
        ("GET", {"X-HTTP-Method": "DELETE"}, None, "fwd=bypass"),
        ("GET", {"X-Method-Override": "DELETE"}, None, "fwd=bypass"),
        ("OPTIONS", {}, None, "fwd=method"),
        ("POST", {}, b"body", "fwd=method"),
    ]
    for method, fields, body, why in cases:
        page = publish()
        page.fields = FRESH | {"Content-Location": page.url}
        client.request(method, page.url, fields, body)
        assert how(client.get(page.url)) == STORED, (method, fields)
        response = client.request(method, page.url, fields, body)
        assert (how(response), len(page.requests)) == (why, 3), (method, fields)
        assert page.requests[-1].body == (body or b"")


@http1_only
def test_cache_max_object_size(client, publish):
    for framing in "length", "chunked":
        for size, stored in (MAX_OBJECT, True), (MAX_OBJECT + 1, False):
            page = publish(body=pattern(size), framing=framing)
            assert client.get(page.url).body == page.body
            assert is_fresh(client, page.url) == stored, (framing, size)


@OTHER
@http1_only
def test_a_body_may_take_an_eighth_of_the_cache(client, publish):
    for size, stored in (2 * MB, True), (2 * MB + 1, False):
        page = publish(body=pattern(size))
        assert client.get(page.url).body == page.body
        assert is_fresh(client, page.url) == stored


@OTHER
def test_cache_methods_with_post(client, publish):
    def post(fields, location="{}", status=200):
        page = publish(status=status)
        page.fields = fields | {"Content-Location": location.format(page.url)}
        return page, client.request("POST", page.url, body=b"form")

    page, posted = post(FRESH)
    hit = client.get(page.url)
    assert (how(hit), hit.body) == ("hit", posted.body)
    assert client.request("POST", page.url, body=b"form").body != posted.body
    assert [request.method for request in page.requests] == ["POST", "POST"]

    for page, _ in post({}), post(FRESH, "{}/other"), post(FRESH, status=201):
        assert not is_fresh(client, page.url), page.fields


@OTHER
@http1_only
def test_cache_methods_without_head(client, publish):
    page = publish()
    client.get(page.url)
    assert how(client.request("HEAD", page.url)) == "fwd=method"
    assert [request.method for request in page.requests] == ["GET", "HEAD"]
