"""Load generators. Each sends an exact number of requests, natively, and
fails unless every response has the expected status and length."""

import os
import re
import subprocess
import sys
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from guest import ADDRESS, CONF, HERE, SITE, TLS_PORT, BenchError

SMALL_BODY = 612
TIMEOUT_S = 90
SUITE = "TLS_AES_128_GCM_SHA256"
GROUP = "X25519"


def output_of(*command: str | Path, **environment: str) -> str:
    try:
        return subprocess.run(
            command,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_S + 10,
            check=False,
        ).stdout
    except subprocess.TimeoutExpired as error:
        raise BenchError(f"{command[0]} did not finish") from error


def seconds_in(output: str, count: int, client: str) -> float:
    done = re.search(rf"^good {count} in (\S+) s$", output, re.MULTILINE)
    if not done:
        raise BenchError(f"{client} wanted {count} good responses:\n{output}")
    return float(done[1])


def fetch_each(targets: list[str]) -> None:
    """Ask for each target once, over HTTP/2."""
    with NamedTemporaryFile("w") as urls:
        urls.writelines(f"http://{ADDRESS}{target}\n" for target in targets)
        urls.flush()
        output_of("h2load", f"-n{len(targets)}", "-m100", f"--input-file={urls.name}")


@dataclass(frozen=True)
class Client(ABC):
    # A file in bench/requests; without one, a GET with nothing but Host.
    request: str | None = None
    fields: tuple[str, ...] = ()
    length: int = SMALL_BODY
    connections: int = 64
    scheme: str = "http"
    options: tuple[str, ...] = ()

    def head(self) -> list[str]:
        """The request line and the fields."""
        if self.request:
            text = (HERE.parent / "requests" / self.request).read_text()
            return [*text.strip().splitlines(), *self.fields]
        target = "/" if self.length == SMALL_BODY else f"/bytes/{self.length}"
        return [f"GET {target} HTTP/1.1", f"Host: {ADDRESS}", *self.fields]

    def wire(self) -> bytes:
        return "\r\n".join([*self.head(), "", ""]).encode()

    def connected(self) -> AbstractContextManager[None]:
        """Hold whatever lasts from one send() to the next."""
        return nullcontext()

    @abstractmethod
    def send(self, count: int) -> float:
        """Send count requests and return the seconds that they took."""


@dataclass(frozen=True)
class Wrk(Client):
    """HTTP/1.1, with the request exactly as it is written."""

    status: int = 200
    body: bytes = b""

    def send(self, count: int) -> float:
        with NamedTemporaryFile() as request:
            request.write(self.wire() + self.body)
            request.flush()
            output = output_of(
                "wrk",
                "--threads=1",
                f"--connections={self.connections}",
                f"--duration={TIMEOUT_S}",
                f"--script={HERE / 'wrk.lua'}",
                *self.options,
                f"{self.scheme}://{ADDRESS}/",
                "--",
                request.name,
                str(count),
                str(self.length),
                str(self.status),
            )
        return seconds_in(output, count, "wrk")


class JsonPost(Wrk):
    def head(self) -> list[str]:
        return [
            "POST /api/orders HTTP/1.1",
            f"Host: {SITE}",
            "User-Agent: shop-app/5.1",
            "Accept: application/json",
            "Content-Type: application/json",
            f"Content-Length: {len(self.body)}",
        ]


@dataclass(frozen=True)
class Handshakes(Client):
    """A TLS connection for each request: all of them resumed, or none."""

    resume: bool = False

    def send(self, count: int) -> float:
        request = "\r\n".join([*self.head(), "Connection: close", "", ""])
        output = output_of(
            sys.executable,
            HERE / "handshakes.py",
            f"--address={ADDRESS}",
            f"--port={TLS_PORT}",
            f"--name={SITE}",
            f"--suite={SUITE}",
            f"--request={request}",
            f"--count={count}",
            f"--connections={self.connections}",
            f"--length={self.length}",
            *(["--resume"] if self.resume else []),
            OPENSSL_CONF=str(CONF / "client.cnf"),
        )
        return seconds_in(output, count, "handshakes.py")


class H2load(Client):
    """HTTP/2, or HTTP/1.1 with --h1. Keeps no body, so suits large ones."""

    def send(self, count: int) -> float:
        return self.run(count)[0]

    def run(self, count: int, *options: str) -> tuple[float, list[int]]:
        """Return the seconds taken, and each response's microseconds in order."""
        line, *fields = self.head()
        output = output_of(
            "h2load",
            f"--requests={count}",
            f"--clients={self.connections}",
            *(
                "--header=" + re.sub("^Host:", ":authority:", field)
                for field in fields
                if field != "Connection: keep-alive"
            ),
            f"--tls13-ciphers={SUITE}",
            f"--groups={GROUP}",
            *self.options,
            *options,
            # Its summary counts only classes of status.
            "--log-file=/dev/stdout",
            f"{self.scheme}://{ADDRESS}{line.split()[1]}",
        )
        times = [int(time) for time in re.findall(r"\d\t200\t(\d+)", output)]
        good = len(times)
        done = re.search(r"finished in \S+ (\S+) req/s", output)
        if not done or good != count or f"({count * self.length}) data" not in output:
            summary = re.sub(r"\d+\t200\t\d+\n", "", output)
            raise BenchError(f"h2load wanted {count} good responses:\n{summary}")
        if self.scheme == "https" and f"Cipher: {SUITE}" not in output:
            raise BenchError(f"h2load did not get TLS 1.3 with {SUITE}")
        return count / float(done[1]), times
