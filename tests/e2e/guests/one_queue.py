"""Runs in a guest whose NIC has one queue, so that all packets land on one CPU."""

from harness import guest, ok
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
