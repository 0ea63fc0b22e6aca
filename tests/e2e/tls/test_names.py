"""Which certificate a name gets, and which hosts a connection may then ask for."""

import pytest

from cache.kit import ask
from harness import GUEST, GUEST6, ok
from harness.certificates import pair
from tls.kit import (
    BASE,
    MAIN,
    SITE,
    alert,
    both_versions,
    refusals,
    shown,
    vhost,
    visit,
)

pytestmark = [pytest.mark.over_tls, MAIN]


@both_versions
def test_the_server_name_chooses_the_certificate(proxy, origin, version):
    origin.serve(ok)
    cases = {
        "a.wild.test": "wild",
        "exact.wild.test": "exact",
        "EXACT.Wild.test": "exact",
        "other.test": "other",
        "alias.test": "other",
        "second.test": "second",
    }
    assert {name: shown(visit(name, version=version)) for name in cases} == cases


def test_an_unknown_name_is_refused(proxy):
    for name in None, "none.test", "wild.test", "a.b.wild.test", "awild.test":
        assert "unrecognized name" in alert(name=name), name


def test_without_a_name_the_address_chooses(proxy, origin):
    origin.serve(ok)
    assert shown(visit(None, f"[{GUEST6}]:443", address=GUEST6)) == "address"
    visit(None, "site.test", 421, address=GUEST6)


def test_a_host_that_the_certificate_does_not_cover_gets_421(proxy, origin, connect):
    origin.serve(ok)
    cases = {
        "a.wild.test": 200,
        "site.test": 421,
        "B.Wild.Test:443": 200,
        "exact.wild.test": 200,
        "wild.test": 421,
        "a.b.wild.test": 421,
        "none.test": 421,
        GUEST: 421,
    }
    before = refusals("misdirected")
    got = {host: ask(connect(name="a.wild.test"), host, "/").status for host in cases}
    assert got == cases
    assert (len(origin.requests), refusals("misdirected") - before) == (3, 5)


def test_421_leaves_the_other_streams_alone(proxy, origin, dial_h2):
    origin.serve(ok)
    peer = dial_h2(name="other.test")
    assert peer.get().status == 421
    fields = {":method": "GET", ":scheme": "https", ":path": "/"}
    number = peer.open(fields | {":authority": "alias.test"})
    assert peer.outcome(number).body == b"ok"


def test_an_absolute_target_is_held_to_the_certificate(proxy, origin, dial):
    wire = dial(name="site.test")
    wire.send(b"GET https://other.test/ HTTP/1.1\r\nHost: site.test\r\n\r\n")
    assert wire.response().status == 421
    assert origin.received == b""


def test_tls_match_any_server_name(run, origin):
    def fallback():
        names = None, "none.test"
        [name] = {shown(visit(n, "any.test", check_name=False)) for n in names}
        return name

    origin.serve(ok)
    others = "tls_match_any_server_name;" + vhost("other", pair("other"))
    site = run(SITE + others + vhost("default", pair("exact")))
    assert fallback() == "exact"
    visit(None, "exact.wild.test")
    visit(None, "other.test", 421)
    visit("site.test", "any.test", 421)

    site.reload(BASE + others + pair("site"))
    assert fallback() == "site"
    site.reload(BASE + others + vhost("wild", pair("wild")))
    assert fallback() == "other"
    site.reload(SITE + "tls_match_any_server_name off;")
    assert "unrecognized name" in alert(name=None)
