"""access_log, against the loaded module and tempestad."""

import json
import re
import subprocess
from datetime import datetime

import pytest

from harness import GUEST, HOST, config, http1_only, ok, until
from harness.guest import read, sh

LOG, JSON = "/run/access.log", "/run/access.json"
AGENT = {"User-Agent": "probe/1.0", "Referer": "https://example.com/a"}
NOT_WRITTEN = "The access log is not written: "

pytestmark = config(
    f"access_log {LOG}; access_log {JSON} format=json;"
    "access_log /run/access.more format=extended;"
    "waf on; cache_fulfill prefix /cached; location prefix /trial { waf log; }"
    "req_hdr_set User-Agent;"
)


def lines(path, count):
    def enough():
        found = (read(path) or "").splitlines()
        return len(found) >= count and found

    found = until(enough, f"{path} has {count} lines")
    assert len(found) == count
    return found


def records(count):
    return [json.loads(line) for line in lines(JSON, count)]


@pytest.fixture
def daemon(proxy):
    """A daemon of the test's own, and files that hold nothing of an earlier one."""
    proxy.daemon.stop()
    proxy.daemon.start()
    proxy.daemon.stop()
    sh("rm -f /run/access.*")
    proxy.daemon.start()
    yield proxy.daemon
    proxy.daemon.stop()


def test_each_format_has_the_request(daemon, client, origin):
    origin.serve(lambda exchange: exchange.respond(201, body=b"hello"))
    assert client.request("PUT", "/a?b=c", AGENT, b"x").status == 201

    [record] = records(1)
    exchange = (
        f'"PUT /a?b=c {record["protocol"]}" 201 5 "https://example.com/a" "probe/1.0"'
    )
    time = datetime.fromisoformat(record.pop("time"))
    assert abs(time.timestamp() - int(sh("date +%s"))) < 60
    combined = f"{HOST} - - [{time:%d/%b/%Y:%H:%M:%S %z}] {exchange}"
    assert lines(LOG, 1) == [combined]
    took, waited = record.pop("request_time"), record.pop("origin_time")
    assert 0 < waited <= took
    assert lines("/run/access.more", 1) == [
        f'{combined} vhost="default" request_time={took:.6f} origin={HOST}:9000'
        f" origin_time={waited:.6f} cache=bypass verdict=pass id={record['id']}"
    ]
    assert re.fullmatch("[0-9a-f]{32}", record.pop("id"))
    assert record.pop("protocol") in ("HTTP/1.1", "HTTP/2.0")
    assert record == {
        "client": HOST,
        "vhost": "default",
        "scheme": "http",
        "host": "site.test",
        "method": "PUT",
        "target": "/a?b=c",
        "status": 201,
        "bytes": 5,
        "referer": "https://example.com/a",
        "user_agent": "probe/1.0",
        "origin": f"{HOST}:9000",
        "cache": "bypass",
        "verdict": "pass",
    }


@http1_only
def test_the_cache_and_the_filter_have_their_say(daemon, client, origin):
    def answer(exchange):
        if "If-None-Match" in exchange.request:
            return exchange.respond(304)
        age = 600 if "fresh" in exchange.request.target else 0
        fields = {"Cache-Control": f"max-age={age}", "ETag": '"1"'}
        return exchange.respond(200, fields, b"x" * 50000)

    origin.serve(answer)
    attack = "?q=%3Cscript%3Ealert(1)%3C/script%3E"
    for target in ["/cached/fresh"] * 2 + ["/cached/old"] * 2 + ["/trial" + attack]:
        assert client.get(target).status == 200
    refusal = client.get("/" + attack)

    found = records(6)
    asked = f"{HOST}:9000"
    assert [(r["cache"], r["origin"], r["verdict"], r["bytes"]) for r in found] == [
        ("miss", asked, "pass", 50000),
        ("hit", None, "pass", 50000),
        ("miss", asked, "pass", 50000),
        ("revalidated", asked, "pass", 50000),
        ("bypass", asked, "logged:waf_xss", 50000),
        (None, None, "refused:waf_xss", len(refusal.body)),
    ]
    assert found[1]["origin_time"] is None
    assert found[5]["id"] == refusal["X-Request-Id"]
    assert len({record["id"] for record in found}) == 6


def test_requests_that_end_badly_are_logged(daemon, proxy, dial, origin):
    wire = dial()
    wire.send(b"\x16\x03\x01 no HTTP\r\n\r\n")
    assert wire.response().status == 400
    wire = dial()
    wire.send(b"GET /left HTTP/1.1\r\nHost: a\r\n\r\n")
    origin.next()
    wire.reset()
    records(2)
    origin.stop()
    wire = dial()
    wire.send(b"GET /down HTTP/1.0\r\n\r\n")
    assert wire.response().status == 502

    assert [(r["status"], r["target"], r["origin"]) for r in records(3)] == [
        (400, "", None),
        (499, "/left", f"{HOST}:9000"),
        (502, "/down", f"{HOST}:9000"),
    ]
    assert lines(LOG, 3)[0].endswith('] "-" 400 0 "-" "-"')


