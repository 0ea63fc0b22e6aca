"""Send requests through a proxy, and learn which of them it refuses."""

import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse

CONNECTIONS = 4
TIMEOUT_S = 60

Address = tuple[str, int]
# The status of the proxy's refusal, or None if the origin got the request.
Verdict = int | None


def exchange(sock: socket.socket, request: bytes) -> tuple[Verdict, bool]:
    """The verdict, and whether the connection can take another request."""
    sock.sendall(request)
    with HTTPResponse(sock) as response:
        response.begin()
        response.read()
    # The origin's own 400 for a strange target is no credit to the proxy.
    if response.getheader("X-Origin"):
        return None, response.status == 200 and not response.will_close
    if not 400 <= response.status < 500:
        raise ConnectionError(f"{sock.getpeername()[0]} answered {response.status}")
    return response.status, not response.will_close


def send_in_turn(address: Address, requests: list[bytes]) -> list[Verdict]:
    verdicts: list[Verdict] = []
    while len(verdicts) < len(requests):
        with socket.create_connection(address, TIMEOUT_S) as sock:
            usable = True
            while usable and len(verdicts) < len(requests):
                verdict, usable = exchange(sock, requests[len(verdicts)])
                verdicts.append(verdict)
    return verdicts


def send(address: Address, requests: list[bytes]) -> list[Verdict]:
    verdicts: list[Verdict] = [None] * len(requests)
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        shares = [
            pool.submit(send_in_turn, address, requests[first::CONNECTIONS])
            for first in range(CONNECTIONS)
        ]
        for first, share in enumerate(shares):
            verdicts[first::CONNECTIONS] = share.result()
    return verdicts
