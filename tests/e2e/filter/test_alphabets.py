"""The sets of bytes for the parts of a request."""

from pathlib import Path

import pytest

from harness import config, ok
from harness.guest import read

ROOT = Path(__file__).parents[3]
DATE = "Sun, 06 Nov 1994 08:49:37 GMT"
PLAIN = "0x2d-0x3a 0x41-0x5a 0x61-0x7a"

# Each set has one byte more than PLAIN that none of the others has.
WHOLES = f"""
    http_uri_brange {PLAIN} 0x21;
    http_token_brange {PLAIN} 0x23;
    http_qetoken_brange {PLAIN} 0x24;
    http_nctl_brange {PLAIN} 0x25;
    http_ctext_vchar_brange {PLAIN} 0x26;
    http_xff_brange {PLAIN} 0x27;
    http_cookie_brange {PLAIN} 0x28;
    http_etag_brange {PLAIN} 0x29;
"""
WHOLE_CASES = [
    (None, "/{}", "!"),
    ("referer", "/{}", "!"),
    ("x{}", "a", "#"),
    ("accept", "a/b{}; q=1", "#"),
    ("cookie", "a{}=b", "#"),
    ("cache-control", "max-age=1, a{}", "$"),
    ("if-modified-since", DATE + "{}", "%"),
    ("user-agent", "a{}", "&"),
    ("x-forwarded-for", "a, b{}", "'"),
    ("forwarded", 'for="a{}"', "'"),
    ("cookie", "a=b; c=d{}", "("),
    ("if-none-match", '"a", W/"b{}"', ")"),
]
PARTS = f"""
    http_path_brange {PLAIN} 0x21 0x25;
    http_query_brange {PLAIN} 0x24 0x25;
    http_path_decoded_brange 0x20;
    http_query_decoded_brange 0x0a;
    http_referer_brange {PLAIN} 0x26;
    http_field_brange User-Agent {PLAIN} 0x27;
    http_field_brange X-Key {PLAIN} 0x28;
"""
PART_CASES = [
    (None, "/{}?a", "!"),
    (None, "/a?{}", "$"),
    ("referer", "/{}", "&"),
    ("user-agent", "a{}", "'"),
    ("x-key", "a{}", "("),
]


def ask(client, name, text, byte):
    if name is None:
        return client.get(text.format(byte))
    return client.get("/", {name.format(byte): text.format(byte)})


def refusals():
    lines = read("/proc/tempesta/refusals").splitlines()
    [line] = [line for line in lines if line.startswith("alphabet")]
    return int(line.split()[-1])


@pytest.mark.parametrize(
    ("cases", "status"),
    [
        pytest.param(WHOLE_CASES, 400, marks=config(WHOLES), id="wholes"),
        pytest.param(PART_CASES, 400, marks=config(PARTS), id="parts"),
        pytest.param(
            WHOLE_CASES, 200, marks=config(WHOLES + "filter_mode log;"), id="logged"
        ),
    ],
)
def test_a_byte_inside_and_one_outside(client, connect, origin, cases, status):
    origin.serve(ok)
    before = refusals()
    for name, text, byte in cases:
        assert ask(client, name, text, byte).status == 200, (name, text)
    assert refusals() == before
    for name, text, _ in cases:
        assert ask(connect(), name, text, "*").status == status, (name, text)
    assert refusals() == before + len(cases)
    assert len(origin.requests) == len(cases) * (2 if status == 200 else 1)


@config(PARTS)
def test_what_escapes_may_stand_for(client, connect, origin):
    origin.serve(ok)
    assert client.get("/%20?%0a%0A").status == 200
    for target in ("/%21", "/%0a", "/?%20", "/?%0b", "/%2", "/?%0g"):
        assert connect().get(target).status == 400, target


def browser():
    first, *lines = (ROOT / "bench/requests/browser.http").read_text().splitlines()
    fields = dict(line.split(": ", 1) for line in lines if line)
    del fields["Host"], fields["Connection"]
    return first.split()[1], fields


SHIPPED = f"!include {ROOT}/etc/alphabets.conf"


@config(SHIPPED)
def test_the_shipped_file(client, connect, origin):
    origin.serve(ok)
    target, fields = browser()
    assert client.get(target, fields).status == 200
    assert client.get("/a&b%20%7b%C3%A9?c=%26$%20[]", {"x-a": "$"}).status == 200

    for bad in ("/a%26b", "/?a%0d", "/?a%0A", "/?{", "/?}", "/?%7b", "/?%7D"):
        assert connect().get(bad, fields).status == 400, bad
    assert connect().get(target, {**fields, "User-Agent": "a${b}"}).status == 400
    assert len(origin.requests) == 2


def test_the_log_names_the_directive(protocol, module, connect):
    # A new loading starts with the log's whole allowance.
    module.load(f"{protocol.listen}\n{SHIPPED}\nserver 192.0.2.1:9000;")
    lines = (ROOT / "etc/alphabets.conf").read_text().splitlines()
    at = {line.split(" ")[0]: number for number, line in enumerate(lines, 1)}

    with module.log() as log:
        connect().get("/a%26")
        connect().get("/", {"user-agent": "$"})
    escape, agent = (line for line in log if "alphabet at" in line)
    assert f"alphabets.conf:{at['http_path_decoded_brange']}:" in escape
    assert '"/a%26"' in escape
    assert f"alphabets.conf:{at['http_field_brange']}:" in agent
    assert "user-agent" in agent
