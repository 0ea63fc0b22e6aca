import pytest

from harness.farm import PORTS, Site, named


@pytest.fixture
def run(module, cleanup):
    """Loads the module afresh, so that no server has a past."""
    cleanup.callback(module.unload)
    return lambda text: Site(module, text)


@pytest.fixture
def farm(start_origin):
    """Three origins by port, which answer with that."""
    origins = {port: start_origin(port) for port in PORTS}
    for port, origin in origins.items():
        origin.serve(named(port))
    return origins
