"""Two guests behind IPVS, set up as docs/cluster.md says.

The second guest is the director as well as a host, so IPVS goes away with it.
Its tap is moved into our network, which passes packets between the two taps as
a switch would.
"""

import os
import re
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import guest
from harness.guest import GUEST, HOST, TAP
from harness.module import COPY, INSMOD, UNLOAD
from tfwvm import execute

DIRECTOR, VIRTUAL = "192.0.2.3", "192.0.2.10"
SERVICE = f"{VIRTUAL}:80"

_TAP = "tap1"
_TABLE = 100
_ARP = {"net.ipv4.conf.eth0.arp_ignore": 1, "net.ipv4.conf.eth0.arp_announce": 2}


class Host:
    """A guest that runs the module."""

    def __init__(self, address, control):
        self.address = address
        self._control = control

    def sh(self, script):
        return self._run("sh", "-ec", script)

    def load(self, path):
        self.sh(f"{UNLOAD}; {INSMOD} config={path}")

    def state(self):
        return self._run("cat", "/proc/tempesta/state").strip()

    def requests(self):
        stat = self._run("cat", "/proc/tempesta/perfstat")
        return int(re.search(r"^Client messages received\s*: *(\d+)", stat, re.M)[1])

    def _run(self, *argv):
        done = execute(argv, check=True, cwd="/", timeout=300, control=self._control)
        return done.stdout


class Pair:
    def __init__(self, plain, director):
        self.hosts = {"plain": plain, "director": director}
        self._director = director

    def weigh(self, **weights):
        """Set the weights of hosts, by name and in the order given."""
        self._director.sh(
            "\n".join(
                f"ipvsadm -e -t {SERVICE} -r {self.hosts[name].address} -g -w {weight}"
                for name, weight in weights.items()
            )
        )

    @contextmanager
    def counting(self):
        """Yield a dict that ends up with each host's requests during the block."""
        before = {name: host.requests() for name, host in self.hosts.items()}
        served = {}
        yield served
        for name, host in self.hosts.items():
            served[name] = host.requests() - before[name]


def _ip(command):
    subprocess.run(["ip", *command.split()], check=True)


def _set_here(name, value):
    """Set a sysctl of our private network, and return what it was."""
    path = Path("/proc/sys/net/ipv4", name)
    old = path.read_text()
    path.write_text(str(value))
    return old


def _set_in(host, values):
    host.sh("sysctl -w " + " ".join(f"{k}={v}" for k, v in values.items()))


@contextmanager
def _second_guest():
    """Yield its control socket. `scripts/vm run` judges its kernel at the end."""
    hold = f"""
        ip link set $VM_TAP down
        ip link set $VM_TAP name {_TAP}
        ip link set {_TAP} netns {os.getpid()}
        echo $VM_CONTROL
        cat
    """
    with subprocess.Popen(
        [*guest.vm_run(cpus=1), "sh", "-ec", hold],
        env=os.environ | {"VM_NO_MODULE": "1"},  # It gets the first guest's.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as vm:
        control = vm.stdout.readline().strip()
        assert control, "the second guest did not boot"
        yield control
    assert vm.returncode == 0, "the second guest failed; see its log on stderr"


def _join_taps(undo):
    """What is set on the second tap alone needs no undoing."""
    _ip(f"address add {HOST}/32 dev {_TAP}")
    _ip(f"link set {_TAP} up")
    for address in DIRECTOR, VIRTUAL:
        _ip(f"route add {address} dev {_TAP}")

    # The director asks for the first guest, and sends it what our clients sent.
    _set_here(f"neigh/{_TAP}/proxy_delay", 0)
    for name in "proxy_arp", "forwarding", "accept_local":
        _set_here(f"conf/{_TAP}/{name}", 1)
    for kind, what in (
        ("route", f"{VIRTUAL} via {GUEST} dev {TAP} table {_TABLE}"),
        ("rule", f"iif {_TAP} table {_TABLE}"),
    ):
        _ip(f"{kind} add {what}")
        undo.callback(_ip, f"{kind} del {what}")

    # Answers come back by another way than the requests went.
    for tap in TAP, _TAP:
        name = f"conf/{tap}/rp_filter"
        undo.callback(_set_here, name, _set_here(name, 2))


def _accept_virtual(host, undo):
    old = host.sh(f"sysctl -n {' '.join(_ARP)}").split()
    undo.callback(_set_in, host, dict(zip(_ARP, old, strict=True)))
    _set_in(host, _ARP)
    host.sh(f"ip address add {VIRTUAL}/32 dev lo")
    undo.callback(host.sh, f"ip address del {VIRTUAL}/32 dev lo")


def _direct(director):
    director.sh(f"""
        cp {guest.sh("echo $MODULE").strip()} {COPY}
        ip address del {GUEST}/24 dev eth0
        ip address add {DIRECTOR}/24 dev eth0
        ip address add {VIRTUAL}/32 dev eth0
        ipvsadm -A -t {SERVICE} -s rr
        ipvsadm -a -t {SERVICE} -r {GUEST} -g
        ipvsadm -a -t {SERVICE} -r {DIRECTOR} -g
        sysctl -w net.ipv4.vs.expire_nodest_conn=1
    """)


@contextmanager
def behind_ipvs():
    """Yield a Pair, on which the module is yet to be loaded."""
    with ExitStack() as undo:
        plain = Host(GUEST, os.environ["VM_CONTROL"])
        director = Host(DIRECTOR, undo.enter_context(_second_guest()))
        _direct(director)
        _accept_virtual(plain, undo)
        _join_taps(undo)
        yield Pair(plain, director)
