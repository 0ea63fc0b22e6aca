"""For how long a response is used, and what becomes of it then."""

import time

from cache.configs import MAIN, OTHER
from cache.kit import (
    DAY,
    ETAG,
    FRESH,
    REPLACED,
    STALE,
    VALIDATED,
    aged,
    cc,
    date,
    how,
    is_fresh,
    reuse,
)
from harness import KB, guest, http1_only, pattern, until

pytestmark = [MAIN, http1_only]

CDN = "CDN-Cache-Control"


def lives_for(seconds, client, publish, fields, **options):
    """Whether it is fresh 100 seconds before that age, and stale 100 after."""
    outcomes = [
        reuse(client, publish(fields | {"Age": seconds + off}, **options))
        for off in (-100, 100)
    ]
    return outcomes == ["hit", "fetched"]


def test_what_gives_the_lifetime(client, publish):
    def expires(form):
        return {"Expires": time.strftime(form, time.gmtime(time.time() + 1000))}

    far = {"Expires": date(DAY), "Last-Modified": date(-100 * DAY)}
    cases = [
        (1000, cc("max-age=1000") | far),
        (1000, cc('MAX-AGE="1000"')),
        (1000, cc("max-age=5000, s-maxage=1000") | far),
        (5000, cc("max-age=1000, s-maxage=5000")),
        (1000, {CDN: "max-age=1000"} | cc("s-maxage=5000") | far),
        (1000, {CDN: "max-age=5000, s-maxage=1000"} | cc("no-store")),
        (1000, {CDN: "max-age=soon"} | cc("max-age=1000")),
        (1000, {CDN: "public", "Last-Modified": date(-10000), "Expires": date(DAY)}),
        (1000, far | expires("%a, %d %b %Y %H:%M:%S GMT")),
        (1000, expires("%A, %d-%b-%y %H:%M:%S GMT")),
        (1000, expires("%a %b %e %H:%M:%S %Y")),
        (1000, {"Date": date(DAY), "Expires": date(DAY + 1000)}),
        (1000, {"Last-Modified": date(-10000)}),
        (DAY, {"Last-Modified": date(-100 * DAY)}),
    ]
    assert [c for c in cases if not lives_for(c[0], client, publish, c[1])] == []


def test_what_means_expired(client, publish):
    old = {"Last-Modified": date(-100 * DAY)}
    cases = [
        old | {"Expires": "0"},
        old | {"Expires": "tomorrow"},
        old | {"Expires": date(-100)},
        old | cc("max-age=0"),
        old | cc("max-age=1000, no-cache"),
        FRESH | {"Date": date(-1100)},
        FRESH | {"Age": "young"},
        FRESH | {"Age": "-1"},
        FRESH | {"Age": "9" * 30},
    ]
    for fields in cases:
        assert reuse(client, publish(fields | ETAG)) == "validated", fields
    twice = [*(aged(1) | ETAG).items(), ("Age", 1)]
    assert reuse(client, publish(twice)) == "validated"


@OTHER
def test_cache_ttl_comes_after_expires_and_before_the_guess(client, publish):
    assert lives_for(1000, client, publish, {})
    assert lives_for(1000, client, publish, {"Last-Modified": date(-100 * DAY)})
    assert lives_for(5000, client, publish, {"Expires": date(5000)})
    assert lives_for(500, client, publish, cc("max-age=500"))
    assert reuse(client, publish({}, status=302)) == "fetched"


def test_statuses_whose_lifetime_may_be_guessed(client, publish):
    guessed = [200, 203, 204, 300, 301, 308, 404, 405, 410, 414, 501]
    others = [201, 202, 302, 303, 307, 400, 403, 500, 502, 503]

    def hits(statuses, fields):
        fields = fields | {"Last-Modified": date(-DAY)}
        return [
            s for s in statuses if reuse(client, publish(fields, status=s)) == "hit"
        ]

    assert hits(guessed + others, {}) == guessed
    assert hits(others, cc("public")) == others


