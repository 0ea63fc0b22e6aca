# SPDX-License-Identifier: GPL-2.0
"""Build modules for a guest kernel, under build/KERNEL/.

kbuild writes its objects beside the sources, so each kernel gets a tree of
symbolic links to them.
"""

import fcntl
import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .wire import VmError

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts"
BUILD = ROOT / "build"
KERNELS = ("6.1", "6.12", "debug")
SOURCE_NAMES = ("Kbuild", "VERSION")
SOURCE_SUFFIXES = (".c", ".h", ".mk")


def script(name: str, *args: str) -> str:
    """Run one of the project's scripts, which explains its own failure."""
    result = subprocess.run(
        [SCRIPTS / name, *args], stdout=subprocess.PIPE, text=True, check=False
    )
    if result.returncode:
        raise VmError(f"scripts/{name} {' '.join(args)} failed")
    return result.stdout.strip()


@dataclass(frozen=True)
class Kernel:
    name: str
    folder: Path

    @classmethod
    def get(cls, name: str) -> "Kernel":
        """Download or build the kernel, unless the cache has it."""
        script("deps", "vm")
        return cls(name, Path(script("cache", name)))

    @property
    def kdir(self) -> Path:
        return (self.folder / "build").resolve()

    @property
    def modules(self) -> Path:
        return next((self.folder / "lib/modules").iterdir())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"vm: waiting for another build in {folder}", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _make_environment() -> dict[str, str]:
    """A calling make's own variables mean something else to another."""
    return {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}


def _is_source(name: str) -> bool:
    generated = name.endswith(".mod.c")
    return name in SOURCE_NAMES or (name.endswith(SOURCE_SUFFIXES) and not generated)


def _mirror(source: Path, tree: Path) -> None:
    for link in tree.rglob("*"):
        if link.is_symlink() and (
            not link.exists() or not link.readlink().is_relative_to(source)
        ):
            link.unlink()
    for folder, subfolders, names in os.walk(source):
        subfolders[:] = [s for s in subfolders if s != "build" and s[0] != "."]
        for name in names:
            if _is_source(name):
                path = Path(folder, name)
                link = tree / path.relative_to(source)
                if not os.path.lexists(link):
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(path)


@contextmanager
def build_modules(
    name: str, kdir: Path, folder: Path, variables: Sequence[str] = ()
) -> Iterator[list[Path]]:
    """Build `folder` under build/`name`; nobody rebuilds it within the block."""
    folder = folder.resolve()
    if not (folder / "Kbuild").is_file():
        raise VmError(f"{folder} has no Kbuild")
    if folder.is_relative_to(ROOT):
        source, tree = ROOT, BUILD / name
    else:
        key = hashlib.sha256(bytes(folder)).hexdigest()[:8]
        source, tree = folder, BUILD / f"{name}-{key}"
    objects = tree / folder.relative_to(source)

    command = ["make", "-s", f"-j{os.cpu_count()}", "-C", str(kdir), f"M={objects}"]
    # BTF would need pahole, and nothing reads it. DWARF slows the build.
    # With lint's flags, a guest can use the objects that lint has built.
    if name != "debug":
        command += ["KCFLAGS=-g0", "W=1"]
    command += ["CONFIG_DEBUG_INFO_BTF_MODULES=", *variables, "modules"]
    with locked(tree):
        _mirror(source, tree)
        if subprocess.call(command, env=_make_environment(), stdout=sys.stderr):
            raise VmError(f"building {folder} failed")
        order = (objects / "modules.order").read_text().splitlines()
        yield [(objects / line).with_suffix(".ko") for line in order]


@contextmanager
def build_program(name: str) -> Iterator[Path]:
    """Build tools/`name`; no other guest rebuilds it within the block."""
    command = ["make", "-s", f"-j{os.cpu_count()}", "-C", str(ROOT / "tools" / name)]
    with locked(BUILD / f"{name}.objects"):
        if subprocess.call(command, env=_make_environment(), stdout=sys.stderr):
            raise VmError(f"building {name} failed")
        yield BUILD / name


def build_module(folder: Path, kernel: str | None = None) -> Path:
    """Build a folder's one module, by default for the running guest's kernel."""
    guest = Kernel.get(kernel or os.environ.get("VM_KERNEL", "6.12"))
    with build_modules(guest.name, guest.kdir, folder) as modules:
        return modules[0]
