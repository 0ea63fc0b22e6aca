import pytest

from reliability import mix


@pytest.fixture
def origins(start_origin):
    origins = [start_origin(port) for port in mix.PORTS]
    for origin in origins:
        origin.serve(mix.answer)
    return origins


@pytest.fixture
def site(run, origins):
    return run(mix.SITE)
