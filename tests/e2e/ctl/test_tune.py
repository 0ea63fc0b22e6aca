"""scripts/tune, on the guest's own NIC."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from ctl.kit import ROOT
from harness import guest, http1_only, ok
from harness.load import assert_every_worker_serves

TUNE = ROOT / "scripts/tune"
NET = "/sys/class/net/eth0"
JOURNAL = "/run/tempesta-tune/eth0"
BACKLOG = "/proc/sys/net/core/netdev_max_backlog"
SOMAXCONN = "/proc/sys/net/core/somaxconn"

# What virtio lacks: an RSS table and interrupt moderation. It keeps them in files,
# refuses a delay while that is adaptive, and passes the rest on.
ETHTOOL = r"""#!/bin/sh
cd /run/nic
read -r table <table; read -r adaptive <adaptive-rx; read -r usecs <rx-usecs
case $1/$3 in
-x/) printf 'RX flow hash indirection table for eth0 with 2 RX ring(s):\n'
     printf '    0:  %s\nRSS hash key:\n6d:5a:56:da\n' "$table" ;;
-X/default) echo 0 1 0 1 0 1 0 1 >table ;;
-X/equal) [ "$4" = 1 ] && echo 0 0 0 0 0 0 0 0 >table ;;
-c/) printf 'Adaptive RX: %s  TX: off\nrx-usecs: %s\nrx-usecs-irq: 7\n' \
     "$adaptive" "$usecs" ;;
-C/*) if [ -e refuse ] || [ "$3/$adaptive" = rx-usecs/on ]; then
          echo 'netlink error: Invalid argument' >&2; exit 1
      fi
      echo "$4" >"$3" ;;
*) exec /usr/sbin/ethtool "$@" ;;
esac
"""


def attempt(arguments: str) -> tuple[int, str]:
    return guest.attempt(f"PATH=/run/nic/bin:$PATH {TUNE} {arguments}")


def tune(arguments: str) -> str:
    status, said = attempt(arguments)
    assert status == 0, said
    return said


def values(files: str) -> list[str]:
    return guest.sh(f"cat {files}").splitlines()


def affinities(queue: int) -> str:
    """The files of a queue's two interrupts."""
    rows = guest.sh("cat /proc/interrupts")
    device = guest.sh(f"readlink {NET}/device").strip().rpartition("/")[2]
    numbers = re.findall(rf"^ *(\d+):.* {device}-\w+put\.{queue}$", rows, re.M)
    assert len(numbers) == 2
    return " ".join(f"/proc/irq/{number}/smp_affinity_list" for number in numbers)


def everything() -> str:
    return guest.sh(
        f"grep . /proc/irq/*/smp_affinity_list {NET}/queues/tx-*/xps_cpus"
        f" {NET}/gro_flush_timeout {NET}/napi_defer_hard_irqs {BACKLOG} {SOMAXCONN}"
        f" /proc/sys/net/ipv4/tcp_max_syn_backlog; ls {NET}/queues"
    )


@pytest.fixture
def restored(cleanup: ExitStack) -> Iterator[None]:
    """Whatever the test has applied, revert must leave no trace of it."""
    before = everything()
    yield
    tune("revert eth0")
    assert everything() == before
    assert guest.read(JOURNAL) is None


@pytest.fixture
def richer_nic(cleanup: ExitStack, tmp_path: Path) -> None:
    (tmp_path / "ethtool").write_text(ETHTOOL)
    cleanup.callback(guest.sh, "rm -r /run/nic")
    guest.sh(
        f"install -D {tmp_path}/ethtool /run/nic/bin/ethtool; cd /run/nic;"
        "echo 0 0 0 0 0 0 0 0 >table; echo on >adaptive-rx; echo 3 >rx-usecs"
    )


def test_looking_changes_nothing() -> None:
    before = everything()
    shown = tune("show eth0 --cpus 1,0 --defer 50")
    assert re.search(r"^rss/queues +2 +\(as it is\)$", shown, re.M)
    assert re.search(r"^irq/virtio\d-input.0 +\S+ +1$", shown, re.M)
    assert re.search(r"^xps/tx-1 +\S+ +0$", shown, re.M)
    assert re.search(r"^rss/table +- +\(not supported\)$", shown, re.M)
    assert re.search(r"^moderation/gro_flush_timeout +0 +50000$", shown, re.M)
    assert "mitigations=off (not set at this boot)" in tune("risks")
    assert tune("revert eth0") == "Nothing to revert.\n"
    assert everything() == before