def test_age_grows_until_the_response_is_stale(client, publish):
    lasting, brief = publish(aged(500)), publish(aged(999) | ETAG)
    client.get(brief.url)
    first = int(client.get(lasting.url)["Age"])
    assert 500 <= first < 600
    until(lambda: int(client.get(lasting.url)["Age"]) > first, "Age grows")
    assert (how(client.get(brief.url)), len(lasting.requests)) == (VALIDATED, 1)


def test_setting_the_clock_changes_nothing_stored(client, publish, cleanup):
    def set_clock(seconds):
        guest.sh(f"date -s @{round(time.time() + seconds)}")

    page = publish({"Expires": date(1000)})
    client.get(page.url)
    set_clock(DAY)
    cleanup.callback(set_clock, 0)
    hit = client.get(page.url)
    assert how(hit) == "hit" and int(hit["Age"]) < 100


def test_a_request_s_directives(client, publish):
    cases = [
        (aged(500), cc("no-cache"), "validated"),
        (aged(500), {"Pragma": "no-cache"}, "validated"),
        (aged(500), {"Pragma": "no-cache"} | cc("max-age=600"), "hit"),
        (aged(500), cc("max-age=400"), "validated"),
        (aged(500), cc("max-age=600"), "hit"),
        (aged(500), cc("min-fresh=600"), "validated"),
        (aged(500), cc("min-fresh=400"), "hit"),
        (aged(500), cc("only-if-cached"), "hit"),
        (aged(1500), cc("max-stale=400"), "validated"),
        (aged(1500), cc("max-stale=600"), "hit"),
        (aged(1500), cc("max-stale"), "hit"),
        (cc("max-age=0"), cc("max-stale"), "validated"),
        (aged(1500, "must-revalidate"), cc("max-stale"), "validated"),
        (aged(1500, "proxy-revalidate"), cc("max-stale"), "validated"),
        (aged(1500, "no-cache"), cc("max-stale"), "validated"),
        (aged(1500, "s-maxage=1000"), cc("max-stale"), "validated"),
        (aged(500, "immutable"), cc("max-age=0"), "hit"),
        (aged(500, "immutable"), cc("no-cache"), "validated"),
        (aged(1500, "immutable"), cc("max-age=0, max-stale"), "validated"),
    ]
    for stored, asked, wanted in cases:
        outcome = reuse(client, publish(stored | ETAG), second=asked)
        assert outcome == wanted, (stored, asked)


def test_no_cache_renews_the_response_for_everyone(client, publish):
    page = publish()
    client.get(page.url)
    renewed = client.get(page.url, cc("no-cache"))
    assert how(renewed) == "fwd=request; fwd-status=200; stored"
    assert (client.get(page.url).body, len(page.requests)) == (renewed.body, 2)


def test_only_if_cached_never_reaches_the_origin(client, publish):
    page = publish(STALE)
    assert client.get(page.url, cc("only-if-cached")).status == 504
    client.get(page.url)
    assert client.get(page.url, cc("only-if-cached")).status == 504
    assert len(page.requests) == 1


def test_a_stale_response_is_replaced(client, publish):
    page = publish(STALE)
    old = client.get(page.url)
    page.fields = FRESH | {"ETag": '"2"'}
    new, hit = client.get(page.url), client.get(page.url)
    assert (how(new), how(hit), hit["ETag"]) == (REPLACED, "hit", '"2"')
    assert old.body != new.body == hit.body


def test_a_stale_response_gives_way_to_one_that_is_not_stored(client, publish):
    page = publish(STALE)
    client.get(page.url)
    page.fields = cc("no-store")
    assert how(client.get(page.url)).startswith("fwd=stale")
    assert client.get(page.url, cc("max-stale, only-if-cached")).status == 504


def test_after_a_304_with_another_etag_it_is_fetched_anew(client, publish):
    page = publish(STALE)
    page.renewal = FRESH | {"ETag": '"2"'}
    old, new = client.get(page.url), client.get(page.url)
    assert new.status == 200 and new.body not in (old.body, b"")
    assert ["If-None-Match" in r for r in page.requests] == [False, True, False]


def test_last_modified_alone_is_a_validator(client, publish):
    modified = date(-DAY)
    page = publish(aged(1100) | {"Last-Modified": modified})
    body = client.get(page.url).body
    page.status = 304
    page.fields = FRESH
    response = client.get(page.url)
    assert page.requests[1]["If-Modified-Since"] == modified
    assert (response.status, how(response), response.body) == (200, VALIDATED, body)


