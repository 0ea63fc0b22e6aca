"""start, reload and stop, and what they say when they cannot."""

import os
import re
import socket
import ssl
from pathlib import Path

import pytest

from ctl.kit import (
    SITE,
    STAND_INS,
    STRANGER,
    VERSION,
    ctl,
    fails,
    is_loaded,
    run,
    stand_in,
    start,
    status,
)
from harness import GUEST, guest, until
from harness.certificates import pair
from harness.client import AUTHORITY, Http1Client
from harness.daemon import PIDFILE
from harness.module import COPY
from harness.origin import ok
from harness.waiting import DEADLINE

pytestmark = pytest.mark.cleartext
SECURE = f"{SITE} listen 443 proto=https; {pair('site')}\n"


@pytest.fixture
def visit(cleanup):
    def visit(port=80):
        client = Http1Client(port=port)
        cleanup.callback(client.close)
        return client

    return visit


@pytest.fixture
def squatter(cleanup):
    """The number of a process that listens on port 8088."""
    script = "/vm/bin/httpd -f -p 8088 -h /run </dev/null >/dev/null 2>&1 & echo $!"
    pid = int(guest.sh(script))
    cleanup.callback(until, lambda: 8088 not in guest.listening_ports(), "it is free")
    cleanup.callback(guest.sh, f"kill {pid}")
    until(lambda: 8088 in guest.listening_ports(), "httpd listens")
    return pid


def test_a_site_is_served_from_start_to_stop(unloaded, authority, origin):
    origin.serve(ok)
    path = unloaded.write(SECURE)
    assert start(path.name, cwd=path.parent) == ""
    context = ssl.create_default_context(cafile=path.parent / "root.crt")
    with (
        socket.create_connection((GUEST, 443), DEADLINE) as plain,
        context.wrap_socket(plain, server_hostname=AUTHORITY) as secure,
    ):
        secure.sendall(f"GET / HTTP/1.1\r\nHost: {AUTHORITY}\r\n\r\n".encode())
        assert secure.recv(100).startswith(b"HTTP/1.1 200")
    report = status()
    assert (report["file"], report["daemon"]) == (str(path), True)

    ctl("stop")
    ctl("stop")
    assert status() == {"state": "stopped", "version": VERSION, "warnings": []}
    assert not {80, 443} & guest.listening_ports()
    assert "not running" in fails("reload", path)
    assert "not running" in fails("purge", "--all")
    assert guest.read(PIDFILE)

    ctl("stop", "--unload")
    assert not is_loaded()
    assert guest.read(PIDFILE) is None


def test_without_the_module(unloaded):
    assert status() == {"state": "unloaded", "version": None, "warnings": []}
    assert ctl("stop") == ctl("stop", "--unload") == ""
    for command in "reload", "top", "blocked", "block 203.0.113.9", "purge --all":
        assert "tempestactl start" in fails(*command.split())


def test_reloading_keeps_connections_and_remembers_the_file(unloaded, origin, visit):
    origin.serve(ok)
    start(unloaded.write(SITE), "--no-daemon")
    client = visit()
    assert client.get().status == 200

    path = unloaded.directory / 'a "new" filé.conf'
    for command, port in (
        (("reload", path), 81),
        (("reload",), 82),
        (("start", "-n"), 83),
    ):
        path.write_text(f"{SITE} listen {port};")
        ctl(*command)
        assert {81, 82, 83} & guest.listening_ports() == {port}
        assert client.get().status == 200
    assert status()["file"] == str(path)

    path.write_text(f"{SITE} listen 84;")
    unloaded.set("state", "start")
    assert 84 in guest.listening_ports()


def test_a_failed_reload_changes_nothing(unloaded, squatter, origin, visit):
    origin.serve(ok)
    good = unloaded.write(SITE)
    start(good, "--no-daemon")

    bad = unloaded.write(f"{SITE}lisen 81;\n")
    said = fails("reload", bad)
    assert f"{bad}:2:1: " in said and "lisen 81;" in said and "^" in said

    said = fails("reload", unloaded.write(f"{SITE} listen 81; listen {GUEST}:8088;"))
    assert f"cannot listen on {GUEST}:8088" in said
    assert f"httpd (process {squatter}) has port 8088" in said
    report = status()
    assert (report["file"], report["reload_failed"]) == (str(good), True)
    assert 81 not in guest.listening_ports()
    assert visit().get().status == 200

    unloaded.set("state", "start")
    assert not status()["reload_failed"]


def test_a_failed_start_leaves_nothing_behind(unloaded, squatter):
    said = fails("start", "-m", COPY, unloaded.write(f"{SITE} listen [::]:8088;"))
    assert f"httpd (process {squatter}) has port 8088" in said
    assert not is_loaded()
    assert guest.read(PIDFILE) is None

    assert "/nowhere.conf" in fails("start", "-m", COPY, "/nowhere.conf")
    assert not is_loaded()


