"""Which requests share a response."""

from cache.configs import MAIN
from cache.kit import FRESH, STORED, ask, how, is_fresh, reuse
from harness import KB, http1_only

pytestmark = MAIN


def test_the_key_has_the_host_with_its_port(client, publish):
    url = publish().url
    hosts = ["a.test", "b.test", "a.test:81", "heir.test", "heir.test:81"]
    bodies = [ask(client, host, url).body for host in hosts]
    assert len(set(bodies)) == len(hosts)
    assert [ask(client, host, url).body for host in hosts] == bodies
    assert ask(client, "A.Test", url).body == bodies[0]

    page = publish()
    ask(client, "A.Test", page.url)
    assert page.requests[0]["Host"] == "a.test"


def test_the_key_has_the_target_as_it_was_sent(client, publish):
    page = publish()
    ends = ["/a", "/A", "/%61", "//a", "/a/", "/a?", "/a?x&y", "/a?y&x"]
    targets = [page.url + end for end in ends]
    bodies = [client.get(target).body for target in targets]
    assert [client.get(target).body for target in targets] == bodies
    assert [request.target for request in page.requests] == targets


@http1_only
def test_cache_key_ignore_query(client, publish):
    cases = {
        ("", "?utm_source=a"): True,
        ("?utm_source=a", "?utm_medium=b&fbclid=c"): True,
        ("?a=1&b=2", "?utm_=0&a=1&fbclid&b=2&utm_x=3"): True,
        ("?a=1&utm_x=1", "?a=2&utm_x=1"): False,
        ("", "?fbclid2=1"): False,
        ("", "?xutm_a=1"): False,
        ("?a=utm_x", "?a=utm_y"): False,
        ("", "?utm_x=1;admin=1"): False,
        ("/x", "/x&utm_x=1"): False,
    }

    def share(one, two):
        page = publish(at="/query/{}")
        same = client.get(page.url + one).body == client.get(page.url + two).body
        assert page.requests[0].target == page.url + one
        return same

    assert {case: share(*case) for case in cases} == cases


@http1_only
def test_a_redirect_or_error_may_be_about_what_was_left_out(client, publish):
    for status in 301, 404:
        assert reuse(client, publish(at="/query/{}?a", status=status)) == "hit"
        assert reuse(client, publish(at="/query/{}?utm_a", status=status)) == "fetched"


def test_variants_are_kept_side_by_side(client, publish):
    page = publish([*FRESH.items(), ("Vary", "X-A, x-b"), ("Vary", "Cookie")])
    variants = [
        {},
        {"X-A": ""},
        {"X-A": "1"},
        {"X-B": "1"},
        {"X-A": "1", "X-B": "1"},
        {"Cookie": "user=ann"},
        {"Cookie": "user=bob"},
    ]
    first = [client.get(page.url, fields) for fields in variants]
    assert [how(r) for r in first] == [STORED] + ["fwd=vary-miss; stored"] * 6

    again = [client.get(page.url, fields | {"X-C": "1"}) for fields in variants]
    assert [(how(r), r.body) for r in again] == [("hit", r.body) for r in first]


def test_which_spellings_are_one_variant(client, publish):
    cases = {
        ("Accept-Encoding", "gzip, br", "br,gzip"): "hit",
        ("Accept-Encoding", "gzip, br", "GZIP ,  Br"): "hit",
        ("Accept-Encoding", "gzip, br", "gzip, br, gzip"): "hit",
        ("Accept-Encoding", "gzip, br", "gzip;q=1, br; q=1.0"): "hit",
        ("Accept-Encoding", "gzip, br", "br|gzip"): "hit",
        ("Accept-Encoding", "gzip, br", "gzip"): "fetched",
        ("Accept-Encoding", "gzip", "gz ip"): "fetched",
        ("Accept-Encoding", "gzip", "gzip;q=0"): "fetched",
        ("Accept-Encoding", "gzip", "gzip;q=0.1"): "fetched",
        ("Accept-Language", "en-US, de", "EN-us,de"): "hit",
        ("Accept-Language", "en, de", "de, en"): "fetched",
        ("X-Other", "a, b", "a|b"): "hit",
        ("X-Other", "a, b", "a,b"): "fetched",
        ("X-Other", "a", "A"): "fetched",
    }

    def outcome(name, *spellings):
        lines = [[(name, line) for line in text.split("|")] for text in spellings]
        return reuse(client, publish(FRESH | {"Vary": name}), *lines)

    assert {case: outcome(*case) for case in cases} == cases


@http1_only
def test_a_field_that_the_origin_never_saw_names_no_variant(client, publish):
    page = publish(FRESH | {"Vary": "X-Theme"})
    client.get(page.url, {"X-Theme": "dark", "Connection": "X-Theme"})
    assert "X-Theme" not in page.requests[0]
    assert not is_fresh(client, page.url, {"X-Theme": "dark"})


@http1_only
def test_the_oldest_of_33_variants_is_removed(client, publish):
    url = publish(FRESH | {"Vary": "X-N"}).url
    for n in range(33):
        client.get(url, {"X-N": n})
    assert [n for n in range(33) if not is_fresh(client, url, {"X-N": n})] == [0]


@http1_only
def test_the_limits_of_keys_variants_and_heads(client, publish):
    def key(size):
        return reuse(client, publish(at="/{}" + "k" * size))

    def variant(size):
        fields = {"X-A": "v" * size}
        return reuse(client, publish(FRESH | {"Vary": "X-A"}), fields, fields)

    def vary(count):
        names = ", ".join(f"X-{n}" for n in range(count))
        return reuse(client, publish(FRESH | {"Vary": names}))

    def head(size):
        return reuse(client, publish(FRESH | {"X-Large": "~" * size}))

    below_and_past = ("hit", "fetched")
    assert (key(8 * KB - 100), key(8 * KB)) == below_and_past
    assert (variant(8 * KB - 100), variant(8 * KB + 1)) == below_and_past
    assert (vary(16), vary(17)) == below_and_past
    assert (head(31 * KB), head(33 * KB)) == below_and_past
