"""Servers that speak TLS, all with one certificate."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from guest import ADDRESS, SITE, TLS_PORT, BenchError, shell
from servers import Module, Peer, Server, daemon


@cache
def prepare_guest() -> None:
    # The guest has no udev to load the CPU's own AES for kernel TLS.
    shell("modprobe aesni_intel; modprobe tls")
    shell(
        "mkdir tls; cd tls\n"
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc"
        f" -subj /CN={SITE} -addext subjectAltName=DNS:{SITE},IP:{ADDRESS}"
        " -keyout key.pem -out cert.pem\n"
        "cat cert.pem key.pem >both.pem"
    )


class TlsModule(Module):
    """The module and tempestad, which share the guest's one CPU and its clock."""

    @contextmanager
    def running(self) -> Iterator[None]:
        prepare_guest()
        with super().running(), daemon():
            yield


class TlsPeer(Server):
    def __init__(self, peer: Peer) -> None:
        super().__init__(name=peer.name)
        self.peer = peer
        peer.port = TLS_PORT

    @contextmanager
    def running(self) -> Iterator[None]:
        prepare_guest()
        with self.peer.running():
            yield


def kernel_senders() -> int:
    """How many sockets have been given a key to send with."""
    return int(shell("sed -n 's/^TlsTxSw//p' /proc/net/tls_stat"))


class KernelTlsPeer(TlsPeer):
    """OpenSSL does without kernel TLS in silence if it cannot have it."""

    @contextmanager
    def running(self) -> Iterator[None]:
        with super().running():
            before = kernel_senders()
            yield
            if kernel_senders() == before:
                raise BenchError(f"{self.name} did not use kernel TLS")
