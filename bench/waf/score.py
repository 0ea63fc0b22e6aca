"""The tables made of each server's verdicts."""

from corpus import to_line
from sender import Verdict
from wire import Request

TITLES = {
    "attack": "Injections caught",
    "ordinary": "False alarms on hard ordinary values",
    "bulk": "False alarms on bulk text",
}
DECIMALS = {"attack": 1, "ordinary": 2, "bulk": 3}

Verdicts = dict[str, list[Verdict]]


def cell(verdicts: list[Verdict], decimals: int) -> str:
    refusals = [status for status in verdicts if status]
    others = sum(status != 403 for status in refusals)
    note = f"; {others:,} not by 403" if others else ""
    return f"{len(refusals) / len(verdicts):.{decimals}%} ({len(refusals):,}{note})"


def table(label: str, requests: list[Request], verdicts: Verdicts) -> str:
    kinds: dict[str, list[int]] = {}
    for index, request in enumerate(requests):
        if request.case.label == label:
            kinds.setdefault(request.case.kind, []).append(index)
    kinds["**All**"] = [index for indices in kinds.values() for index in indices]
    rows = [["Class" if label == "attack" else "Kind", "Cases", *verdicts]]
    for kind, indices in kinds.items():
        columns = ([given[index] for index in indices] for given in verdicts.values())
        cells = (cell(column, DECIMALS[label]) for column in columns)
        rows.append([kind, f"{len(indices):,}", *cells])
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def markdown(requests: list[Request], verdicts: Verdicts) -> str:
    labels = {request.case.label for request in requests}
    return "\n\n".join(
        f"### {title}\n\n{table(label, requests, verdicts)}"
        for label, title in TITLES.items()
        if label in labels
    )


def misjudged(requests: list[Request], verdicts: Verdicts) -> list[str]:
    return [
        f"{server}\t{status or 'passed'}\t{request.case.label}/{request.case.kind}"
        f"\t{request.place}\t{to_line(request.case.value)}"
        for server, given in verdicts.items()
        for request, status in zip(requests, given, strict=True)
        if bool(status) != (request.case.label == "attack")
    ]
