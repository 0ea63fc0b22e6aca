"""A received message, whichever version of HTTP carried it."""

import random

KB = 1024
MB = 1024 * KB

# The period is prime, so a page or buffer that is lost, repeated or swapped
# never lines up with the bytes that were due.
_PERIOD = 1_000_003
_NOISE = random.Random(0).randbytes(_PERIOD) * 2


def pattern(size, offset=0):
    """Return `size` bytes, from `offset` on, of one endless test body."""
    start = offset % _PERIOD
    if size <= _PERIOD:
        return _NOISE[start : start + size]
    return (_NOISE[start : start + _PERIOD] * (size // _PERIOD + 1))[:size]


class Closed(Exception):
    """The peer closed or reset the exchange before a message began."""


class Truncated(Exception):
    """The peer let it be seen that a message is not whole."""


class Message:
    """A head, and a body that is read on demand from the iterator `pieces`.

    Names and values are text, one Latin-1 character for each byte.
    """

    def __init__(self, version, fields):
        self.version = version
        self.fields = fields
        self.trailers = []
        self.pieces = iter(())
        self.body = None
        self._ahead = b""

    def values(self, name):
        return [value for key, value in self.fields if key.lower() == name.lower()]

    def __contains__(self, name):
        return bool(self.values(name))

    def __getitem__(self, name):
        values = self.values(name)
        assert len(values) == 1, f"wanted one {name} in {self.fields}"
        return values[0]

    def __repr__(self):
        return f"<{type(self).__name__} {self.fields}>"

    def read(self, size):
        """Return the next `size` bytes of the body, or fewer at its end."""
        data = bytearray(self._ahead)
        while len(data) < size and (piece := next(self.pieces, None)):
            data += piece
        self._ahead = data[size:]
        return bytes(data[:size])

    def whole(self):
        """Read to the end, and keep in `body` what read() has not taken."""
        if self.body is None:
            self.body = b"".join([self._ahead, *self.pieces])
        return self


class Request(Message):
    def __init__(self, method, target, version, fields):
        super().__init__(version, fields)
        self.method = method
        self.target = target


class Response(Message):
    def __init__(self, status, reason, version, fields):
        super().__init__(version, fields)
        self.status = status
        self.reason = reason
