"""The guest that the servers run in."""

import shlex
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CONF = HERE / "conf"
ADDRESS = "192.0.2.2"
HOST_ADDRESS = "192.0.2.1"
TIMEOUT_S = 180

sys.path.append(str(ROOT / "scripts"))

from tfwvm import execute  # noqa: E402
from tfwvm.build import build_module  # noqa: E402

__all__ = ["BenchError", "build_module", "quote", "shell"]


class BenchError(Exception):
    """A server failed, or did not do the work that it was given."""


def quote(word: str | Path) -> str:
    return shlex.quote(str(word))


def shell(script: str) -> str:
    """Run a script as root in the guest, and return its output."""
    result = execute(["/vm/bin/sh", "-ec", script], cwd="/run", timeout=TIMEOUT_S)
    if result.returncode:
        raise BenchError(f"in the guest: {script}\n{result.stdout}{result.stderr}")
    return result.stdout
