"""Where a case's instructions go: perf samples in the guest, and the host, which
is far quicker, names the addresses."""

import base64
import gzip
import re
import subprocess
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from guest import ROOT, BenchError, shell
from svg import Stack

# In instructions. A prime, so as not to fall into step with a loop.
PERIOD = 50021
# Unwinding a stack takes tens of thousands itself.
STACK_PERIOD = 200003
KERNEL_START = 1 << 63
FRAME = re.compile(r"\s([0-9a-f]+) (\S+) \((\S+)\)$", re.MULTILINE)
HALTS = ("pv_native_safe_halt", "native_safe_halt", "default_idle")

# Samples are taken from when perf's child starts until it reads a line.
START = """
rm -rf perf; mkdir perf; cd perf; mkfifo events stop
(perf record -q -a -e cpu-clock {options} -m 16M --no-buildid --no-buildid-cache \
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


def record(work: Callable[[], object], data: Path, *, stacks: bool) -> Counter[Stack]:
    """Count the busy guest's samples while `work` runs: by stack, or by its top."""
    options = f"-g -c {STACK_PERIOD}" if stacks else f"-c {PERIOD}"
    shell(START.format(options=options))
    try:
        work()
    finally:
        shell(STOP)
    data.write_bytes(fetch("cat perf/data"))
    kallsyms = Kallsyms()
    # The guest's programs are the host's, so perf finds their symbols here.
    script = ["perf", "script", "-i", str(data), "--no-inline", "-F", "comm,ip,sym,dso"]
    text = subprocess.check_output(script, text=True, stderr=subprocess.DEVNULL)
    samples: Counter[Stack] = Counter()
    for sample in text.strip().split("\n\n" if stacks else "\n"):
        stack = []
        for address, name, path in FRAME.findall(sample):
            if int(address, 16) >= KERNEL_START:
                stack.append(kallsyms.find(int(address, 16)))
                continue
            # Without frame pointers, a program's callers are guesses.
            stack.append((name.strip("[]"), Path(path).name.strip("[]")))
            break
        if stack and stack[0][0] not in HALTS:
            if stacks:
                stack.append((sample.strip().split("\n")[0].strip(), "task"))
            samples[tuple(reversed(stack))] += 1
    if not samples:
        raise BenchError("perf took no samples")
    return samples


def sample(work: Callable[[], object], data: Path) -> Counter[tuple[str, str]]:
    """Count samples by symbol and object."""
    found = record(work, data, stacks=False)
    return Counter({stack[-1]: count for stack, count in found.items()})


def parser_share(samples: Counter[tuple[str, str]], kernel: str) -> float:
    """nginx's ngx_http_parse_*(), or the module's parser and string routines."""
    folder = ROOT / "build" / kernel / "fw"
    objects = [*folder.glob("http_parser*.o"), *folder.glob("str.o")]
    objects += folder.glob("str_*.o")
    listing = subprocess.check_output(["nm", *objects], text=True) if objects else ""
    ours = {(name, "tempesta") for name in re.findall(r" [tT] (\S+)", listing)}
    inside = sum(
        count
        for place, count in samples.items()
        if place in ours or place[0].startswith("ngx_http_parse_")
    )
    if not inside:
        raise BenchError("perf named none of the parser's functions")
    return inside / samples.total()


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
