"""The manual's pages, taken apart. The end-to-end tests read their sites here too."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]

_FENCED = re.compile(r"^( *)(```+|~~~+)(.*)\n((?:.*\n)*?) *\2$", re.MULTILINE)


class Block(NamedTuple):
    place: str
    language: str
    text: str


class Page:
    def __init__(self, path):
        self.path = ROOT / path
        self.name = str(path)
        text = self.path.read_text()
        self.prose = _FENCED.sub("", text)
        self.blocks = []
        for found in _FENCED.finditer(text):
            line = text.count("\n", 0, found.start()) + 1
            body = textwrap.dedent(found[4])
            self.blocks.append(Block(f"{path}:{line}", found[3], body))

    def examples(self, language):
        return [block.text for block in self.blocks if block.language == language]

    def inline_code(self):
        return re.findall(r"`([^`]+)`", self.prose)

    def links(self):
        text = re.sub(r"`[^`]+`", "", self.prose)
        return re.findall(r"\]\(([^)\s]+)\)", text)

    def anchors(self):
        """As GitHub makes them."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def every_page():
    paths = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    return [Page(path.relative_to(ROOT)) for path in sorted(paths)]


def side(diff, sign):
    """The old ("-") or the new ("+") text of a diff."""
    lines = diff.splitlines()
    return "".join(f"{line[1:]}\n" for line in lines if line[:1] in (sign, " ", ""))
