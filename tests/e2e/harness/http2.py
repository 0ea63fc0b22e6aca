"""A well-behaved HTTP/2 client on the `h2` library, which checks all it receives.

Like a program with a blocking socket, it reads only while some thread waits for
something, and it gives a stream's window back only as the body is taken.
"""

import socket
import threading
from collections import deque
from contextlib import contextmanager, suppress

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.settings import SettingCodes, Settings

from harness import tls
from harness.client import AUTHORITY, Client, Stream, dial
from harness.guest import GUEST
from harness.message import KB, MB, Closed, Response, Truncated
from harness.waiting import DEADLINE
from harness.wire import pairs

_HEADS = (events.InformationalResponseReceived, events.ResponseReceived)
_CONNECTION_WINDOW = 1024 * MB


def _encode(fields):
    return [(name.encode(), str(value).encode("latin-1")) for name, value in fields]


def _decode(fields):
    return [(name.decode(), value.decode("latin-1")) for name, value in fields]


class Http2Stream(Stream):
    def __init__(self, client, number):
        self.id = number
        self.reset = None  # the code of the RST_STREAM that has come
        self.events = deque()
        self._client = client

    def write(self, data):
        rest = memoryview(data)
        while rest:
            self._client.wait(lambda: self.reset is not None or self._window() > 0)
            with self._sending() as h2:
                while size := min(len(rest), self._window(), 16 * KB):
                    h2.send_data(self.id, bytes(rest[:size]))
                    rest = rest[size:]

    def end(self, trailers=()):
        with self._sending() as h2:
            if trailers:
                h2.send_headers(self.id, _encode(pairs(trailers)), end_stream=True)
            else:
                h2.end_stream(self.id)

    def cancel(self):
        with self._sending() as h2:
            h2.reset_stream(self.id, ErrorCodes.CANCEL)

    def head(self):
        event = self._next(Closed)
        assert isinstance(event, _HEADS), event
        (_, status), *fields = _decode(event.headers)
        response = Response(int(status), "", "2", fields)
        if response.status >= 200:
            response.pieces = self._body(response)
        return response

    def wait_reset(self):
        self._client.wait(lambda: self.reset is not None)
        return self.reset

    def _window(self):
        return self._client.h2.local_flow_control_window(self.id)

    @contextmanager
    def _sending(self):
        with self._client.sending() as h2:
            if self.reset is not None:
                raise BrokenPipeError(f"the stream is reset with {self.reset!r}")
            yield h2

    def _next(self, error):
        try:
            self._client.wait(lambda: self.events or self.reset is not None)
        except ConnectionError as cause:
            raise error(cause) from None
        if not self.events:
            raise error(self.reset)
        return self.events.popleft()

    def _body(self, response):
        while not isinstance(event := self._next(Truncated), events.StreamEnded):
            if isinstance(event, events.TrailersReceived):
                response.trailers = _decode(event.headers)
            elif event.data:
                self._client.taken(self.id, event.flow_controlled_length)
                yield event.data


class _Connection(H2Connection):
    """Lets its streams finish after an orderly GOAWAY, which the library does not."""

    is_leaving = False

    def _receive_goaway_frame(self, frame):
        if frame.error_code:
            return super()._receive_goaway_frame(frame)
        self.is_leaving = True
        return [], []


class Http2Client(Client):
    version = "2"
    curl_options = ("--http2-prior-knowledge",)

    def __init__(self, address=GUEST, port=None, window=None, **options):
        self.sock = dial(address, port, window, alpn="h2", **options)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._changed = threading.Condition()
        self._reading = False
        self._ending = None
        self._streams = {}

        self.h2 = _Connection(H2Configuration(normalize_inbound_headers=False))
        self.h2.decoder.max_header_list_size = MB
        self.h2.local_settings = Settings(
            initial_values={SettingCodes.INITIAL_WINDOW_SIZE: MB}
        )
        with self.sending() as h2:
            h2.initiate_connection()
            h2.increment_flow_control_window(_CONNECTION_WINDOW)

    def open(self, method, target, fields=(), length=None):
        framing = [] if length is None else [("content-length", length)]
        return self._open(method, target, pairs(fields) + framing, end=False)

    def send(self, method, target, fields=(), body=None):
        framing = [] if body is None else [("content-length", len(body))]
        stream = self._open(method, target, pairs(fields) + framing, end=not body)
        if body:
            # The answer may come first, and is then there to be read.
            with suppress(BrokenPipeError):
                stream.write(body)
                stream.end()
        return stream

    def wait_closed(self):
        with suppress(ConnectionError):
            self.wait(lambda: False)

    def close(self):
        with suppress(OSError):
            self.sock.shutdown(socket.SHUT_RDWR)
        self.sock.close()

    # For the streams.

    @contextmanager
    def sending(self):
        with self._changed:
            if self._ending:
                raise ConnectionResetError(self._ending)
            yield self.h2
            if data := self.h2.data_to_send():
                self.sock.sendall(data)

    def taken(self, number, size):
        with suppress(ConnectionError), self.sending() as h2:
            h2.acknowledge_received_data(size, number)

    def wait(self, condition):
        """One of the threads that wait reads for them all."""
        with self._changed:
            while not condition():
                if self._ending:
                    raise ConnectionResetError(self._ending)
                if not self._reading:
                    self._handle(self._receive())
                elif not self._changed.wait(DEADLINE):
                    raise TimeoutError

    def _open(self, method, target, fields, end):
        pseudo = {":method": method, ":scheme": tls.scheme(), ":authority": AUTHORITY}
        head = _encode([*pseudo.items(), (":path", target), *fields])
        with self.sending() as h2:
            if h2.is_leaving:
                raise ConnectionResetError("GOAWAY")
            stream = Http2Stream(self, h2.get_next_available_stream_id())
            self._streams[stream.id] = stream
            h2.send_headers(stream.id, head, end_stream=end)
        return stream

    def _receive(self):
        self._reading = True
        self._changed.release()
        try:
            return self.sock.recv(128 * KB)
        except ConnectionError:
            return b""
        finally:
            self._changed.acquire()
            self._reading = False
            self._changed.notify_all()

    def _handle(self, data):
        if not data:
            self._ending = "the connection is closed"
            return
        with suppress(ConnectionError), self.sending() as h2:
            for event in h2.receive_data(data):
                if isinstance(event, events.StreamReset):
                    assert event.remote_reset, f"the module broke a rule: {event}"
                    self._streams[event.stream_id].reset = event.error_code
                elif isinstance(event, events.ConnectionTerminated):
                    self._ending = f"GOAWAY with {event.error_code!r}"
                elif isinstance(event, events.WindowUpdated):
                    pass
                elif stream := self._streams.get(getattr(event, "stream_id", 0)):
                    stream.events.append(event)
