"""The corpus in tests/waf/corpus/PART/{attack,ordinary}/, and its format.

A file is UTF-8 with one value a line, as the application receives it. KIND.txt
holds parameter values, and KIND.PLACE.txt things for one place of a request.
"""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "tests/waf/corpus"
PARTS = ("untuned", "tuning")
PLACES = ("target", "cookie", "user-agent", "referer", "file", "json", "xml")

CONTROLS = "\n\r\t\0"
PICTURES = "␊␍␉␀"
TO_LINE = str.maketrans(CONTROLS, PICTURES)
FROM_LINE = str.maketrans(PICTURES, CONTROLS)


@dataclass(frozen=True)
class Case:
    # "attack", "ordinary" or "bulk"
    label: str
    kind: str
    # One of PLACES, or None for a parameter's value.
    place: str | None
    value: str


def to_line(value: str) -> str:
    return value.translate(TO_LINE)


def kind_and_place(stem: str) -> tuple[str, str | None]:
    kind, _, place = stem.partition(".")
    if place and place not in PLACES:
        raise ValueError(f"{stem}: the places are {', '.join(PLACES)}")
    return kind, place or None


def read_file(path: Path) -> list[Case]:
    kind, place = kind_and_place(path.stem)
    # Not splitlines(): a value may hold a form feed or a Unicode line separator.
    lines = path.read_bytes().decode().split("\n")
    return [
        Case(path.parent.name, kind, place, line.translate(FROM_LINE))
        for line in lines
        if line
    ]


def read(part: str) -> list[Case]:
    return [
        case
        for label in ("attack", "ordinary")
        for path in sorted((FOLDER / part / label).glob("*.txt"))
        for case in read_file(path)
    ]
