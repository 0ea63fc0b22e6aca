#!/usr/bin/env python3
"""Print real text in bulk, one value a line in the corpus's format.

It comes from installed documentation and from the requests in the HPACK stories.
Files are chosen by name, and nothing by content. A hash of its path puts each file
in one half; a value that occurs in both belongs to the tuning half.
"""

import argparse
import gzip
import hashlib
import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from corpus import PARTS, ROOT, to_line

FIELDS = {
    "hpack.target": ":path",
    "hpack.cookie": "cookie",
    "hpack.referer": "referer",
    "hpack.user-agent": "user-agent",
}
KINDS = ("lines", "paragraphs", *FIELDS)
STORIES = Path(os.environ.get("HPACK_STORIES") or ROOT.parent / "shared/hpack")

# Documents, as opposed to the programs, web pages and data that lie among them.
DOCUMENT = re.compile(
    r"(?!Makefile|Kconfig)[^.]+|.*\.(txt|md|rst)"
    r"|(changelog|readme|news|licen[cs]e|copying|todo|l?gpl|apache|mpl|gfdl)"
    r"(?!.*\.html?$).*",
    re.IGNORECASE,
)
# Longer values are cut, so that none meets a limit on the size of a body.
LONGEST = 16384


def half_of(path: Path, root: Path) -> str:
    return PARTS[hashlib.sha256(bytes(path.relative_to(root))).digest()[0] % 2]


def roots() -> list[Path]:
    cache = subprocess.check_output([ROOT / "scripts/cache", "root"], text=True)
    kernels = sorted(Path(cache.strip()).glob("linux-*/Documentation"))
    return [Path("/usr/share/doc"), Path("/usr/share/common-licenses"), *kernels[-1:]]


def documents() -> Iterator[tuple[str, str]]:
    """The half and the text of each."""
    for root in roots():
        for path in sorted(root.rglob("*")):
            name = path.name.removesuffix(".gz")
            if path.is_symlink() or not path.is_file() or not DOCUMENT.fullmatch(name):
                continue
            data = path.read_bytes()
            try:
                text = (data if name == path.name else gzip.decompress(data)).decode()
            except (UnicodeDecodeError, gzip.BadGzipFile):
                continue
            yield half_of(path, root), text


def pieces(text: str, kind: str) -> Iterator[str]:
    if kind == "lines":
        return (line.strip() for line in text.split("\n"))
    paragraphs = (paragraph.strip() for paragraph in re.split(r"\n\s*\n", text))
    # One of a single line is among the lines already.
    return (paragraph for paragraph in paragraphs if "\n" in paragraph)


def found(kind: str, stories: Path) -> Iterator[tuple[str, str]]:
    if kind not in FIELDS:
        for half, text in documents():
            yield from ((half, piece[:LONGEST]) for piece in pieces(text, kind))
        return
    for path in sorted(stories.glob("story_*.json")):
        half = half_of(path, stories)
        for block in json.loads(path.read_bytes())["cases"]:
            yield from ((half, one.get(FIELDS[kind], "")) for one in block["headers"])


def values(part: str, kind: str, stories: Path = STORIES) -> list[str]:
    halves: dict[str, str] = {}
    for half, value in found(kind, stories):
        if value and halves.get(value) != "tuning":
            halves[value] = half
    return [value for value, half in halves.items() if half == part]


def add_stories_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stories",
        type=Path,
        default=STORIES,
        metavar="FOLDER",
        help="of http2jp/hpack-test-case; default: $HPACK_STORIES or ../shared/hpack",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("kind", choices=KINDS)
    add_stories_option(parser)
    args = parser.parse_args()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for value in values(args.part, args.kind, args.stories):
        sys.stdout.buffer.write(to_line(value).encode() + b"\n")


if __name__ == "__main__":
    main()