def test_a_tunnel_is_logged_with_its_request(daemon, wire, origin):
    upgrade = b"Connection: upgrade\r\nUpgrade: chat\r\n"
    wire.send(b"GET /ws HTTP/1.1\r\nHost: a\r\nUser-Agent: b\r\n%s\r\n" % upgrade)
    connection = origin.next().connection
    connection.send(b"HTTP/1.1 101 Switching Protocols\r\n%s\r\n" % upgrade)
    assert wire.response().status == 101
    wire.reset()

    [record] = records(1)
    keys = "method", "target", "protocol", "host", "user_agent", "status"
    assert [record[key] for key in keys] == ["GET", "/ws", "HTTP/1.1", "a", "b", 101]


@config(
    f"access_log {JSON} format=json; cache_fulfill * *;"
    f"cache_purge; cache_purge_acl {HOST};"
)
def test_a_request_is_logged_as_it_was_sent(daemon, wire, origin):
    origin.serve(ok)
    wire.send(b"PURGE / HTTP/1.1\r\nHost: A\r\nX-Tempesta-Cache: get\r\n\r\n")
    assert wire.response().status == 200
    wire.send(b"GET / HTTP/1.0\r\n\r\n")
    assert wire.response().status == 200
    assert [(r["method"], r["host"]) for r in records(2)] == [
        ("PURGE", "A"),
        ("GET", ""),
    ]


@http1_only
def test_a_link_is_not_followed_and_a_log_is_tried_again(daemon, proxy, client, origin):
    origin.serve(ok)
    sh(f"ln -sf /run/access.victim {LOG}; kill -USR1 {daemon.pid}")
    until(lambda: "symbolic links" in proxy.state(), "the state names the link")
    assert read("/run/access.victim") is None
    sh(f"rm {LOG}")
    until(lambda: proxy.state() == "started", "the file is opened")
    client.get("/again")
    assert "/again" in lines(LOG, 1)[0]


@http1_only
def test_a_late_record_stays_out_of_the_next_log(daemon, proxy, connect, origin):
    def reload(line):
        proxy.rewrite(path, f"server {HOST}:9000; {line}")
        proxy.set("state", "start")

    path = proxy.write(f"server {HOST}:9000; access_log {LOG};")
    proxy.load_file(path)
    client = connect()
    stream, exchange = client.send("GET", "/late"), origin.next()
    reload("")
    until(lambda: not daemon.workers(), "the writer has gone")
    exchange.respond()
    assert stream.response().status == 200
    origin.serve(ok)
    reload(f"access_log {LOG}.new;")
    client.get("/new")
    assert "/new" in lines(f"{LOG}.new", 1)[0]
    assert proxy.perfstat()["Access log lines dropped"] == 1


def test_goaccess_reads_what_clients_wrote(daemon, dial, origin, tmp_path):
    origin.serve(ok)
    agents = [
        b'a" 200 1 "b',
        b"\\",
        b"tab\there",
        "é".encode(),
        b"\xff\x9b[2J",
        b"x" * 5000,
    ]
    wire = dial()
    for agent in agents:
        wire.send(
            b"GET /\xc3\xa9'\\ HTTP/1.1\r\nHost: a\r\nUser-Agent: %s\r\n\r\n" % agent
        )
        assert wire.response().status == 200

    logged = [record["user_agent"].encode("latin-1") for record in records(6)]
    assert logged == [*agents[:-1], b"x" * 1021 + b"..."]
    text = "".join(f"{line}\n" for line in lines(LOG, 6))
    assert re.fullmatch(r"([ -~]*\n){6}", text)
    assert text.count('"') == 6 * 6
    (tmp_path / "log").write_text(text)
    command = ["goaccess", "log", "--no-global-config", "--log-format=COMBINED"]
    subprocess.run([*command, "-o", "report.json"], cwd=tmp_path, check=True)
    general = json.loads((tmp_path / "report.json").read_bytes().decode("latin-1"))[
        "general"
    ]
    assert (general["valid_requests"], general["failed_requests"]) == (6, 0)


@http1_only
@pytest.mark.parametrize("signal", ["USR1", "HUP"])
def test_a_signal_reopens_the_files(daemon, client, origin, signal):
    origin.serve(ok)
    client.get("/before")
    lines(LOG, 1)
    [writer] = daemon.workers()
    sh(f"mv {LOG} {LOG}.1; kill -{signal} {daemon.pid}")
    until(lambda: daemon.workers() not in ([], [writer]), "there is a new writer")
    until(lambda: len(daemon.workers()) == 1, "the old one has gone")
    client.get("/after")
    assert "/after" in lines(LOG, 1)[0]
    assert "/before" in lines(f"{LOG}.1", 1)[0]
    assert sh(f"grep ^Uid: /proc/{daemon.workers()[0]}/status").split()[1] == "65534"


