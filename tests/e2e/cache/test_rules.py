"""cache_fulfill, cache_bypass and cache_control_ignore, and what is inherited."""

from cache.configs import MAIN, OTHER
from cache.kit import DAY, ETAG, FRESH, STALE, aged, ask, cc, date, how, reuse
from harness import http1_only
from harness.client import AUTHORITY

pytestmark = [MAIN, http1_only]


def cached(client, publish, cases, host=AUTHORITY):
    """Return, for each form of target, whether the cache is used for it."""

    def is_cached(at):
        page = publish(at=at)
        ask(client, host, page.url)
        assert page.requests[0].target == page.url
        return {"hit": True, "fwd=bypass": False}[how(ask(client, host, page.url))]

    return {at: is_cached(at) for at in cases}


def test_the_first_rule_that_matches_decides(client, publish):
    cases = {
        "/{}": True,
        "/admin/{}": False,
        "/login{}": False,
        "/ADMIN/{}": False,
        "/x/admin/{}": True,
        "/{}.php": False,
        "/{}.php?v=1": False,
        "/{}?x=.php": True,
        "/api/catalog?{}": True,
        "/api/catalog/{}": False,
        "/admin/open/{}.css": True,
        "/admin/open/{}.js": False,
        "/admin/open/{}?x=.css": False,
    }
    assert cached(client, publish, cases) == cases


def test_rules_see_the_normalised_path(client, publish):
    cases = {
        "/%61dmin/{}": False,
        "//admin/{}": False,
        "/{}%2Ephp": False,
        "/%61pi//c%61talog?{}": True,
        "/admin//%6Fpen/{}%2ecss": True,
    }
    assert cached(client, publish, cases) == cases


def test_a_path_that_an_origin_may_resolve_otherwise_is_not_cached(client, publish):
    cases = {
        "/./admin/{}": False,
        "/x/../admin/{}": False,
        "/admin/../{}": False,
        "/x/%2e%2E/admin/{}": False,
        "/x/..%2Fadmin/{}": False,
        "/x/..;/admin/{}": False,
        "/x\\..\\admin/{}": False,
        "/.well-known/..x/{}?/../": True,
    }
    assert cached(client, publish, cases) == cases


def test_a_vhost_without_rules_has_those_of_the_top(client, publish):
    cases = {"/{}": True, "/admin/{}": False, "/admin/open/{}.css": False}
    assert cached(client, publish, cases, "heir.test") == cases


def test_a_vhost_with_rules_has_only_its_own(client, publish):
    cases = {
        "/{}": False,
        "/static/{}": True,
        "/admin/{}.php": True,
        "/extra/{}": True,
        "/static/live/{}.json": False,
        "/static/live/{}.png": True,
    }
    assert cached(client, publish, cases, "picky.test") == cases


def test_cache_control_ignore(client, publish):
    far, login = {"Expires": date(DAY)}, {"Authorization": "a"}
    cases = [
        ("bars", cc("max-age=1000, no-store"), {}, "fetched", "hit"),
        ("bars", cc("max-age=1000, private"), {}, "fetched", "hit"),
        ("bars", cc("max-age=1000, no-cache"), {}, "fetched", "hit"),
        ("bars", FRESH, cc("no-cache"), "fetched", "fetched"),
        ("times", cc("max-age=0") | far, {}, "fetched", "hit"),
        ("times", cc("s-maxage=0") | far, {}, "fetched", "hit"),
        ("times", FRESH, {}, "hit", "fetched"),
        ("rest", cc("max-age=1000, public"), login, "hit", "fetched"),
        *(
            ("rest", aged(1100, word) | ETAG, cc("max-stale"), "validated", "hit")
            for word in ("must-revalidate", "proxy-revalidate")
        ),
    ]
    for place, fields, asked, *wanted in cases:
        outcomes = [
            reuse(client, publish(fields, at), second=asked)
            for at in ("/{}", f"/ignore/{place}/{{}}")
        ]
        assert outcomes == wanted, (place, fields, asked)

    url = publish(cc("max-age=1000, private"), "/ignore/bars/{}").url
    seen = [client.get(url)["Cache-Control"] for _ in range(2)]
    assert seen == ["max-age=1000, private"] * 2


def policy(client, publish, host, at):
    """Find out by their effects which settings hold at a place."""
    levels = "top", "vhost", "location"

    def twice(page, end="", **changes):
        ask(client, host, page.url)
        vars(page).update(changes)
        return ask(client, host, page.url + end)

    def is_hit(fields, asked=()):
        return reuse(client, publish(fields, at), asked, asked, host) == "hit"

    hit = twice(publish(FRESH | {f"X-{level}": 1 for level in levels}, at))
    return {
        "removed": [level for level in levels if f"X-{level}" not in hit],
        "unkeyed": [n for n in levels if how(twice(publish(at=at), f"?{n}")) == "hit"],
        "stale": [
            status
            for status in (418, 404, 410)
            if twice(publish(STALE, at), status=status).status == 200
        ],
        "ignored": [
            word
            for word in ("no-cache", "private", "no-store")
            if is_hit(cc(f"max-age=1000, {word}"))
        ],
        "cookies": is_hit({"Last-Modified": date(-DAY)}, {"Cookie": "a=1"}),
    }


def test_the_nearest_level_with_a_setting_is_used_alone(client, publish):
    def settings(level, stale, ignored, cookies):
        named = {"removed": [level], "unkeyed": [level]}
        return named | {"stale": [stale], "ignored": ignored, "cookies": cookies}

    top = settings("top", 418, [], False)
    vhost = settings("vhost", 404, ["private"], True)
    for host, at, wanted in (
        (AUTHORITY, "/{}", top),
        (AUTHORITY, "/cookies/{}", top | {"cookies": True}),
        ("heir.test", "/cookies/{}", top),
        ("own.test", "/{}", vhost),
        ("own.test", "/heir/{}", vhost),
        ("own.test", "/own/{}", settings("location", 410, ["no-store"], False)),
    ):
        assert policy(client, publish, host, at) == wanted, (host, at)


@OTHER
def test_a_vhost_inherits_ignored_directives_and_cookies(client, publish):
    found = policy(client, publish, "heir.test", "/{}")
    assert (found["ignored"], found["cookies"]) == (["no-cache"], True)
