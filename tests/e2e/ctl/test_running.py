"""status, top, block and purge, on a proxy that serves."""

import itertools
import json
import re
import threading

import pytest

from ctl.kit import ROOT, VERSION, ctl, fails, status
from harness import GUEST6, HOST, HOST6, config, guest
from harness.waiting import DEADLINE

pytestmark = [
    pytest.mark.cleartext,
    config(
        servers=f"""
        server {HOST}:9000;
        listen [{GUEST6}]:81 proto=h2c;
        metrics_listen 127.0.0.1:9100;
        cache 2;
        cache_fulfill * *;
        never_block 198.51.100.0/24;
        srv_group spare {{ server [{HOST6}]:80; }}
        location prefix "/query/" {{ cache_key_ignore_query utm_*; }}
        vhost named.test {{ proxy_pass default; }}
    """
    ),
]
PAGES = [
    f"{host}{target}"
    for host in ("site.test", "site.test:81", "named.test")
    for target in ("/", "/a", "/a?x=1", "/a/b", "/b", "/query/?x=1")
]


@pytest.fixture
def get(wire, origin):
    """Asks for HOST/TARGET. Each answer of the origin has a new body."""
    numbers = itertools.count()

    def answer(exchange):
        tags = "every " + exchange.request.target.replace("/", "-")
        fields = {"Cache-Control": "max-age=1000", "Surrogate-Key": tags}
        exchange.respond(200, fields | {"Vary": "X-Kind"}, b"%d" % next(numbers))

    def get(page, kind="usual"):
        host, _, target = page.partition("/")
        lines = f"GET /{target} HTTP/1.1\r\nHost: {host}\r\nX-Kind: {kind}\r\n\r\n"
        wire.send(lines.encode())
        return wire.response_head("GET").whole().body

    origin.serve(answer)
    ctl("purge", "--all")
    return get


@pytest.mark.parametrize(
    ("arguments", "gone"),
    [
        ("https://SITE.test/a#top", r"site.test/a"),
        ("http://named.test http://site.test:81/b", r"named.test/|site.test:81/b"),
        ("http://site.test/query/?utm_id=7&x=1", r"site.test/query/\?x=1"),
        ("http://site.test/nothing", r""),
        ("--prefix http://Site.test/a", r"site.test/a.*"),
        ("--prefix http://named.test", r"named.test/.*"),
        ("--tag -- -b -a-b", r".*/b"),
        ("--tag ever", r""),
        ("--all", r".*"),
    ],
)
def test_purge_removes_what_it_names_and_no_more(get, arguments, gone):
    before = {page: get(page) for page in PAGES}
    expected = [page for page in PAGES if re.fullmatch(gone, page)]
    assert ctl("purge", *arguments.split()).startswith(f"Purged {len(expected)} resp")
    assert [page for page in PAGES if get(page) != before[page]] == expected


def test_purge_takes_every_variant_of_the_longest_url(get):
    page = "site.test/" + "x" * 4000
    before = {get(page, kind) for kind in "ab"}
    assert ctl("purge", f"http://{page}") == "Purged 2 responses.\n"
    assert not before & {get(page, kind) for kind in "ab"}
    assert ctl("purge", f"http://site.test/{'x' * 8200}") == "Purged 0 responses.\n"


def test_a_bad_argument_keeps_the_others_from_being_acted_on(get):
    before = get("site.test/a")
    assert "http://" in fails("purge", "http://site.test/a", "/b", status=2)
    assert get("site.test/a") == before
    assert "not an IP address" in fails("block", "203.0.113.9", "nobody", status=2)
    assert ctl("blocked") == ""


def test_block_shuts_a_client_out_until_unblock(get, wire, dial, cleanup):
    cleanup.callback(ctl, "unblock", "--all")
    get("site.test/")
    ctl("block", "--for", "2h", HOST)
    with pytest.raises((ConnectionError, EOFError)):
        get("site.test/")
    ctl("block", "2001:db8:0:7::5")
    listed = sorted(json.loads(ctl("blocked", "--json")), key=lambda b: b["client"])
    assert 7000 < listed[0].pop("seconds_left") <= 7200
    assert listed == [
        {"client": HOST, "reason": "operator"},
        {"client": "2001:db8:0:7::/64", "seconds_left": None, "reason": "operator"},
    ]
    assert status()["blocked"]["clients"] == 2

    ctl("unblock", HOST)
    assert ctl("blocked").split() == ["2001:db8:0:7::/64", "forever", "operator"]
    again = dial()
    again.send(b"GET / HTTP/1.1\r\nHost: site.test\r\n\r\n")
    assert again.response_head("GET").whole().status == 200

    assert "never_block" in fails("block", "198.51.100.1", "203.0.113.9")
    assert "203.0.113.9" in ctl("blocked")
    ctl("unblock", "--all")
    assert json.loads(ctl("blocked", "--json")) == []


