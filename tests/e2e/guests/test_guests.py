"""Runs the files in SHAPES, each in a guest of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.guest import KERNEL
from tfwvm.build import SCRIPTS

SHAPES = {"modest_machine.py": {"VM_QUEUES": "1", "VM_CPU": "Nehalem"}}


@pytest.mark.parametrize("name", SHAPES)
def test_guest(name, tmp_path):
    boot = [SCRIPTS / "vm", "run", "--kernel", KERNEL, "--cpus", "2", "--"]
    tests = [
        sys.executable,
        "-m",
        "pytest",
        f"--basetemp={tmp_path}",
        Path(__file__).with_name(name),
    ]
    subprocess.run(boot + tests, env=os.environ | SHAPES[name], check=True)
