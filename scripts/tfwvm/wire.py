# SPDX-License-Identifier: GPL-2.0
"""The frames between a caller, the relay and the guest's agent.

A frame is a job number, a kind and a length, then that many bytes. RUN holds a
directory and a command's words, each ended by NUL. The answer is any number of
STDOUT and STDERR frames, then EXIT with one byte of status. KILL ends a job.
The agent sends PING once it is up, and again for each PING it gets.
"""

import socket
import struct

PING, RUN, KILL, STDOUT, STDERR, EXIT = range(6)
HEADER = struct.Struct("<III")

Frame = tuple[int, int, bytes]


class VmError(Exception):
    """The machinery failed, as opposed to a command that it ran."""


def pack(job: int, kind: int, data: bytes = b"") -> bytes:
    return HEADER.pack(job, kind, len(data)) + data


class Reader:
    """Cuts a socket's bytes into frames. A timeout loses none of them."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        self._buffer = bytearray()

    def read(self) -> Frame | None:
        """Return the next frame, or None once the other end has gone."""
        while True:
            if len(self._buffer) >= HEADER.size:
                job, kind, length = HEADER.unpack_from(self._buffer)
                end = HEADER.size + length
                if len(self._buffer) >= end:
                    data = bytes(self._buffer[HEADER.size : end])
                    del self._buffer[:end]
                    return job, kind, data
            try:
                received = self._sock.recv(65536)
            except ConnectionError:
                return None
            if not received:
                return None
            self._buffer += received
