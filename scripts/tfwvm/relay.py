# SPDX-License-Identifier: GPL-2.0
"""Share the guest's one serial port among any number of callers."""

import contextlib
import itertools
import queue
import socket
import threading
from collections.abc import Callable

from . import wire

# A guest that leaves this many pings in a row unanswered is dead.
PING_SECONDS = 15
PING_LIMIT = 8


def _start(function: Callable[..., None], *args: object) -> None:
    threading.Thread(target=function, args=args, daemon=True).start()


class Relay:
    """Serves callers on a Unix socket at `path` until the guest's port closes."""

    def __init__(self, port: socket.socket, path: str) -> None:
        self.settled = threading.Event()  # The guest is up, or never will be.
        self.alive = True
        self._port = port
        self._port_lock = threading.Lock()
        self._jobs: dict[int, queue.SimpleQueue[wire.Frame | None]] = {}
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(path)
        self._listener.listen(socket.SOMAXCONN)
        port.settimeout(PING_SECONDS)
        _start(self._read_port)
        _start(self._accept)

    def _send(self, job: int, kind: int, data: bytes = b"") -> None:
        with self._port_lock:
            try:
                self._port.sendall(wire.pack(job, kind, data))
            except OSError:
                # Half a frame may have gone out; let the reader see the end.
                self._port.shutdown(socket.SHUT_RDWR)

    def _read_port(self) -> None:
        reader = wire.Reader(self._port)
        unanswered = 0
        while unanswered <= PING_LIMIT:
            try:
                frame = reader.read()
            except TimeoutError:
                # An idle guest is left alone: it may be counting instructions.
                if self._jobs:
                    self._send(0, wire.PING)
                    unanswered += 1
                continue
            if frame is None:
                break
            unanswered = 0
            self.settled.set()
            if answers := self._jobs.get(frame[0]):
                answers.put(frame)
        self.alive = False
        self.settled.set()
        for answers in list(self._jobs.values()):
            answers.put(None)

    def _accept(self) -> None:
        for job in itertools.count(1):
            _start(self._serve, self._listener.accept()[0], job)

    def _serve(self, caller: socket.socket, job: int) -> None:
        with caller:
            reader = wire.Reader(caller)
            request = reader.read()
            if request is None:
                return
            answers = self._jobs[job] = queue.SimpleQueue()
            if self.alive:
                self._send(job, wire.RUN, request[2])
                _start(self._await_hangup, reader, answers)
                if not self._answer(caller, answers):
                    self._send(job, wire.KILL)
            del self._jobs[job]
            caller.shutdown(socket.SHUT_RDWR)

    @staticmethod
    def _await_hangup(
        reader: wire.Reader, answers: queue.SimpleQueue[wire.Frame | None]
    ) -> None:
        with contextlib.suppress(OSError):
            reader.read()
        answers.put(None)

    @staticmethod
    def _answer(
        caller: socket.socket, answers: queue.SimpleQueue[wire.Frame | None]
    ) -> bool:
        """Return whether the job ran to its end."""
        with contextlib.suppress(OSError):
            while frame := answers.get():
                caller.sendall(wire.pack(*frame))
                if frame[1] == wire.EXIT:
                    return True
        return False
