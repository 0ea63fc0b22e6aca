"""Each timer is tested with all the others at their long defaults."""

import time

import pytest

from harness import (
    DEBUG,
    HOST,
    KB,
    MB,
    Closed,
    Truncated,
    config,
    http1_only,
    lasts,
    ok,
    pattern,
    until,
)
from harness.tools import black_hole

SHORT = 0.5

# For tests that a timer does not fire, which must outlast any stall of a busy machine.
PATIENT = 4 if DEBUG else 2
SILENCE = f"""
    client_body_timeout {PATIENT}s;
    client_send_timeout {PATIENT}s;
    server_read_timeout {PATIENT}s;
    keepalive_timeout {PATIENT}s;
    client_header_timeout {PATIENT}s;
"""


def ticks():
    """Count tenths of a second, until well after the patient timers would fire."""
    for tick in range(PATIENT * 15):
        time.sleep(0.1)
        yield tick


@config("keepalive_timeout 500ms;")
def test_an_idle_connection_is_closed(client, origin):
    stream = client.send("GET", "/")
    exchange = origin.next()
    time.sleep(SHORT * 1.5)  # Waiting for a response is not being idle.

    with lasts(SHORT):
        ok(exchange)
        assert stream.response().body == b"ok"
        client.wait_closed()


@config("client_header_timeout 500ms;")
def test_a_connection_that_asks_for_nothing_is_closed(proxy, connect):
    with lasts(SHORT):
        connect().wait_closed()


@config("client_body_timeout 500ms;")
def test_a_stalled_upload_gets_408(client, origin):
    with lasts(SHORT):
        stream = client.open("POST", "/", length=100)
        stream.write(b"part")
        response = stream.response()

    assert (response.status, response.body) == (408, b"")
    assert origin.received == b""


@config("client_body_timeout 500ms; request_buffer 0;")
def test_a_stalled_streaming_upload_gets_408_and_frees_the_origin(client, origin):
    stream = client.open("POST", "/")
    stream.write(b"part")
    request = origin.next_head().request

    assert stream.response().status == 408
    with pytest.raises(Truncated):
        request.whole()


@config("client_send_timeout 500ms;")
def test_a_client_that_stops_reading_is_dropped(proxy, connect, origin, background):
    with lasts(SHORT):
        stream = connect(window=4 * KB).send("GET", "/")
        sending = background(origin.next().stream, 256 * MB)
        until(sending.done, "the proxy gives up")

    assert isinstance(sending.exception(), ConnectionError)
    with pytest.raises((Truncated, Closed)):
        stream.response()


@config("server_read_timeout 500ms;")
def test_a_silent_origin_gives_504(client, origin):
    with lasts(SHORT):
        stream = client.send("POST", "/", body=b"once")
        exchange = origin.next()
        response = stream.response()

    assert (response.status, response.body) == (504, b"")
    exchange.connection.ending()
    assert len(origin.requests) == 1


@config("server_read_timeout 500ms;")
@http1_only
def test_an_origin_that_stalls_in_its_head_gives_504(client, origin):
    stream = client.send("GET", "/")
    origin.next().connection.send(b"HTTP/1.1 200 OK\r\nContent-")
    assert stream.response().status == 504


@config("server_read_timeout 500ms;")
def test_an_origin_that_does_not_read_an_upload_gives_504(client, origin, background):
    stream = client.open("PUT", "/", length=256 * MB)
    background(lambda: [stream.write(pattern(MB)) for _ in range(256)])
    origin.next_head()
    assert stream.response().status == 504


@config(f"server_read_timeout {PATIENT}s;")
@http1_only
def test_an_origin_that_stalls_in_its_body_truncates_it(client, origin):
    stream = client.send("GET", "/")
    exchange = origin.next()
    exchange.start()
    exchange.write(b"part")

    response = stream.head()
    assert (response.status, response.read(4)) == (200, b"part")
    with pytest.raises(Truncated):
        response.whole()


@config("server_connect_timeout 500ms;")
@http1_only
def test_an_origin_that_never_accepts_gives_504(client):
    with black_hole(9000), lasts(SHORT):
        response = client.get()
    assert (response.status, response.body) == (504, b"")


@config(
    servers=f"""
    srv_group default {{
        server_connect_timeout {PATIENT}s;
        server {HOST}:9000;
        server {HOST}:9001;
    }}"""
)
@http1_only
def test_a_connect_that_times_out_moves_on_to_the_next_server(client, origin):
    origin.serve(ok)
    with black_hole(9001), lasts(PATIENT):
        assert [client.request("POST", "/", body=b"x").status for _ in range(2)] == [
            200,
            200,
        ]
    assert len(origin.requests) == 2


@config(
    "server_read_timeout 1h;",
    f"srv_group default {{ server_read_timeout 500ms; server {HOST}:9000; }}",
)
@http1_only
def test_a_group_overrides_the_timeout_above_it(client, origin):
    assert client.get().status == 504


@config("server_read_timeout 500ms;", f"srv_group default {{ server {HOST}:9000; }}")
@http1_only
def test_a_group_inherits_the_timeout_above_it(client, origin):
    assert client.get().status == 504


@config(SILENCE + "request_buffer 0;")
def test_live_transfers_outlast_every_timer(proxy, connect, origin, background):
    """Four at once, to spend the time once: each is silent but for one direction."""
    upload = connect().open("POST", "/upload")
    upload.write(b"u")
    uploaded = origin.next_head()

    events = connect().send("GET", "/events")
    source = origin.next()
    source.start()

    stream = connect(window=4 * KB).send("GET", "/download")
    background(origin.next().stream, 256 * MB)
    download = stream.head()

    chatty = connect()
    origin.serve(ok)
    for tick in ticks():
        upload.write(b"u")
        source.write(b"e")
        assert download.read(16 * KB) == pattern(16 * KB, tick * 16 * KB)
        assert chatty.get().body == b"ok"

    upload.end()
    assert uploaded.request.whole().body == b"u" * (tick + 2)
    ok(uploaded)
    assert upload.response().body == b"ok"
    source.end()
    assert events.response().body == b"e" * (tick + 1)
    assert proxy.perfstat()["Client connections active"] == 4


@config(f"client_body_timeout {PATIENT}s; server_read_timeout 1h;")
def test_a_client_is_not_blamed_for_an_origin_that_reads_late(
    client, origin, background
):
    size = 24 * MB
    sending = background(client.send, "PUT", "/", body=pattern(size))
    exchange = origin.next_head()
    time.sleep(PATIENT * 1.5)

    assert exchange.request.whole().body == pattern(size)
    ok(exchange)
    assert sending.result().response().status == 200


@config(f"server_read_timeout {PATIENT}s;")
def test_an_origin_is_not_blamed_for_a_client_that_reads_late(
    client, origin, background
):
    size = 24 * MB
    stream = client.send("GET", "/")
    background(origin.next().stream, size)
    time.sleep(PATIENT * 1.5)

    assert stream.response().body == pattern(size)
