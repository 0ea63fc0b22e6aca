"""HTTP/2 frame by frame, for what no library would send.

A Peer writes whatever it is told to. It reads strictly, holds the module to the
windows that it has been given, and opens none unless it is told to.
"""

import itertools
import socket
import struct
from collections import defaultdict, namedtuple
from contextlib import suppress

from h2.errors import ErrorCodes
from h2.settings import SettingCodes
from hpack import Decoder
from hpack.hpack import encode_integer

from harness import tls
from harness.client import AUTHORITY
from harness.message import KB, MB, Closed
from harness.wire import pairs

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
DATA, HEADERS, PRIORITY, RST_STREAM, SETTINGS = range(5)
PING, GOAWAY, WINDOW_UPDATE, CONTINUATION = range(6, 10)
PRIORITY_UPDATE = 16
END_STREAM, ACK, END_HEADERS, PADDED, HAS_PRIORITY = 1, 1, 4, 8, 32
MAX_FRAME = 16 * KB
FIRST_WINDOW = 65535

Error = ErrorCodes
WINDOW = SettingCodes.INITIAL_WINDOW_SIZE

Frame = namedtuple("Frame", "type flags id size")


def frame(kind, flags=0, number=0, payload=b""):
    return struct.pack(">IBI", len(payload) << 8 | kind, flags, number) + payload


def block(fields):
    """Encode fields as they are, with no table and no Huffman code."""

    def string(text):
        return encode_integer(len(text), 7) + text.encode("latin-1")

    return b"".join(
        b"\0" + string(name) + string(str(value)) for name, value in pairs(fields)
    )


def request(method="GET", path="/", fields=()):
    pseudo = {":method": method, ":scheme": tls.scheme(), ":authority": AUTHORITY}
    return [*pseudo.items(), (":path", path), *pairs(fields)]


def headers(number, fields, end=True, size=MAX_FRAME):
    """Return a block, or fields, as HEADERS and CONTINUATION frames of `size`."""
    encoded = fields if isinstance(fields, bytes) else block(fields)
    return b"".join(
        frame(
            CONTINUATION if at else HEADERS,
            END_STREAM * (end and not at) | END_HEADERS * (at + size >= len(encoded)),
            number,
            encoded[at : at + size],
        )
        for at in range(0, len(encoded) or 1, size)
    )


def data(number, payload, end=False):
    return frame(DATA, END_STREAM * end, number, payload)


def cancel(number):
    return frame(RST_STREAM, 0, number, struct.pack(">I", Error.CANCEL))


def ping(number=0):
    return frame(PING, 0, 0, struct.pack(">Q", number))


def settings(values=()):
    payload = b"".join(struct.pack(">HI", *pair) for pair in pairs(values))
    return frame(SETTINGS, 0, 0, payload)


def window_update(number, by):
    return frame(WINDOW_UPDATE, 0, number, struct.pack(">I", by))


def priority_update(number, value):
    return frame(PRIORITY_UPDATE, 0, 0, struct.pack(">I", number) + value.encode())


class Seen:
    """What has come on one stream. Stream 0 has the connection's windows."""

    def __init__(self):
        self.blocks = []
        self.body = bytearray()
        self.ended = False
        self.reset = None
        self.room = FIRST_WINDOW  # what the client may still send
        self.granted = 0  # by the client's WINDOW_UPDATE frames

    @property
    def status(self):
        return int(dict(self.blocks[0])[":status"])


