"""One Debian guest under systemd for the whole run, and a site for it to serve."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.certificates import Authority
from harness.origin import Origin, ok
from harness.waiting import until
from tfwvm import console, execute, initramfs, linux
from tfwvm.build import Kernel
from tfwvm.guest import Guest, Machine
from tfwvm.run import boot

# Enough for a cold build under emulation.
COMMAND_SECONDS = 2 * 3600
# systemd has its services ignore SIGPIPE, which DKMS's pipes count on.
SHELL = ("env", "--default-signal", "bash", "-eo", "pipefail", "-c")


class Debian:
    def __init__(self, folder):
        self._folder = folder
        self._guest: Guest | None = None

    def boot(self, series):
        kernel = Kernel(series, self._folder / series)
        machine = Machine(kernel, 2, 2, "2G", "max", False, self._folder / "disk")
        self._guest = boot(machine, kernel.folder)
        self._guest.await_boot()

    def reboot(self, series):
        """QEMU ends when its guest reboots, and stands in for the boot loader."""
        self.run("systemd-run sh -c 'sleep 3; systemctl reboot'")
        until(lambda: not self._guest.alive, "the guest has shut down", 600)
        assert any("Restarting system" in line for line in self._guest.log())
        self.power_off()
        self.boot(series)

    def power_off(self):
        self._guest.power_off()
        log = self._guest.log()
        first = console.first_report(log)
        assert first is None, "\n".join(log[first:])

    def attempt(self, script):
        """Return a script's status, and its output with its errors."""
        done = execute(
            [*SHELL, f"exec 2>&1; {script}"],
            cwd="/root",
            timeout=COMMAND_SECONDS,
            control=self._guest.control,
        )
        print(f"# {script}\n{done.stdout}", end="", flush=True)
        return done.returncode, done.stdout.strip()

    def run(self, script):
        status, output = self.attempt(script)
        if status:
            self.attempt("journalctl -b -n 40 --no-pager")
        assert status == 0, output
        return output

    def fails(self, script):
        status, output = self.attempt(script)
        assert status != 0, output
        return output

    def write(self, path, text):
        self.run(f"cat >{path} <<'END'\n{text}\nEND")


@pytest.fixture(scope="session")
def folder():
    if os.geteuid():
        pytest.exit("making the guest's disk needs root", 1)
    with tempfile.TemporaryDirectory(prefix="tempesta-deb.", dir="/tmp") as name:
        yield Path(name)


@pytest.fixture(scope="session")
def debian(folder):
    (folder / "agent").write_bytes(initramfs.agent())
    image = Path(__file__).with_name("image")
    subprocess.run([image, folder, folder / "agent"], check=True)
    linux.enter_private_network()
    guest = Debian(folder)
    guest.boot("6.1")
    yield guest
    guest.power_off()


@pytest.fixture(scope="session")
def authority(folder):
    authority = Authority(folder)
    authority.issue("site", "IP:192.0.2.2")
    return authority


@pytest.fixture(scope="session")
def origin(debian):
    """On every address of the private network, which a reboot makes anew."""
    origin = Origin("0.0.0.0", 9000)
    origin.serve(ok)
    yield origin
    origin.stop()
