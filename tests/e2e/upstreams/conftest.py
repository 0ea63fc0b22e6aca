import pytest

from harness.farm import PORTS, named


@pytest.fixture
def farm(start_origin):
    """Three origins by port, which answer with that."""
    origins = {port: start_origin(port) for port in PORTS}
    for port, origin in origins.items():
        origin.serve(named(port))
    return origins
