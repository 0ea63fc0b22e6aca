"""tempestad's privileges, its absence, and the module's going from under it."""

from contextlib import closing
from functools import partial

import pytest

from harness import KB, guest, http1_only, ok, until
from harness.certificates import pair
from harness.client import dial_tcp
from harness.load import Load, answer
from harness.wire import Wire
from tls.kit import (
    BASE,
    MAIN,
    NO_DAEMON,
    SITE,
    assert_refused,
    get,
    tcp_ending,
    visit,
)

pytestmark = [pytest.mark.over_tls, MAIN]

FILE = "/proc/tempesta/daemon"


def status(pid):
    rows = (
        line.partition(":") for line in guest.read(f"/proc/{pid}/status").split("\n")
    )
    return {label: value.split() for label, _, value in rows}


def workers(daemon, count):
    """Those of an earlier configuration may still be on their way out."""
    return until(
        lambda: len(pids := daemon.workers()) == count and pids, f"{count} workers run"
    )


def cleartext_status(target="/"):
    with closing(Wire(dial_tcp())) as wire:
        wire.send(get(target))
        return wire.response().status


def test_each_cpu_has_a_worker_without_privileges(proxy, origin):
    origin.serve(ok)
    visit()
    for worker in map(status, workers(proxy.daemon, guest.CPUS)):
        assert "0" not in worker["Uid"] + worker["Gid"] + worker["Groups"]
        assert int(worker["CapPrm"][0], 16) == 0


def test_only_the_administrator_opens_the_daemons_file(proxy):
    stranger = "setpriv --reuid 65534 --regid 65534 --clear-groups"
    guest.sh(f"{stranger} sh -c 'true </proc/tempesta/state' && true <{FILE}")
    for opening in "<", ">":
        failed, output = guest.attempt(f"{stranger} sh -c 'true {opening}{FILE}'")
        assert failed and "Permission denied" in output


def test_a_second_daemon_is_refused(proxy, origin):
    origin.serve(ok)
    failed, output = guest.attempt("tempestad --background")
    assert failed == 1
    assert "another" in output.lower() or "already" in output
    visit()


def test_dead_workers_are_replaced(proxy, origin, begin):
    origin.serve(ok)
    old = workers(proxy.daemon, guest.CPUS)
    unfinished = begin()
    unfinished.finish()
    guest.sh(f"kill -KILL {' '.join(map(str, old))}")
    tcp_ending(unfinished.tcp)
    until(
        lambda: len(set(proxy.daemon.workers()) - set(old)) == guest.CPUS,
        "there are new workers",
    )
    proxy.await_tls()
    visit()


def test_killing_the_daemon_breaks_no_connection(proxy, origin, protocol, begin):
    origin.serve(answer)
    client = partial(protocol, name="site.test")
    sizes = [612, 70 * KB]
    with Load(client, clients=4, requests_per_connection=None, sizes=sizes) as load:
        load.advance(2)
        unfinished = begin()
        unfinished.finish()
        proxy.daemon.stop("KILL")

        tcp_ending(unfinished.tcp)
        until(lambda: proxy.state() == NO_DAEMON, "the state says why")
        assert_refused()
        assert cleartext_status("/0/0") == 200
        load.advance(2)

        proxy.daemon.start()
        assert proxy.state() == "started"
        visit(target="/0/0")
        load.advance(2)
    assert load.failures == []


def test_a_daemon_that_comes_late(module, run, origin, cleanup):
    origin.serve(ok)
    module.daemon.stop()
    cleanup.callback(module.daemon.stop)
    site = run(SITE)
    assert module.state() == NO_DAEMON
    assert_refused()
    assert cleartext_status() == 200
    assert not site.accepts(BASE + pair("absent"))
    site.reload(SITE)

    module.daemon.start("--user daemon --workers 3")
    assert module.state() == "started"
    visit()
    users = {status(pid)["Uid"][1] for pid in workers(module.daemon, 3)}
    assert users == {guest.sh("id -u daemon").strip()}


def test_the_state_has_the_daemons_error(module, origin, cleanup):
    origin.serve(ok)
    cleanup.callback(module.unload)
    path = module.write(f"listen 80; {BASE}{pair('site', 'other')}")
    # A daemon that attached in time would make insmod fail.
    guest.sh(f"kill -STOP {module.daemon.pid}")
    try:
        assert module.insmod(f"config={path}")[0]
    finally:
        guest.sh(f"kill -CONT {module.daemon.pid}")
    until(lambda: "other.key" in module.state(), "the state names the file")
    assert module.state().startswith("started\nTLS is refused: ")
    assert_refused()
    assert cleartext_status() == 200

    module.rewrite(path, SITE)
    module.set("state", "start")
    assert module.state() == "started"
    visit()


@http1_only
@pytest.mark.parametrize("ending", ["stop", "rmmod"])
def test_ending_with_handshakes_under_way(run, origin, begin, protocol, ending):
    origin.serve(answer)
    text = f"{SITE} tls_handshake_timeout 10m; grace_shutdown_time 1s;"
    module = run(text).module
    _, begun, unfinished = stalled = [begin() for _ in range(3)]
    begun.tcp.sendall(begun.hello()[:20])
    unfinished.finish()

    client = partial(protocol, name="site.test")
    with Load(client, clients=4, requests_per_connection=1, sizes=[612]) as load:
        load.advance(2)
        if ending == "stop":
            module.set("state", "stop")
        else:
            module.unload()
    for sock in stalled:
        tcp_ending(sock.tcp)

    if ending == "stop":
        module.set("state", "start")
    else:
        module.load(text)
    visit(target="/0/0")
