"""HTTP/1 on a socket, for clients and origins alike.

It writes whatever it is told to, and reads strictly: all that it reads comes
from the module, whose output must leave no room for a second reading.
"""

import fcntl
import re
import select
import socket
import struct
import termios
from contextlib import suppress

from harness.message import KB, Closed, Request, Response, Truncated
from harness.tls import TlsSocket
from harness.waiting import DEADLINE

TCP_CLOSE = 7

_TOKEN = r"[-!#$%&'*+.^_`|~0-9A-Za-z]+"
_TEXT = r"[^\x00-\x08\x0a-\x1f\x7f]*"
_FIELD = re.compile(rf"({_TOKEN}):({_TEXT})")
_REQUEST_LINE = re.compile(rf"({_TOKEN}) ([^\x00-\x20]+) HTTP/(1\.[01])")
_STATUS_LINE = re.compile(rf"HTTP/(1\.[01]) (\d\d\d) ({_TEXT})")
_CHUNK_LINE = re.compile(rf"([0-9A-Fa-f]+)(?:;{_TEXT})?")


def pairs(fields):
    """Fields may be given as a dict or, to repeat a name, as a list of pairs."""
    return list(fields.items() if isinstance(fields, dict) else fields)


def head(first_line, fields=()):
    lines = [first_line, *(f"{name}: {value}" for name, value in pairs(fields)), "", ""]
    return "\r\n".join(lines).encode("latin-1")


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def last_chunk(trailers=()):
    return head("0", trailers)


def _match(grammar, line):
    match = grammar.fullmatch(line)
    assert match, f"the module sent a malformed line: {line[:200]!r}"
    return match.groups()


class Wire:
    def __init__(self, sock, record=None):
        """Every byte received is appended to `record`, if there is one."""
        self.sock = sock
        self._record = record
        self._input = bytearray()
        sock.settimeout(DEADLINE)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, data):
        # Unlike sendall(), this applies the deadline to each stall alone.
        rest = memoryview(data)
        while rest:
            rest = rest[self.sock.send(rest) :]

    def half_close(self):
        self.sock.shutdown(socket.SHUT_WR)

    def close(self):
        with suppress(OSError):
            self.sock.shutdown(socket.SHUT_RDWR)
        self.sock.close()

    def in_flight(self):
        """Bytes sent that the peer's TCP may yet confirm.

        A reset confirms nothing, and leaves the kernel's count standing for good.
        """
        if self.sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] == TCP_CLOSE:
            return 0
        return struct.unpack("i", fcntl.ioctl(self.sock, termios.TIOCOUTQ, bytes(4)))[0]

    def reset(self):
        self.sock.setsockopt(
            socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
        )
        with suppress(OSError):
            # Wakes a thread that reads the socket, and sends nothing.
            self.sock.shutdown(socket.SHUT_RD)
        self.sock.close()

    def readable(self, wait=0):
        """Whether input, or the end of it, comes within `wait` seconds."""
        if isinstance(self.sock, TlsSocket):
            return bool(self._input) or self.sock.readable(wait)
        poll = select.poll()
        poll.register(self.sock, select.POLLIN)
        return bool(self._input or poll.poll(wait * 1000))

    def ending(self):
        """Wait for "fin" or "reset", with no byte before it.

        Over TLS, only close_notify is a "fin".
        """
        try:
            self._input or self._fill()
        except ConnectionError:
            return "reset"
        assert not self._input, f"wanted a close, got {bytes(self._input[:200])!r}"
        return "fin"

    def request(self):
        """Read the next request's head."""
        request = Request(*_match(_REQUEST_LINE, self._first_line()), self._fields())
        request.pieces = self._body(request, unframed=iter(()))
        return request

    def response_head(self, method="GET"):
        """Read the next response's head, interim or final."""
        version, status, reason = _match(_STATUS_LINE, self._first_line())
        response = Response(int(status), reason, version, self._fields())
        if (
            method != "HEAD"
            and response.status >= 200
            and response.status not in (204, 304)
        ):
            response.pieces = self._body(response, unframed=self._until_close())
        return response

    def response(self, method="GET"):
        return self.response_head(method).whole()

    def _fill(self):
        data = self.sock.recv(256 * KB)
        self._input += data
        if self._record is not None:
            self._record += data
        return bool(data)

    def _more(self, error=Truncated):
        try:
            if not self._fill():
                raise error("closed")
        except ConnectionError:
            raise error("reset") from None

    def _take(self, size):
        data = bytes(self._input[:size])
        del self._input[:size]
        return data

    def _line(self):
        while (end := self._input.find(b"\r\n")) < 0:
            self._more()
        return self._take(end + 2)[:-2].decode("latin-1")

    def _first_line(self):
        if not self._input:
            self._more(Closed)
        return self._line()

    def _fields(self):
        fields = [_match(_FIELD, line) for line in iter(self._line, "")]
        return [(name, value.strip(" \t")) for name, value in fields]

    def _body(self, message, unframed):
        if "Transfer-Encoding" in message:
            assert "Content-Length" not in message, "the module sent two framings"
            assert message["Transfer-Encoding"].lower() == "chunked"
            return self._chunks(message)
        if "Content-Length" in message:
            assert message["Content-Length"].isdigit()
            return self._exactly(int(message["Content-Length"]))
        return unframed

    def _exactly(self, size):
        while size:
            if not self._input:
                self._more()
            piece = self._take(size)
            size -= len(piece)
            yield piece

    def _chunks(self, message):
        while size := int(_match(_CHUNK_LINE, self._line())[0], 16):
            yield from self._exactly(size)
            assert self._line() == "", "a chunk is longer than its size"
        message.trailers = [(name.lower(), value) for name, value in self._fields()]

    def _until_close(self):
        try:
            while self._input or self._fill():
                yield self._take(len(self._input))
        except ConnectionError:
            raise Truncated("reset") from None
