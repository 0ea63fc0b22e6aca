"""What the end-to-end tests import. Their fixtures are in conftest.py."""

import pytest

from harness.guest import DEBUG, GUEST, GUEST6, HOST, HOST6, volume
from harness.message import KB, MB, Closed, Truncated, pattern
from harness.origin import echo, ok, site
from harness.waiting import DEADLINE, lasts, settled, until

config = pytest.mark.config

# For what needs another listener, or is slow and has no part that a version changes.
http1_only = pytest.mark.parametrize("protocol", ["h1"], indirect=True)

# Runs a test with bodies held in the proxy's buffers, and with bodies streamed.
UNBUFFERED = "request_buffer 0; response_buffer 0;"
both_bufferings = pytest.mark.parametrize(
    (),
    [
        pytest.param(id="buffered"),
        pytest.param(id="unbuffered", marks=config(UNBUFFERED)),
    ],
)

__all__ = [
    "DEADLINE",
    "DEBUG",
    "GUEST",
    "GUEST6",
    "HOST",
    "HOST6",
    "KB",
    "MB",
    "UNBUFFERED",
    "Closed",
    "Truncated",
    "both_bufferings",
    "config",
    "echo",
    "http1_only",
    "lasts",
    "ok",
    "pattern",
    "settled",
    "site",
    "until",
    "volume",
]
