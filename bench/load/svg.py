"""The two drawings. Each paints its own background, so it reads on any page."""

from collections import Counter
from collections.abc import Iterator, Mapping
from html import escape

WIDTH = 900
MARGIN = 12
ROW = 16
CHARACTER = 6.7
INK = "#1f2328"


def text(x: float, y: float, words: str, extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 11}" {extra}>{escape(words)}</text>'


def bar(x: float, y: float, width: float, colour: str, tip: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{ROW - 2}" '
        f'fill="{colour}"><title>{escape(tip)}</title></rect>'
    )


def page(title: str, parts: list[str], height: int, width: int = WIDTH) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" '
            f'height="{height}" viewBox="0 0 {width} {height}" '
            f'font-family="monospace" font-size="11" fill="{INK}">',
            f"<title>{escape(title)}</title>",
            '<rect width="100%" height="100%" rx="6" fill="#f6f8fa"/>',
            text(MARGIN, MARGIN, title, 'font-weight="bold"'),
            *parts,
            "</svg>\n",
        ]
    )


def bar_chart(title: str, groups: Mapping[str, Mapping[str, float]]) -> str:
    """Groups of bars in two columns, each group to a scale of its own."""
    colours = {"module": "#0969da", "floor": "#9cc7f5"}
    parts = []
    bottoms = [MARGIN + 2 * ROW] * 2
    for group, values in groups.items():
        column = bottoms.index(min(bottoms))
        x, y = MARGIN + column * WIDTH // 2, bottoms[column]
        parts.append(text(x, y, group, 'font-weight="bold"'))
        for name, value in values.items():
            y += ROW
            length = 270 * value / max(values.values())
            label = f"{value / 1000:,.1f}"
            parts += [
                text(x, y, name),
                bar(x + 90, y, length, colours.get(name, "#8c959f"), label),
                text(x + 95 + length, y, label),
            ]
        bottoms[column] = y + 2 * ROW
    return page(title, parts, max(bottoms))


Stack = tuple[tuple[str, str], ...]


def frames(
    stacks: Counter[Stack], start: int = 0, depth: int = 0
) -> Iterator[tuple[tuple[str, str], int, int, int]]:
    """Each merged frame, with its first sample, its samples and its depth."""
    callees: dict[tuple[str, str], Counter[Stack]] = {}
    for stack, count in stacks.items():
        if stack:
            callees.setdefault(stack[0], Counter())[stack[1:]] += count
    for frame, above in sorted(callees.items()):
        yield frame, start, above.total(), depth
        yield from frames(above, start, depth + 1)
        start += above.total()


def flame_graph(title: str, stacks: Counter[Stack]) -> str:
    """Stacks are of (symbol, object), outermost first."""
    colours = {"kernel": "#f5c088", "tempesta": "#9cc7f5"}
    width = 2 * WIDTH
    total = stacks.total()
    scale = (width - 2 * MARGIN) / total
    height = (max(map(len, stacks)) + 2) * ROW + 2 * MARGIN
    parts = []
    for (name, owner), start, count, depth in frames(stacks):
        x, y = MARGIN + start * scale, height - MARGIN - (depth + 1) * ROW
        tip = f"{name} [{owner}]: {count / total:.1%}"
        colour = colours.get(owner, "#b4dfb0")
        parts.append(bar(x, y, max(count * scale - 0.5, 0.1), colour, tip))
        if (room := int((count * scale - 4) / CHARACTER)) >= 3:
            parts.append(text(x + 2, y, name[:room], 'pointer-events="none"'))
    legend = "blue: the module; orange: the kernel; green: the rest"
    return page(f"{title}, {total:,} samples ({legend})", parts, height, width)
