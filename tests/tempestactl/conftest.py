import os
import subprocess

import pytest


@pytest.fixture
def ctl():
    def ctl(*arguments, stdin=b"", **options):
        done = subprocess.run(
            [os.environ["TEMPESTACTL"], *arguments],
            input=stdin,
            capture_output=True,
            timeout=60,
            **options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode in (0, 1, 2), done.stderr
        return done

    return ctl
