"""What follows a refusal: the answer, the count, the log line and the block.

The host has two addresses, so while one is blocked the other is a bystander.
"""

import ipaddress
import re
import select
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from harness import GUEST, GUEST6, HOST, HOST6, KB, Closed, guest, ok, pattern, until
from harness.http2 import Http2Client
from harness.load import Load, answer

BLOCKED = "/proc/tempesta/blocked"
NET6 = "2001:db8::/64"
PAGE = pattern(40 * KB)  # more than TCP sends before it needs an ACK
BASE = f"""listen 80 proto=http,h2c; listen [::]:80 proto=http,h2c; listen {GUEST}:81;
server {HOST}:9000;
http_chain {{
    uri == "/bad*" -> block;
    -> default;
}}
"""
BODIES = (
    "response_body 403 {pages}/denied.html; response_body 4* {pages}/other.json;"
    "response_body 5* {pages}/sorry;"
)
REPLYING = BODIES + f"frang_limits {{{{ ip_block 1h; }}}} never_block {HOST6};"
DROPPING = (
    "block_action attack drop; block_action error drop nolog;"
    "frang_limits {{ ip_block forever; }}"
)
LOGGING = "filter_mode log; frang_limits {{ ip_block 60; }}"
FILTERED = "Client messages filtered out"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    (folder / "denied.html").write_bytes(PAGE)
    (folder / "other.json").write_text("{}")
    (folder / "sorry").write_text("Sorry.")
    return folder


@pytest.fixture
def run(module, pages):
    """Runs the module with more directives, and leaves nobody blocked."""
    yield lambda directives: module.use(BASE + directives.format(pages=pages))
    guest.sh(f"[ ! -e {BLOCKED} ] || echo flush >{BLOCKED}")


def refusals():
    lines = guest.read("/proc/tempesta/refusals").splitlines()
    rows = [map(str.strip, line.split(":")) for line in lines]
    return {label: int(value) if value.isdigit() else value for label, value in rows}


@contextmanager
def counting():
    before, growth = refusals(), {}
    yield growth
    for label, value in refusals().items():
        if label.islower() and value != before[label]:
            growth[label] = value - before[label]


def blocked():
    return sorted(line.split() for line in guest.read(BLOCKED).splitlines())


def tell(command):
    guest.sh(f"echo '{command}' >{BLOCKED}")


@contextmanager
def knocking(address, port=80):
    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as sock:
        sock.setblocking(False)
        sock.connect_ex((address, port))
        yield sock


def assert_dropped(address, port=80):
    before = refusals()["Dropped packets"]
    with knocking(address, port) as sock:
        until(lambda: refusals()["Dropped packets"] > before, "the SYN is dropped")
        assert not select.select([], [sock], [], 0.05)[1]


def route(cleanup, address, via):
    subprocess.run(["ip", "route", "add", address, "via", via], check=True)
    cleanup.callback(subprocess.run, ["ip", "route", "del", address], check=True)


# With no ip_block.


def test_a_refusal_is_answered_counted_and_logged(run, module, origin, connect):
    run(BODIES)
    origin.serve(ok)
    client = connect()
    with module.log() as log, counting() as reasons, module.counting() as stat:
        response = client.get("/bad\\\xe9" + "x" * 500)
        assert client.get("/ba").status == 200
    assert (response.status, response.body) == (403, PAGE)
    assert response["Content-Type"] == "text/html; charset=utf-8"
    assert reasons == {"rule": 1}
    assert stat[FILTERED] == 1
    [line] = log
    assert re.search(
        rf"client {HOST}: refused with 403: rule at \S+\.conf:4: "
        r'"/bad\\\\\\xe9x{1,128}\.\.\."$',
        line,
    ), line
    assert blocked() == []


def test_a_class_gives_a_body_to_statuses_with_none(run, connect):
    run(BODIES)
    client = connect()
    response = client.get("/", {"Expect": "more"})
    assert (response.status, response.body) == (417, b"{}")
    assert response["Content-Type"] == "application/json"
    response = client.get("/")
    assert (response.status, response.body) == (502, b"Sorry.")
    assert response["Content-Type"] == "text/plain; charset=utf-8"
    response = client.request("HEAD", "/bad")
    assert (response["Content-Length"], response.body) == (str(len(PAGE)), b"")


def test_an_origins_error_keeps_its_own_body(run, origin, connect):
    run(BODIES)
    origin.serve(lambda exchange: exchange.respond(403, body=b"mine"))
    assert connect().get().body == b"mine"


