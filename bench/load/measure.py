"""What one case costs on one server.

Under -icount a guest nanosecond is an instruction, so the guest's busy time
counts them, those of every process and of the kernel alike. A run also pays for
opening and closing its connections and for reading the clock. A short run pays
the same, so the cost of a request is the difference between the two over the
difference in requests.
"""

import re
import time
from dataclasses import dataclass

import guest
from cases import Case
from origin import Origin

# Time for the guest to finish closing connections before its clock is read.
SETTLE_S = 0.15


@dataclass(frozen=True)
class Clock:
    busy_ns: int
    interrupts: int

    @staticmethod
    def read() -> "Clock":
        # /proc/stat has idle time too, but only in steps of 10 ms.
        text = guest.shell("cat /proc/timer_list /proc/stat")
        now, idle, iowait, interrupts = (
            int(re.findall(rf"{name}[ :]+(\d+)", text)[0])
            for name in ("now at", "idle_sleeptime", "iowait_sleeptime", "intr")
        )
        return Clock(now - idle - iowait, interrupts)

    def __sub__(self, other: "Clock") -> "Clock":
        return Clock(self.busy_ns - other.busy_ns, self.interrupts - other.interrupts)


@dataclass(frozen=True)
class Run:
    value: float
    origin_connections: int
    # The host's scheduler decides how many packets arrive together, and so a busy
    # host does move the count of instructions. This shows by how much it batched.
    interrupts_per_request: float | None = None


class Bench:
    """A case, and whichever server is running in the guest."""

    def __init__(self, case: Case, origin: Origin) -> None:
        self.case = case
        self.origin = origin
        self.short_count = max(case.count // 10, 2 * case.client.connections)

    def warm_up(self) -> None:
        self.case.client.send(2 * self.short_count)

    def send(self, count: int) -> tuple[float, int]:
        """Return the seconds taken and the connections made to the origin."""
        before = self.origin.seen()
        seconds = self.case.client.send(count)
        after = self.origin.seen()
        seen = after.requests - before.requests
        expected = count if self.case.proxied else 0
        if seen != expected:
            raise guest.BenchError(f"the origin saw {seen} requests, not {expected}")
        return seconds, after.connections - before.connections

    def rate(self, runs: int) -> list[Run]:
        count = self.case.count
        sent = (self.send(count) for _ in range(runs))
        return [Run(count / seconds, connections) for seconds, connections in sent]

    def instructions(self, runs: int) -> list[Run]:
        count = self.case.count
        spent = []
        time.sleep(SETTLE_S)
        before = Clock.read()
        for extra in (0, *[count] * runs):
            _, connections = self.send(self.short_count + extra)
            time.sleep(SETTLE_S)
            after = Clock.read()
            spent.append((after - before, connections))
            before = after
        short, _ = spent.pop(0)
        return [
            Run(cost.busy_ns / count, opened, cost.interrupts / count)
            for cost, opened in ((full - short, opened) for full, opened in spent)
        ]
