# SPDX-License-Identifier: GPL-2.0
"""`scripts/vm run`: build, boot, load, run the command, unload, judge."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from types import FrameType

from . import console, initramfs, linux
from .build import KERNELS, ROOT, SCRIPTS, Kernel, build_modules
from .guest import TAP, Guest, Machine
from .wire import VmError

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
MODULE_VARIABLES = {"tempesta.ko": "MODULE", "tempesta_selftest.ko": "SELFTEST_MODULE"}
GUEST_PATH = f"/vm/quick:/usr/sbin:/usr/bin:{ROOT / 'tools'}:/vm/bin"
# Machine check, bad page, oops, warning, soft lockup.
BAD_TAINTS = 1 << 4 | 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14
LOG_LINES = 300
BOOT_RETRIES = 2
PIDFILE = "/run/tempestad.pid"

# The file may be stale, and its number another process's by now.
END_DAEMON = f"""
read -r pid 2>/dev/null <{PIDFILE} || exit 0
read -r name 2>/dev/null </proc/$pid/comm && [ "$name" = tempestad ] || exit 0
kill -TERM "$pid" && kill -CONT "$pid"
while [ -e /proc/$pid/exe ]; do sleep 0.02; done
"""

# kmemleak reports an object once it is 5 s old, and the same in two scans.
SCAN_FOR_LEAKS = """
cd /sys/kernel/debug
sleep 5 &
echo scan >kmemleak
wait
echo scan >kmemleak
cat kmemleak
"""


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 16:
        raise VmError(f"a guest has 1 to 16 CPUs and queues, not {text!r}")
    return int(text)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/vm run", allow_abbrev=False)
    parser.add_argument("--kernel", choices=KERNELS, default="6.12")
    parser.add_argument("--cpus", metavar="N", help="default 2, or 1 with --icount")
    parser.add_argument(
        "--icount", action="store_true", help="a guest nanosecond is an instruction"
    )
    parser.add_argument(
        "--config", metavar="FILE", type=Path, help="load the module with this file"
    )
    parser.add_argument("command", metavar="COMMAND", nargs="+")
    return parser.parse_args(argv)


def _machine(args: argparse.Namespace) -> Machine:
    cpus = _count(args.cpus or ("1" if args.icount else "2"))
    return Machine(
        cpus=cpus,
        queues=_count(os.environ.get("VM_QUEUES") or str(cpus)),
        memory=os.environ.get("VM_MEMORY") or "2G",
        cpu_model=os.environ.get("VM_CPU") or "max",
        icount=args.icount,
        kernel=Kernel.get(args.kernel),
    )


def _copy_modules(kernel: Kernel, folder: Path) -> dict[str, str]:
    """Give this guest copies that a later build cannot change under it."""
    if os.environ.get("VM_NO_MODULE") or not (ROOT / "Kbuild").exists():
        return {}
    with build_modules(kernel.name, kernel.kdir, ROOT, ["TFW_SELFTESTS=1"]) as built:
        return {
            MODULE_VARIABLES[module.name]: str(shutil.copy(module, folder))
            for module in built
            if module.name in MODULE_VARIABLES
        }


def _terminal_signals_us() -> bool:
    try:
        with open("/dev/tty") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _run_command(command: list[str], variables: dict[str, str]) -> int:
    try:
        child = subprocess.Popen(command, env=os.environ | variables, close_fds=False)
    except OSError as error:
        print(f"vm: {command[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126

    def forward(number: int, _frame: FrameType | None) -> None:
        # A Ctrl-C has reached the command already.
        if number != signal.SIGINT or not _terminal_signals_us():
            child.send_signal(number)

    previous = {number: signal.signal(number, forward) for number in SIGNALS}
    status = child.wait()
    for number, handler in previous.items():
        signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _load(guest: Guest, module: str, config: Path) -> None:
    guest.run("loading the module", "insmod", module, f'config="{config.absolute()}"')
    state = guest.run("reading the state", "cat", "/proc/tempesta/state")
    if "tempestad is not running" in state:
        guest.run(
            "starting tempestad", "tempestad", "--background", "--pidfile", PIDFILE
        )


def _unload(guest: Guest) -> None:
    """Unload every out-of-tree module; /proc/modules has the newest first."""
    for line in guest.run("listing modules", "cat", "/proc/modules").splitlines():
        name, *_, taints = line.split()
        if taints.startswith("(") and "O" in taints:
            guest.run(f"unloading {name}", "rmmod", name)


def _check_afterwards(guest: Guest, kernel: Kernel) -> None:
    if not guest.alive:
        raise VmError(f"the guest died: {guest.ending()}")
    guest.run("ending tempestad", "/vm/bin/sh", "-c", END_DAEMON)
    _unload(guest)
    if kernel.name == "debug":
        leaks = guest.run("scanning for leaks", "sh", "-ec", SCAN_FOR_LEAKS)
        if leaks:
            shown = "\n".join(leaks.splitlines()[:LOG_LINES])
            raise VmError(f"kmemleak found leaks:\n{shown}")
    taints = int(guest.run("reading taints", "cat", "/proc/sys/kernel/tainted"))
    if taints & BAD_TAINTS:
        raise VmError(f"the kernel is tainted ({taints:#x})")


def _report(log: list[str], failure: VmError | None) -> bool:
    """Print the kernel's words if anything went wrong, and return whether it did."""
    first = console.first_report(log)
    if first is None and failure is None:
        return False
    words = log[-40:] if first is None else log[max(first - 5, 0) :][:LOG_LINES]
    print("vm: the kernel's log:", *words, sep="\n", file=sys.stderr)
    if first is not None:
        print("vm: the kernel reported a problem", file=sys.stderr)
    if failure is not None:
        print(f"vm: {failure}", file=sys.stderr)
    return True


