"""Waiting on a guest that is emulated, on a machine that may be busy."""

import time
from contextlib import contextmanager

from harness.guest import DEBUG

# Only a failing test waits this long. It is shorter than the module's default
# timeouts, so that a default timer cannot make a stuck exchange look finished.
DEADLINE = 50 if DEBUG else 25


def until(condition, what, seconds=DEADLINE):
    """Return the first true result of `condition()`."""
    end = time.monotonic() + seconds
    pause = 0.005
    while not (result := condition()):
        assert time.monotonic() < end, f"gave up waiting until {what}"
        time.sleep(pause)
        pause = min(pause * 2, 0.2)
    return result


def settled(measure, quiet=0.3):
    """Return `measure()` once it has stood still for `quiet` seconds."""
    end = time.monotonic() + DEADLINE
    last = measure()
    while True:
        time.sleep(quiet)
        if (now := measure()) == last:
            return now
        assert time.monotonic() < end, f"still changing: {last}, then {now}"
        last = now


@contextmanager
def lasts(seconds):
    """Fail if the block ends long before a timer of `seconds` is due.

    The margin is wide because a guest's jiffies lag while its CPU is not run.
    """
    start = time.monotonic()
    yield
    elapsed = time.monotonic() - start
    assert elapsed > seconds / 2, f"a {seconds} s timer fired after {elapsed:.3f} s"