@http1_only
def test_apply_puts_a_queue_on_each_cpu(restored, proxy, connect, origin) -> None:
    said = tune("apply eth0 --cpus 1,0 --defer 50")
    assert "adaptive-rx: off -> on" not in said, "virtio only pretends to take that"
    assert values(f"{affinities(0)} {affinities(1)}") == ["1", "1", "0", "0"]
    assert values(f"{NET}/queues/tx-*/xps_cpus") == ["2", "1"]
    assert values(f"{NET}/gro_flush_timeout {NET}/napi_defer*") == ["50000", "2"]
    assert values(BACKLOG) == ["4096"]
    origin.serve(ok)
    assert_every_worker_serves(proxy, connect)

    assert (
        tune("apply eth0 --cpus 1,0 --only irq,xps,backlog") == "Nothing to change.\n"
    )
    tune("apply eth0 --only irq")
    assert values(f"{affinities(0)} {affinities(1)}") == ["0", "0", "1", "1"]
    assert values(f"{NET}/queues/tx-*/xps_cpus") == ["2", "1"]


def test_fewer_queues_and_back(restored, cleanup) -> None:
    """The driver sets XPS anew with the queues, which must not lose the old mask."""
    xps = f"{NET}/queues/tx-1/xps_cpus"
    (usual,) = values(xps)
    guest.sh(f"echo 3 >{xps}")
    assert "rss/queues: 2 -> 1" in tune("apply eth0 --cpus 1")
    assert guest.sh(f"ls {NET}/queues").split() == ["rx-0", "tx-0"]
    assert values(affinities(0)) == ["1", "1"]
    tune("revert eth0")
    assert values(xps) == ["3"]
    guest.sh(f"echo {usual} >{xps}")


def test_a_larger_backlog_stays(cleanup) -> None:
    cleanup.callback(guest.sh, f"echo {values(SOMAXCONN)[0]} >{SOMAXCONN}")
    cleanup.callback(tune, "revert eth0")
    guest.sh(f"echo 9000 >{SOMAXCONN}")
    tune("apply eth0 --only backlog")
    assert values(f"{SOMAXCONN} {BACKLOG}") == ["9000", "4096"]


def test_the_rss_table_and_the_delay(richer_nic, restored) -> None:
    files = "/run/nic/table /run/nic/adaptive-rx /run/nic/rx-usecs"
    before = values(files)
    tune("apply eth0 --only rss,moderation --usecs 40")
    assert values(files) == ["0 1 0 1 0 1 0 1", "off", "40"]
    tune("revert eth0")
    assert values(files) == before

    guest.sh("echo 0 0 0 1 0 0 0 1 >/run/nic/table")
    assert tune("apply eth0 --only rss") == "Nothing to change.\n"


def test_a_refusal_stops_nothing_else(richer_nic, restored) -> None:
    before = values(BACKLOG)
    guest.sh("echo off >/run/nic/adaptive-rx; touch /run/nic/refuse")
    status, said = attempt("apply eth0 --only moderation,backlog")
    assert status == 1
    assert "cannot set moderation/adaptive-rx to on: Invalid argument" in said
    assert values(BACKLOG) == ["4096"]

    guest.sh("echo on >/run/nic/adaptive-rx")
    assert attempt("revert eth0")[0] == 1
    assert values(BACKLOG) == before
    guest.sh("rm /run/nic/refuse")
    assert tune("revert eth0") == "moderation/adaptive-rx: on -> off\n"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("", 2, "Usage: "),
        ("eth0", 2, 'no command "eth0"'),
        ("apply", 2, "takes one NIC"),
        ("apply eth0 --force", 2, "no option --force"),
        ("apply eth0 --only mitigations", 2, 'no group "mitigations"'),
        ("apply eth0 --cpus", 2, "needs a value"),
        ("apply eth0 --cpus 0-", 2, "takes a list"),
        ("apply eth0 --cpus 1-0", 2, "names no CPU"),
        ("apply eth0 --usecs=1ms", 2, "takes microseconds"),
        ("apply eth0 --only irq --defer 5", 2, "--only leaves out"),
        ("revert eth0 --only irq", 2, "takes no --only"),
        ("apply eth0 --cpus 0,99", 1, "CPU 99 is not online"),
        ("apply eth9", 1, 'no NIC "eth9"; there are: eth0'),
    ],
)
def test_a_mistake_is_named(arguments: str, status: int, cause: str) -> None:
    got, said = attempt(arguments)
    assert got == status and cause in said
    assert guest.read(JOURNAL) is None


def test_apply_needs_root() -> None:
    status, said = guest.attempt(f"setpriv --reuid 65534 bash -s apply eth0 <{TUNE}")
    assert status == 1 and "apply needs root" in said


def test_the_pages_have_every_option_and_risk() -> None:
    def options(text: str) -> set[str]:
        return set(re.findall(r"--[a-z]+", text.replace("\\-", "-"))) - {"--help"}

    page = (ROOT / "docs/tuning.md").read_text()
    assert options(tune("--help")) == options(page)
    assert options(page) == options((ROOT / "man/tempesta-tune.8").read_text())
    risks = re.findall(r"^(\S+=\S+) ", tune("risks"), re.M)
    assert risks == re.findall(r"^\| `(\S+=\S+)`", page, re.M)