@http1_only
def test_no_line_is_lost_at_an_unloading(daemon, proxy, client, origin):
    origin.serve(ok)
    for _ in range(20):
        client.get("/")
    proxy.unload()
    lines(LOG, 20)


@http1_only
def test_a_stuck_writer_holds_nothing_up(daemon, proxy, client, origin):
    origin.serve(
        lambda exchange: exchange.respond(200, {"Cache-Control": "max-age=600"})
    )
    client.get("/")
    lines(LOG, 1)
    [writer] = daemon.workers()
    sh(f"kill -STOP {writer}")
    until(lambda: "stopped" in read(f"/proc/{writer}/status"), "it has stopped")
    with proxy.counting() as growth:
        for _ in range(300):
            assert client.get("/cached/" + "x" * 3900).status == 200
        client.close()
        proxy.wait_for("Client connections active", 0)
    sh(f"kill -CONT {writer}")
    dropped = growth["Access log lines dropped"]
    assert 0 < dropped < 100
    until(lambda: int(sh(f"wc -l <{LOG}")) == 301 - dropped, "the rest is written")


@http1_only
@config("access_log /dev/full;")
def test_the_state_says_why_nothing_is_written(daemon, proxy, client, origin):
    origin.serve(ok)
    before = proxy.perfstat()["Access log lines dropped"]
    client.get("/")
    proxy.wait_for("Access log lines dropped", before + 1)
    assert proxy.state() == f"started\n{NOT_WRITTEN}/dev/full: No space left on device"
    daemon.stop()
    assert proxy.state() == f"started\n{NOT_WRITTEN}tempestad is not running"


@http1_only
def test_a_reload_moves_the_log_and_a_dead_writer_is_replaced(
    daemon, proxy, client, origin
):
    origin.serve(ok)
    path = proxy.write(f"server {HOST}:9000; access_log {LOG};")
    proxy.load_file(path)
    proxy.rewrite(path, f"server {HOST}:9000; access_log {LOG}.new format=tempesta;")
    proxy.set("state", "start")
    until(
        lambda: read(f"{LOG}.new") == "" and len(daemon.workers()) == 1, "it has moved"
    )
    sh(f"kill -KILL {daemon.workers()[0]}")
    subprocess.run(["curl", "-qsf", "--noproxy", "*", "-A", "", GUEST], check=True)
    assert lines(f"{LOG}.new", 1) == [
        f'{HOST} "default" "GET / HTTP/1.1" 200 2 "-" "-" "tft=0" "tfh=0"'
    ]


@config("access_log dmesg;")
def test_the_kernels_log_needs_no_daemon(proxy, wire, origin):
    proxy.daemon.stop()
    origin.serve(ok)
    with proxy.log() as log:
        for target in b"/a", b"/" + b"\xff" * 3000:
            wire.send(b"GET %s HTTP/1.1\r\nHost: a\r\nUser-Agent: b\r\n\r\n" % target)
            assert wire.response().status == 200
        until(lambda: r"xFF..." in sh("dmesg | tail -n 3"), "both are logged")
    end = ' HTTP/1.1" 200 2 "-" "b" "tft=0" "tfh=0"'
    assert log[0].endswith(f'[tempesta] {HOST} "default" "GET /a{end}')
    assert log[1].endswith(rf"\xFF...{end}")


@http1_only
@config("access_log journal;")
def test_the_journal_gets_the_lines(proxy, cleanup, client, origin):
    # journald wants a machine's id and control groups, which the guest may lack.
    sh(f"mkdir -p /run/etc /run/log/journal; echo {'a' * 32} >/run/etc/machine-id")
    mounts = "mount --bind /run/etc /etc; mount -t cgroup2 none /sys/fs/cgroup"

    def apart(command):
        return sh(f"unshare -m sh -c '{mounts}; {command}'")

    pid = apart("/lib/systemd/systemd-journald </dev/null >/dev/null 2>&1 & echo $!")
    cleanup.callback(sh, f"kill {pid}")
    until(lambda: sh("find /run/log/journal -name system.journal"), "it has started")
    proxy.daemon.stop()
    proxy.daemon.start()
    cleanup.callback(proxy.daemon.stop)
    origin.serve(ok)
    client.get("/to-the-journal")
    ask = "journalctl -q -o cat -D /run/log/journal -t tempesta-access"
    line = until(lambda: apart(ask), "the journal has it")
    assert '"GET /to-the-journal HTTP/1.1" 200 2' in line
