# SPDX-License-Identifier: GPL-2.0
"""One QEMU guest, and the host's side of its network."""

import os
import re
import signal
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import client, linux
from .build import Kernel
from .relay import Relay
from .wire import VmError

TAP = "tap0"
BOOT_SECONDS = 600
COMMAND_SECONDS = 300
EXIT_SECONDS = 5

KERNEL_ARGUMENTS = (
    "console=ttyS0 loglevel=5 printk.devkmsg=on log_buf_len=1M",
    # A crashed or stuck guest ends QEMU, so that nobody waits for it.
    "panic=-1 oops=panic softlockup_panic=1 sysctl.kernel.hung_task_panic=1",
    # A busy host upsets the guest's checks of one clock against another.
    "no_timer_check tsc=reliable",
    # QEMU reuses translated code only at the same address.
    "nokaslr norandmaps",
    # Slow under emulation, and of no concern to the module.
    "no5lvl cryptomgr.notests",
)
# While one CPU patches the kernel's code, QEMU 7.2 can translate the passing int3
# for another, and then runs it for good. A booting kernel patches code that even
# an idle CPU runs, so it boots on one, and scripts/guest/init starts the others.
BOOT_ON_ONE_CPU = "maxcpus=1 noreplace-smp"


@dataclass(frozen=True)
class Machine:
    kernel: Kernel
    cpus: int
    queues: int
    memory: str
    cpu_model: str
    icount: bool
    # A raw ext4 image to boot from, in place of the host's files.
    disk: Path | None = None


def _has_kvm() -> bool:
    # /dev/kvm can open, and yet crash its guests, where the CPU lacks these.
    flags = re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())
    return bool(flags) and os.access("/dev/kvm", os.R_OK | os.W_OK)


def _qemu_command(machine: Machine, folder: Path, port: int) -> list[str]:
    cpu = machine.cpu_model
    if machine.icount:
        # Each turn of a `rep` copy would count as an instruction.
        cpu += ",-erms,-fsrm"
        accelerator = [("-accel", "tcg"), ("-icount", "shift=0")]
    else:
        accelerator = [("-accel", "kvm" if _has_kvm() else "tcg")]
    tap = f"tap,id=net,ifname={TAP},script=no,downscript=no,vnet_hdr=on,vhost=off"
    nic = "virtio-net-pci,netdev=net,romfile=,rx_queue_size=1024"
    if machine.queues > 1:
        tap += f",queues={machine.queues}"
        nic += f",mq=on,vectors={2 * machine.queues + 2}"
    share = "local,security_model=none,readonly=on,multidevs=remap"
    arguments = " ".join(KERNEL_ARGUMENTS)
    storage = [
        ("-virtfs", f"{share},path=/,mount_tag=host"),
        ("-virtfs", f"{share},path=/usr,mount_tag=usr"),
    ]
    if machine.disk:
        arguments += " root=/dev/vda rw"
        storage = [("-drive", f"file={machine.disk},format=raw,if=virtio,cache=unsafe")]
    elif machine.cpus > 1:
        arguments += f" {BOOT_ON_ONE_CPU}"
    options = [
        # The default machine's ACPI code takes the debug kernel minutes to run.
        ("-machine", "q35,sata=off,smbus=off"),
        *accelerator,
        ("-cpu", cpu),
        ("-smp", str(machine.cpus)),
        ("-m", machine.memory),
        ("-kernel", str(machine.kernel.folder / "vmlinuz")),
        ("-initrd", str(folder / "initramfs")),
        ("-append", arguments),
        ("-display", "none"),
        ("-serial", f"file:{folder / 'console'}"),
        ("-netdev", tap),
        ("-device", nic),
        *storage,
        ("-chardev", f"socket,id=agent,fd={port}"),
        ("-device", "virtio-serial-pci,max_ports=2"),
        ("-device", "virtserialport,chardev=agent,nr=1"),
    ]
    words = [word for option in options for word in option]
    return ["qemu-system-x86_64", "-nodefaults", "-no-reboot", *words]


def _configure_network() -> None:
    Path(f"/proc/sys/net/ipv6/conf/{TAP}/accept_dad").write_text("0")
    Path(f"/proc/sys/net/ipv6/conf/{TAP}/keep_addr_on_down").write_text("1")
    commands = (
        "link set lo up",
        f"address add 192.0.2.1/24 dev {TAP}",
        f"address add 2001:db8::1/64 dev {TAP} nodad",
        f"link set {TAP} txqueuelen 10000 up",
    )
    batch = "\n".join(commands).encode()
    if subprocess.run(["/bin/ip", "-batch", "-"], input=batch, check=False).returncode:
        raise VmError("setting up the host's network failed")


class Guest:
    """A running QEMU. `folder` holds its initramfs, and gets its console log."""

    def __init__(self, machine: Machine, folder: Path) -> None:
        if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
            raise VmError("the guest's network needs access to /dev/net/tun")
        self._machine = machine
        self.control = str(folder / "control")
        self.console = folder / "console"
        Path(self.control).unlink(missing_ok=True)
        self.console.write_text("")
        ours, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, so that it outlives a Ctrl-C.
            self._qemu = subprocess.Popen(
                _qemu_command(machine, folder, theirs.fileno()),
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                preexec_fn=linux.die_with_parent,
            )
        self._relay = Relay(ours, self.control)

    @property
    def alive(self) -> bool:
        return self._relay.alive

    def comes_up(self) -> bool:
        return self._relay.settled.wait(BOOT_SECONDS) and self.alive

    def ending(self) -> str:
        """Say what became of a guest that does not answer."""
        try:
            status = self._qemu.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return "it hangs"
        if status < 0:
            return f"QEMU was ended by {signal.Signals(-status).name}"
        return f"QEMU exited with {status}" if status else "it reset its machine"

    def await_boot(self) -> None:
        if not self.comes_up():
            raise VmError(f"the guest did not boot: {self.ending()}")
        cpus = int(self.run("counting CPUs", "/vm/bin/nproc"))
        if cpus != self._machine.cpus:
            raise VmError(f"only {cpus} of the guest's CPUs came up")
        _configure_network()

    def run(self, what: str, *argv: str) -> str:
        """Return the output of a command that has to succeed."""
        try:
            result = client.execute(
                argv, cwd="/", timeout=COMMAND_SECONDS, control=self.control
            )
        except subprocess.TimeoutExpired:
            raise VmError(f"{what} hung") from None
        if result.returncode:
            raise VmError(f"{what} failed: {result.stderr.strip()}")
        return result.stdout

    def log(self) -> list[str]:
        return self.console.read_text(errors="replace").splitlines()

    def power_off(self) -> None:
        # A guest with a disk has to shut itself down first.
        self._qemu.kill()
        self._qemu.wait()
