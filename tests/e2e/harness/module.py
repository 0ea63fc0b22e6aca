"""tempesta.ko in the guest: loading it, and its control surface."""

import itertools
from contextlib import contextmanager

from harness import tls
from harness.daemon import Daemon
from harness.guest import attempt, kernel_log, read, sh
from harness.waiting import until

SYSCTL = "/proc/sys/net/tempesta"
COPY = "/run/tempesta.ko"
INSMOD = f"insmod {COPY}"
UNLOAD = "[ ! -d /sys/module/tempesta ] || rmmod tempesta"


class Module:
    def __init__(self, directory):
        self.daemon = Daemon()
        self.directory = directory
        self._numbers = itertools.count()
        self._running = None  # the configuration, until a test disturbs it
        sh(f"cp $MODULE {COPY}")  # The host's files are slow to read.

    def write(self, content):
        """Write a configuration under a name that the guest cannot have cached."""
        path = self.directory / f"{next(self._numbers)}.conf"
        self.rewrite(path, content)
        return path

    @staticmethod
    def rewrite(path, content):
        is_text = isinstance(content, str)
        path.write_bytes(tls.adapt(content).encode() if is_text else content)

    def use(self, text):
        """Run with this configuration, and reload only if that is a change."""
        text = tls.adapt(text)
        if text != self._running:
            self.load(text)
            self._running = text

    def load(self, content):
        self.load_file(self.write(content))

    def load_file(self, path):
        self._running = None
        status, output = attempt(f"{UNLOAD} && {INSMOD} config={path}")
        assert status == 0, output + kernel_log()[-1000:]
        if tls.on and self.daemon.pid:
            self.await_tls()

    def await_tls(self):
        until(lambda: "TLS is refused" not in self.state(), "TLS is served")

    def insmod(self, parameters, directory="/"):
        """Load afresh; return whether that worked, and the kernel's words."""
        self.unload()
        with self.log() as log:
            status, _ = attempt(f"cd {directory} && {INSMOD} {parameters}")
        return status == 0, "\n".join(log)

    def unload(self):
        self._running = None
        sh(UNLOAD)

    @contextmanager
    def log(self):
        """Yield a list that ends up with the lines logged during the block."""
        start = self._end_of_log()
        lines = []
        yield lines
        end = self._end_of_log()
        logged = kernel_log()[start:end].splitlines()
        lines += [line for line in logged if "[tempesta] " in line]

    def _end_of_log(self):
        """The console may lag; it has caught up once it shows a new line."""
        mark = f"e2e: mark {next(self._numbers)} in {self.directory}."
        sh(f"echo '{mark}' >/dev/kmsg")
        return until(lambda: kernel_log().rfind(mark) + 1, "the console catches up")

    def get(self, name):
        return read(f"{SYSCTL}/{name}").strip()

    def accepts(self, name, value):
        self._running = None
        return attempt(f"echo {value} >{SYSCTL}/{name}")[0] == 0

    def set(self, name, value):
        assert self.accepts(name, value), f"net.tempesta.{name} refused {value}"

    def state(self):
        return read("/proc/tempesta/state").strip()

    def perfstat(self):
        """Return the values by label; there are none if the module is not loaded."""
        stat = {}
        for line in (read("/proc/tempesta/perfstat") or "").splitlines():
            label, _, value = map(str.strip, line.partition(":"))
            stat[label] = int(value) if value.isdigit() else value
        return stat

    def requests_by_cpu(self):
        return [int(n) for n in str(self.perfstat()["Requests by CPU"]).split()]

    @contextmanager
    def counting(self):
        """Yield a dict that ends up with each counter's growth during the block."""
        before = self.perfstat()
        growth = {}
        yield growth
        for label, value in self.perfstat().items():
            if isinstance(value, int):
                growth[label] = value - before[label]

    def wait_for(self, label, value):
        until(lambda: self.perfstat()[label] == value, f"`{label}` is {value}")

    def trickle(self, send, pieces):
        """Send each piece only when the module has read the one before."""
        total = self.perfstat()["Client RX bytes"]
        for piece in pieces:
            send(piece)
            total += len(piece)
            self.wait_for("Client RX bytes", total)

    def drain(self):
        """Wait until the module, if it is loaded, holds no connection."""

        def drained():
            stat = self.perfstat()
            return not stat or (
                stat["Client connections active"]
                == stat["Server connections active"]
                == 0
            )

        try:
            until(drained, "the module has closed its connections")
        except AssertionError as error:
            error.add_note(str(self.perfstat()))
            self.unload()
            raise
