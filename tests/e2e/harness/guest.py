"""The guest that `scripts/vm run` has booted around this process."""

import os
from pathlib import Path

from tfwvm import console, execute
from tfwvm.build import SCRIPTS

HOST, GUEST = "192.0.2.1", "192.0.2.2"
HOST6, GUEST6 = "2001:db8::1", "2001:db8::2"

KERNEL = os.environ.get("VM_KERNEL")
DEBUG = KERNEL == "debug"
CPUS = int(os.environ.get("VM_CPUS", "0"))
TAP = os.environ.get("VM_TAP")


def volume(amount):
    """Scale down an amount of work for the slow debug kernel."""
    return amount // 5 if DEBUG else amount


def vm_run(cpus):
    """Return the words that run a command beside a new guest of this kernel."""
    return [SCRIPTS / "vm", "run", "--kernel", KERNEL, "--cpus", str(cpus), "--"]


def attempt(script):
    """Run a shell script as root in the guest; return its status and output."""
    done = execute(["sh", "-c", script], cwd="/", timeout=300)
    return done.returncode, done.stdout + done.stderr


def sh(script):
    status, output = attempt(script)
    assert status == 0, f"in the guest, `{script}` gave {status}: {output}"
    return output


def read(path):
    """Return a file's text, or None if there is no such file. Quicker than sh()."""
    done = execute(["cat", path], cwd="/", timeout=300)
    return None if done.returncode else done.stdout


def kernel_log():
    """Return the console's text, which unlike dmesg's is not escaped for us."""
    return Path(os.environ["VM_CONSOLE"]).read_text(errors="replace")


def has_complained():
    """Whether the kernel has logged a warning, an oops or a sanitizer's report."""
    return console.first_report(kernel_log().splitlines()) is not None


def listening_ports():
    rows = [
        line.split() for line in sh("cat /proc/net/tcp /proc/net/tcp6").splitlines()
    ]
    return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == "0A"}


def sockstat():
    """Return the TCP line of /proc/net/sockstat, with `mem` in bytes."""
    words = sh("grep ^TCP: /proc/net/sockstat").split()[1:]
    stat = dict(zip(words[::2], map(int, words[1::2]), strict=True))
    return stat | {"mem": stat["mem"] * 4096}


def meminfo(name):
    return int(sh(f"grep ^{name}: /proc/meminfo").split()[1]) * 1024


def memory_in_use():
    """Return the bytes that are neither free nor cached files.

    MemFree leaves out the free pages on per-CPU lists, which run to megabytes
    and come and go by themselves.
    """
    script = (
        "echo >/proc/sys/vm/stat_refresh; cat /proc/meminfo; grep count: /proc/zoneinfo"
    )
    rows = [line.split() for line in sh(script).splitlines()]
    info = {row[0]: int(row[1]) * 1024 for row in rows}
    on_lists = sum(int(row[1]) * 4096 for row in rows if row[0] == "count:")
    return info["MemTotal:"] - info["MemFree:"] - info["Cached:"] - on_lists


def slab_caches():
    """Return the bytes that an object takes, for each slab cache."""
    rows = [line.split() for line in read("/proc/slabinfo").splitlines()[2:]]
    return {row[0]: int(row[5]) * 4096 // int(row[4]) for row in rows}
