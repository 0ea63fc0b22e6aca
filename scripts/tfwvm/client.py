# SPDX-License-Identifier: GPL-2.0
"""Run a command in the guest of the enclosing `scripts/vm run`."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Sequence

from . import wire
from .wire import VmError

Word = str | os.PathLike[str]


def stream(
    argv: Sequence[Word],
    stdout: Callable[[bytes], object],
    stderr: Callable[[bytes], object],
    *,
    cwd: Word | None = None,
    timeout: float | None = None,
    control: str | None = None,
) -> int:
    """Pass a command's output on as it comes, and return its status."""
    control = control or os.environ.get("VM_CONTROL")
    if not control:
        raise VmError("there is no guest: exec works only under `scripts/vm run`")
    words = [os.fsencode(word) for word in (cwd or os.getcwd(), *argv)]
    if not argv or any(b"\0" in word for word in words):
        raise ValueError(f"not a command: {argv!r}")

    start = time.monotonic()
    with socket.socket(socket.AF_UNIX) as sock:
        try:
            sock.connect(control)
            sock.sendall(wire.pack(0, wire.RUN, b"\0".join(words) + b"\0"))
        except OSError as error:
            raise VmError(f"the guest is gone: {error.strerror}") from None
        reader = wire.Reader(sock)
        while True:
            if timeout is not None:
                sock.settimeout(max(start + timeout - time.monotonic(), 1e-3))
            try:
                frame = reader.read()
            except TimeoutError:
                frame = None
            if frame and frame[1] == wire.EXIT:
                return frame[2][0]
            if timeout is not None and time.monotonic() >= start + timeout:
                raise subprocess.TimeoutExpired(list(argv), timeout)
            if frame is None:
                raise VmError("the guest died")
            (stdout if frame[1] == wire.STDOUT else stderr)(frame[2])


def execute(
    argv: Sequence[Word],
    *,
    check: bool = False,
    cwd: Word | None = None,
    timeout: float | None = None,
    control: str | None = None,
) -> subprocess.CompletedProcess[str]:
    """Like subprocess.run(capture_output=True, text=True), as root in the guest.

    Bytes that are not UTF-8 come back as surrogates, which os.fsencode() undoes.
    Raises VmError if the guest has died. A timeout kills the command.
    """
    out, err = bytearray(), bytearray()
    status = stream(
        argv, out.extend, err.extend, cwd=cwd, timeout=timeout, control=control
    )
    result = subprocess.CompletedProcess(
        list(argv), status, os.fsdecode(bytes(out)), os.fsdecode(bytes(err))
    )
    if check and status:
        error = subprocess.CalledProcessError(
            status, result.args, result.stdout, result.stderr
        )
        error.add_note(result.stderr)
        raise error
    return result
