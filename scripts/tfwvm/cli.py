# SPDX-License-Identifier: GPL-2.0
"""The command line of scripts/vm."""

import os
import signal
import sys
from functools import partial

from . import client
from .wire import VmError

USAGE = """\
usage: scripts/vm run [--kernel 6.1|6.12|debug] [--cpus N] [--icount]
                      [--config FILE] -- COMMAND...
       scripts/vm exec COMMAND..."""

# As with env and timeout: the machinery failed, not the command.
FAILED = 125


def _write(fd: int, data: bytes) -> None:
    while data:
        data = data[os.write(fd, data) :]


def _dispatch(argv: list[str]) -> int:
    match argv:
        case ["run", *arguments]:
            # Imported late, so that exec starts quickly.
            from . import run

            return run.main(arguments)
        case ["exec", "--", name, *arguments] | ["exec", name, *arguments]:
            return client.stream(
                [name, *arguments], partial(_write, 1), partial(_write, 2)
            )
        case ["-h" | "--help"]:
            print(USAGE)
            return 0
    print(USAGE, file=sys.stderr)
    return 2


def main(argv: list[str]) -> int:
    try:
        return _dispatch(argv)
    except VmError as error:
        print(f"vm: {error}", file=sys.stderr)
        return FAILED
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
