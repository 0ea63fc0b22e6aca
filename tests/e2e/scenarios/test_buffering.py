"""request_buffer and response_buffer: slow clients don't tie up an origin."""

import statistics
import time

import pytest

from harness import (
    KB,
    MB,
    UNBUFFERED,
    config,
    http1_only,
    ok,
    pattern,
    settled,
    until,
    volume,
)

SMALL = config("request_buffer 64K; response_buffer 64K;")
SLOW = {"window": 2 * KB}

# More than the sockets between two ends can hold.
ENDLESS = 256 * MB


def test_an_upload_that_fits_goes_out_whole_with_a_length(proxy, client, origin):
    stream = client.open("POST", "/")
    with proxy.counting() as counted:
        stream.write(pattern(900 * KB))
        settled(lambda: proxy.perfstat()["Client RX bytes"])
    assert counted["Client RX bytes"] > 0
    assert origin.received == b""

    stream.end()
    request = origin.next().request
    assert request["Content-Length"] == str(900 * KB)
    assert request.body == pattern(900 * KB)


@SMALL
def test_an_upload_of_exactly_the_buffer_fits(client, origin):
    stream = client.open("POST", "/")
    stream.write(pattern(64 * KB))
    stream.end()
    assert origin.next().request["Content-Length"] == str(64 * KB)


@SMALL
@pytest.mark.parametrize("length", [200 * KB, None], ids=["length", "no-length"])
def test_an_upload_past_the_buffer_streams(client, origin, length):
    stream = client.open("POST", "/", length=length)
    stream.write(pattern(100 * KB))
    request = origin.next_head().request
    assert request.read(100 * KB) == pattern(100 * KB)

    stream.write(pattern(100 * KB, 100 * KB))
    stream.end()
    assert request.whole().body == pattern(100 * KB, 100 * KB)
    assert request.values("Content-Length") == ([str(length)] if length else [])


def test_an_abandoned_upload_never_reaches_the_origin(proxy, connect, origin):
    client = connect()
    client.open("POST", "/", length=10 * KB).write(pattern(5 * KB))
    proxy.wait_for("Client connections active", 1)
    client.close()

    proxy.wait_for("Client connections active", 0)
    assert origin.received == b""


@config("response_buffer 24M;")
def test_a_response_that_fits_frees_the_origin_before_it_is_read(
    proxy, connect, origin
):
    stream = connect(**SLOW).send("GET", "/")
    origin.next().stream(20 * MB)
    proxy.wait_for("Server connections schedulable", 1)

    assert proxy.perfstat()["Memory used"] > 10 * MB
    assert stream.head().read(100 * KB) == pattern(100 * KB)


@pytest.mark.parametrize(
    (),
    [
        pytest.param(id="64K", marks=SMALL),
        pytest.param(id="0", marks=config(UNBUFFERED)),
    ],
)
class TestBackPressure:
    def test_a_stalled_reader_stalls_the_origin(
        self, proxy, client, origin, background
    ):
        idle = proxy.perfstat()["Memory used"]
        stream = client.send("GET", "/")
        exchange = origin.next()
        background(exchange.stream, ENDLESS)
        response = stream.head()

        sent = settled(lambda: exchange.sent)
        assert sent < ENDLESS / 4
        assert proxy.perfstat()["Memory used"] - idle < MB

        assert response.read(sent + MB) == pattern(sent + MB)

    def test_a_stalled_origin_stalls_the_upload(
        self, proxy, client, origin, background
    ):
        idle = proxy.perfstat()["Memory used"]
        stream = client.open("PUT", "/", length=ENDLESS)
        sent = 0

        def upload():
            nonlocal sent
            for sent in range(0, ENDLESS, MB // 4):
                stream.write(pattern(MB // 4, sent))

        background(upload)
        request = origin.next_head().request

        stalled_at = settled(lambda: sent)
        assert stalled_at < ENDLESS / 4
        assert proxy.perfstat()["Memory used"] - idle < MB

        assert request.read(stalled_at + MB) == pattern(stalled_at + MB)


def latency(client):
    times = []
    for _ in range(50):
        start = time.perf_counter()
        assert client.get("/fast").body == b"ok"
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times) * 1000:.2f} ms"


@http1_only
@config("keepalive_timeout 1h; client_body_timeout 1h; client_send_timeout 1h;")
def test_slow_clients_do_not_delay_a_fast_one(client, connect, origin, record_property):
    size, crowd = 50 * KB, range(volume(200))
    answered = []

    def application(exchange):
        kind, _, number = exchange.request.target[1:].partition("/")
        if kind == "download":
            exchange.respond(body=pattern(size, int(number)))
            answered.append(number)
        elif kind == "upload":
            exchange.respond(
                200 if exchange.request.body == pattern(size, int(number)) else 400
            )
        else:
            ok(exchange)

    origin.serve(application, workers=2)
    alone = latency(client)

    uploads = [connect().open("POST", f"/upload/{i}", length=size) for i in crowd]
    for i in crowd:
        uploads[i].write(pattern(size - 1, i))
    downloads = [connect(**SLOW).send("GET", f"/download/{i}") for i in crowd]
    until(
        lambda: len(answered) == len(crowd), "the origin is done with the slow readers"
    )

    # None of them moves, so a request that waited for any would never end.
    crowded = latency(client)
    record_property(
        f"fast client, alone and among {2 * len(crowd)} slow ones",
        f"{alone}, {crowded}",
    )

    for i in crowd:
        uploads[i].write(pattern(1, i + size - 1))
        uploads[i].end()
    for i in crowd:
        assert uploads[i].response().status == 200
        assert downloads[i].response().body == pattern(size, i)


@config(UNBUFFERED)
def test_without_the_buffer_two_slow_uploads_take_both_workers(
    client, connect, origin, background
):
    origin.serve(ok, workers=2)
    uploads = [connect().open("POST", "/", length=2) for _ in range(2)]
    for upload in uploads:
        upload.write(b"a")
    until(lambda: len(origin.requests) == 2, "both workers are taken")

    fast = background(client.get)
    until(lambda: len(origin.requests) == 3, "the third request waits at the origin")
    assert not settled(fast.done)

    uploads[0].write(b"b")
    uploads[0].end()
    assert fast.result().body == b"ok"
