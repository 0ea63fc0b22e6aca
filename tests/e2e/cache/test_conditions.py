"""Validation, and the conditions, ranges and HEAD requests of clients."""

from cache.configs import MAIN
from cache.kit import (
    DAY,
    ETAG,
    FRESH,
    STALE,
    STORED,
    VALIDATED,
    cc,
    date,
    how,
    is_fresh,
    unique,
)
from harness import KB, http1_only, pattern

pytestmark = MAIN

MODIFIED = date(-DAY)
VALIDATORS = ETAG | {"Last-Modified": MODIFIED}
# One that is copied, and one that lies in pages.
SIZES = 612, 100 * KB


def test_a_304_updates_the_stored_head(client, publish):
    for size in SIZES:
        fields = STALE | VALIDATORS | {"X-Kept": "old", "X-Changed": "old"}
        page = publish(fields, body=pattern(size))
        page.renewal = FRESH | {"X-Changed": "new", "X-New": "new", "Content-Length": 1}
        client.get(page.url)

        for wanted in VALIDATED, "hit":
            response = client.get(page.url, {"If-None-Match": '"other"'})
            assert (response.status, how(response)) == (200, wanted)
            assert response.body == page.body and int(response["Age"]) < 100
            values = [response[name] for name in ("X-Kept", "X-Changed", "X-New")]
            assert values == ["old", "new", "new"]
            assert response["Via"] and response["Date"]
        [_, check] = page.requests
        assert (check["If-None-Match"], check["If-Modified-Since"]) == ('"1"', MODIFIED)


def test_the_cache_answers_conditions_itself(client, publish):
    page = publish(FRESH | VALIDATORS, body=b"body")
    client.get(page.url)
    cases = [
        ({"If-None-Match": '"1"'}, 304),
        ({"If-None-Match": 'W/"1"'}, 304),
        ({"If-None-Match": '"0", "1"'}, 304),
        ({"If-None-Match": "*"}, 304),
        ({"If-None-Match": '"2"'}, 200),
        ({"If-Modified-Since": MODIFIED}, 304),
        ({"If-Modified-Since": date()}, 304),
        ({"If-Modified-Since": date(-2 * DAY)}, 200),
        ({"If-Modified-Since": "yesterday"}, 200),
        ({"If-None-Match": '"2"', "If-Modified-Since": MODIFIED}, 200),
        ({"If-None-Match": '"1"', "Range": "bytes=0-0"}, 304),
    ]
    for fields, status in cases:
        response = client.get(page.url, fields)
        assert (response.status, how(response)) == (status, "hit"), fields
        assert response.body == (b"body" if status == 200 else b"")
        assert (response["ETag"], response["Cache-Control"]) == ('"1"', "max-age=1000")
    assert len(page.requests) == 1


@http1_only
def test_an_error_meets_no_condition_and_has_no_range(client, publish):
    page = publish(FRESH | ETAG, status=404, body=b"gone")
    client.get(page.url)
    for fields in {"If-None-Match": '"1"'}, {"Range": "bytes=0-0"}:
        response = client.get(page.url, fields)
        assert (response.status, how(response), response.body) == (404, "hit", b"gone")


def test_ranges(client, publish):
    for size in SIZES:
        page = publish(body=pattern(size))
        client.get(page.url)
        parts = {
            "0-0": (0, 1),
            f"{size // 3}-{size // 2}": (size // 3, size // 2 + 1),
            "500-": (500, size),
            "-100": (size - 100, size),
            f"-{size + 1}": (0, size),
            f"{size - 1}-{'9' * 30}": (size - 1, size),
        }
        for text, (start, end) in parts.items():
            part = client.get(page.url, {"Range": f"bytes={text}"})
            assert (part.status, part.body) == (206, page.body[start:end]), text
            assert part["Content-Range"] == f"bytes {start}-{end - 1}/{size}"

        for text in f"bytes={size}-", "bytes=-0":
            none = client.get(page.url, {"Range": text})
            assert (none.status, none["Content-Range"]) == (416, f"bytes */{size}")
        for text in "bytes=0-1,5-6", "bytes=5-1", "bytes=x", "lines=0-1":
            whole = client.get(page.url, {"Range": text})
            assert (whole.status, whole.body) == (200, page.body), text
        assert len(page.requests) == 1


@http1_only
def test_if_range(client, publish):
    strong, weak = publish(FRESH | VALIDATORS), publish(FRESH | {"ETag": 'W/"1"'})
    for page, validator, status in (
        (strong, '"1"', 206),
        (strong, MODIFIED, 206),
        (strong, '"2"', 200),
        (strong, 'W/"1"', 200),
        (strong, date(), 200),
        (weak, 'W/"1"', 200),
        (weak, '"1"', 200),
    ):
        whole = client.get(page.url).body
        response = client.get(page.url, {"Range": "bytes=0-3", "If-Range": validator})
        assert (response.status, how(response)) == (status, "hit"), validator
        assert response.body == (whole if status == 200 else whole[:4])


def test_head_is_answered_from_the_cache(client, publish):
    for size in SIZES:
        page = publish(FRESH | ETAG, body=pattern(size))
        client.get(page.url)
        head = client.request("HEAD", page.url)
        assert (how(head), head.body, head["ETag"]) == ("hit", b"", '"1"')
        assert head["Content-Length"] == str(size)
        assert (client.get(page.url).body, len(page.requests)) == (page.body, 1)


def test_a_miss_fetches_the_whole_and_answers_as_it_comes(client, origin):
    body = pattern(40 * KB)
    for method, fields, status, wanted in (
        ("HEAD", {}, 200, b""),
        ("GET", {"If-None-Match": '"1"'}, 304, b""),
        ("GET", {"If-Modified-Since": MODIFIED}, 304, b""),
        ("GET", {"Range": "bytes=10-19", "If-Range": '"1"'}, 206, body[10:20]),
    ):
        url = unique()
        stream = client.send(method, url, fields)
        exchange = origin.next()
        assert exchange.request.method == "GET"
        assert not any(name in exchange.request for name in fields)

        exchange.start(200, FRESH | VALIDATORS, "length", len(body))
        exchange.write(body[:KB])
        response = stream.response()
        assert (response.status, how(response)) == (status, STORED)
        assert response.body == wanted

        exchange.write(body[KB:])
        exchange.end()
        assert client.get(url).body == body
    assert len(origin.requests) == 4


def test_a_range_of_what_cannot_be_stored_is_asked_for_again(client, origin):
    url = unique()
    stream = client.send("GET", url, {"Range": "bytes=2-3"})
    origin.next().start(200, cc("no-store"), "length", 1000 * KB)

    again = origin.next()
    assert again.request["Range"] == "bytes=2-3"
    again.respond(206, FRESH | {"Content-Range": f"bytes 2-3/{1000 * KB}"}, b"23")
    response = stream.response()
    assert (response.status, response.body) == (206, b"23")
    assert not is_fresh(client, url)


def test_head_of_what_cannot_be_stored_has_no_body(client, publish):
    for framing in "length", "chunked":
        page = publish(cc("no-store"), body=pattern(20 * KB), framing=framing)
        head = client.request("HEAD", page.url)
        assert (head.status, head.body) == (200, b"")
        assert client.get(page.url).body == page.body