def test_stop_waits_for_a_client(unloaded, origin, visit, background):
    start(unloaded.write(SITE), "--no-daemon")
    stream = visit().send("GET", "/")
    exchange = origin.next()
    stopping = background(ctl, "stop")
    until(lambda: status()["state"] == "stopping", "it is stopping")
    ctl("block", "203.0.113.9")
    assert not stopping.done()
    exchange.respond(body=b"late")
    assert stream.response().body == b"late"
    stopping.result(DEADLINE)
    assert unloaded.state() == "stopped"


def test_a_daemon_that_is_missing_or_not_its_own(unloaded, authority):
    path = unloaded.write(SECURE)
    done = run("start", "-m", COPY, "--no-daemon", path)
    assert done.returncode == 0
    assert done.stderr.count("TLS is refused: tempestad is not running") == 1
    assert "systemctl start tempestad" in done.stderr
    assert status()["warnings"] == ["TLS is refused: tempestad is not running"]
    ctl("stop", "--unload")

    guest.sh("tempestad --background --pidfile /run/other.pid </dev/null")
    unloaded.daemon.pid = int(guest.read("/run/other.pid"))
    start(path)
    assert unloaded.state() == "started"
    assert guest.read(PIDFILE) is None
    ctl("stop", "--unload")
    assert guest.read("/run/other.pid")


def test_the_access_log_is_written_from_start_to_stop(unloaded, origin, visit, cleanup):
    origin.serve(ok)
    cleanup.callback(guest.sh, "rm -f /run/ctl.log")
    start(unloaded.write(f"{SITE} access_log /run/ctl.log;"))
    assert visit().get("/last").status == 200
    ctl("stop", "--unload")
    assert "GET /last " in guest.read("/run/ctl.log")


def test_each_notice_comes_once(unloaded):
    path = unloaded.write(
        f"{SITE} cache 2; cache_fulfill * *; cache_size 1G;\n"
        "cache_db /nowhere/cache.tdb; filter_mode log;"
    )
    done = run("start", "-m", COPY, "--no-daemon", path)
    assert done.returncode == 0
    for notice in "cache_size is cut", '"cache_db" is ignored', "filter_mode is log":
        assert done.stderr.count(notice) == 1
    assert len(done.stderr.splitlines()) == 3


def test_only_root_changes_anything(proxy):
    for command in (
        "start",
        "reload",
        "stop",
        "purge -a",
        "block 203.0.113.9",
        "blocked",
    ):
        assert "sudo" in fails(*command.split(), under=STRANGER)
    assert "is running" in ctl("status", "-i", "0", under=STRANGER)
    for under in "setpriv --bounding-set -net_admin", "unshare -Urn", "unshare -n":
        assert "CAP_NET_ADMIN" in fails("stop", under=under)
        for name in "control", "blocked", "access_log", "daemon":
            status, said = guest.attempt(f"{under} head -c0 /proc/tempesta/{name}")
            assert status and "not permitted" in said, (under, name)
        assert guest.attempt(f"{under} sysctl -w net.tempesta.state=stop")[0]
    assert proxy.state() == "started"


def test_a_module_that_is_not_installed(unloaded):
    said = fails("start", unloaded.write(SITE))
    release = guest.read("/proc/sys/kernel/osrelease").strip()
    assert f"not installed for this kernel, {release}" in said
    assert f"linux-headers-{release}" in said


def altered_module(module, old, new):
    data = Path(guest.sh("printf %s $MODULE")).read_bytes()
    data, count = re.subn(old, new, data)
    assert count
    return module.write(data)


def test_a_module_for_another_kernel(unloaded):
    guest.sh(f"rm {STAND_INS}/modinfo")
    path = unloaded.directory / "foreign.ko"
    os.rename(altered_module(unloaded, rb"(vermagic=\S+) SMP", rb"\1 XMP"), path)
    said = fails("start", "--module", path, unloaded.write(SITE))
    assert "built for another kernel" in said and " XMP " in said
    assert "dkms autoinstall" in said


def test_an_unsigned_module(unloaded):
    # A guest that has been told to want signatures cannot be told otherwise.
    words = "modprobe: ERROR: could not insert 'tempesta': Key was rejected by service"
    stand_in("modprobe", f'echo "{words}" >&2; exit 1')
    said = fails("start", unloaded.write(SITE))
    assert "Secure Boot" in said and "mokutil --import" in said


def test_a_loaded_module_that_is_older_than_the_installed_one(proxy):
    def install(path):
        stand_in("modinfo", f'exec /usr/sbin/modinfo "$1" "$2" {path}')

    install(COPY)
    assert status()["warnings"] == []

    path = proxy.directory / "newer.ko"
    os.rename(altered_module(proxy, rb"\0version=\d", b"\0version=9"), path)
    install(path)
    done = run("reload")
    assert done.returncode == 0
    assert f"({VERSION}) is older than the installed one (9" in done.stderr
    assert "systemctl restart tempesta" in status()["warnings"][0]
