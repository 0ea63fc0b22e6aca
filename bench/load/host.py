"""Measure rate and latency on another machine, over ssh, with the load generators
and the origin on this one. Other options go to run.py, such as --case."""

import argparse
import json
import os
import shlex
import socket
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from guest import CONF, HERE, HOST_ADDRESS, ROOT, BenchError

WORK = "/run/tempesta-bench"
PATH = f"{WORK}/build:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
SOURCES = ("Kbuild", "VERSION", "fw", "lib", "tools/shim", "tools/tempestad")
BUILT = ("tempesta.ko", "tempestad")
PACKAGES = "nginx-light haproxy h2o varnish openssl kmod procps iproute2"
PROGRAMS = "nginx haproxy h2o varnishd openssl insmod sysctl ss"
BUILD = f"""
mkdir {WORK}/build
make -s -j"$(nproc)" -C "/lib/modules/$(uname -r)/build" M={WORK} \
    CONFIG_DEBUG_INFO_BTF_MODULES= modules
mv {WORK}/tempesta.ko {WORK}/build
make -s -j"$(nproc)" -C {WORK}/tools/tempestad
"""
CHECK = f"""
fail() {{ echo "$*" >&2; exit 1; }}
for program in {PROGRAMS}; do
    command -v $program >/dev/null || fail "no $program: apt-get install {PACKAGES}"
done
[ ! -e /sys/module/tempesta ] || fail "the module is loaded there already"
[ ! -e {WORK} ] || fail "{WORK} exists: is another run under way?"
[ -z "$(ss -Hltn 'sport = :80 or sport = :443')" ] || fail "port 80 or 443 is in use"
"""
CHECK_BUILD = """
command -v make >/dev/null && command -v gcc >/dev/null &&
    [ -e "/lib/modules/$(uname -r)/build/Makefile" ] &&
    [ -e /usr/include/openssl/ssl.h ] ||
    fail "to build: apt-get install make gcc libssl-dev linux-headers-$(uname -r)"
"""
CLEAN = f"""
[ ! -s {WORK}/peer/group ] || kill -KILL "-$(cat {WORK}/peer/group)" || true
[ ! -e /sys/module/tempesta ] || rmmod tempesta
umount -l {WORK}; rmdir {WORK}
"""
NOTICE = """\
On {host} (Linux {kernel}, {cpus} CPUs), as root, this will:
  - mount a tmpfs at {work}, and {how} tempesta.ko and tempestad there;
  - LOAD tempesta.ko INTO ITS KERNEL, many times. A bug could crash the machine,
    and the kernel stays marked as tainted until it reboots;
  - load the kernel's own tls and aesni_intel modules, and leave them loaded;
  - run the module, nginx, HAProxy, h2o and Varnish in turn, on ports 80 and 443
    of all its addresses, and send {address} all the load that it takes.
It installs no package, and afterwards unloads tempesta.ko and removes the tmpfs.
This machine runs the origin, on ports 9000 and 9001 of {here}."""


def is_local(address: str) -> bool:
    """Connecting a datagram socket picks a route, and sends nothing."""
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        sock.connect((address, 9))
        source: str = sock.getsockname()[0]
    return source == address or source.startswith("127.")


def output_of(*command: str, data: bytes = b"") -> str:
    result = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=False)
    if result.returncode:
        raise BenchError(f"{command[0]} ended with status {result.returncode}")
    return result.stdout.decode()


