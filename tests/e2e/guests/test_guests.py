"""Runs the files in SHAPES, each in a guest of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.guest import vm_run

SHAPES = {"modest_machine.py": {"VM_QUEUES": "1", "VM_CPU": "Nehalem"}}


@pytest.mark.parametrize("name", SHAPES)
def test_guest(name, tmp_path):
    tests = [
        sys.executable,
        "-m",
        "pytest",
        f"--basetemp={tmp_path}",
        Path(__file__).with_name(name),
    ]
    subprocess.run(vm_run(cpus=2) + tests, env=os.environ | SHAPES[name], check=True)
