"""tempesta.ko in the guest: loading it, and its control surface."""

import itertools
from contextlib import contextmanager

from harness.guest import attempt, sh
from harness.waiting import until

SYSCTL = "/proc/sys/net/tempesta"


class Module:
    def __init__(self, directory):
        self._directory = directory
        self._numbers = itertools.count()
        self._running = None  # the configuration, until a test disturbs it

    def write(self, content):
        """Write a configuration under a name that the guest cannot have cached."""
        path = self._directory / f"{next(self._numbers)}.conf"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def use(self, text):
        """Run with this configuration, and reload only if that is a change."""
        if text != self._running:
            self.load(text)
            self._running = text

    def load(self, content):
        self.load_file(self.write(content))

    def load_file(self, path):
        loaded, log = self.insmod(f"config={path}")
        assert loaded, f"insmod failed:\n{log}"

    def insmod(self, parameters, directory="/"):
        """Load afresh; return whether that worked, and the kernel's words."""
        self.unload()
        with self.log() as log:
            status, _ = attempt(f"cd {directory} && insmod $MODULE {parameters}")
        return status == 0, "\n".join(log)

    def unload(self):
        self._running = None
        sh("! grep -q '^tempesta ' /proc/modules || rmmod tempesta")

    @contextmanager
    def log(self):
        """Yield a list that ends up with the lines logged during the block."""
        mark = f"e2e mark {next(self._numbers)} in {self._directory}."
        sh(f"echo '<7>{mark}' >/dev/kmsg")
        lines = []
        yield lines
        logged = sh("dmesg | tail -n 500").rpartition(mark)[2]
        lines += [line for line in logged.splitlines() if "[tempesta] " in line]

    def get(self, name):
        return sh(f"cat {SYSCTL}/{name}").strip()

    def accepts(self, name, value):
        self._running = None
        return attempt(f"echo {value} >{SYSCTL}/{name}")[0] == 0

    def set(self, name, value):
        assert self.accepts(name, value), f"net.tempesta.{name} refused {value}"

    def state(self):
        return sh("cat /proc/tempesta/state").strip()

    def perfstat(self):
        return _parse_perfstat(sh("cat /proc/tempesta/perfstat"))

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

    def drain(self):
        """Wait until the module, if it is loaded, holds no connection."""

        def drained():
            stat = _parse_perfstat(
                sh("[ ! -d /proc/tempesta ] || cat /proc/tempesta/perfstat")
            )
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


def _parse_perfstat(text):
    rows = [
        map(str.strip, line.split(":", 1)) for line in text.splitlines() if ":" in line
    ]
    return {label: int(value) if value.isdigit() else value for label, value in rows}
