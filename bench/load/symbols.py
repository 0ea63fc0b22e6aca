"""Where a case's instructions go: perf samples in the guest, and the host, which
is far quicker, names the addresses."""

import base64
import gzip
import subprocess
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from guest import shell

# In instructions. A prime, so as not to fall into step with a loop.
PERIOD = 50021
KERNEL_START = 1 << 63
HALTS = ("pv_native_safe_halt", "native_safe_halt", "default_idle")

# Samples are taken from when perf's child starts until it reads a line.
START = f"""
rm -rf perf; mkdir perf; cd perf; mkfifo events stop
(perf record -q -a -e cpu-clock -c {PERIOD} -m 16M --no-buildid --no-buildid-cache \
    --no-bpf-event -o data -- /vm/bin/sh -c 'echo >events; read x <stop' || true
 echo >events) >log 2>&1 &
read x <events; [ -s data ] || {{ cat log; false; }}
"""
STOP = "cd perf; echo >stop; read x <events"


def fetch(command: str) -> bytes:
    return gzip.decompress(base64.b64decode(shell(f"{command} | gzip -1 | base64")))


class Kallsyms:
    def __init__(self) -> None:
        lines = fetch("cat /proc/kallsyms").decode().splitlines()
        self.table = sorted(
            (int(address, 16), name, module[0].strip("[]") if module else "kernel")
            for address, kind, name, *module in map(str.split, lines)
            if kind in "tTwW"
        )

    def find(self, address: int) -> tuple[str, str]:
        after = bisect_right(self.table, address, key=lambda entry: entry[0])
        return self.table[after - 1][1:]


def sample(work: Callable[[], object], data: Path) -> Counter[tuple[str, str]]:
    """Count the busy guest's samples by symbol and object while `work` runs."""
    shell(START)
    try:
        work()
    finally:
        shell(STOP)
    data.write_bytes(fetch("cat perf/data"))
    kallsyms = Kallsyms()
    script = ["perf", "script", "-i", str(data), "-F", "comm,ip"]
    samples: Counter[tuple[str, str]] = Counter()
    for line in subprocess.check_output(script, text=True).splitlines():
        command, text = line.strip().rsplit(maxsplit=1)
        address = int(text, 16)
        if address < KERNEL_START:
            samples["(user space)", command] += 1
        elif (place := kallsyms.find(address))[0] not in HALTS:
            samples[place] += 1
    return samples


def describe(samples: Counter[tuple[str, str]], instructions: float, top: int) -> str:
    """Share out `instructions`, measured without perf, by object and by symbol."""
    total = samples.total()
    objects: Counter[str] = Counter()
    for (_, owner), count in samples.items():
        objects[owner] += count

    def row(count: int, name: str) -> str:
        return f"{count / total:6.1%} {instructions * count / total:9,.0f}  {name}"

    return "\n".join(
        [
            f"Share and instructions a request, from {total:,} samples",
            *(row(count, owner) for owner, count in objects.most_common()),
            "",
            *(
                row(count, f"{name} [{owner}]")
                for (name, owner), count in samples.most_common(top)
            ),
        ]
    )
