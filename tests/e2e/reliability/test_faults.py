"""Allocations that fail, and a network and a machine that misbehave.

FULL_SIZE=1 fails every allocation of a load, a start and a reload in turn.
"""

import os
import time
from contextlib import contextmanager

import pytest

from harness import DEBUG, guest, until
from harness.module import INSMOD, SYSCTL, UNLOAD
from reliability.mix import SITE, Mix

pytestmark = pytest.mark.over_tls
injects = pytest.mark.skipif(not DEBUG, reason="no other kernel can inject faults")

FULL_SIZE = bool(os.environ.get("FULL_SIZE"))
INJECTORS = "/sys/kernel/debug/failslab", "/sys/kernel/debug/fail_page_alloc"
CPU1 = "/sys/devices/system/cpu/cpu1/online"
# Where x86-64 loads modules. Only this one is there and at work.
MODULES = 0xFFFFFFFFA0000000, 0xFFFFFFFFFF000000
MANY = 1 << 30
# Where the kernel itself does not get over a failure. It never tries again to send a
# FIN or a reset, and it leaks the name of a slab cache that it cannot add to sysfs.
LAST_PACKETS = "tcp_send_fin", "tcp_send_active_reset"
SLAB_NAMES = ("sysfs_slab_add",)


def set_injectors(**settings):
    writes = (
        f"echo {value} >{folder}/{name.replace('_', '-')}"
        for folder in INJECTORS
        for name, value in settings.items()
    )
    guest.sh(" && ".join(writes))


def faults_so_far():
    left = guest.sh("cat " + " ".join(f"{folder}/times" for folder in INJECTORS))
    return sum(MANY - int(number) for number in left.split())


def code_of(functions):
    """From the first of these neighbours to the end of the last."""
    names = "|".join(functions)
    lines = guest.sh(f"grep -A1 -E ' ({names})$' /proc/kallsyms").splitlines()
    assert len(lines) == len(functions) + 1, lines
    return (f"0x{line.split()[0]}" for line in (lines[0], lines[-1]))


@contextmanager
def failing(percent, spared):
    """What the module allocates may fail, and what the kernel does on its behalf."""
    guest.sh(
        f"echo 0 >{INJECTORS[1]}/min-order; echo N >{INJECTORS[1]}/ignore-gfp-highmem"
    )
    start, end = map(hex, MODULES)
    set_injectors(require_start=start, require_end=end, ignore_gfp_wait="N")
    start, end = code_of(spared)
    set_injectors(reject_start=start, reject_end=end)
    set_injectors(verbose=0, times=MANY, probability=percent)
    try:
        yield
    finally:
        set_injectors(probability=0)


def recovers():
    """Origins that failures have suspended are tried again in a while."""

    def is_well():
        with Mix() as mix:
            mix.advance(10)
        return not mix.failures

    return until(is_well, "no request fails", 120)


@injects
def test_allocations_fail_at_random_under_load(site, record_property):
    with Mix() as mix, failing(2, LAST_PACKETS):
        end = time.monotonic() + (120 if FULL_SIZE else 10)
        while time.monotonic() < end:
            mix.advance()
        faults = faults_so_far()
    record_property(
        "under load",
        f"{faults} allocations failed, {len(mix.failures)} requests visibly, "
        f"and {mix.answers} were answered right",
    )
    assert faults > 10
    assert recovers()


@injects
@pytest.mark.timeout(7200)
@pytest.mark.parametrize("step", ["load", "start", "reload"])
def test_each_allocation_fails_once(site, step, record_property):
    state = f"{SYSCTL}/state"
    # The host's files come through 9p, which does not get over a failed allocation.
    guest.sh(f"cp {site.path} {site.path.parent}/site.* /run")
    site.module.load_file(f"/run/{site.path.name}")
    before, command = {
        "load": (UNLOAD, f"exec {INSMOD}"),
        "start": (f"echo stop >{state}", f"echo start >{state}"),
        "reload": ("true", f"echo start >{state}"),
    }[step]
    stride = 1 if FULL_SIZE else {"load": 29, "start": 31, "reload": 17}[step]
    nth, tries, refused = stride, 0, 0
    with failing(0, SLAB_NAMES):
        while faults_so_far() == tries:
            tries += 1
            guest.attempt(before)
            status, _ = guest.attempt(f"echo {nth} >/proc/self/fail-nth; {command}")
            refused += bool(status)
            # About every other allocation is kmemleak's, which has a reserve. Which
            # ones varies, so a sample goes on until it meets one that matters.
            nth += stride if status else 1
            if step == "reload":
                assert site.module.state().startswith("started")
    record_property(step, f"{faults_so_far()} allocations failed, {refused} fatally")
    assert (status, refused > 0) == (0, True)
    if step == "load":
        site.module.load_file(site.path)
    site.module.await_tls()
    assert recovers()


def test_loss_reordering_and_delay_fail_nothing(site, cleanup):
    guest.sh(
        "modprobe -q sch_netem; tc qdisc add dev eth0 root netem"
        " delay 5ms 5ms loss 2% reorder 10% duplicate 1%"
    )
    cleanup.callback(guest.sh, "tc qdisc del dev eth0 root")
    with Mix() as mix:
        mix.advance(100 if FULL_SIZE else 15)
    assert mix.failures == []


def test_the_interface_goes_down_and_comes_back(site, cleanup):
    cleanup.callback(guest.sh, "ip link set eth0 up")
    with Mix() as mix:
        mix.advance()
        guest.sh("ip link set eth0 down; sleep 1; ip link set eth0 up")
        mix.advance()
    assert recovers()


def test_the_clock_jumps(site, cleanup):
    def jump(seconds):
        guest.sh(f"date -s @{int(time.time()) + seconds}")

    cleanup.callback(jump, 0)
    with Mix() as mix:
        for seconds in 400 * 86400, -400 * 86400, 3600, 0:
            mix.advance()
            jump(seconds)
        mix.advance()
    assert mix.failures == []


def test_a_cpu_comes_and_goes_across_reloads(site, cleanup):
    cleanup.callback(guest.sh, f"echo 1 >{CPU1}")
    with Mix() as mix:
        for online in 0, 1, 0, 1:
            guest.sh(f"echo {online} >{CPU1}")
            site.reload(SITE)
            mix.advance()
    assert mix.failures == []


@pytest.mark.timeout(7200)
def test_loading_and_unloading_under_traffic(site, record_property):
    cycles = 100 if FULL_SIZE else 3
    with Mix(clients=4) as mix:
        for _ in range(cycles):
            site.module.load_file(site.path)
            mix.advance(2)
    record_property("load cycles", f"{cycles}, with {mix.answers} right answers")
    assert mix.failures
    assert recovers()
