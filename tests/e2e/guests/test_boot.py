"""scripts/vm gets a guest up, whatever the emulator does to a booting kernel."""

import os
import shutil
import subprocess

from harness.guest import vm_run
from tfwvm.build import SCRIPTS

QEMU = "qemu-system-x86_64"


def run_in_new_guest(script, **variables):
    return subprocess.run(
        [*vm_run(cpus=2), SCRIPTS / "vm", "exec", "sh", "-ec", script],
        env=os.environ | {"VM_NO_MODULE": "1"} | variables,
        capture_output=True,
        text=True,
        check=False,
    )


def path_with_qemu(folder, script):
    """Return a PATH on which the script runs before QEMU does."""
    wrapper = folder / QEMU
    wrapper.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which(QEMU)} "$@"\n')
    wrapper.chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


def test_the_kernel_boots_alone_and_then_gets_every_cpu_and_queue():
    result = run_in_new_guest(
        "dmesg | grep -o 'Brought up .*'; nproc; ls /sys/class/net/eth0/queues"
    )
    assert result.returncode == 0, result.stderr
    at_boot, cpus, *queues = result.stdout.splitlines()
    assert at_boot == "Brought up 1 node, 1 CPU"
    assert cpus == "2"
    assert queues == ["rx-0", "rx-1", "tx-0", "tx-1"]


def test_a_boot_that_ends_without_a_word_is_tried_again(tmp_path):
    path = path_with_qemu(tmp_path, f"mkdir {tmp_path}/once 2>/dev/null && exit 0")
    result = run_in_new_guest("echo up", PATH=path)
    assert (result.returncode, result.stdout) == (0, "up\n"), result.stderr
    assert result.stderr.count("trying again") == 1


def test_a_guest_that_never_boots_fails_and_says_how_qemu_ended(tmp_path):
    result = run_in_new_guest("echo up", PATH=path_with_qemu(tmp_path, "kill -SEGV $$"))
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("trying again") == 2
    assert "the guest did not boot: QEMU was ended by SIGSEGV" in result.stderr
