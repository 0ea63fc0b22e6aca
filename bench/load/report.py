"""Results, and the tables made of them."""

from dataclasses import dataclass, field
from statistics import median

from measure import Run

TITLES = {
    "instructions": "Guest instructions a request (lower is better)",
    "rate": "Requests a second (higher is better)",
}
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
        return text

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
    servers = list(dict.fromkeys(server for _, server in cells))
    rows = [["Case", *servers]] + [
        [case, *(cells.get((case, server), "") for server in servers)]
        for case in dict.fromkeys(case for case, _ in cells)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def markdown(results: list[Result], setting: str) -> str:
    parts = []
    for metric, title in TITLES.items():
        if chosen := [result for result in results if result.metric == metric]:
            parts += [f"### {title}", table(chosen)]
    return "\n\n".join([*parts, f"{setting}\n{LEGEND}\n"])
