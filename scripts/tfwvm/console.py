# SPDX-License-Identifier: GPL-2.0
"""Judge a guest's console log. Tests may clear dmesg, but not this."""

import re

_TIMESTAMP = re.compile(r"^\[ *\d+\.\d+\] ")
_REPORT = re.compile(
    "|".join(
        (
            r"\[ cut here \]",
            r"\bWARNING: ",  # Lockdep's reports too.
            r"\bBUG\b",  # KASAN's, SLUB's and the soft lockup detector's too.
            r"\bOops\b",
            r"\bUBSAN: ",
            r"\bODEBUG: ",
            r"Kernel panic",
            r"general protection fault",
            r"Objects remaining|Slab cache still has objects",
            r"INFO: (task .* blocked|rcu_\w+ .*stall|trying to register non-static)",
            r"list_(add|del) corruption",
            r"refcount_t: ",
            r"page allocation failure|invoked oom-killer",
            r"unregister_netdevice: waiting",
            r"softirq: huh, entered",
            r"hw csum failure",
            r"kmemleak: .*(suspected memory leaks|detector disabled)",
        )
    )
)


def first_report(lines: list[str]) -> int | None:
    """Return the index of the line on which the kernel first complains."""
    for index, line in enumerate(lines):
        message = _TIMESTAMP.sub("", line)
        # The module's own lines may quote anything that a client sent.
        if not message.startswith("[tempesta] ") and _REPORT.search(message):
            return index
    return None
