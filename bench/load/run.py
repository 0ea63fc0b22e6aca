"""Measure the module beside its peers and the floor, in a one-CPU guest.

Boots a guest to count instructions and another for rate and latency, and runs
itself again beside each. Under host.py it measures that machine instead.
"""

import argparse
import os
import pickle
import subprocess
import sys
import time
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import origin
import report
import saved
import svg
import symbols
from cases import CASES, LATENCY, NGINX, PARSER_SHARES, QUICK_RATES, Case
from guest import REMOTE, ROOT, BenchError, deliver_packets_at_once
from measure import Bench
from pool import Pool
from report import Result
from servers import Module, ReducedModule, Server
from targets import TARGETS

OUTPUT = ROOT / "build" / "bench"

QUICK_RUN_S = 1.5
REMOTE_RUN_S = 3


class Job(NamedTuple):
    metric: str
    case: Case
    server: Server

    @property
    def key(self) -> tuple[str, str, str]:
        return self.metric, self.case.name, self.server.name


Plan = list[Job]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--case", action="append", metavar="GLOB", help="may be repeated")
    add("--server", action="append", metavar="GLOB", help="may be repeated")
    add("--metric", choices=report.TITLES, action="append", help="default: all")
    add("--runs", type=positive, default=3, metavar="N", help="default: 3")
    add(
        "--targets",
        action="store_true",
        help="only the cases that have a target, and techniques switched off",
    )
    add(
        "--quick",
        action="store_true",
        help="one short run of a peer's instructions, and only the main rates",
    )
    add(
        "--generators",
        type=positive,
        default=1,
        metavar="N",
        help="load generators at once, when measuring a rate (default: 1)",
    )
    add("--kernel", choices=("6.1", "6.12"), default="6.12")
    add(
        "--profile",
        type=positive,
        nargs="?",
        const=40,
        metavar="N",
        help="count instructions, and show the top N symbols (default: 40)",
    )
    add("--flame", action="store_true", help="with --profile, draw a flame graph")
    add(
        "--steady",
        action="store_true",
        help="an interrupt for each packet: higher counts, which repeat better",
    )
    add("--name", help="of the files written in build/bench (default: load)")
    add(
        "--from",
        dest="saved",
        type=Path,
        action="append",
        metavar="JSON",
        help="measure nothing, and report saved results; a later file's win",
    )
    add("--list", action="store_true", help="show the cases and their servers")
    add("--counting", action="store_true", help=argparse.SUPPRESS)
    add("--results", type=Path, help=argparse.SUPPRESS)
    return parser


def whole_plan() -> Plan:
    pairs = [(case, server) for case in CASES for server in case.servers]
    plan = [Job("instructions", *pair) for pair in pairs]
    # A Pool is one Python thread, and so no measure of a server's top rate.
    plan += [Job("rate", c, s) for c, s in pairs if not isinstance(c.client, Pool)]
    plan += [Job("latency", LATENCY, server) for server in LATENCY.servers]
    if REMOTE:
        return [
            j for j in plan if j.metric != "instructions" and not j.server.guest_only
        ]
    return plan


def for_targets(plan: Plan) -> Plan:
    aimed = {(t.metric, case) for t in TARGETS for case in (t.case, t.base)}
    switched = {job.case.name for job in plan if isinstance(job.server, ReducedModule)}

    def is_wanted(job: Job) -> bool:
        metric, case, server = job.key
        counted = metric == "instructions" and case in switched
        if counted and (server == "module" or isinstance(job.server, ReducedModule)):
            return True
        plain = server == "module" or not isinstance(job.server, Module)
        return plain and (metric, case) in aimed

    return list(filter(is_wanted, plan))


