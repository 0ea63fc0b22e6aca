"""tempestad in the guest. Once started, it stays for the tests that follow."""

from harness.guest import attempt, sh
from harness.waiting import until

PIDFILE = "/run/tempestad.pid"
LOG = "/run/tempestad.log"


def _is_alive(pid):
    status, state = attempt(f"grep ^State: /proc/{pid}/status")
    return status == 0 and "zombie" not in state


class Daemon:
    def __init__(self):
        self.pid = None

    def start(self, options="", under=""):
        command = f"{under} tempestad --background --pidfile {PIDFILE} {options}"
        status, output = attempt(f"{command} </dev/null >{LOG} 2>&1 && cat {PIDFILE}")
        assert status == 0, sh(f"cat {LOG}")
        self.pid = int(output)

    def stop(self, signal="TERM"):
        """Return when it has gone, and its workers with it."""
        if self.pid:
            family = [self.pid, *self.workers()]
            sh(f"kill -{signal} {self.pid}")
            self.pid = None
            until(lambda: not any(map(_is_alive, family)), "tempestad has gone")

    def workers(self):
        _, files = attempt(f"grep -ls '^PPid:.{self.pid}$' /proc/[0-9]*/status")
        return [int(file.split("/")[2]) for file in files.split()]
