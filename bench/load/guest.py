"""Where the servers run: a guest, or the machine that host.py has prepared."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
REMOTE: dict[str, str] = json.loads(os.environ.get("BENCH_REMOTE", "{}"))
ADDRESS = REMOTE.get("address", "192.0.2.2")
HOST_ADDRESS = REMOTE.get("here", "192.0.2.1")
WORK = REMOTE.get("work", "/run")
CONF = Path(REMOTE.get("conf", HERE / "conf"))
SERVER_CONF = Path(WORK, "conf") if REMOTE else CONF
SITE = "shop.example"
TLS_PORT = 443
TIMEOUT_S = 180

sys.path.append(str(ROOT / "scripts"))

from tfwvm import execute  # noqa: E402
from tfwvm.build import build_module as build_module  # noqa: E402


class BenchError(Exception):
    """A server failed, or did not do the work that it was given."""


def quote(word: str | Path) -> str:
    return shlex.quote(str(word))


def shell(script: str) -> str:
    """Run a script as root beside the servers, and return its output."""
    if REMOTE:
        line = f"{REMOTE['prefix']} {quote(f'cd {WORK}; {script}')}"
        result = subprocess.run(
            [*shlex.split(REMOTE["ssh"]), line],
            input="",
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
            check=False,
        )
    else:
        result = execute(["/vm/bin/sh", "-ec", script], cwd=WORK, timeout=TIMEOUT_S)
    if result.returncode:
        raise BenchError(f"on {ADDRESS}: {script}\n{result.stdout}{result.stderr}")
    return result.stdout


def deliver_packets_at_once() -> None:
    """Let QEMU's network thread always run ahead of its guest CPU.

    How many packets arrive together then no longer depends on the host's load.
    Each pays for its own interrupt, so every server costs more, but steadily.
    """
    # Our parent is scripts/vm, and booting made the CPU the busiest thread.
    qemu = int(subprocess.check_output(["pgrep", "-P", str(os.getppid()), "^qemu"]))
    cpu = max(
        Path(f"/proc/{qemu}/task").iterdir(),
        key=lambda thread: int((thread / "stat").read_text().split()[13]),
    )
    os.sched_setscheduler(int(cpu.name), os.SCHED_IDLE, os.sched_param(0))