def test_stale_while_revalidate(client, origin, publish):
    window = aged(1100, "stale-while-revalidate=1000") | ETAG
    renewed, replaced = publish(window), publish(window, body=pattern(20 * KB))
    bodies = {page: client.get(page.url).body for page in (renewed, replaced)}
    origin.serve(None)

    for page, status, body in (renewed, 304, b""), (replaced, 200, b"new"):
        asked = len(origin.requests)
        for _ in range(3):
            stale = client.get(page.url)
            assert (how(stale), stale.body) == ("hit; detail=stale", bodies[page])
        exchange = origin.next()
        assert exchange.request["If-None-Match"] == '"1"'
        exchange.respond(status, FRESH, body)

        until(lambda url=page.url: how(client.get(url)) == "hit", "it is renewed")
        assert client.get(page.url).body == (body or bodies[page])
        assert len(origin.requests) == asked + 1


def test_what_bars_stale_while_revalidate(client, publish):
    allowed = "stale-while-revalidate=1000"
    for fields in (
        aged(2100, allowed),
        aged(1100, f"{allowed}, must-revalidate"),
        aged(1100, f"{allowed}, proxy-revalidate"),
        aged(1100, f"{allowed}, no-cache"),
    ):
        assert reuse(client, publish(fields | ETAG)) == "validated", fields

    page = publish(aged(1100, f"{allowed}, s-maxage=1000") | ETAG)
    client.get(page.url)
    assert how(client.get(page.url)) == "hit; detail=stale"
    until(lambda: how(client.get(page.url)) == "hit", "it is renewed")


def stands_in(client, page, status, asked=()):
    """Whether the stale page answers when its origin gives `status`."""
    body = client.get(page.url).body
    page.status, page.fields = status, {}
    response = client.get(page.url, asked)
    assert len(page.requests) >= 2
    if response.status != 200:
        assert response.status == (status or 502)
        return False
    assert how(response).startswith("fwd=stale")
    assert how(response).endswith("; detail=stale") and response.body == body
    return True


def test_stale_if_error(client, publish):
    allowed = "stale-if-error=1000"
    errors = [500, 502, 503, 504, None]
    assert errors == [
        status
        for status in [*errors, 404, 501, 505]
        if stands_in(client, publish(aged(1100, allowed)), status)
    ]

    cases = [
        (aged(1100), {}, False),
        (aged(2100, allowed), {}, False),
        (aged(1100, f"{allowed}, must-revalidate"), {}, False),
        (aged(1100, f"{allowed}, proxy-revalidate"), {}, False),
        (aged(1100, f"{allowed}, no-cache"), {}, False),
        (aged(1100, f"{allowed}, s-maxage=1000"), {}, True),
        (aged(1100), cc(allowed), True),
        (aged(2100), cc(allowed), False),
        (cc("max-age=0"), cc(allowed), False),
        (aged(1100, "must-revalidate"), cc(allowed), False),
    ]
    for stored, asked, wanted in cases:
        used = stands_in(client, publish(stored | ETAG), 503, asked)
        assert used == wanted, (stored, asked)


def test_cache_use_stale(client, publish):
    def page(directives=""):
        return publish(aged(1000 * DAY, directives) | ETAG, at="/stale/{}")

    listed = [404, 500, 501, 599, None]
    assert [s for s in [*listed, 403, 410] if stands_in(client, page(), s)] == listed
    for bar in "must-revalidate", "proxy-revalidate", "no-cache", "s-maxage=1000":
        assert not stands_in(client, page(bar), 503), bar


def test_a_stale_response_outlasts_the_errors_it_stands_in_for(client, publish):
    page = publish(STALE, at="/stale/{}")
    body = client.get(page.url).body
    page.status, page.fields = 503, FRESH
    assert [client.get(page.url).body for _ in range(2)] == [body] * 2
    assert not is_fresh(client, page.url)

    page.status, page.fields = 200, STALE
    assert how(client.get(page.url)) == VALIDATED
