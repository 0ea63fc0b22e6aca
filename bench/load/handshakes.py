"""Make TLS connections, each for one request, and check every handshake and response.

No packaged load generator says whether a handshake was resumed. This is a program of
its own because OpenSSL reads OPENSSL_CONF, which names the suite, only as it starts.
"""

import argparse
import socket
import ssl
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

TIMEOUT_S = 60


class Mismatch(Exception):
    """The server did other work than was asked of it."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Mismatch(f"{what}: got {found}, not {wanted}")


@dataclass(frozen=True)
class Site:
    context: ssl.SSLContext
    address: tuple[str, int]
    name: str
    suite: str
    request: bytes
    length: int

    def visit(
        self, session: ssl.SSLSession | None, keep: bool
    ) -> ssl.SSLSession | None:
        """Resume `session` if there is one, and with `keep` return the next."""
        with socket.create_connection(self.address, TIMEOUT_S) as tcp:
            tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self.context.wrap_socket(
                tcp, server_hostname=self.name, session=session
            ) as tls:
                expect("resumed", tls.session_reused, session is not None)
                expect("cipher", tls.cipher(), (self.suite, "TLSv1.3", 128))
                tls.sendall(self.request)
                response = b"".join(iter(tls.recv, b""))
                head, _, body = response.partition(b"\r\n\r\n")
                expect("status", head[:12], b"HTTP/1.1 200")
                expect("length", len(body), self.length)
                if not keep:
                    return None
                session = tls.session
                expect("ticket", session and session.has_ticket, True)
                return session

    def visit_often(self, count: int, session: ssl.SSLSession | None) -> int:
        for _ in range(count):
            session = self.visit(session, keep=session is not None)
        return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--address", "--name", "--suite", "--request"):
        parser.add_argument(option, required=True)
    for option in ("--port", "--count", "--connections", "--length"):
        parser.add_argument(option, type=int, required=True)
    parser.add_argument("--resume", action="store_true")
    args = parser.parse_args()

    # Like h2load, it takes any certificate.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.set_alpn_protocols(["http/1.1"])
    address = (args.address, args.port)
    request = args.request.encode()
    site = Site(context, address, args.name, args.suite, request, args.length)

    session = site.visit(None, keep=True) if args.resume else None
    lanes = args.connections
    shares = [len(range(lane, args.count, lanes)) for lane in range(lanes)]
    started = time.monotonic()
    with ThreadPoolExecutor(lanes) as pool:
        good = sum(pool.map(site.visit_often, shares, [session] * lanes))
    print(f"good {good} in {time.monotonic() - started:.6f} s")


if __name__ == "__main__":
    try:
        main()
    except (Mismatch, OSError) as error:
        sys.exit(f"{type(error).__name__}: {error}")
