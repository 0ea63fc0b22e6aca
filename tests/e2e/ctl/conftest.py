import pytest

from ctl import kit
from harness import guest


@pytest.fixture(autouse=True)
def quick_modinfo():
    """The real one takes seconds here to find that no module is installed."""
    guest.sh(f"/vm/bin/rm -rf {kit.STAND_INS} && /vm/bin/mkdir {kit.STAND_INS}")
    kit.stand_in("modinfo", "exit 1")


@pytest.fixture
def unloaded(module):
    """Neither the module nor a daemon is there, before the test or after it."""
    module.unload()
    module.daemon.stop()
    yield module
    module.daemon.stop()
    kit.ctl("stop", "--unload")
    module.unload()