def test_status_counts_what_was_sent(get, dial):
    before = status()
    for page in "aaabb":
        get(f"site.test/{page}")
    refused = dial()
    refused.send(b"PURGE / HTTP/1.1\r\nHost: site.test\r\n\r\n")
    assert refused.response_head("PURGE").status == 403

    report = status()
    growth = {key: n - before["totals"][key] for key, n in report["totals"].items()}
    expected = {"requests": 6, "cache_hits": 3, "forwarded": 2, "refused": 1}
    assert expected.items() <= growth.items()
    assert report["cache"]["objects"] == 2
    assert report["refusals"]["cache_purge_acl"] >= 1
    assert set(report["rates"].values()) == {None}
    assert [(each["address"], each["protocols"]) for each in report["listeners"]] == [
        ("0.0.0.0:80", "http,h2c"),
        (f"[{GUEST6}]:81", "h2c"),
        ("127.0.0.1:9100", "metrics"),
    ]
    assert [(o["group"], o["address"], o["state"]) for o in report["origins"]] == [
        ("default", f"{HOST}:9000", "up"),
        ("spare", f"[{HOST6}]:80", "up"),
    ]
    assert report["origins"][0]["responses"] == before["origins"][0]["responses"] + 2

    text = ctl("status", "--interval", "0")
    assert text.startswith(f"tempesta {VERSION} is running\n")
    for line in (
        rf"Requests +- +{report['totals']['requests']}",
        r"Cache +2 objects.*",
        r"Listeners +0.0.0.0:80 http,h2c",
        rf"default {HOST}:9000 +up .*ms",
        r"cache_purge_acl +- +\d+",
    ):
        assert re.search(f"^{line}$", text, re.M), text


def test_the_man_page_names_every_key_of_the_status(proxy):
    words = set(re.findall(r"\w+", (ROOT / "man/tempestactl.8").read_text()))
    report = status() | {"refusals": {}}
    assert set(re.findall(r'"(\w+)":', json.dumps(report))) <= words


def test_rates_follow_the_traffic(get, background):
    get("site.test/")
    assert set(status(0.1)["rates"].values()) == {0}
    enough = threading.Event()

    def ask():
        for _ in range(20_000):
            if enough.wait(0.005):
                return
            get("site.test/")

    asking = background(ask)
    try:
        rates = status(1)["rates"]
        frames = ctl("top", "--count", "2", "--interval", "0.5")
    finally:
        enough.set()
    asking.result(DEADLINE)
    assert rates["requests"] > 0 and rates["cache_hits"] > 0 == rates["forwarded"]
    shown = re.findall(r"^Requests +([\d.]+) +(\d+)$", frames, re.M)
    assert len(shown) == 2 and "\033" not in frames
    assert float(shown[1][0]) > 0 and int(shown[1][1]) > int(shown[0][1])


def test_top_takes_a_terminal_and_gives_it_back(proxy):
    """The q is typed when the first screen has been drawn."""
    screen = guest.sh("""
        [ -d /dev/pts ] || { mkdir /dev/pts && mount -t devpts devpts /dev/pts; }
        : >/run/screen
        for n in $(seq 200); do
            ! grep -q ORIGIN /run/screen || { printf q; break; }
            sleep 0.1
        done | TERM=xterm SHELL=/bin/sh script -qec \
            'stty rows 24 cols 60; tempestactl top -i 3600 && stty -a' \
            /dev/null >/run/screen
        cat /run/screen""")
    drawn, _, after = screen.partition("\033[?1049l")
    lines = re.split(r"\033\[[\d;?]*\w", drawn)
    assert f"tempesta {VERSION} is running" in lines
    assert max(map(len, lines)) == 60
    assert {"icanon", "echo"} <= set(after.split())
