# SPDX-License-Identifier: GPL-2.0
"""The HPACK codec against Python's hpack, in both directions.

The driver decodes each block whole, in two pieces, byte by byte, without a
message and abandoned halfway, and answers only if all of them agree.
"""

import json
import os
import re
import subprocess
from collections import namedtuple
from pathlib import Path

import hpack
import pytest
from hpack.table import HeaderTable
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

ROOT = Path(__file__).resolve().parents[2]
STATIC = list(HeaderTable.STATIC_TABLE)

Head = namedtuple("Head", "status malformed list_size method target authority fields")

seeded = settings(
    max_examples=120,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


class Codec:
    def __init__(self, process):
        self.process = process

    def ask(self, *words):
        line = " ".join(f"x{w.hex()}" if type(w) is bytes else str(w) for w in words)
        print(line, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, "the driver has died"
        assert not answer.startswith("differs"), answer
        return answer.split()

    def decode(self, block, stride=None):
        answer = self.ask("decode", stride or len(block) // 40 + 1, block)
        if answer == ["error"]:
            return None
        text = [bytes.fromhex(word[1:]) for word in answer[3:]]
        fields = list(zip(text[3::2], text[4::2], strict=True))
        return Head(*map(int, answer[:3]), *text[:3], fields)

    def encode(self, status, fields):
        words = (text for field in fields for text in field)
        return bytes.fromhex(self.ask("encode", status, *words)[0][1:])


@pytest.fixture(scope="module")
def codec():
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [os.environ["HPACK_DRIVER"]], stdin=pipe, stdout=pipe, text=True
    ) as process:
        yield Codec(process)
    assert process.returncode == 0


def test_constants_are_what_the_script_generates():
    generated = subprocess.check_output([ROOT / "scripts/hpack-tables"])
    assert generated == (ROOT / "fw/hpack/constants.c").read_bytes()


def test_static_table(codec):
    codec.ask("new", "raw")
    assert codec.decode(bytes(range(0x81, 0x81 + 61))).fields == STATIC


def test_code_of_every_byte(codec):
    fields = [
        (b"a", b"0" * n + bytes([c]) + b"0" * 20) for c in range(256) for n in (0, 9)
    ]
    codec.ask("new", "raw")
    assert codec.decode(hpack.Encoder().encode(fields)).fields == fields
    assert hpack.Decoder().decode(codec.encode(0, fields), raw=True) == fields


# RFC 7541, C.2 to C.6. The responses there are for a table of 256 bytes.
RFC_EXAMPLES = [
    ["400a637573746f6d2d6b65790d637573746f6d2d686561646572"],
    ["040c2f73616d706c652f70617468", "100870617373776f726406736563726574", "82"],
    [
        "828684410f7777772e6578616d706c652e636f6d",
        "828684be58086e6f2d6361636865",
        "828785bf400a637573746f6d2d6b65790c637573746f6d2d76616c7565",
    ],
    [
        "828684418cf1e3c2e5f23a6ba0ab90f4ff",
        "828684be5886a8eb10649cbf",
        "828785bf408825a849e95ba97d7f8925a849e95bb8e8b4bf",
    ],
    [
        "3fe101 4803333032580770726976617465611d4d6f6e2c203231204f637420323031"
        "332032303a31333a323120474d546e1768747470733a2f2f7777772e6578616d706c65"
        "2e636f6d",
        "4803333037c1c0bf",
        "88c1611d4d6f6e2c203231204f637420323031332032303a31333a323220474d54c05a"
        "04677a69707738666f6f3d4153444a4b48514b425a584f5157454f5049554158515745"
        "4f49553b206d61782d6167653d333630303b2076657273696f6e3d31",
    ],
    [
        "3fe101 488264025885aec3771a4b6196d07abe941054d444a8200595040b8166e082"
        "a62d1bff6e919d29ad171863c78f0b97c8e9ae82ae43d3",
        "4883640effc1c0bf",
        "88c16196d07abe941054d444a8200595040b8166e084a62d1bffc05a839bd9ab77ad94"
        "e7821dd7f2e6c7b335dfdfcd5b3960d5af27087f3672c1ab270fb5291f9587316065c0"
        "03ed4ee5b1063d5007",
    ],
]


def rfc_story(blocks):
    peer = hpack.Decoder()
    return [(b, peer.decode(b, raw=True)) for b in map(bytes.fromhex, blocks)]


def stories():
    for number, blocks in enumerate(RFC_EXAMPLES):
        yield pytest.param(rfc_story(blocks), id=f"rfc{number}")
    if not (folder := os.environ.get("HPACK_STORIES")):
        return
    paths = sorted(Path(folder).glob("story_*.json"))
    assert paths, f"there is no story in {folder}"
    for path in paths:
        story = [
            (
                bytes.fromhex(case["wire"]),
                [
                    (n.encode(), v.encode())
                    for h in case["headers"]
                    for n, v in h.items()
                ],
            )
            for case in json.loads(path.read_text())["cases"]
        ]
        yield pytest.param(story, id=path.stem)


@pytest.mark.parametrize("story", list(stories()))
def test_story_whole_and_split_at_every_byte(codec, story):
    codec.ask("new", "raw")
    for block, fields in story:
        assert codec.decode(block, stride=1).fields == fields


def repeated(pattern, length):
    return (pattern * length)[:length]


texts = st.one_of(
    st.binary(max_size=20),
    st.text("aeiost012 -/:XZ;", max_size=60).map(str.encode),
    st.builds(repeated, st.binary(min_size=1, max_size=4), st.integers(0, 1500)),
    st.builds(repeated, st.just(b"abc/"), st.integers(4000, 4100)),
)
static_names = st.sampled_from([name for name, _ in STATIC])
table_sizes = st.none() | st.sampled_from([0, 40, 4096]) | st.integers(0, 4096)


@st.composite
def conversations(draw, fields, extra):
    """Blocks that draw on one pool of fields, so that the tables get used."""
    pool = st.sampled_from(draw(st.lists(fields, min_size=1, max_size=12)))
    block = st.tuples(extra, st.lists(pool, max_size=16))
    return draw(st.lists(block, min_size=1, max_size=8))


@seeded
@given(
    conversations(
        st.tuples(static_names | texts, texts, st.sampled_from([False] * 3 + [True])),
        st.tuples(table_sizes, st.booleans()),
    )
)
def test_decodes_what_the_peer_encodes(codec, blocks):
    codec.ask("new", "raw")
    peer = hpack.Encoder()
    for (size, huffman), fields in blocks:
        if size is not None and size != peer.header_table_size:
            peer.header_table_size = size
        head = codec.decode(peer.encode(fields, huffman=huffman))
        assert head.fields == [field[:2] for field in fields]
        assert head.list_size == sum(len(n) + len(v) + 32 for n, v, _ in fields)


@settings(seeded, max_examples=600)
@given(st.sampled_from(RFC_EXAMPLES), st.data())
def test_agrees_with_the_peer_on_damaged_blocks(codec, blocks, data):
    codec.ask("new", "raw")
    peer = hpack.Decoder()
    for block in map(bytearray.fromhex, blocks):
        at = data.draw(st.integers(0, len(block)))
        block[at : at + data.draw(st.integers(0, 2))] = data.draw(st.binary(max_size=2))
        head = codec.decode(bytes(block))
        try:
            fields = peer.decode(bytes(block), raw=True)
        except hpack.HPACKError:
            assert head is None
            return
        assert head.fields == fields


FRAMING = (b"content-length", b"transfer-encoding")
sent_names = st.one_of(
    static_names.filter(lambda name: name[:1] != b":"),
    st.text("abcXYZ-_^`|~09", min_size=1, max_size=20).map(str.encode),
).flatmap(lambda name: st.sampled_from([name, name.title(), name.upper()]))


@seeded
@given(
    conversations(
        st.tuples(sent_names, texts),
        st.tuples(
            st.lists(st.sampled_from([0, 100, 4096, 2**32 - 1]), max_size=2),
            st.sampled_from([0, 200, 204, 304, 500]) | st.integers(100, 599),
        ),
    )
)
def test_peer_decodes_what_is_encoded(codec, blocks):
    codec.ask("new", "raw")
    peer = hpack.Decoder(max_header_list_size=2**20)
    for (limits, status), fields in blocks:
        for limit in limits:
            codec.ask("limit", limit)
            peer.max_allowed_table_size = limit
        want = [(b":status", b"%d" % status)] if status else []
        want += [(n.lower(), v) for n, v in fields if n.lower() not in FRAMING]
        assert peer.decode(codec.encode(status, fields), raw=True) == want


HOP_BY_HOP = (b"connection", b"keep-alive", b"proxy-connection", b"upgrade")
PSEUDO = [
    (b":method", b"GET"),
    (b":scheme", b"https"),
    (b":path", b"/a?b"),
    (b":authority", b"shop.example:8443"),
]


def refusal(name, value):
    """The status and the malformed flag that a regular field earns."""
    if (
        not re.fullmatch(rb"[-!#$%&'*+.^_`|~0-9a-z]+", name)
        or name in HOP_BY_HOP
        or (name == b"te" and value != b"trailers")
        or re.search(rb"[\0\r\n]|\A[ \t]|[ \t]\Z", value)
    ):
        return 400, True
    return (400, False) if re.search(rb"[\0-\x08\n-\x1f\x7f]", value) else None


good_fields = st.tuples(
    st.sampled_from([b"cookie", b"cookie", b"accept", b"x-a", b"x_b~"]),
    st.text("ab=/\x80", max_size=70).map(lambda text: text.encode("latin-1")),
)
odd_fields = st.tuples(
    st.sampled_from([*HOP_BY_HOP, b"te", b"cookie", b"x-a", b"X-a", b":path"])
    | st.binary(max_size=1),
    st.just(b"trailers") | st.text("a \t\r\n\0\1\x7f", max_size=3).map(str.encode),
)


@settings(seeded, max_examples=250)
@given(
    conversations(
        st.sampled_from([good_fields] * 7 + [odd_fields]).flatmap(lambda s: s),
        st.tuples(st.permutations(PSEUDO), st.booleans()),
    )
)
def test_requests_are_judged_alike_from_the_table(codec, blocks):
    codec.ask("new", "request")
    peer = hpack.Encoder()
    for (pseudo, huffman), fields in blocks:
        head = codec.decode(peer.encode(pseudo + fields, huffman=huffman))
        first = next(filter(None, (refusal(*field) for field in fields)), (0, False))
        assert (head.status, head.malformed) == first
        if head.status:
            continue
        cookie = b"; ".join(v for n, v in fields if n == b"cookie" and v)
        want = []
        for name, value in fields:
            if name != b"cookie":
                want.append((name, value))
            elif (name, cookie) not in want:
                want.append((name, cookie))
        assert head[3:] == (b"GET", b"/a?b", b"shop.example:8443", want)
