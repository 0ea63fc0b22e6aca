"""Several origins behind the module, and what /proc says of each."""

import multiprocessing
import os
import signal
from collections import Counter

from harness.client import Client
from harness.guest import HOST, read
from harness.load import answer
from harness.origin import Origin
from harness.waiting import DEADLINE, until

A, B, C = PORTS = 9000, 9001, 9002


def servers(*ports, options=""):
    return "".join(f"server {HOST}:{port} {options};" for port in ports)


def named(port, status=200, fields=()):
    """A handler that answers with its port."""
    return lambda exchange: exchange.respond(status, fields, b"%d" % port)


def who(client, target="/", fields=()):
    response = client.get(target, fields)
    assert response.status == 200
    return int(response.body)


def shares(client, requests):
    return Counter(who(client) for _ in range(requests))


def report(port, group="default"):
    """Return a server's file by label, or None if it has none."""
    text = read(f"/proc/tempesta/servers/{group}/{HOST}:{port}")
    rows = (line.partition(":") for line in (text or "").splitlines())
    return {label.strip(): value.strip() for label, _, value in rows} or None


def await_report(port, label, value, group="default"):
    until(lambda: report(port, group)[label] == str(value), f"{label} is {value}")


class Site:
    """The module, freshly loaded, with a file that can be changed under it."""

    def __init__(self, module, text):
        self.module = module
        self.path = module.write(f"{Client.listen}\n{text}")
        module.load_file(self.path)

    def accepts(self, text):
        self.module.rewrite(self.path, f"{Client.listen}\n{text}")
        return self.module.accepts("state", "start")

    def reload(self, text):
        assert self.accepts(text)


def _serve(port, journal, ready):
    def handle(exchange):
        if exchange.request.method == "POST":
            os.write(posts, f"{exchange.request.target}\n".encode())
        answer(exchange)

    posts = os.open(journal, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    Origin(HOST, port).serve(handle)
    ready.set()
    signal.pause()


class Process:
    """The origin of a Load, in a process. It notes each POST in `journal`."""

    def __init__(self, port, journal):
        self._arguments = (port, journal)
        self.start()

    def start(self):
        context = multiprocessing.get_context("spawn")
        ready = context.Event()
        self._process = context.Process(target=_serve, args=(*self._arguments, ready))
        self._process.start()
        assert ready.wait(DEADLINE)

    def signal(self, number):
        os.kill(self._process.pid, number)

    def kill(self):
        self._process.kill()
        self._process.join()
