"""`pytest --guests N`, outside any guest: spread the tests over N guests.

The leader collects the tests and boots the guests, with a follower beside each.
A follower asks for a batch whenever it runs out, and sends back its reports, so
the leader's summary, -x and --durations cover the whole run.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from collections import deque
from multiprocessing.connection import Connection, Pipe, wait
from warnings import WarningMessage

import pytest

from harness.guest import CPUS, KERNEL, vm_run


def add_options(parser):
    parser.addoption(
        "--guests", type=int, metavar="N", help="boot N guests of $VM_KERNEL to test in"
    )
    parser.addoption("--leader-fd", type=int, help="set by --guests")


def configure(config, batch_of):
    """Neighbouring tests with the same batch_of(item) stay in one guest."""
    if config.option.leader_fd is not None:
        config.pluginmanager.register(Follower(config))
    elif config.option.guests is not None:
        if config.option.guests < 1 or not KERNEL or not CPUS:
            raise pytest.UsageError("--guests needs 1 or more, VM_KERNEL and VM_CPUS")
        config.pluginmanager.register(Leader(config, batch_of))


class Follower:
    def __init__(self, config):
        self._config = config
        os.set_inheritable(config.option.leader_fd, False)
        self._leader = Connection(config.option.leader_fd)

    def pytest_runtestloop(self, session):
        items = {item.nodeid: item for item in session.items}
        mine = itertools.chain(map(items.__getitem__, self._assigned()), [None])
        for item, following in itertools.pairwise(mine):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            if session.shouldstop:
                raise session.Interrupted(session.shouldstop)
            if session.shouldfail:
                break
        # The leader has counted these. The exit status is left to tell of the guest.
        session.testsfailed = 0
        return True

    def pytest_runtest_logreport(self, report):
        data = self._config.hook.pytest_report_to_serializable(
            config=self._config, report=report
        )
        self._leader.send(("report", data))

    def pytest_warning_recorded(self, warning_message, when, nodeid):
        if when == "runtest":
            w = warning_message
            details = (str(w.message), w.category, w.filename, w.lineno)
            self._leader.send(("warning", (nodeid, details)))

    def _assigned(self):
        while True:
            self._leader.send(("more", None))
            if not (batch := self._leader.recv()):
                return
            yield from batch


class Guest:
    def __init__(self, config, number):
        self.name = f"guest {number}"
        self.follower, theirs = Pipe()
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        command = vm_run(CPUS)
        command += [sys.executable, "-m", "pytest", *config.invocation_params.args]
        command += [f"--leader-fd={theirs.fileno()}"]
        if config.option.basetemp:
            command += [f"--basetemp={config.option.basetemp}-{number}"]
        with theirs:
            self._process = subprocess.Popen(
                command,
                cwd=config.invocation_params.dir,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
            )

    def fileno(self):
        return self.follower.fileno()

    def complaint(self):
        """Wait for the end, and return the output if that was a bad one."""
        status = self._process.wait()
        with self._log, self.follower:
            self._log.seek(0)
            return status and f"scripts/vm gave {status}\n{self._log.read()}"

    def stop(self):
        self._process.terminate()


class Leader:
    def __init__(self, config, batch_of):
        self._config = config
        self._batch_of = batch_of
        self._batches = deque()
        self._unfinished = set()
        self._broken = False

    def pytest_runtestloop(self, session):
        if session.testsfailed or self._config.option.collectonly:
            return None
        self._unfinished = {item.nodeid for item in session.items}
        # The tests that load the module themselves come last, and take longest.
        for _, batch in itertools.groupby(session.items, self._batch_of):
            self._batches.appendleft([item.nodeid for item in batch])
        self._config.pluginmanager.get_plugin("terminalreporter").showfspath = False

        guests = []
        try:
            for number in range(min(self._config.option.guests, len(self._batches))):
                guests.append(Guest(self._config, number + 1))
            while guests:
                for guest in wait(guests):
                    try:
                        self._serve(session, guest)
                    except (EOFError, ConnectionError):
                        if complaint := guest.complaint():
                            self._error(guest.name, complaint)
                        guests.remove(guest)
        finally:
            for guest in guests:
                guest.stop()
            for guest in guests:
                guest.follower.close()
            for guest in guests:
                guest.complaint()

        if session.shouldfail:
            raise session.Failed(session.shouldfail)
        if self._unfinished:
            self._error("guests", f"{len(self._unfinished)} tests were not run")
        return True

    def _serve(self, session, guest):
        hook = self._config.hook
        match guest.follower.recv():
            case "more", _:
                go_on = self._batches and not (session.shouldfail or self._broken)
                guest.follower.send(self._batches.popleft() if go_on else [])
            case "report", data:
                report = hook.pytest_report_from_serializable(
                    config=self._config, data=data
                )
                hook.pytest_runtest_logreport(report=report)
                if report.when == "teardown":
                    self._unfinished.discard(report.nodeid)
            case "warning", (nodeid, details):
                hook.pytest_warning_recorded.call_historic(
                    kwargs={
                        "warning_message": WarningMessage(*details),
                        "when": "runtest",
                        "nodeid": nodeid,
                        "location": None,
                    }
                )

    def _error(self, name, text):
        """Count what no test is to blame for, such as a leak, in the summary."""
        self._broken = True
        report = pytest.TestReport(
            name, (name, None, name), {}, "failed", text, "teardown"
        )
        self._config.hook.pytest_runtest_logreport(report=report)
