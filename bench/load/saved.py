"""Results as a JSON file, from which the tables and the chart can be written again."""

import json
from dataclasses import asdict
from pathlib import Path

from guest import BenchError
from measure import Run
from report import Result


def write(path: Path, results: list[Result], setting: str) -> None:
    data = {"setting": setting, "results": [asdict(result) for result in results]}
    path.write_text(json.dumps(data, indent=2) + "\n")


def read(paths: list[Path]) -> tuple[list[Result], str]:
    """Return the results and their setting. A later file's replace an earlier's."""
    results: dict[tuple[str, str, str], Result] = {}
    settings = []
    for path in paths:
        try:
            data = json.loads(path.read_text())
            settings.append(data["setting"])
            for fields in data["results"]:
                runs = [Run(**run) for run in fields["runs"]]
                result = Result(**fields | {"runs": runs, "ratio_to_module": None})
                results[result.metric, result.case, result.server] = result
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise BenchError(f"no results in {path}: {error}") from error
    if len(paths) > 1:
        settings.insert(0, f"Joined from {len(paths)} separate runs.")
    return list(results.values()), " ".join(dict.fromkeys(settings))
