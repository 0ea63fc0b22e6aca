# SPDX-License-Identifier: GPL-2.0
"""The guest's root: init, the agent, tempestad, drivers, and the host's top level."""

import lzma
import os
import shlex
import stat
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .build import BUILD, SCRIPTS, Kernel, build_program, locked, script
from .wire import VmError

DRIVERS = (
    *("virtio_pci", "virtio_console", "virtio_net", "9pnet_virtio", "9p", "tls"),
    # A host has udev for AES-NI. The rest would load on demand, in seconds here.
    *("aesni-intel", "chacha20poly1305", "chacha-x86_64", "poly1305-x86_64"),
)
GUEST_FOLDERS = ("dev", "proc", "run", "sys", "lib", "vm")
# These come before the host's programs, which start more slowly. Not insmod:
# busybox's loads a module a second time when the first fails. Nor sh, which
# would run all its applets in place of the host's.
QUICK_APPLETS = ("cat", "rmmod", "sysctl")


class Archive:
    """A cpio archive in the kernel's "newc" format."""

    def __init__(self) -> None:
        self.data = bytearray()

    def add(self, name: str, mode: int, body: bytes = b"") -> None:
        path = os.fsencode(name) + b"\0"
        fields = (0, mode, 0, 0, 1, 0, len(body), 0, 0, 0, 0, len(path), 0)
        for part in b"070701" + b"%08x" * 13 % fields + path, body:
            self.data += part + bytes(-len(part) % 4)

    def folder(self, name: str) -> None:
        self.add(name, stat.S_IFDIR | 0o755)

    def file(self, name: str, body: bytes) -> None:
        self.add(name, stat.S_IFREG | 0o755, body)

    def link(self, name: str, target: Path) -> None:
        self.add(name, stat.S_IFLNK | 0o777, bytes(target))


def agent() -> bytes:
    source, program = SCRIPTS / "guest/agent.c", BUILD / "guest/agent"
    with locked(program.parent):
        if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
            flags = ["-O2", "-Wall", "-Wextra", "-static", "-pthread", "-s"]
            if subprocess.call(["gcc", *flags, "-o", program, source]):
                raise VmError("building the guest's agent failed")
        return program.read_bytes()


def _drivers(kernel: Kernel) -> list[Path]:
    """Return those of DRIVERS that are not built in, after what they need."""
    order: list[str] = []
    for line in (kernel.modules / "modules.dep").read_text().splitlines():
        module, _, needs = line.partition(":")
        if os.path.basename(module).partition(".")[0] in DRIVERS:
            order += [*reversed(needs.split()), module]
    return [kernel.modules / module for module in dict.fromkeys(order)]


def _add_host(archive: Archive, kernel: Kernel) -> None:
    folders = []
    for path in Path("/").iterdir():
        if path.name in (*GUEST_FOLDERS, "init"):
            continue
        if path.is_symlink():
            archive.link(path.name, path.readlink())
        elif not path.is_dir():
            archive.link(path.name, Path("/vm/host", path.name))
        elif os.access(path, os.R_OK | os.X_OK):
            archive.folder(path.name)
            folders.append(path.name + "\n")
    archive.file("vm/folders", os.fsencode("".join(folders)))

    # /lib is the host's, but for the guest kernel's own modules.
    for path in Path("/usr/lib").iterdir():
        if path.name != "modules":
            archive.link(f"lib/{path.name}", path)
    archive.link("lib/modules", Path("/vm/host" + str(kernel.modules.parent)))


def build(kernel: Kernel, environment: Mapping[str, str]) -> bytes:
    archive = Archive()
    for folder in *GUEST_FOLDERS, "vm/bin", "vm/drivers", "vm/host", "vm/usr":
        archive.folder(folder)
    _add_host(archive, kernel)

    busybox = Path(script("cache", "busybox"), "bin/busybox")
    archive.file("init", (SCRIPTS / "guest/init").read_bytes())
    archive.file("vm/busybox", busybox.read_bytes())
    archive.folder("vm/quick")
    for applet in QUICK_APPLETS:
        archive.link(f"vm/quick/{applet}", Path("/vm/busybox"))
    archive.file("vm/agent", agent())
    for name in ("tempestad", "tempestactl"):
        with build_program(name) as program:
            archive.file(f"vm/quick/{name}", program.read_bytes())
    exports = (f"export {k}={shlex.quote(v)}\n" for k, v in environment.items())
    archive.file("vm/environment", os.fsencode("".join(exports)))
    for number, driver in enumerate(_drivers(kernel)):
        body = driver.read_bytes()
        if driver.suffix == ".xz":
            body = lzma.decompress(body)
        archive.file(f"vm/drivers/{number:02}-{driver.name.partition('.')[0]}.ko", body)
    archive.add("TRAILER!!!", 0)
    return bytes(archive.data)
