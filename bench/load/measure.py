"""What one case costs on one server.

Under -icount a guest nanosecond is an instruction, so the guest's busy time
counts them, those of every process and of the kernel alike. A run also pays for
opening and closing its connections and for reading the clock. A short run pays
the same, so the cost of a request is the difference between the two over the
difference in requests.
"""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import quantiles

import guest
from cases import Case
from clients import H2load
from origin import Origin

# Time for the guest to finish closing connections before its clock is read.
SETTLE_S = 0.15
LATENCY_S = 3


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
    # Of a fixed rate, the share that was reached.
    pace: float | None = None


class Bench:
    """A case, and whichever server is running in the guest."""

    def __init__(self, case: Case, origin: Origin, generators: int = 1) -> None:
        self.case = case
        self.count = case.count
        self.generators = generators
        self.origin = origin
        self.short_count = max(case.count // 10, 2 * case.client.connections)

    def warm_up(self) -> float:
        """Return a rough rate."""
        return 2 * self.short_count / self.case.client.send(2 * self.short_count)

    def send(self, count: int) -> tuple[float, int]:
        """Return the seconds taken and the connections made to the origin."""
        before = self.origin.seen()
        with ThreadPoolExecutor(self.generators) as pool:
            seconds = max(pool.map(self.case.client.send, [count] * self.generators))
        after = self.origin.seen()
        seen = after.requests - before.requests
        expected = count * self.generators if self.case.proxied else 0
        if seen != expected:
            raise guest.BenchError(f"the origin saw {seen} requests, not {expected}")
        return seconds, after.connections - before.connections

    def rate(self, runs: int) -> list[Run]:
        total = self.count * self.generators
        sent = (self.send(self.count) for _ in range(runs))
        return [Run(total / seconds, connections) for seconds, connections in sent]

    def latency(self, runs: int, rate: float) -> list[Run]:
        """The 99th percentile in microseconds, at `rate` requests a second."""
        client = self.case.client
        assert isinstance(client, H2load)
        each = max(self.count, int(rate * LATENCY_S)) // client.connections
        count = each * client.connections
        # Connections that began together would send in bursts ever after.
        pacing = (f"--rps={rate / client.connections}", "--rate=1", "--rate-period=1ms")
        found = []
        for _ in range(runs):
            before = self.origin.seen()
            seconds, times = client.run(count, *pacing)
            if self.origin.seen().requests != before.requests:
                raise guest.BenchError("a request reached the origin")
            # The first tenth has the opening of the connections in it.
            slow = quantiles(times[count // 10 :], n=100)[-1]
            found.append(Run(slow, 0, pace=count / seconds / rate))
        return found

    def instructions(self, runs: int) -> list[Run]:
        count = self.count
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
