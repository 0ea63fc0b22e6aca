"""A client whose connections outlive its runs, so that opening them is not counted."""

import re
import resource
import select
import socket
import struct
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from clients import TIMEOUT_S, Client
from guest import ADDRESS, BenchError

# Closing then leaves no TIME_WAIT socket for a later case to pay for.
RESET = struct.pack("ii", 1, 0)


@dataclass(frozen=True)
class Pool(Client):
    """Takes `size` connections in turn, with a request out on `connections` of them."""

    size: int = 64
    idle: deque[socket.socket] = field(default_factory=deque, compare=False)

    @contextmanager
    def connected(self) -> Iterator[None]:
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        opened: list[socket.socket] = []
        try:
            while len(opened) < self.size:
                batch = min(self.connections, self.size - len(opened))
                for _ in range(batch):
                    sock = socket.create_connection((ADDRESS, 80), TIMEOUT_S)
                    opened.append(sock)
                    sock.setblocking(False)
                    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, RESET)
                    self.idle.appendleft(sock)
                # Answers show that they were accepted, so the backlog stays short.
                self.send(batch)
            yield
        except OSError as error:
            raise BenchError(f"with {len(opened)} connections: {error}") from error
        finally:
            self.idle.clear()
            for sock in opened:
                sock.close()

    def is_whole(self, response: bytes) -> bool:
        head, ended, body = response.partition(b"\r\n\r\n")
        if not ended:
            return False
        length = re.search(rb"(?i)\ncontent-length: (\d+)", head)
        right = length and int(length[1]) == self.length >= len(body)
        if not right or not head.startswith(b"HTTP/1.1 200"):
            raise BenchError(f"a wrong response: {head!r}")
        return len(body) == self.length

    def send(self, count: int) -> float:
        request = self.wire()
        busy: dict[int, tuple[socket.socket, bytes]] = {}
        started = time.monotonic()
        with select.epoll() as poll:
            while count or busy:
                while count and len(busy) < self.connections:
                    sock = self.idle.popleft()
                    sock.sendall(request)
                    poll.register(sock, select.EPOLLIN)
                    busy[sock.fileno()] = sock, b""
                    count -= 1
                if not (ready := poll.poll(TIMEOUT_S)):
                    raise BenchError(f"{len(busy)} requests got no response")
                for fd, _ in ready:
                    sock, response = busy.pop(fd)
                    if not (more := sock.recv(1 << 16)):
                        raise BenchError("the server closed a connection")
                    if self.is_whole(response + more):
                        poll.unregister(fd)
                        self.idle.append(sock)
                    else:
                        busy[fd] = sock, response + more
        return time.monotonic() - started