def _module_is_blameless(machine: Machine, guest: Guest) -> bool:
    """Only a guest with a disk loads it at boot, and a stale int3 is QEMU's."""
    return not machine.disk or any(" int3: " in line for line in guest.log())


def boot(machine: Machine, folder: Path) -> Guest:
    """Start a guest, and again if it dies while it boots, through no fault of ours."""
    for _ in range(BOOT_RETRIES):
        guest = Guest(machine, folder)
        if guest.comes_up() or guest.alive or not _module_is_blameless(machine, guest):
            return guest
        print(f"vm: the boot failed: {guest.ending()}; trying again", file=sys.stderr)
        guest.power_off()
    return Guest(machine, folder)


def _session(args: argparse.Namespace, machine: Machine, folder: Path) -> int:
    modules = _copy_modules(machine.kernel, folder)
    if args.config and "MODULE" not in modules:
        raise VmError("--config needs the module, which was not built")
    environment = {"PATH": GUEST_PATH, "HOME": "/run", **modules}
    (folder / "initramfs").write_bytes(initramfs.build(machine.kernel, environment))

    linux.enter_private_network()
    guest = boot(machine, folder)
    variables = {
        "VM_KERNEL": machine.kernel.name,
        "VM_CPUS": str(machine.cpus),
        "VM_TAP": TAP,
        "VM_CONSOLE": str(guest.console),
        "VM_CONTROL": guest.control,
        # Where tfwvm is found, and where Debian keeps nginx and ip.
        "PYTHONPATH": ":".join(filter(None, [os.getenv("PYTHONPATH"), str(SCRIPTS)])),
        "PATH": os.environ.get("PATH", os.defpath) + ":/usr/sbin",
    }
    status, failure = 0, None
    try:
        guest.await_boot()
        if args.config:
            _load(guest, modules["MODULE"], args.config)
        status = _run_command(args.command, variables)
        _check_afterwards(guest, machine.kernel)
    except VmError as error:
        failure = error
    finally:
        guest.power_off()
    return (status or 1) if _report(guest.log(), failure) else status


def main(argv: list[str]) -> int:
    args = _parse(argv)
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda number, _frame: sys.exit(128 + number))
    machine = _machine(args)
    # Not $TMPDIR: the guest has a /run of its own, and socket paths are short.
    with tempfile.TemporaryDirectory(prefix="tempesta-vm.", dir="/tmp") as folder:
        return _session(args, machine, Path(folder))
