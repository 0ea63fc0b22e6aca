"""A client or an origin fails at each step of a transaction, all steps at once.

The other side gets the whole right message or a failure that it can see, and the
module lets go of both connections by itself.
"""

import ctypes
import itertools
import socket
import struct
from contextlib import suppress

import pytest

from harness import (
    DEBUG,
    HOST,
    KB,
    UNBUFFERED,
    Closed,
    Truncated,
    config,
    pattern,
    until,
)
from harness.origin import Origin
from harness.wire import Wire, chunk, head, last_chunk

SO_ATTACH_FILTER = 26
RETURN_ZERO = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0))
PATIENCE = "5s" if DEBUG else "2s"
TIMERS = "keepalive", "client_header", "client_body", "client_send", "server_read"
SITE = "cache_fulfill * *;" + "".join(f"{name}_timeout {PATIENCE};" for name in TIMERS)
CLIENT_STEPS = "connected", "request's head", "half of the upload"
ORIGIN_STEPS = (
    "forwarded head",
    "whole request",
    "half of the response's head",
    "response's head",
    "half of the download",
    "all but the last chunk",
)
VISIBLE = Closed, Truncated, ConnectionError

pytestmark = pytest.mark.cleartext


def reset(sock):
    Wire(sock).reset()


def close(sock):
    sock.shutdown(socket.SHUT_RDWR)


def stall(_sock):
    pass


def vanish(sock):
    """Its TCP sees no more packets, and so confirms none."""
    program = struct.pack("HP", 1, ctypes.addressof(RETURN_ZERO))
    sock.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)


class Halt(Exception):
    """The side that has failed does nothing more."""


class Story:
    """One transaction, in which `victim` suffers `fault` once `step` is reached."""

    _numbers = itertools.count()

    def __init__(self, method, victim, step, fault):
        number = next(self._numbers)
        self.target = f"/{fault.__name__}/{victim}/{number}"
        self.method, self.victim, self.step, self.fault = method, victim, step, fault
        self.upload = pattern(40 * KB, number) if method == "POST" else b""
        self.download = pattern(80 * KB, number + 1)
        self.socks = {}
        self.struck = False

    def reach(self, side, step):
        if step == self.step and not self.struck:
            self.fault(self.socks[self.victim])
            self.struck = True
            if side == self.victim:
                raise Halt

    def ask(self, client):
        self.socks["client"] = client.sock
        self.reach("client", "connected")
        if self.upload:
            stream = client.open(self.method, self.target)
            self.reach("client", "request's head")
            stream.write(self.upload[: 20 * KB])
            self.reach("client", "half of the upload")
            stream.write(self.upload[20 * KB :])
            stream.end()
        else:
            stream = client.send(self.method, self.target)
        if self.victim == "origin":
            response = stream.response()
            assert response.status in (502, 504) or response.body == self.download

    def answer(self, exchange):
        send = exchange.connection.send
        fields = {"Transfer-Encoding": "chunked", "Cache-Control": "max-age=600"}
        top = head("HTTP/1.1 200 OK", fields)
        self.socks["origin"] = exchange.connection.sock
        self.reach("origin", "forwarded head")
        assert exchange.request.whole().body == self.upload
        pieces = top[:30], top[30:], *map(chunk, halves(self.download)), last_chunk()
        for step, piece in zip(ORIGIN_STEPS[1:], pieces, strict=True):
            self.reach("origin", step)
            send(piece)


def halves(data):
    return data[: len(data) // 2], data[len(data) // 2 :]


class Narrator(Origin):
    def __init__(self, stories):
        self._stories = {story.target: story for story in stories}
        super().__init__(HOST, 9000)

    def _exchange(self, exchange):
        self._exchanges.append(exchange)
        try:
            self._stories[exchange.request.target].answer(exchange)
        except Halt:
            exchange.finished.wait()
            raise Closed from None


def origins_in_use(proxy):
    stat = proxy.perfstat()
    return stat["Server connections active"] - stat["Server connections schedulable"]


def stories(victim, fault):
    plots = [(method, step) for method in ("GET", "POST") for step in ORIGIN_STEPS]
    if victim == "client":
        plots += [("POST", step) for step in CLIENT_STEPS]
    return [Story(method, victim, step, fault) for method, step in plots]


@pytest.mark.parametrize("fault", [reset, close, stall, vanish])
@pytest.mark.parametrize("victim", ["client", "origin"])
@pytest.mark.parametrize(
    (),
    [
        pytest.param(id="buffered", marks=config(SITE)),
        pytest.param(id="unbuffered", marks=config(SITE + UNBUFFERED)),
    ],
)
def test_a_side_fails_at_each_step(proxy, connect, cleanup, background, victim, fault):
    def play(story):
        with suppress(Halt, *VISIBLE):
            story.ask(connect())

    every = stories(victim, fault)
    origin = Narrator(every)
    cleanup.callback(origin.check)
    cleanup.callback(origin.stop)
    for playing in [background(play, story) for story in every]:
        playing.result()
    until(lambda: all(story.struck for story in every), "each fault has struck")
    proxy.wait_for("Client connections active", 0)
    until(lambda: not origins_in_use(proxy), "no origin's connection is in use")

    for story in every:
        upload = story.upload or None
        response = connect().request(story.method, story.target, body=upload)
        assert (response.status, response.body) == (200, story.download)
