#!/usr/bin/env python3
"""Count what the dearest known inputs cost inspection, natively, under callgrind.

They were found by climbing towards more instructions from random mixes of tokens.
A form's value is a start, a unit repeated, and an end.
"""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus import ROOT

JUDGE = ROOT / "build/waf/judge"
SIZES = (64, 1 << 10, 16 << 10, 128 << 10, 2 << 20)
VALUES = {
    "every detector, twice": (b"'?${\xc0@\r%41 ", b"%<data:/*%", b'%`{./"\x8a,*/\n?'),
    "template and shell": (b"%2b[a\\;ls.'a :", b"{\n$=", b'\\u\\"*/a${{&id'),
    "variables": (b"[{{\n%26", b"$$", b"|*id\"/*\r./*to:%2b'"),
    "arguments": (b'\xc0"\n{cat>{{}', b"}\x8a{", b"}"),
    "SQL in four ways": (b"1--x'--x\"--x`#\n+", b"at+", b"1"),
    "escapes": (b"!@'${!:", b"%25", b"='%2b"),
}
# These are repeated whole, as many short values.
SHORT_VALUES = {
    "short values": b"\x8a'\n/*..\n\\u%2b\n./config&",
    "quotes and comments": b"'--\"--`#&",
    "one mark each": b"a/b&",
}


def bodies(size: int) -> dict[str, bytes]:
    made = {}
    for name, (start, unit, end) in VALUES.items():
        value = start + unit * max(1, (size - len(start + end)) // len(unit)) + end
        made[name] = value.replace(b"&", b"%26")
    for name, unit in SHORT_VALUES.items():
        made[name] = unit * (size // len(unit))
    return made


def instructions(body: bytes, folder: Path) -> int:
    """The corpus's format has pictures for the line ends."""
    case, counts = folder / "case.form.txt", folder / "counts"
    case.write_bytes(body.replace(b"\n", "␊".encode()).replace(b"\r", "␍".encode()))
    command = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={counts}"]
    command += ["--toggle-collect=tfw_waf_scan_run", str(JUDGE), "--quiet", str(case)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return int(re.findall(r"^(?:summary|totals): (\d+)", counts.read_text(), re.M)[0])


def main() -> None:
    rows: dict[str, list[str]] = {}
    with TemporaryDirectory() as folder:
        fixed = instructions(b"a", Path(folder))
        for size in SIZES:
            for name, body in bodies(size).items():
                cost = (instructions(body, Path(folder)) - fixed) / len(body)
                rows.setdefault(name, []).append(f"{cost:.0f}")
    print("| Instructions a byte |", " | ".join(f"{n:,} B" for n in SIZES), "|")
    print("|---" * (len(SIZES) + 1) + "|")
    for name, cells in rows.items():
        print(f"| {name} |", " | ".join(cells), "|")
    print(f"\nThat is beside {fixed:,} for the head of the request.\n")


if __name__ == "__main__":
    main()
