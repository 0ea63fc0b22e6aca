"""The ratios that the module aims at, and whether a run's results reach them."""

from dataclasses import dataclass
from operator import ge, le, lt

from report import Result

RELATIONS = {"at most": le, "under": lt, "at least": ge}
BEST = "the best peer"


@dataclass(frozen=True)
class Target:
    case: str
    relation: str
    limit: float
    # A server in the same case, BEST, or another case for the module itself.
    base: str
    metric: str = "instructions"

    def is_base(self, result: Result) -> bool:
        if result.case != self.case:
            return result.case == self.base and result.server == "module"
        return result.is_peer if self.base == BEST else result.server == self.base

    def row(
        self, results: list[Result], planned: set[tuple[str, str, str]]
    ) -> list[str]:
        """`planned` has the metric, case and server of all in a whole run."""
        wanted = [Result(*key) for key in planned if key[0] == self.metric]
        keys = [(self.case, "module")]
        keys += [(r.case, r.server) for r in wanted if self.is_base(r)]
        found = {(r.case, r.server): r for r in results if r.metric == self.metric}
        aim = [
            self.case,
            self.metric,
            f"{self.relation} {self.limit:.2g} of {self.base}",
        ]
        if not all(key in found and found[key].median for key in keys):
            return [*aim, "", "not measured"]
        module, *bases = (found[key] for key in keys)
        base = min(bases, key=lambda result: result.median or 0)
        ratio = (module.median or 0) / (base.median or 1)
        holds = RELATIONS[self.relation](ratio, self.limit) and not module.fell_behind
        whose = f" of {base.server}" if self.base == BEST else ""
        return [*aim, f"{ratio:.3f}{whose}", "yes" if holds else "no"]


TARGETS = (
    Target("hit-bare", "at most", 1.2, "floor"),
    Target("hit-bare", "at least", 3, "nginx", "rate"),
    Target("hit-bare", "at least", 1.5, "h2o", "rate"),
    Target("hit-browser", "at most", 1 / 3, "nginx"),
    Target("hit-long", "at most", 1 / 3, "nginx"),
    Target("hit-connect", "at most", 1.1, "floor"),
    Target("hit-h2", "at most", 0.5, BEST),
    Target("hit-tls", "at most", 0.75, BEST),
    Target("proxy-browser", "at most", 0.55, BEST),
    Target("proxy-1m", "at most", 0.8, BEST),
    Target("hit-10k", "under", 1.1, "hit-64"),
    Target("hit-bare", "under", 1, BEST, "latency"),
)
