"""`make soak`: every protocol and feature, while all around them changes."""

import itertools
import os
import time

import pytest

from harness import guest
from reliability.mix import LOG, SITE, Mix

SECONDS = int(os.environ.get("SOAK_SECONDS", "1800"))


@pytest.mark.over_tls
@pytest.mark.timeout(SECONDS + 600)
def test_soak(site, origins, record_property):
    def reload():
        site.reload(SITE + f"keepalive_timeout {60 + rounds % 9};")

    def purge():
        command = ("all", "prefix http://site.test/612", "url http://site.test/612/1")
        guest.attempt(f"echo purge {command[rounds % 3]} >/proc/tempesta/control")

    def restart_an_origin():
        origin = origins[rounds % 2]
        origin.stop()
        origin.connections.clear()
        origin.requests.clear()
        origin.start()

    def rotate_the_log():
        guest.sh(f"rm {LOG}; kill -USR1 {site.module.daemon.pid}")

    def switch_techniques():
        for bit, name in enumerate(("simd", "zero_copy", "busy_poll")):
            site.module.set(name, rounds >> bit & 1)

    def scrape():
        page = guest.sh("curl -qsf --noproxy '*' http://127.0.0.1:9113/metrics")
        assert "tempesta_requests_total" in page

    events = reload, purge, restart_an_origin, rotate_the_log, switch_techniques, scrape
    end = time.monotonic() + SECONDS
    with Mix(clients=16) as mix:
        for rounds in itertools.count(1):  # noqa: B007 (the events read it)
            for event in events:
                event()
                mix.advance()
            if time.monotonic() > end:
                break

    stat = site.module.perfstat()
    record_property(
        f"{SECONDS} s",
        f"{mix.answers} right answers, {stat['Cache hits']} of them hits, and "
        f"{len(mix.failures)} visible failures, in {rounds} rounds of each event",
    )
    assert min(site.module.requests_by_cpu()) > 0
    assert stat["Cache hits"] > 0
    # Only what is at an origin as that restarts may fail.
    assert len(mix.failures) <= 16 * rounds
