"""Results, and the tables made of them."""

from dataclasses import dataclass, field
from statistics import median

import svg
from measure import Run

TITLES = {
    "instructions": "Guest instructions a request (lower is better)",
    "rate": "Requests a second (higher is better)",
    "latency": "99th-percentile microseconds at half of nginx's rate (lower is better)",
}
COLUMNS = ("module", "floor", "nginx", "haproxy", "h2o", "varnish")
LEGEND = (
    "Each figure is a median; ± is half the range of its runs, "
    "and x its ratio to the module's."
)


@dataclass
class Result:
    metric: str
    case: str
    server: str
    runs: list[Run] = field(default_factory=list)
    median: float | None = None
    ratio_to_module: float | None = None
    error: str | None = None
    parser_share: float | None = None

    @property
    def is_peer(self) -> bool:
        return not self.server.startswith(("module", "floor"))

    @property
    def fell_behind(self) -> bool:
        """h2load waits for a response, so a server that lags is asked for less."""
        paces = [run.pace for run in self.runs if run.pace]
        return bool(paces) and median(paces) < 0.9

    def cell(self) -> str:
        if self.median is None:
            return "failed"
        text = f"{self.median:,.0f}" if self.median >= 10 else f"{self.median:.2g}"
        if len(self.runs) > 1:
            values = [run.value for run in self.runs]
            text += f" ±{(max(values) - min(values)) / 2 / self.median:.1%}"
        if self.ratio_to_module and self.server != "module":
            style = ".2f" if self.ratio_to_module >= 0.1 else ".2g"
            text += f" ({self.ratio_to_module:{style}}x)"
        if self.parser_share is not None:
            text += f", parser {self.parser_share:.1%}"
        return text + (", fell behind" if self.fell_behind else "")

    def record(self, runs: list[Run]) -> None:
        self.runs = runs
        self.median = median(run.value for run in runs)


def add_ratios(results: list[Result]) -> None:
    module = {(r.metric, r.case): r.median for r in results if r.server == "module"}
    for result in results:
        if result.median and (base := module.get((result.metric, result.case))):
            result.ratio_to_module = result.median / base


def table(results: list[Result]) -> str:
    cells = {(result.case, result.server): result.cell() for result in results}
    servers = [name for name in COLUMNS if any(r.server == name for r in results)]
    rows = [["Case", *servers]] + [
        [case, *(cells.get((case, server), "") for server in servers)]
        for case in dict.fromkeys(case for case, _ in cells)
    ]
    return grid(rows)


def grid(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def markdown(results: list[Result], targets: list[list[str]], setting: str) -> str:
    parts = []
    for metric, title in TITLES.items():
        if chosen := [result for result in results if result.metric == metric]:
            variants = [r for r in chosen if r.server not in COLUMNS]
            parts += [f"### {title}"]
            if main := [r for r in chosen if r.server in COLUMNS]:
                parts += [table(main)]
            if variants:
                rows = [[r.case, r.server, r.cell()] for r in variants]
                parts += [grid([["Case", "Variant", "Figure"], *rows])]
    if targets:
        heading = ["Case", "Metric", "The module's target", "Measured", "Holds"]
        parts += ["### Targets", grid([heading, *targets])]
    return "\n\n".join([*parts, f"{setting}\n{LEGEND}\n"])


def chart(results: list[Result], cases: list[str]) -> str:
    groups: dict[str, dict[str, float]] = {}
    for result in sorted(results, key=lambda result: result.median or 0):
        shown = result.is_peer or result.server in COLUMNS
        if result.metric == "instructions" and result.median and shown:
            groups.setdefault(result.case, {})[result.server] = result.median
    return svg.bar_chart(
        "Thousands of instructions a request in an emulated guest. "
        "Lower is better; each case has its own scale.",
        {case: groups[case] for case in cases if case in groups},
    )
