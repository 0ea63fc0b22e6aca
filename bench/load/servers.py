"""How each server starts and stops in the guest."""

import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path

from clients import fetch_each
from guest import (
    ADDRESS,
    HERE,
    SERVER_CONF,
    TIMEOUT_S,
    WORK,
    BenchError,
    build_module,
    quote,
    shell,
)

# Or glibc hands large buffers back to the kernel after every request.
MALLOC = "MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456"
FILL_BATCH = 20000


class Server(ABC):
    """`settings` name files in conf/KIND/. A variant takes a name of its own."""

    kind: str
    # Requests in one run, for a server too slow for the case's own count.
    count: int | None = None
    # Whether it needs this machine's files, or is unfit for a real network.
    guest_only = False

    def __init__(self, *settings: str, name: str | None = None) -> None:
        self.settings = settings
        self.name = name or self.kind

    def files(self) -> list[str]:
        return [
            quote(SERVER_CONF / self.kind / f"{name}.conf") for name in self.settings
        ]

    @abstractmethod
    def running(self) -> AbstractContextManager[None]:
        """Serve for as long as the block lasts."""


@contextmanager
def loaded(name: str, arguments: str) -> Iterator[None]:
    shell(f"insmod {arguments}")
    try:
        yield
    finally:
        shell(f"rmmod {name}")


class Module(Server):
    kind = "module"

    def __init__(
        self, config: str, name: str | None = None, sysctls: tuple[str, ...] = ()
    ) -> None:
        super().__init__(config, name=name)
        self.sysctls = sysctls

    @contextmanager
    def running(self) -> Iterator[None]:
        with loaded("tempesta", f'"${{MODULE:?}}" config={self.files()[0]}'):
            for setting in self.sysctls:
                shell(f"sysctl -w {quote(setting)}")
            yield


class ReducedModule(Module):
    """The module with one technique switched off, by the sysctl of that name."""

    def __init__(self, technique: str, config: str) -> None:
        name = "module-no-" + technique.replace("_", "-")
        super().__init__(config, name, (f"net.tempesta.{technique}=0",))


@contextmanager
def daemon() -> Iterator[None]:
    shell(
        f"{MALLOC} tempestad --background --pidfile {WORK}/tempestad.pid"
        " >daemon.log 2>&1 || { cat daemon.log; false; }"
    )
    pid = int(shell("cat tempestad.pid"))
    try:
        yield
    finally:
        shell(f"kill {pid}; while [ -e /proc/{pid}/exe ]; do sleep 0.1; done")


class LoggingModule(Module):
    """The module, and tempestad writing every request to a file in memory."""

    def __init__(self, config: str) -> None:
        super().__init__(config, f"module-{config}")

    @contextmanager
    def running(self) -> Iterator[None]:
        with super().running(), daemon():
            yield
            stat = "sed -n 's/^{}.*: //p' /proc/tempesta/perfstat"
            requests = int(shell(stat.format("Client messages received")))
        lines = int(shell("wc -l <access.log; rm access.log"))
        if lines != requests:
            raise BenchError(f"the log has {lines} lines for {requests} requests")


class FullModule(Module):
    """The module, with many other objects in its cache."""

    def __init__(self, config: str, objects: int) -> None:
        name = f"module-{objects // 1000}k"
        super().__init__(config, name, (f"net.tempesta.memory_limit={1 << 30}",))
        self.objects = objects

    @contextmanager
    def running(self) -> Iterator[None]:
        with super().running():
            for first in range(0, self.objects, FILL_BATCH):
                numbers = range(first, min(first + FILL_BATCH, self.objects))
                fetch_each([f"/?n={number}" for number in numbers])
            stored = shell("sed -n 's/^Cache objects.*: //p' /proc/tempesta/perfstat")
            if int(stored) != self.objects:
                raise BenchError(f"the cache holds {int(stored)} of {self.objects}")
            yield


@cache
def floor_module() -> Path:
    return build_module(HERE / "floor")


class Floor(Server):
    """Its settings are module parameters."""

    kind = "floor"
    guest_only = True

    def running(self) -> AbstractContextManager[None]:
        return loaded("tfw_floor", " ".join([quote(floor_module()), *self.settings]))


def is_listening(port: int) -> bool:
    with socket.socket() as sock:
        sock.settimeout(TIMEOUT_S)
        return sock.connect_ex((ADDRESS, port)) == 0


def await_port(port: int, *, listening: bool) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while is_listening(port) != listening:
        if time.monotonic() > deadline:
            raise BenchError(f"port {port} stays {'closed' if listening else 'open'}")
        if listening:
            shell('kill -0 "$(cat peer/pid)" || { cat peer/log; false; }')
        time.sleep(0.5)


class Peer(Server):
    """A program that stays in the foreground, with peer/ to write in."""

    port = 80

    @abstractmethod
    def command(self) -> str:
        """The shell command that runs it."""

    @contextmanager
    def running(self) -> Iterator[None]:
        # Each script leads a process group, which the peer's workers join.
        group = shell(
            "rm -rf peer; mkdir peer; cd peer; echo $$ | tee group\n"
            f"{MALLOC} {self.command()} >log 2>&1 &\n"
            "echo $! >pid"
        )
        try:
            await_port(self.port, listening=True)
            yield
        finally:
            shell(f"kill -KILL -{int(group)} || true; rm peer/group")
            await_port(self.port, listening=False)


class Nginx(Peer):
    kind = "nginx"

    def command(self) -> str:
        return f"nginx -e stderr -p . -c {self.files()[0]}"


class ModSecurity(Nginx):
    """nginx with ModSecurity and the Core Rule Set."""

    guest_only = True

    def __init__(self, count: int) -> None:
        super().__init__("modsecurity", name="modsecurity")
        self.count = count


class Haproxy(Peer):
    kind = "haproxy"

    def command(self) -> str:
        openssl = quote(SERVER_CONF / self.kind / "openssl.cnf")
        return f"OPENSSL_CONF={openssl} haproxy -db -- {' '.join(self.files())}"


class H2o(Peer):
    kind = "h2o"

    def command(self) -> str:
        return f"h2o -c {self.files()[0]}"


class H2oFiles(H2o):
    """h2o, with a file of the right length for each target."""

    def __init__(self, config: str, lengths: dict[str, int]) -> None:
        super().__init__(config)
        self.lengths = lengths

    def command(self) -> str:
        steps = [
            f"mkdir -p site{Path(path).parent}; head -c {length} /dev/zero >site{path}"
            for path, length in self.lengths.items()
        ]
        return f"sh -ec {quote('; '.join([*steps, 'exec ' + super().command()]))}"


class Varnish(Peer):
    kind = "varnish"

    def command(self) -> str:
        return (
            f"TMPDIR={WORK}/peer varnishd -F -j none -n {WORK}/peer/work -a :80"
            f" -T none -f {self.files()[0]} -s malloc,64m -p feature=+http2"
            " -p thread_pools=1 -p thread_pool_min=400 -p cli_timeout=600"
        )