def test_a_malformed_request_is_counted_once(run, module, dial):
    run(BODIES)
    with module.log() as log, counting() as reasons, module.counting() as stat:
        wire = dial()
        wire.send(b"GET /\x01 HTTP/1.1\r\n\r\n")
        assert wire.response().status == 400
    assert (log, reasons) == ([], {"malformed": 1})
    assert (stat["Client messages parsing errors"], stat[FILTERED]) == (1, 0)


@pytest.mark.parametrize(
    ("client", "listed", "address", "other"),
    [(HOST, HOST, GUEST, GUEST6), ("2001:db8::77", NET6, GUEST6, GUEST)],
)
def test_the_operator_blocks_and_unblocks(
    run, origin, connect, client, listed, address, other
):
    run(BODIES)
    origin.serve(ok)
    doomed = [connect(address=address) for _ in range(6)]
    bystander = connect(address=other)
    assert all(each.get().status == 200 for each in doomed)
    assert refusals()["Netfilter hook"] == "off"

    tell(f"add {client}")
    assert blocked() == [[listed, "forever", "operator"]]
    for each in doomed:
        each.wait_closed()
    assert_dropped(address)
    assert bystander.get().status == 200

    tell(f"del {listed}")
    assert connect(address=address).get().status == 200
    assert refusals()["Netfilter hook"] == "off"


def test_only_the_listeners_are_closed_to_a_blocked_client(run, dial, cleanup):
    def misrouted():
        rows = guest.sh("grep ^Ip: /proc/net/snmp").splitlines()
        return dict(zip(*map(str.split, rows), strict=True))["InAddrErrors"]

    run(BODIES)
    guest.sh("ip address add 192.0.2.250/24 dev eth0")
    cleanup.callback(guest.sh, "ip address del 192.0.2.250/24 dev eth0")
    tell(f"add {HOST}")
    assert_dropped(GUEST, 81)
    assert_dropped("192.0.2.250", 80)
    for address, port in (GUEST, 22), ("192.0.2.250", 81):
        with pytest.raises(ConnectionRefusedError):
            dial(address, port)

    # A packet that only passes through gets as far as routing.
    route(cleanup, "198.51.100.9", GUEST)
    before = misrouted()
    with knocking("198.51.100.9"):
        until(lambda: misrouted() != before, "the packet is routed")