class Peer:
    def __init__(self, sock):
        self.sock = sock
        self.ids = itertools.count(1, 2)
        self.streams = defaultdict(Seen)
        self.frames = []
        self.settings = {}
        self.pongs = set()
        self.goaway = None
        self.last_id = None
        self.decoder = Decoder(max_header_list_size=MB)
        self._window = FIRST_WINDOW
        self._received = 0
        self._pings = itertools.count(1)
        self._input = b""
        self._block = None
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def greet(self, values=()):
        self.send(PREFACE)
        self.configure(values)
        self.wait(lambda: self.settings)
        self.send(frame(SETTINGS, ACK))

    def configure(self, values):
        self._window = dict(values).get(WINDOW, self._window)
        self.send(settings(values))

    def send(self, *frames):
        self.sock.sendall(b"".join(frames))

    def open(self, fields, end=True):
        number = next(self.ids)
        self.send(headers(number, fields, end))
        return number

    def get(self, path="/", fields=()):
        return self.outcome(self.open(request("GET", path, fields)))

    def grant(self, numbers, by):
        for number in numbers:
            self.streams[number].granted += by
        self.send(*(window_update(number, by) for number in numbers))

    def body_frames(self, number, payload, end=False):
        """Return DATA frames for `payload`, and count it against the windows."""
        for key in number, 0:
            self.streams[key].room -= len(payload)
        size = len(payload)
        return b"".join(
            data(number, payload[at : at + MAX_FRAME], end and at + MAX_FRAME >= size)
            for at in range(0, size or 1, MAX_FRAME)
        )

    def outcome(self, number):
        """Return the stream's Seen, once it has ended or been reset."""
        seen = self.streams[number]
        self.wait(lambda: seen.ended or seen.reset is not None)
        return seen

    def sync(self, *frames):
        """Send frames, and return when the module has dealt with them."""
        number = next(self._pings)
        self.send(*frames, ping(number))
        self.wait(lambda: number in self.pongs)

    def ending(self):
        """Wait for GOAWAY and the close that follows, and return the code."""
        with suppress(Closed):
            self.wait(lambda: False)
        return self.goaway

    def close(self):
        with suppress(OSError):
            self.sock.shutdown(socket.SHUT_RDWR)
        self.sock.close()

    def wait(self, condition):
        while not condition():
            more = self.sock.recv(256 * KB)
            if not more:
                raise Closed(self.goaway)
            self._parse(self._input + more)

    def _parse(self, received):
        at = 0
        while len(received) - at >= 9:
            word, flags, number = struct.unpack_from(">IBI", received, at)
            size = word >> 8
            assert size <= MAX_FRAME
            if len(received) - at < 9 + size:
                break
            self.frames.append(Frame(word & 0xFF, flags, number, size))
            self._handle(word & 0xFF, flags, number, received[at + 9 : at + 9 + size])
            at += 9 + size
        self._input = received[at:]

    def _handle(self, kind, flags, number, payload):
        seen = self.streams[number]
        assert self.goaway is None, "a frame follows GOAWAY"
        assert (kind == CONTINUATION) == (self._block is not None)
        if kind in (DATA, HEADERS):
            assert not seen.ended and seen.reset is None, f"{number} is closed"

        if kind == DATA:
            assert seen.blocks, "DATA comes before any head"
            seen.body += payload
            seen.ended = bool(flags & END_STREAM)
            self._received += len(payload)
            assert len(seen.body) <= self._window + seen.granted or not payload
            assert self._received <= FIRST_WINDOW + self.streams[0].granted
        elif kind in (HEADERS, CONTINUATION):
            self._fragment(flags, number, payload)
        elif kind == RST_STREAM:
            seen.reset = Error(int.from_bytes(payload))
        elif kind == SETTINGS:
            self.settings |= dict(struct.iter_unpack(">HI", payload))
        elif kind == PING:
            self.pongs.add(int.from_bytes(payload))
        elif kind == GOAWAY:
            self.last_id, code = struct.unpack_from(">II", payload)
            self.goaway = Error(code)
        else:
            assert kind == WINDOW_UPDATE
            seen.room += int.from_bytes(payload)

    def _fragment(self, flags, number, payload):
        owner, first_flags, encoded = self._block or (number, flags, b"")
        assert owner == number
        self._block = (owner, first_flags, encoded + payload)
        if flags & END_HEADERS:
            self._block = None
            fields = self.decoder.decode(encoded + payload, raw=True)
            seen = self.streams[number]
            seen.blocks.append([(n.decode(), v.decode("latin-1")) for n, v in fields])
            seen.ended = bool(first_flags & END_STREAM)