def make_plan(parser: argparse.ArgumentParser, args: argparse.Namespace) -> Plan:
    def choose(what: str, names: set[str], patterns: list[str] | None) -> set[str]:
        chosen: set[str] = set()
        for pattern in patterns or ["*"]:
            if not (found := {name for name in names if fnmatchcase(name, pattern)}):
                parser.error(f"no {what} {pattern}: try {', '.join(sorted(names))}")
            chosen |= found
        return chosen

    plan = [j for j in whole_plan() if j.metric in (args.metric or report.TITLES)]
    if args.targets:
        plan = for_targets(plan)
    cases = choose("case", {job.case.name for job in plan}, args.case)
    plan = [job for job in plan if job.case.name in cases]
    servers = choose("server", {job.server.name for job in plan}, args.server)
    plan = [job for job in plan if job.server.name in servers]
    if args.quick:
        plan = [
            job
            for job in plan
            if job.metric != "rate"
            or (job.case.name in QUICK_RATES and job.server.name in report.COLUMNS)
        ]
    pacer = Job("rate", next(c for c in CASES if c.name == LATENCY.name), NGINX)
    if any(job.metric == "latency" for job in plan) and pacer not in plan:
        plan.insert(0, pacer)
    return plan


def in_running_order(plan: Plan) -> Plan:
    """Start a server once for all its counts. Timings stay beside their rivals',
    since the host's load drifts, and cases that leave TIME_WAIT sockets go last."""
    servers = [job.server for job in plan]

    def place(job: Job) -> tuple[bool, int]:
        shares = job.metric == "instructions" and not job.case.churns
        return job.case.churns, servers.index(job.server) if shares else 0

    return sorted(plan, key=place)


def profile(bench: Bench, result: Result, args: argparse.Namespace) -> None:
    def work() -> None:
        bench.send((3 if args.profile else 1) * bench.case.count)

    stem = OUTPUT / f"profile-{result.case}-{result.server}"
    samples = symbols.sample(work, stem.with_suffix(".data"))
    instructions = result.median or 0
    whole = symbols.describe(samples, instructions, len(samples))
    stem.with_suffix(".txt").write_text(whole + "\n")
    if (result.case, result.server) in PARSER_SHARES:
        result.parser_share = symbols.parser_share(samples, args.kernel)
    title = f"{result.case}, {result.server}"
    if args.profile:
        print(f"\n{title}\n{symbols.describe(samples, instructions, args.profile)}\n")
    if args.flame:
        stacks = symbols.record(work, stem.with_suffix(".stacks"), stacks=True)
        stem.with_suffix(".svg").write_text(svg.flame_graph(title, stacks))
        print(f"The flame graph is {stem}.svg")


