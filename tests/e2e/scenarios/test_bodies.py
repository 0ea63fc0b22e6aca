"""Bodies of every size and framing, and what happens when one is cut short."""

import pytest

from harness import (
    KB,
    MB,
    UNBUFFERED,
    Closed,
    Truncated,
    both_bufferings,
    config,
    echo,
    ok,
    pattern,
    settled,
    site,
    until,
    volume,
)
from harness.origin import FRAMINGS
from harness.tls import is_sent_by_copy

# Around a page, a segment, a compound page, an skb and the default buffers.
SIZES = [
    0,
    1,
    612,
    1460,
    4095,
    4096,
    4097,
    32 * KB + 1,
    64 * KB,
    300 * KB,
    MB,
    MB + 1,
    3 * MB,
]


@both_bufferings
@pytest.mark.parametrize("framing", FRAMINGS)
def test_downloads_of_every_size(client, origin, framing):
    origin.serve(site)
    for size in SIZES:
        assert client.get(f"/{size}/{size}/{framing}").body == pattern(size, size), size


@both_bufferings
@pytest.mark.parametrize("announced", [True, False], ids=["length", "no-length"])
def test_uploads_of_every_size(client, origin, announced):
    origin.serve(ok)
    for size in SIZES:
        stream = client.open("POST", "/", length=size if announced else None)
        stream.write(pattern(size, size))
        stream.end()
        assert stream.response().status == 200
        assert origin.requests[-1].body == pattern(size, size), size


@both_bufferings
def test_a_body_in_many_small_pieces(client, origin):
    pieces = [pattern(1 + i % 37, i) for i in range(volume(3000))]
    stream = client.open("POST", "/")
    for piece in pieces:
        stream.write(piece)
    stream.end()

    exchange = origin.next()
    assert exchange.request.body == b"".join(pieces)
    exchange.start()
    for piece in pieces:
        exchange.write(piece)
    exchange.end()
    assert stream.response().body == b"".join(pieces)


@both_bufferings
def test_a_body_that_looks_like_http_stays_a_body(client, origin):
    body = b"0\r\n\r\nGET /inner HTTP/1.1\r\nHost: a\r\n\r\nHTTP/1.1 200 OK\r\n\r\n"
    origin.serve(echo)
    assert client.request("GET", "/outer", body=body).body == body
    assert client.request("POST", "/after", body=b"next").body == b"next"
    assert [request.target for request in origin.requests] == ["/outer", "/after"]


def test_a_large_download_moves_by_reference(
    proxy, protocol, client, origin, record_property
):
    size = volume(20_000_000)
    origin.serve(site)
    with proxy.counting() as counted:
        assert client.get(f"/{size}").body == pattern(size)

    referenced, copied = (
        counted["Bytes sent by reference"],
        counted["Bytes sent by copy"],
    )
    record_property(
        f"{size // 10**6} MB download, moved by reference",
        f"{referenced / (referenced + copied):.2%}",
    )
    frame_headers = size // 100 if protocol.version == "2" else 0
    assert size <= referenced + copied < size + 4 * KB + frame_headers
    assert referenced == 0 if is_sent_by_copy() else referenced >= 0.95 * size


@both_bufferings
def test_a_large_upload_moves_by_reference(proxy, client, origin):
    size = volume(20 * MB)
    origin.serve(ok)
    with proxy.counting() as counted:
        assert client.request("PUT", "/", body=pattern(size)).status == 200

    assert origin.requests[0].body == pattern(size)
    assert counted["Bytes sent by reference"] >= 0.9 * size


@both_bufferings
@pytest.mark.parametrize("framing", FRAMINGS)
def test_response_bytes_are_never_held_back(client, origin, framing):
    events = [b"d", b"ata: 1\n\n", pattern(5 * KB), b"data: 2\n\n"]
    stream = client.send("GET", "/events")
    exchange = origin.next()
    exchange.start(framing=framing, length=sum(map(len, events)))
    response = stream.head()

    for event in events:
        exchange.write(event)
        assert response.read(len(event)) == event
    exchange.end()
    assert response.whole().body == b""


@config(UNBUFFERED)
def test_both_bodies_can_flow_at_once(client, origin):
    stream = client.open("POST", "/")
    stream.write(b"first")
    exchange = origin.next_head()
    assert exchange.request.read(5) == b"first"
    exchange.start()
    response = stream.head()

    for i in range(5):
        stream.write(pattern(KB, i))
        exchange.write(exchange.request.read(KB))
        assert response.read(KB) == pattern(KB, i)
    stream.end()
    assert exchange.request.whole().body == b""
    exchange.end()
    assert response.whole().body == b""


@both_bufferings
def test_trailers_pass_both_ways(client, origin):
    stream = client.open("POST", "/", {"Trailer": "x-sum"})
    stream.write(b"question")
    stream.end([("x-sum", "1"), ("x-more", "2")])

    exchange = origin.next()
    assert exchange.request.body == b"question"
    assert exchange.request.trailers == [("x-sum", "1"), ("x-more", "2")]
    assert "x-sum" not in exchange.request
    exchange.start()
    exchange.write(b"answer")
    exchange.end([("x-status", "0")])

    response = stream.response()
    assert (response.body, response.trailers) == (b"answer", [("x-status", "0")])


@both_bufferings
@pytest.mark.parametrize(
    ("framing", "ending"),
    [
        ("length", "close"),
        ("length", "reset"),
        ("chunked", "close"),
        ("chunked", "reset"),
        ("close", "reset"),
    ],
)
def test_a_truncated_response_never_looks_whole(client, origin, framing, ending):
    stream = client.send("GET", "/")
    exchange = origin.next()
    exchange.start(framing=framing, length=10 * KB)
    exchange.write(pattern(5 * KB))
    response = stream.head()
    assert response.read(5 * KB) == pattern(5 * KB)

    getattr(exchange, ending)()
    with pytest.raises(Truncated):
        response.whole()
    assert len(origin.requests) == 1


@config(UNBUFFERED)
@pytest.mark.parametrize("length", [10 * KB, None], ids=["length", "no-length"])
def test_an_abandoned_upload_never_looks_whole(client, origin, length):
    stream = client.open("POST", "/", length=length)
    stream.write(pattern(5 * KB))
    request = origin.next_head().request
    assert request.read(5 * KB) == pattern(5 * KB)

    stream.cancel()
    with pytest.raises(Truncated):
        request.whole()


@both_bufferings
def test_an_abandoned_download_frees_the_origin(client, origin, background):
    stream = client.send("GET", "/")
    sending = background(origin.next().stream, 1024 * MB)
    assert stream.head().read(100 * KB) == pattern(100 * KB)

    stream.cancel()
    until(sending.done, "the origin's send fails")
    assert isinstance(sending.exception(), ConnectionError)


def test_a_client_that_leaves_before_the_response_frees_the_origin(client, origin):
    stream = client.send("GET", "/")
    exchange = origin.next()
    stream.cancel()
    with pytest.raises(Closed):
        exchange.connection.request()


@both_bufferings
def test_a_slow_reader_gets_all_of_a_response_whose_origin_has_gone(
    proxy, connect, origin
):
    for framing in FRAMINGS:
        stream = connect(window=2 * KB).send("GET", "/")
        exchange = origin.next()
        exchange.respond(body=pattern(200 * KB), framing=framing)
        exchange.close()
        settled(lambda: proxy.perfstat()["Server RX bytes"], quiet=0.1)
        assert stream.response().body == pattern(200 * KB), framing
