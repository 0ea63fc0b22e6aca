"""Measure the module beside its peers and the floor, in a one-CPU guest.

Boots a guest for each metric, and runs itself again beside that guest.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import NamedTemporaryFile

import origin
import report
import symbols
from cases import CASES, Case
from guest import ROOT, BenchError, deliver_packets_at_once
from measure import Bench
from report import Result
from servers import Module, Server

OUTPUT = ROOT / "build" / "bench"

Plan = list[tuple[Case, Server]]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--case", action="append", metavar="GLOB", help="may be repeated")
    add("--server", action="append", metavar="GLOB", help="may be repeated")
    add("--metric", choices=report.TITLES, help="default: both")
    add("--runs", type=positive, default=3, metavar="N", help="default: 3")
    add("--kernel", choices=("6.1", "6.12"), default="6.12")
    add(
        "--profile",
        type=positive,
        nargs="?",
        const=40,
        metavar="N",
        help="count instructions, and show the top N symbols (default: 40)",
    )
    add(
        "--steady",
        action="store_true",
        help="an interrupt for each packet: higher counts, which repeat better",
    )
    add("--list", action="store_true", help="show the cases and their servers")
    add("--results", type=Path, help=argparse.SUPPRESS)
    return parser


def make_plan(parser: argparse.ArgumentParser, args: argparse.Namespace) -> Plan:
    def choose(what: str, names: set[str], patterns: list[str] | None) -> set[str]:
        chosen: set[str] = set()
        for pattern in patterns or ["*"]:
            if not (found := {name for name in names if fnmatchcase(name, pattern)}):
                parser.error(f"no {what} {pattern}: try {', '.join(sorted(names))}")
            chosen |= found
        return chosen

    cases = choose("case", {case.name for case in CASES}, args.case)
    plan = [(c, server) for c in CASES if c.name in cases for server in c.servers]
    servers = choose("server", {server.name for _, server in plan}, args.server)
    return [(case, server) for case, server in plan if server.name in servers]


def show_profile(bench: Bench, result: Result, top: int) -> None:
    stem = f"profile-{result.case}-{result.server}"
    samples = symbols.sample(
        lambda: bench.send(3 * bench.case.count), OUTPUT / f"{stem}.data"
    )
    instructions = result.median or 0
    whole = symbols.describe(samples, instructions, len(samples))
    (OUTPUT / f"{stem}.txt").write_text(whole + "\n")
    print(f"\n{result.case}, {result.server}")
    print(symbols.describe(samples, instructions, top), end="\n\n", flush=True)


def measure_here(plan: Plan, args: argparse.Namespace) -> list[Result]:
    results = []
    if args.steady:
        deliver_packets_at_once()
    with origin.serve({case.client.length for case in CASES}) as upstream:
        for case, server in plan:
            result = Result(args.metric, case.name, server.name)
            bench = Bench(case.sized_for(server), upstream)
            metric = bench.rate if args.metric == "rate" else bench.instructions
            try:
                with server.running(), case.client.connected():
                    bench.warm_up()
                    result.record(metric(args.runs))
                    if args.profile:
                        show_profile(bench, result, args.profile)
            except BenchError as error:
                result.error = str(error)
            outcome = result.error or result.cell()
            print(f"{args.metric}, {case.name}, {server.name}:", outcome, flush=True)
            results.append(result)
    return results


def measure_in_guest(plan: Plan, metric: str, kernel: str) -> list[Result]:
    environment = dict(os.environ)
    if not any(isinstance(server, Module) for _, server in plan):
        environment["VM_NO_MODULE"] = "1"
    with NamedTemporaryFile() as results:
        command = [str(ROOT / "scripts/vm"), "run", f"--kernel={kernel}", "--cpus=1"]
        command += ["--icount"] if metric == "instructions" else []
        command += ["--", sys.executable, __file__, *sys.argv[1:]]
        command += [f"--metric={metric}", f"--results={results.name}"]
        if status := subprocess.call(command, env=environment):
            sys.exit(status)
        return list(pickle.load(results))


def main() -> int:
    parser = make_parser()
    args = parser.parse_args()
    plan = make_plan(parser, args)
    if args.list:
        for case in dict.fromkeys(case for case, _ in plan):
            print(f"{case.name}:", *(s.name for c, s in plan if c is case))
        return 0
    if args.results:
        args.results.write_bytes(pickle.dumps(measure_here(plan, args)))
        return 0
    if args.profile or args.steady:
        if args.metric == "rate":
            parser.error("--profile and --steady go with --metric instructions")
        args.metric = "instructions"

    if status := subprocess.call([ROOT / "scripts/deps", "bench", "waf"]):
        return status
    OUTPUT.mkdir(parents=True, exist_ok=True)
    results = []
    for metric in [args.metric] if args.metric else report.TITLES:
        results += measure_in_guest(plan, metric, args.kernel)
    report.add_ratios(results)

    setting = (
        f"Linux {args.kernel} in a QEMU guest with one CPU. The host had "
        f"{os.cpu_count()} CPUs and a load average of {os.getloadavg()[1]:.1f}."
    )
    if args.steady:
        setting += " Packets were delivered one by one (--steady)."
    text = report.markdown(results, setting)
    (OUTPUT / "load.md").write_text(text)
    data = {"setting": setting, "results": [asdict(result) for result in results]}
    (OUTPUT / "load.json").write_text(json.dumps(data, indent=2) + "\n")
    print("\n" + text, end="")
    return int(any(result.error for result in results))


if __name__ == "__main__":
    sys.exit(main())
