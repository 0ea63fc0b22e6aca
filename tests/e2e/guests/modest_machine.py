"""Runs in a guest with no AVX2, and a NIC that hands all packets to one CPU."""

import pytest

from harness import Closed, guest, http1_only, ok
from harness.load import Load, answer, assert_every_worker_serves


def test_the_nic_has_one_queue():
    assert guest.sh("ls /sys/class/net/eth0/queues").split() == ["rx-0", "tx-0"]


def test_every_worker_serves(proxy, connect, origin):
    origin.serve(ok)
    assert_every_worker_serves(proxy, connect)


def test_clients_get_their_own_answers(proxy, protocol, origin):
    origin.serve(answer)
    with Load(protocol) as load:
        load.advance(20)
    assert load.failures == []


def test_the_cpu_lacks_avx2():
    assert "avx2" not in guest.sh("grep ^flags /proc/cpuinfo").split()


@http1_only
def test_the_scalar_routines_serve_even_if_simd_is_asked_for(proxy, client, origin):
    assert proxy.perfstat()["String routines"] == "scalar"
    proxy.accepts("simd", 1)
    assert proxy.perfstat()["String routines"] == "scalar"

    origin.serve(ok)
    assert client.get("/" + "t" * 500, {"Cookie": "c" * 500}).body == b"ok"
    assert origin.requests[0]["Cookie"] == "c" * 500
    assert client.get("/", {"Cookie": "c" * 500 + "\0"}).status == 400


def test_the_scalar_routines_check_http2_fields(h2, origin):
    origin.serve(ok)
    h2.h2.config.validate_outbound_headers = False
    assert h2.get("/" + "t" * 500, {"Cookie": "c" * 500}).body == b"ok"
    with pytest.raises(Closed):
        h2.get("/", {"Cookie": "c" * 500 + "\0"})
    assert [request["Cookie"] for request in origin.requests] == ["c" * 500]
