"""Resumption."""

import time
from contextlib import contextmanager

import pytest

from harness import guest, ok
from harness.tls import TLS12, TLS13
from tls.kit import (
    MAIN,
    RESUMED,
    SITE,
    SUCCESSFUL,
    both_versions,
    shown,
    visit,
)

pytestmark = [pytest.mark.over_tls, MAIN]

MINUTE = 60


def tickets(name="site.test"):
    return {v: visit(name, version=v).tls.session for v in (TLS12, TLS13)}


def resumes(sessions, name="site.test"):
    [outcome] = {
        visit(name, version=version, session=session).tls.session_reused
        for version, session in sessions.items()
    }
    return outcome


@contextmanager
def clock():
    """Yield a function that sets the guest's clock, in minutes from the next hour."""
    hour = (time.time() // 3600 + 1) * 3600
    try:
        yield lambda minutes: guest.sh(f"date -s @{hour + minutes * MINUTE:.0f}")
    finally:
        guest.sh(f"date -s @{time.time():.3f}")


@both_versions
def test_a_ticket_resumes_on_any_worker(proxy, origin, version):
    origin.serve(ok)
    with proxy.counting() as counted:
        session = visit(version=version).tls.session
        for _ in range(8):
            assert resumes({version: session})
    assert session.ticket_lifetime_hint == 60 * MINUTE
    assert (counted[SUCCESSFUL], counted[RESUMED]) == (9, 8)


@both_versions
def test_a_ticket_opens_no_other_site(proxy, origin, version):
    origin.serve(ok)
    options = {"version": version}
    options["session"] = visit("other.test", **options).tls.session
    assert visit("other.test", "alias.test", **options).tls.session_reused
    assert visit("other.test", "site.test", 421, **options).tls.session_reused

    sock = visit("a.wild.test", **options)
    assert (sock.tls.session_reused, shown(sock)) == (False, "wild")


def test_tickets_can_be_turned_off(proxy, origin):
    origin.serve(ok)
    sessions = tickets("off.test")
    assert not any(session.has_ticket for session in sessions.values())
    assert not resumes(sessions, "off.test")


def test_a_ticket_outlives_its_keys_turn_but_not_its_lifetime(proxy, origin):
    origin.serve(ok)
    with clock() as set_to:
        set_to(-3)
        sessions = tickets("brief.test")
        assert {s.ticket_lifetime_hint for s in sessions.values()} == {10 * MINUTE}
        set_to(6)
        assert resumes(sessions, "brief.test")
        set_to(9)
        assert not resumes(sessions, "brief.test")


def test_only_the_same_secret_resumes_after_a_restart(run, origin):
    def restart():
        site.module.daemon.stop()
        site.module.daemon.start()

    origin.serve(ok)
    site = run(SITE)
    random = tickets()
    with site.module.log() as log:
        restart()
        assert not resumes(random)

        site.reload(f'{SITE} tls_tickets secret="known to both hosts";')
        shared = tickets()
        restart()
        assert resumes(shared)

        site.reload(f'{SITE} tls_tickets secret="known to other hosts";')
        assert not resumes(shared)
    assert "known to" not in "\n".join(log)
