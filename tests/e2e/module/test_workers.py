"""A worker for each CPU, and CPUs that come and go."""

from harness import KB, guest, http1_only, ok, pattern
from harness.load import Load, answer, assert_every_worker_serves

CPU1 = "/sys/devices/system/cpu/cpu1/online"


def test_every_worker_serves(proxy, connect, origin):
    origin.serve(ok)
    assert_every_worker_serves(proxy, connect)


def test_many_clients_at_once_get_their_own_answers(proxy, protocol, origin):
    origin.serve(answer)
    with Load(protocol, clients=32) as load:
        load.advance(30)
    assert load.failures == []


@http1_only
def test_a_cpu_that_goes_offline_loses_nothing(
    proxy, protocol, connect, origin, cleanup
):
    cleanup.callback(guest.sh, f"echo 1 >{CPU1}")
    held = [(connect().send("GET", "/"), origin.next()) for _ in range(24)]
    origin.serve(answer)

    with Load(protocol) as load:
        load.advance()
        guest.sh(f"echo 0 >{CPU1}")
        for n, (stream, exchange) in enumerate(held):
            exchange.respond(body=pattern(20 * KB, n))
            assert stream.response().body == pattern(20 * KB, n)
        load.advance(15)
        guest.sh(f"echo 1 >{CPU1}")
        load.advance(15)
    assert load.failures == []

    origin.serve(ok)
    assert_every_worker_serves(proxy, connect)


@http1_only
def test_loading_and_unloading_with_a_cpu_offline(module, connect, origin, cleanup):
    minimal = f"listen 80; server {guest.HOST}:9000;"
    origin.serve(ok)
    cleanup.callback(guest.sh, f"echo 1 >{CPU1}")
    module.load(minimal)
    guest.sh(f"echo 0 >{CPU1}")

    module.load(minimal)
    assert [connect().get().body for _ in range(16)] == [b"ok"] * 16
    guest.sh(f"echo 1 >{CPU1}")
    assert [connect().get().body for _ in range(16)] == [b"ok"] * 16
