"""The sysctls, /proc/tempesta, and unloading."""

from contextlib import suppress

import pytest

from harness import (
    HOST,
    KB,
    MB,
    Closed,
    Truncated,
    guest,
    http1_only,
    ok,
    pattern,
    site,
)
from harness.load import Load, answer

MINIMAL = f"listen 80; server {HOST}:9000;"


def test_stop_and_start(proxy, connect, origin):
    origin.serve(ok)
    assert (proxy.get("state"), proxy.state()) == ("start", "started")
    idle = connect()
    assert idle.get().status == 200

    proxy.set("state", "stop")
    assert (proxy.get("state"), proxy.state()) == ("stop", "stopped")
    idle.wait_closed()
    with pytest.raises(ConnectionRefusedError):
        connect()
    assert not proxy.accepts("state", "stop")
    proxy.drain()

    proxy.set("state", "START")
    assert (proxy.get("state"), proxy.state()) == ("start", "started")
    assert connect().get().status == 200


@http1_only
def test_each_start_reads_the_file_and_a_bad_one_starts_nothing(
    module, connect, origin
):
    origin.serve(ok)
    path = module.write(MINIMAL)
    module.load_file(path)
    module.set("state", "stop")

    path.write_text("lissen 81;")
    with module.log() as log:
        assert not module.accepts("state", "start")
    assert f"{path}:1:1: " in log[-1]
    assert (module.state(), guest.listening_ports()) == ("stopped", set())

    path.write_text(MINIMAL.replace("listen 80", "listen 81"))
    module.set("state", "start")
    assert guest.listening_ports() == {81}
    assert connect(port=81).get().status == 200


def test_sysctls_have_defaults_and_refuse_nonsense(proxy):
    bad = {
        "state": ["go", "startle", "1"],
        "simd": [2, -1],
        "zero_copy": [2, -1],
        "free_lists": [2, -1],
        "busy_poll": [10001, -1],
        "batch": [0, -1],
        "memory_limit": [16 * MB - 1, 0, "lots"],
        "log_level": [4, -1],
    }
    before = {name: proxy.get(name) for name in bad}
    assert (before["simd"], before["log_level"]) == ("1", "2")
    assert int(before["memory_limit"]) == pytest.approx(
        guest.meminfo("MemTotal") / 4, rel=0.01
    )
    assert proxy.perfstat()["Memory limit"] == int(before["memory_limit"])

    assert [
        (n, v) for n, values in bad.items() for v in values if proxy.accepts(n, v)
    ] == []
    assert {name: proxy.get(name) for name in bad} == before


def test_simd_is_used_and_can_be_switched_under_load(proxy, protocol, origin):
    origin.serve(answer)
    assert proxy.perfstat()["String routines"] == "avx2"

    with Load(protocol) as load:
        for value, routines in (0, "scalar"), (1, "avx2"):
            proxy.set("simd", value)
            assert proxy.perfstat()["String routines"] == routines
            load.advance()
    assert load.failures == []


@http1_only
def test_the_smallest_batch_serves_everyone(proxy, protocol, origin):
    origin.serve(answer)
    proxy.set("batch", 1)
    assert proxy.get("batch") == "1"
    with Load(protocol) as load:
        load.advance(10)
    assert load.failures == []


def test_the_log_level_decides_whether_refusals_are_logged(proxy, dial):
    def refuse(times):
        with proxy.log() as log:
            for _ in range(times):
                wire = dial()
                wire.send(b"GET /\x1b[2J HTTP/1.1\r\n\r\n")
                assert wire.response().status == 400
        return log

    assert refuse(1) == []
    proxy.set("log_level", 3)
    [line] = refuse(1)
    assert "\x1b" not in line
    assert len(refuse(100)) < 100


def test_the_log_level_can_silence_notices(proxy):
    proxy.set("log_level", 1)
    with proxy.log() as log:
        proxy.set("state", "stop")
        proxy.set("state", "start")
    assert log == []


def test_perfstat_counts_what_happens(proxy, dial, origin):
    request = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"
    response = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
    origin.serve(lambda exchange: exchange.raw(response))
    before = sum(proxy.requests_by_cpu())

    with proxy.counting() as counted:
        wire = dial()
        for _ in range(3):
            wire.send(request)
            assert wire.response().body == b"ok"

    expected = {
        "Client messages received": 3,
        "Client messages forwarded": 3,
        "Client messages parsing errors": 0,
        "Client messages other errors": 0,
        "Client connection attempts": 1,
        "Client established connections": 1,
        "Client connections active": 1,
        "Client RX bytes": 3 * len(request),
        "Server messages received": 3,
        "Server messages forwarded": 3,
        "Server messages parsing errors": 0,
        "Server messages other errors": 0,
        "Server connection attempts": 1,
        "Server established connections": 1,
        "Server connections active": 1,
        "Server RX bytes": 3 * len(response),
    }
    assert {label: counted.get(label) for label in expected} == expected
    assert sum(proxy.requests_by_cpu()) - before == 3

    origin.serve(lambda exchange: exchange.raw(b"nonsense\r\n"))
    with proxy.counting() as counted:
        wire.send(request)
        assert wire.response().status == 502
    assert counted["Server messages parsing errors"] == 1


def test_perfstat_has_the_dialects_layout(proxy):
    lines = guest.sh("cat /proc/tempesta/perfstat").splitlines()
    counters = [
        line for line in lines if line.startswith(("Client", "Server", "Bytes"))
    ]
    assert {line.expandtabs().index(": ") for line in counters} == {48}


def test_rmmod_with_connections_in_every_state(proxy, connect, origin, background):
    unanswered = connect().send("GET", "/")
    origin.next()
    download = connect(window=4 * KB).send("GET", "/")
    background(origin.next().stream, 256 * MB)
    response = download.head()
    upload = connect().open("POST", "/")
    upload.write(pattern(100 * KB))
    origin.serve(site)
    idle, silent = connect(), connect()
    assert idle.get("/10").status == 200
    proxy.wait_for("Client connections active", 5)

    proxy.unload()

    idle.wait_closed()
    silent.wait_closed()
    with pytest.raises(Truncated):
        response.whole()
    for stream in unanswered, upload:
        with suppress(Closed):
            assert stream.response().status in (502, 503)


def test_rmmod_and_stop_under_load(proxy, protocol, origin):
    origin.serve(answer)
    with Load(protocol) as load:
        for _ in range(3):
            load.advance(2)
            proxy.load(f"{protocol.listen} server {HOST}:9000;")
            load.advance(2)
            proxy.set("state", "stop")
            proxy.set("state", "start")
        load.advance(2)
    assert load.failures, "nothing was under way when the module went"
