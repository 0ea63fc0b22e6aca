"""The origin: nginx, running natively on the host's side of the guest's link."""

import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from guest import CONF, HOST_ADDRESS, BenchError

STATUS_PORT = 9001


class Seen(NamedTuple):
    connections: int
    requests: int


class Origin:
    def __init__(self) -> None:
        self.queries = 0

    def seen(self) -> Seen:
        """What has come so far, less these queries themselves."""
        with closing(HTTPConnection(HOST_ADDRESS, STATUS_PORT, timeout=30)) as http:
            http.request("GET", "/")
            counters = http.getresponse().read().splitlines()[2]
        self.queries += 1
        connections, _, requests = map(int, counters.split())
        return Seen(connections - self.queries, requests - self.queries)


@contextmanager
def serve(lengths: Iterable[int]) -> Iterator[Origin]:
    """Serve /bytes/N for each of the lengths."""
    with TemporaryDirectory() as folder:
        bodies = Path(folder, "bytes")
        bodies.mkdir()
        for length in lengths:
            (bodies / str(length)).write_bytes(b"x" * length)
        command = ["nginx", "-e", "stderr", "-p", folder, "-c", f"{CONF}/origin.conf"]
        with subprocess.Popen(command) as nginx:
            try:
                # nginx writes this file once it listens.
                while not Path(folder, "nginx.pid").exists():
                    if nginx.poll() is not None:
                        raise BenchError("the origin did not start")
                    time.sleep(0.02)
                yield Origin()
            finally:
                nginx.terminate()
