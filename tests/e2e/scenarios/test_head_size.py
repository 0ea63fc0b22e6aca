"""http_max_header_list_size."""

import pytest

from harness import KB, config, ok

# The versions count a head differently, by less than this.
MARGIN = 256


@pytest.mark.parametrize(
    "limit",
    [
        pytest.param(64 * KB, id="default"),
        pytest.param(2 * KB, id="2K", marks=config("http_max_header_list_size 2K;")),
        pytest.param(
            256 * KB,
            id="0",
            marks=config(
                "ctrl_frame_rate_multiplier 65536; http_max_header_list_size 0;"
            ),
        ),
    ],
)
def test_a_head_passes_up_to_the_limit(proxy, connect, origin, limit):
    origin.serve(ok)
    inside = "0" * (limit - MARGIN)
    assert connect().get("/", {"x": inside}).status == 200
    assert connect().get("/", {"x": "0" * limit}).status == 431
    assert [request["x"] for request in origin.requests] == [inside]
