import pytest

from cache.kit import Site


@pytest.fixture
def publish(origin):
    """Makes Pages, which the origin serves."""
    site = Site()
    origin.serve(site.answer)
    return site.publish