class Session:
    """Measurements of one guest, or of the remote machine."""

    def __init__(self, args: argparse.Namespace, upstream: origin.Origin) -> None:
        self.args = args
        self.upstream = upstream
        self.results: dict[tuple[str, str, str], Result] = {}

    def measure(self, job: Job, result: Result) -> None:
        args = self.args
        generators = args.generators if job.metric == "rate" else 1
        bench = Bench(job.case.sized_for(job.server), self.upstream, generators)
        rough_rate = bench.warm_up()
        if job.metric == "latency":
            top = self.results["rate", LATENCY.name, NGINX.name].median
            if not top:
                raise BenchError("nginx's rate is not known")
            result.record(bench.latency(args.runs, top / 2))
        elif job.metric == "rate":
            if REMOTE:
                seconds, _ = bench.send(bench.count)
                bench.count = int(bench.count * max(REMOTE_RUN_S / seconds, 1))
            result.record(bench.rate(args.runs))
        else:
            runs = args.runs
            if args.quick and result.server not in ("module", "floor"):
                runs = 1
                if result.is_peer:
                    short = max(int(rough_rate * QUICK_RUN_S), bench.count // 4, 2)
                    bench.count = min(bench.count, short)
            result.record(bench.instructions(runs))
            if args.profile or (result.case, result.server) in PARSER_SHARES:
                profile(bench, result, args)

    def serve(self, server: Server, jobs: Plan) -> None:
        self.results |= {job.key: Result(*job.key) for job in jobs}
        started = time.monotonic()
        try:
            with server.running():
                for job in jobs:
                    result = self.results[job.key]
                    try:
                        with job.case.client.connected():
                            self.measure(job, result)
                    except BenchError as error:
                        result.error = str(error)
                    seconds = time.monotonic() - started
                    started += seconds
                    outcome = f"{result.error or result.cell()} [{seconds:.0f} s]"
                    print(f"{', '.join(job.key)}: {outcome}", flush=True)
        except BenchError as error:
            print(f"{server.name}: {error}", flush=True)
            self.results |= {j.key: Result(*j.key, error=str(error)) for j in jobs}


def measure_here(plan: Plan, args: argparse.Namespace) -> list[Result]:
    if args.steady:
        deliver_packets_at_once()
    with origin.serve({case.client.length for case in CASES}) as upstream:
        session = Session(args, upstream)
        for server, jobs in groupby(in_running_order(plan), lambda job: job.server):
            session.serve(server, list(jobs))
    return [session.results[job.key] for job in plan]


def part_of(plan: Plan, *, counting: bool) -> Plan:
    return [job for job in plan if (job.metric == "instructions") == counting]


def measure_in_guest(plan: Plan, kernel: str, *, counting: bool) -> list[Result]:
    if not (plan := part_of(plan, counting=counting)):
        return []
    environment = dict(os.environ)
    if not any(isinstance(job.server, Module) for job in plan):
        environment["VM_NO_MODULE"] = "1"
    with NamedTemporaryFile() as results:
        command = [str(ROOT / "scripts/vm"), "run", f"--kernel={kernel}", "--cpus=1"]
        command += ["--icount"] if counting else []
        command += ["--", sys.executable, __file__, *sys.argv[1:]]
        command += ["--counting"] if counting else []
        command += [f"--results={results.name}"]
        if status := subprocess.call(command, env=environment):
            sys.exit(status)
        return list(pickle.load(results))


def guest_setting(args: argparse.Namespace) -> str:
    setting = (
        f"Linux {args.kernel} in a QEMU guest with one CPU. The host had "
        f"{os.cpu_count()} CPUs and a load average of {os.getloadavg()[1]:.1f}."
    )
    if args.steady:
        setting += " Packets were delivered one by one (--steady)."
    if args.quick:
        setting += " Peers' and variants' instructions are from one run (--quick)."
    return setting


def write_report(results: list[Result], setting: str, name: str) -> None:
    report.add_ratios(results)
    whole = {job.key for job in whole_plan()}
    measured = {(result.metric, result.case) for result in results}
    targets = [t.row(results, whole) for t in TARGETS if (t.metric, t.case) in measured]
    text = report.markdown(results, targets, setting)
    (OUTPUT / f"{name}.md").write_text(text)
    saved.write(OUTPUT / f"{name}.json", results, setting)
    charted = [t.case for t in TARGETS if t.metric == "instructions"]
    if any(("instructions", case) in measured for case in charted):
        (OUTPUT / f"{name}.svg").write_text(report.chart(results, charted))
    print("\n" + text, end="")


def main() -> int:
    parser = make_parser()
    args = parser.parse_args()
    if args.flame and not args.profile:
        parser.error("--flame goes with --profile")
    if args.profile or args.steady:
        if REMOTE or set(args.metric or []) - {"instructions"}:
            parser.error("--profile and --steady go with --metric instructions")
        args.metric = ["instructions"]
    if not (plan := make_plan(parser, args)):
        parser.error("--quick leaves out all that was asked for")
    if args.list:
        for case in dict.fromkeys(job.case.name for job in plan):
            names = (job.server.name for job in plan if job.case.name == case)
            print(f"{case}:", *dict.fromkeys(names))
        return 0
    if args.results:
        part = part_of(plan, counting=args.counting)
        args.results.write_bytes(pickle.dumps(measure_here(part, args)))
        return 0

    OUTPUT.mkdir(parents=True, exist_ok=True)
    if args.saved:
        try:
            results, setting = saved.read(args.saved)
        except BenchError as error:
            parser.error(str(error))
        name = args.name or "report"
    elif REMOTE:
        results, setting = measure_here(plan, args), REMOTE["setting"]
        name = args.name or "host"
    else:
        if status := subprocess.call([ROOT / "scripts/deps", "bench", "waf"]):
            return status
        name = args.name or ("profile" if args.profile else "load")
        results = measure_in_guest(plan, args.kernel, counting=True)
        if results:
            # The counts outlive a failure of the second guest.
            saved.write(OUTPUT / f"{name}.json", results, guest_setting(args))
        results += measure_in_guest(plan, args.kernel, counting=False)
        setting = guest_setting(args)
    write_report(results, setting, name)
    return int(any(result.error for result in results))


if __name__ == "__main__":
    sys.exit(main())
