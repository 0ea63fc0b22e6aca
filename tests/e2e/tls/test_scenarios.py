"""Some of the other folders' tests again, over TLS. OVER_TLS=1 runs them all."""

import pytest

from cache import configs, conftest, test_storing
from http1 import test_connection as http1
from http2 import test_flow as http2
from scenarios import test_bodies as bodies
from scenarios import test_forwarding as forwarding
from upstreams import test_tunnels as tunnels

pytestmark = pytest.mark.over_tls

publish = conftest.publish

test_both_bodies_at_once = bodies.test_both_bodies_can_flow_at_once
test_a_body_in_pieces = bodies.test_a_body_in_many_small_pieces
test_an_abandoned_download = bodies.test_an_abandoned_download_frees_the_origin
test_the_scheme = forwarding.test_a_client_cannot_forge_where_it_came_from

test_pipelining = http1.test_pipelined_requests_are_answered_in_order
test_a_half_close = http1.test_a_half_closed_client_gets_all_its_answers
test_closing = http1.test_closing_loses_nothing_that_is_in_flight

test_a_hundred_streams = http2.test_a_hundred_streams_at_once
test_flow_control = http2.test_a_response_follows_both_windows

test_a_websocket = tunnels.test_a_websocket_goes_on_across_a_reload
test_a_half_closed_tunnel = tunnels.test_a_half_close_leaves_the_other_direction_open


@configs.MAIN
def test_a_cache_hit(client, publish):
    test_storing.test_a_hit_is_the_response_that_was_stored(client, publish)


def test_a_large_download(proxy, protocol, client, origin):
    bodies.test_a_large_download_moves_by_reference(
        proxy, protocol, client, origin, lambda name, figure: None
    )