class Host:
    """Making one only reads from the machine."""

    def __init__(self, ssh: list[str], name: str) -> None:
        self.ssh = [*ssh, "-4T", "--", name]
        lines = output_of(*ssh, "-GT", "--", name).splitlines()
        hostname = next(x.split()[1] for x in lines if x.startswith("hostname "))
        self.address = socket.gethostbyname(hostname)
        if is_local(self.address):
            raise BenchError(f"{name} is this machine; name another")
        facts = f"cat {BOOT_ID}; id -u; nproc; uname -r; echo $SSH_CONNECTION"
        words = output_of(*self.ssh, facts).split()[-8:]
        boot, user, self.cpus, self.kernel, self.here, _, there, _ = words
        # A container has addresses of its own, but not a kernel.
        if boot == BOOT_ID.read_text().strip():
            raise BenchError(f"{name} runs on this machine's kernel; name another")
        if there != self.address or not is_local(self.here):
            raise BenchError(f"{name} must be reached directly, with no NAT or jump")
        self.prefix = shlex.join(
            [
                *([] if user == "0" else ["sudo", "-n"]),
                *("env", f"PATH={PATH}", f"MODULE={WORK}/build/tempesta.ko"),
                *("setsid", "-w", "sh", "-ec"),
            ]
        )

    def run(self, script: str, data: bytes = b"") -> None:
        output_of(*self.ssh, f"{self.prefix} {shlex.quote(script)}", data=data)

    def write_configurations(self, folder: Path) -> None:
        """The module uses every CPU, so each peer gets a worker for each."""
        changes = {
            HOST_ADDRESS: self.here,
            "/run/": f"{WORK}/",
            "worker_processes 1;": f"worker_processes {self.cpus};",
            "backlog=4096;": "backlog=4096 reuseport;",
            "nbthread 1": f"nbthread {self.cpus}",
            "num-threads: 1": f"num-threads: {self.cpus}",
        }
        for source in filter(Path.is_file, CONF.rglob("*")):
            text = source.read_text()
            for old, new in changes.items():
                text = text.replace(old, new)
            copy = folder / source.relative_to(CONF)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(text)

    @contextmanager
    def prepared(self, scratch: Path, prebuilt: Path | None) -> Iterator[None]:
        self.write_configurations(scratch / "conf")
        with tarfile.open(scratch / "tar", "w:gz", dereference=True) as tar:
            tar.add(scratch / "conf", "conf")
            if prebuilt:
                for name in BUILT:
                    tar.add(prebuilt / name, f"build/{name}")
            else:
                for name in SOURCES:
                    tar.add(ROOT / name, name, filter=sources_only)
        # /run itself is usually small, and mounted noexec.
        self.run(f"mkdir {WORK}; mount -t tmpfs -o mode=755 tmpfs {WORK}")
        try:
            self.run(f"tar -xzmo -C {WORK}", (scratch / "tar").read_bytes())
            if not prebuilt:
                self.run(BUILD)
            yield
        finally:
            self.run(CLEAN)


def sources_only(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if member.name.endswith((".o", ".cmd")) else member


def measure(args: argparse.Namespace, options: list[str], scratch: Path) -> int:
    shared = [f"-oControlPath={scratch}/ssh", "-oControlMaster=auto"]
    host = Host([*shlex.split(args.ssh), *shared, "-oControlPersist=30"], args.host)
    remote = {
        "ssh": shlex.join(host.ssh),
        "prefix": host.prefix,
        "address": host.address,
        "here": host.here,
        "work": WORK,
        "conf": str(scratch / "conf"),
        "setting": f"Linux {host.kernel} on {args.host}, with {host.cpus} CPUs.",
    }
    command = [sys.executable, str(HERE / "run.py"), *options]
    environment = os.environ | {"BENCH_REMOTE": json.dumps(remote)}
    if status := subprocess.call([*command, "--list"], env=environment):
        return status
    host.run(CHECK if args.prebuilt else CHECK + CHECK_BUILD)
    how = "copy" if args.prebuilt else "build"
    print(NOTICE.format(**vars(host), host=args.host, work=WORK, how=how), flush=True)
    if not args.yes and not (sys.stdin.isatty() and input("Type yes: ") == "yes"):
        raise BenchError("nothing was changed; --yes agrees without being asked")
    with host.prepared(scratch, args.prebuilt):
        return subprocess.call(command, env=environment)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("host", metavar="USER@MACHINE", help="root, or a user with sudo -n")
    add("--ssh", default="ssh", metavar="COMMAND", help="ssh, with its options")
    add("--yes", action="store_true", help="do not ask before starting")
    add(
        "--prebuilt",
        type=Path,
        metavar="FOLDER",
        help="has tempesta.ko and tempestad for that machine, so it builds nothing",
    )
    args, options = parser.parse_known_args()
    try:
        with TemporaryDirectory() as scratch:
            return measure(args, options, Path(scratch))
    except (BenchError, OSError) as error:
        sys.exit(f"bench-host: {error}")


if __name__ == "__main__":
    sys.exit(main())