def test_a_connection_that_gets_past_the_hook_is_reset(run, origin, dial, cleanup):
    run(BODIES)
    origin.serve(ok)
    address = "2001:db8:1::9"
    guest.sh(f"ip -6 route add local {address} dev lo table 255")
    cleanup.callback(guest.sh, f"ip -6 route del local {address} dev lo table 255")
    route(cleanup, address, GUEST6)

    def get():
        wire = dial(address)
        wire.send(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        return wire.response().whole()

    assert get().status == 200
    tell(f"add {HOST6}")
    with pytest.raises((Closed, ConnectionError)):
        get()


def test_a_block_ends_when_its_time_is_up(run, origin, dial):
    run(BODIES)
    origin.serve(ok)
    listing = guest.sh(f"echo add {HOST} 1 >{BLOCKED}; read s <{BLOCKED}; echo $s")
    assert listing == f"{HOST} 1 operator\n"
    until(lambda: not blocked(), "the block ends")
    wire = dial()
    wire.send(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
    assert wire.response().status == 200


def test_commands_may_be_split_and_a_bad_one_is_named(run, module):
    run(BODIES)
    assert guest.sh(f"stat -c %a {BLOCKED}") == "600\n"
    guest.sh(f"{{ printf 'add 10.0.'; printf '0.1\\nadd 10.0.0.2'; }} >{BLOCKED}")
    with module.log() as log:
        status, _ = guest.attempt(
            f"printf 'del 10.0.0.1\\nadd \\033x\\nadd 10.0.0.3\\n' >{BLOCKED}"
        )
    assert status != 0
    assert log[0].endswith(r'line 2: "add \x1bx": that is not an IP address')
    assert blocked() == [["10.0.0.2", "forever", "operator"]]


def test_a_long_list_is_taken(run, tmp_path, record_property):
    run(BODIES)
    first, count = ipaddress.ip_address("10.0.0.0"), guest.volume(100_000)
    path = tmp_path / "list"
    path.write_text("".join(f"add {first + n}\n" for n in range(count)))
    start = time.monotonic()
    guest.sh(f"cat {path} >{BLOCKED}")
    record_property(f"seconds to block {count}", round(time.monotonic() - start, 2))
    assert refusals()["Blocked clients"] == count
    assert int(guest.sh(f"wc -l <{BLOCKED}")) == count
    tell("flush")
    assert refusals()["Blocked clients"] == 0


# With ip_block.


def test_an_offender_gets_one_answer_and_is_blocked(run, module, origin, connect):
    run(REPLYING)
    origin.serve(ok)
    assert refusals()["Netfilter hook"] == "on"
    offender, *others = [connect() for _ in range(6)]
    assert all(other.get().status == 200 for other in others)
    response = offender.get("/bad")
    assert (response.status, response.body) == (403, PAGE)
    for client in offender, *others:
        client.wait_closed()
    [[address, seconds, reason]] = blocked()
    assert (address, reason) == (HOST, "rule")
    assert 3500 < int(seconds) <= 3600
    assert_dropped(GUEST)
    assert connect(address=GUEST6).get().status == 200


def test_the_answered_connection_does_not_last(run, origin, cleanup):
    run(REPLYING)
    offender = Http2Client()
    cleanup.callback(offender.close)
    pending = offender.send("GET", "/slow")
    origin.next()
    assert offender.get("/bad").status == 403
    offender.wait_closed()
    assert not pending.events


def test_an_error_blocks_nobody(run, connect):
    run(REPLYING)
    with counting() as reasons:
        assert connect().request("PURGE", "/").status == 403
    assert (reasons, blocked()) == ({"cache_purge_acl": 1}, [])


def test_never_block_spares_an_address(run, module, origin, connect):
    run(REPLYING)
    origin.serve(ok)
    client = connect(address=GUEST6)
    assert client.get("/bad").status == 403
    with module.log() as log:
        tell(f"add {HOST6}")
    assert "never_block" in log[0]
    assert blocked() == []

    tell("add 2001:db8::77")
    assert blocked() == [[NET6, "forever", "operator"]]
    assert client.get().status == connect(address=GUEST6).get().status == 200


def test_drop_closes_without_a_word(run, module, connect):
    run(DROPPING)
    with module.log() as log, counting() as reasons:
        with pytest.raises(Closed):
            connect(address=GUEST6).get("/bad")
        with pytest.raises(Closed):
            connect().request("PURGE", "/")
    assert reasons == {"rule": 1, "cache_purge_acl": 1}
    [line] = log
    assert f"client {HOST6}: dropped and blocked: rule at " in line
    assert blocked() == [[NET6, "forever", "rule"]]
    assert_dropped(GUEST6)


def test_log_mode_reports_and_lets_pass(run, module, origin, connect):
    run(LOGGING)
    origin.serve(ok)
    client = connect()
    with module.log() as log, counting() as reasons, module.counting() as stat:
        assert client.get("/bad").body == b"ok"
    assert (reasons, stat[FILTERED], blocked()) == ({"rule": 1}, 0, [])
    [line] = log
    assert f"client {HOST}: would be refused: rule at " in line
    assert client.request("PURGE", "/").status == 403
    assert client.get("/", {"Expect": "more"}).status == 417


def test_blocks_outlive_a_reload_and_a_stop_but_not_the_module(
    module, origin, dial, background
):
    origin.serve(answer)
    path = module.write(BASE + "frang_limits { ip_block 60; }")
    module.load_file(path)
    tell(f"add {HOST6}")
    path.write_text(BASE + "frang_limits { ip_block off; }")
    module.set("state", "start")
    assert_dropped(GUEST6)
    module.set("state", "stop")
    assert refusals()["Netfilter hook"] == "off"
    module.set("state", "start")
    assert_dropped(GUEST6)

    # Both hooks are busy, and a writer is in the middle of a line.
    script = f"exec 3>{BLOCKED}; printf 'add 10.0.0.1' >&3; rmmod tempesta"
    with Load(Http2Client, clients=4) as load:
        load.advance(2)
        unloading = background(guest.sh, script)
        # More packets than the debug kernel can take leave it time for nothing else.
        for _ in range(2000):
            with knocking(GUEST6):
                time.sleep(0.05 if guest.DEBUG else 0.001)
            if unloading.done():
                break
        unloading.result()
    with pytest.raises(ConnectionRefusedError):
        dial(GUEST6)
