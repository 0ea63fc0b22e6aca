"""Running tempestactl in the guest."""

import json
import shlex
from pathlib import Path

from harness import HOST, guest
from harness.module import COPY
from tfwvm import execute

ROOT = Path(__file__).resolve().parents[3]
VERSION = (ROOT / "VERSION").read_text().strip()
STRANGER = "setpriv --reuid 65534 --regid 65534 --clear-groups"
SITE = f"listen 80; server {HOST}:9000;\n"
STAND_INS = "/run/stand-ins"


def stand_in(program, script):
    """Until the test ends, tempestactl finds this in place of the program."""
    text = shlex.quote(f"#!/vm/busybox sh\n{script}\n")
    path = f"{STAND_INS}/{program}"
    guest.sh(f"printf %s {text} >{path} && /vm/bin/chmod +x {path}")


def run(*arguments, under="", cwd="/"):
    command = f'PATH={STAND_INS}:$PATH exec {under} tempestactl "$@"'
    words = ["sh", "-c", command, "-", *map(str, arguments)]
    return execute(words, cwd=str(cwd), timeout=300)


def ctl(*arguments, **options):
    """Return the output of a command that succeeds, and warns of nothing."""
    done = run(*arguments, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def fails(*arguments, status=1, **options):
    """Return what a command that fails has to say."""
    done = run(*arguments, **options)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    return done.stderr


def start(path, *options, **more):
    return ctl("start", "--module", COPY, *options, path, **more)


def status(interval=0):
    done = run("status", "--json", "--interval", interval)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["state"] == "running" else 3)
    return report


def is_loaded():
    return guest.read("/proc/tempesta/state") is not None
