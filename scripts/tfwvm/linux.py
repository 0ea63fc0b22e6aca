# SPDX-License-Identifier: GPL-2.0
"""The host's system calls that Python 3.11 lacks."""

import ctypes
import os
import signal
from pathlib import Path

from .wire import VmError

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
PR_SET_PDEATHSIG = 1
PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE = 47, 2
CAPABILITY_VERSION_3 = 0x20080522
CAP_NET_BIND_SERVICE, CAP_NET_ADMIN, CAP_NET_RAW, CAP_SYS_ADMIN = 10, 12, 13, 21

_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int, what: str) -> None:
    if result:
        raise VmError(f"{what}: {os.strerror(ctypes.get_errno())}")


def _bequeath(*capabilities: int) -> None:
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
    sets = (ctypes.c_uint32 * 6)()  # Effective, permitted, inheritable; twice.
    _check(_libc.capget(header, sets), "capget")
    sets[2] = sum(1 << capability for capability in capabilities)
    _check(_libc.capset(header, sets), "capset")
    for capability in capabilities:
        args = map(ctypes.c_ulong, (PR_CAP_AMBIENT_RAISE, capability, 0, 0))
        _check(_libc.prctl(PR_CAP_AMBIENT, *args), "prctl")


def enter_private_network() -> None:
    """Move this process, which must have no threads yet, to a new network."""
    if not _libc.unshare(CLONE_NEWNET):
        return
    # The user stays who they are: nginx, as root, would want a second user.
    uid, gid = os.geteuid(), os.getegid()
    _check(_libc.unshare(CLONE_NEWUSER | CLONE_NEWNET), "making a user namespace")
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
    Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    _bequeath(CAP_NET_BIND_SERVICE, CAP_NET_ADMIN, CAP_NET_RAW, CAP_SYS_ADMIN)


def die_with_parent() -> None:
    _libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
