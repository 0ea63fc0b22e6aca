"""tempestactl, and the files in /proc that it uses."""

import pytest

pytest.register_assert_rewrite("ctl.kit")
