"""The module behind a large filter, of which browser.http meets only the last rule."""

from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import IPv4Address

from guest import CONF, HERE, ROOT, BenchError, quote, shell
from servers import Module

RULES = 10_000
BLOCKED = 100_000
FOLDER = ROOT / "build" / "bench"
FIELDS = {"uri": "uri", "user-agent": "hdr User-Agent"}
SHAPES = (
    'host == "shop{n}.example"',
    'uri == "/catalog/archive{n}/*"',
    'host == "*.tenant{n}.example"',
    'uri == "/catalog/shoes/retired-{n}"',
    'uri == "*.ext{n}"',
)


def conditions() -> list[str]:
    """The regular expressions are spread evenly among the other rules."""
    found = [SHAPES[n % len(SHAPES)].format(n=n) for n in range(RULES)]
    lines = (HERE / "regexes.txt").read_text().splitlines()
    for number, line in enumerate(lines):
        field, pattern = line.split(" ", 1)
        pattern = pattern.replace('"', r"\"")
        found.insert(number * RULES // len(lines), f'{FIELDS[field]} ~ "{pattern}"')
    return found


class FilteredModule(Module):
    """`action` is that of the last rule."""

    guest_only = True

    def __init__(self, action: str, name: str) -> None:
        super().__init__("hit", name)
        self.action = action

    def files(self) -> list[str]:
        path = FOLDER / f"filter-{self.action}.conf"
        rules = "".join(f"\t{condition} -> block;\n" for condition in conditions())
        path.write_text(
            f"!include {CONF}/module/hit.conf\n"
            "vhost shop { proxy_pass default; }\n"
            f'http_chain {{\n{rules}\thost == "shop.example" -> {self.action};\n}}\n'
        )
        return [quote(path)]

    @contextmanager
    def running(self) -> Iterator[None]:
        # No packet is ever sent to or from these.
        first = IPv4Address("198.18.0.0")
        path = FOLDER / "blocked.txt"
        path.write_text("".join(f"add {first + n}\n" for n in range(BLOCKED)))
        with super().running():
            shell(f"cat {quote(path)} >/proc/tempesta/blocked")
            if int(shell("wc -l </proc/tempesta/blocked")) != BLOCKED:
                raise BenchError("not every address is blocked")
            yield
