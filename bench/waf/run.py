"""Score the module's injection detection beside ModSecurity's, on the same requests.

Boots a guest for the module, and runs itself again beside that guest.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import bulk
import corpus
import score
import sender
import wire
from corpus import ROOT, Case

CONF = Path(__file__).resolve().parent / "conf"
OUTPUT = ROOT / "build" / "bench"
SERVERS = {"module": ("192.0.2.2", 80), "modsecurity": ("192.0.2.1", 8080)}
SEED = 1


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--part", choices=corpus.PARTS, default="untuned", help="default: untuned")
    add(
        "--bulk",
        type=int,
        default=50_000,
        metavar="N",
        help="lines and paragraphs to sample (default: 50000); 0 for no bulk text",
    )
    bulk.add_stories_option(parser)
    add("--server", choices=SERVERS, help="default: both")
    add("--config", default=CONF / "module.conf", metavar="FILE", help="the module's")
    add("--kernel", choices=("6.1", "6.12", "debug"), default="6.12")
    add("--show", action="store_true", help="list the misjudged cases; tuning only")
    add("--beside-guest", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.show and args.part == "untuned":
        parser.error("--show needs --part tuning: a case once seen gets tuned on")
    if args.bulk < 0:
        parser.error("--bulk must be at least 0")
    return args


def bulk_cases(part: str, count: int, stories: Path) -> list[Case]:
    """A sample of the documentation, and all of the few header values."""
    text: list[tuple[str, str]] = []
    fields = []
    for name in bulk.KINDS:
        kind, place = corpus.kind_and_place(name)
        values = bulk.values(part, name, stories)
        if place:
            fields += [Case("bulk", kind, place, value) for value in values]
        else:
            text += ((kind, value) for value in values)
    sample = sorted(random.Random(SEED).sample(text, min(count, len(text))))
    return [Case("bulk", kind, None, value) for kind, value in sample] + fields


@contextmanager
def nginx(config: str) -> Iterator[None]:
    with TemporaryDirectory() as folder:
        command = ["nginx", "-e", "stderr", "-p", folder, "-c", str(CONF / config)]
        with subprocess.Popen(command) as process:
            try:
                # nginx writes this file once it listens.
                while not Path(folder, "nginx.pid").exists():
                    if process.poll() is not None:
                        sys.exit(f"nginx did not start with {config}")
                    time.sleep(0.02)
                yield
            finally:
                process.terminate()


def judge(servers: list[str], requests: list[wire.Request]) -> score.Verdicts:
    data = [request.data for request in requests]
    with nginx("origin.conf"), nginx("modsecurity.conf"), ThreadPoolExecutor() as pool:
        jobs = {name: pool.submit(sender.send, SERVERS[name], data) for name in servers}
        return {name: job.result() for name, job in jobs.items()}


def setting(part: str) -> str:
    packages = ["libmodsecurity3", "modsecurity-crs"]
    query = ["dpkg-query", "-W", "-f", "${source:Upstream-Version} ", *packages]
    engine, rules = subprocess.check_output(query, text=True).split()
    return (
        f"The {part} part; injections and hard values are model-labelled. "
        f"ModSecurity {engine} has the Core Rule Set {rules} at paranoia level 1.\n"
        "A request counts as refused if it got a 4xx that was not the origin's."
    )


def measure(args: argparse.Namespace) -> None:
    cases = corpus.read(args.part)
    if args.bulk:
        cases += bulk_cases(args.part, args.bulk, args.stories)
    requests = wire.requests(cases)
    print(f"Sending {len(requests):,} requests to each server", file=sys.stderr)
    verdicts = judge([args.server] if args.server else list(SERVERS), requests)
    if args.show:
        print(*score.misjudged(requests, verdicts), sep="\n", end="\n\n")
    text = f"{score.markdown(requests, verdicts)}\n\n{setting(args.part)}\n"
    OUTPUT.mkdir(parents=True, exist_ok=True)
    (OUTPUT / f"waf-{args.part}.md").write_text(text)
    print(text, end="")


def main() -> int:
    args = parse_arguments()
    if args.beside_guest:
        measure(args)
        return 0
    environment = dict(os.environ)
    command = [str(ROOT / "scripts/vm"), "run", f"--kernel={args.kernel}", "--cpus=1"]
    if args.server == "modsecurity":
        environment["VM_NO_MODULE"] = "1"
    else:
        command.append(f"--config={args.config}")
    command += ["--", sys.executable, __file__, *sys.argv[1:], "--beside-guest"]
    return subprocess.call(command, env=environment)


if __name__ == "__main__":
    sys.exit(main())
