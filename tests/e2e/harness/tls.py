"""TLS for the clients, and the switch that makes the fixtures speak it."""

import functools
import os
import re
import select
import socket
import ssl
import threading
import time
from contextlib import suppress

from harness.certificates import pair
from harness.guest import KERNEL
from harness.message import KB

TLS12, TLS13 = ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3

EVERYWHERE = os.environ.get("OVER_TLS", "0") not in ("", "0")

# The `transport` fixture sets these for each test.
on = EVERYWHERE
root = None

_LISTEN = re.compile(r"listen (\S*:)?80( proto=http,h2c)?;")


def scheme():
    return "https" if on else "http"


def adapt(text):
    """Over TLS, give each listener on port 80 a twin on 443, if there is no other.

    The clients send no server name, so their requests may name any host.
    """
    if not on or "443 proto=" in text:
        return text
    text, twins = _LISTEN.subn(r"\g<0> listen \g<1>443 proto=h2,https;", text)
    return f"{text}\n{pair('site')} tls_match_any_server_name;\n" if twins else text


@functools.cache
def _context(trusted, alpn, version, ciphers, named):
    """A session resumes only in the context that made it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = named
    context.load_verify_locations(trusted)
    if alpn:
        context.set_alpn_protocols(alpn.split(","))
    if version:
        context.minimum_version = context.maximum_version = version
    if ciphers:
        context.set_ciphers(ciphers)
    return context


class Cut(ConnectionResetError):
    """TCP has ended with no close_notify."""


class TlsSocket:
    """As much of a socket as the clients need, over the socket `tcp`.

    Unlike an SSLSocket it lets one thread read while another writes, can be
    half closed, and lets a test choose how records meet segments.
    """

    def __init__(
        self,
        tcp,
        name=None,
        alpn="http/1.1",
        version=None,
        ciphers=None,
        session=None,
        trusted=None,
        check_name=True,
    ):
        named = check_name and name is not None
        context = _context(trusted or root, alpn, version, ciphers, named)
        self.tcp = tcp
        self._in, self._out = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = context.wrap_bio(self._in, self._out, False, name, session)
        self._engine = threading.Lock()
        self._sending = threading.Lock()
        self._plain = bytearray()
        self._ending = None  # b"" after close_notify, or an exception
        self._said_close = False

    def __getattr__(self, name):
        return getattr(self.tcp, name)

    # Each of these returns records, for the caller to send.

    def hello(self):
        with suppress(ssl.SSLWantReadError):
            self.tls.do_handshake()
        return self._out.read()

    def finish(self):
        """Shake hands, all but sending the last flight."""
        while True:
            try:
                self.tls.do_handshake()
                break
            except ssl.SSLWantReadError:
                self._flush()
            except ssl.SSLError:
                with suppress(OSError):
                    self._flush()
                raise
            if not (data := self.tcp.recv(64 * KB)):
                raise Cut("closed within the handshake")
            self._in.write(data)
        self._decrypt(b"")
        return self._out.read()

    def seal(self, data):
        with self._engine:
            self.tls.write(data)
            return self._out.read()

    def close_notify(self):
        with self._engine:
            if not self._said_close:
                self._said_close = True
                with suppress(ssl.SSLError):
                    self.tls.unwrap()
            return self._out.read()

    def fatal_alert(self):
        """Show the client a forged record, and return what it has to say to that."""
        self._decrypt(b"\x17\x03\x03\x00\x40" + bytes(0x40))
        return self._out.read()

    # The socket.

    def shake_hands(self):
        if last := self.finish():
            self.tcp.sendall(last)
        return self

    def send(self, data):
        piece = data[: 64 * KB]
        with self._sending:
            if self._said_close or isinstance(self._ending, ssl.SSLError):
                raise BrokenPipeError
            self.tcp.sendall(self.seal(piece))
        return len(piece)

    def sendall(self, data):
        rest = memoryview(data)
        while rest:
            rest = rest[self.send(rest) :]

    def recv(self, size):
        while not self._plain and self._ending is None:
            self._receive()
        if not self._plain and self._ending:
            raise self._ending
        data = bytes(self._plain[:size])
        del self._plain[:size]
        return data

    def readable(self, wait):
        """A ticket, or a part of a record, is nothing to read."""
        end = time.monotonic() + wait
        poll = select.poll()
        poll.register(self.tcp, select.POLLIN)
        while not self._plain and self._ending is None:
            if not poll.poll(max(end - time.monotonic(), 0) * 1000):
                return False
            self._receive()
        return True

    def shutdown(self, how):
        if how == socket.SHUT_WR:
            with self._sending:
                self.tcp.sendall(self.close_notify())
        elif how == socket.SHUT_RDWR and self._sending.acquire(blocking=False):
            # To close never waits for a peer that has stopped reading.
            with suppress(OSError):
                os.write(self.tcp.fileno(), self.close_notify())
            self._sending.release()
        self.tcp.shutdown(how)

    def _flush(self):
        if records := self._out.read():
            self.tcp.sendall(records)

    def _receive(self):
        try:
            if not (data := self.tcp.recv(256 * KB)):
                raise Cut("closed without close_notify")
        except ConnectionError as error:
            self._ending = error
        else:
            self._decrypt(data)

    def _decrypt(self, data):
        with self._engine:
            self._in.write(data)
            try:
                while plain := self.tls.read(16 * KB):
                    self._plain += plain
                self._ending = b""
            except ssl.SSLWantReadError:
                pass
            except ssl.SSLZeroReturnError:
                self._ending = b""
            except ssl.SSLError as error:
                self._ending = error


def is_sent_by_copy():
    """Whether this test's clients get no page by reference."""
    return on and KERNEL == "6.1"
