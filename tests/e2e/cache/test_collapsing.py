"""Simultaneous misses."""

import time
from collections import Counter

import pytest

from cache.configs import MAIN, MAX_OBJECT, OTHER
from cache.kit import (
    COLLAPSED,
    ETAG,
    FRESH,
    STORED,
    ask,
    cc,
    gather,
    how,
    is_fresh,
    purge,
    unique,
)
from harness import KB, MB, Truncated, http1_only, lasts, pattern, settled, until
from harness.guest import CPUS

pytestmark = MAIN


@pytest.fixture
def crowd(proxy, connect):
    """Has this many new clients miss on a URL, and returns their Streams."""

    def crowd(count, url, fields=None):
        return gather(proxy, [connect() for _ in range(count)], url, fields)

    return crowd


def test_200_simultaneous_misses_make_one_origin_request(
    proxy, protocol, crowd, origin, record_property
):
    body, before = pattern(10 * KB), proxy.requests_by_cpu()
    streams = crowd(200, unique())
    spread = [b - a for a, b in zip(before, proxy.requests_by_cpu(), strict=True)]
    assert len(spread) == CPUS and min(spread) > 0

    origin.next().respond(200, FRESH, body)
    responses = [stream.response() for stream in streams]
    record_property(
        f"200 simultaneous misses over HTTP/{protocol.version}",
        f"{len(origin.requests)} origin request; by CPU {spread}",
    )
    assert len(origin.requests) == 1
    assert Counter(map(how, responses)) == {STORED: 1, COLLAPSED: 199}
    assert all(response.body == body for response in responses)


def test_waiters_stream_and_a_latecomer_catches_up(crowd, connect, origin):
    url = unique()
    streams = crowd(6, url)
    exchange = origin.next()
    exchange.start(200, FRESH)
    exchange.write(pattern(50 * KB))
    responses = [stream.head() for stream in streams]
    responses.append(connect().send("GET", url).head())
    assert all(r.read(50 * KB) == pattern(50 * KB) for r in responses)

    exchange.write(pattern(50 * KB, 50 * KB))
    exchange.end()
    assert all(r.whole().body == pattern(50 * KB, 50 * KB) for r in responses)
    assert (how(responses[-1]), len(origin.requests)) == (COLLAPSED, 1)


def test_a_slow_first_client_holds_up_nobody(crowd, connect, origin):
    url, body = unique(), pattern(MAX_OBJECT)
    slow = connect(window=16 * KB).send("GET", url)
    exchange = origin.next()
    waiters = crowd(2, url)
    exchange.respond(200, FRESH, body)

    assert all(stream.response().body == body for stream in waiters)
    assert is_fresh(connect(), url)
    assert slow.response().body == body


@pytest.mark.parametrize("when", ["before the head", "in the body"])
def test_a_first_client_that_leaves_harms_no_waiter(
    proxy, crowd, connect, origin, when
):
    url, body, first = unique(), pattern(100 * KB), connect()
    stream = first.send("GET", url)
    exchange = origin.next()
    waiters = crowd(4, url)

    def leave():
        stream.cancel()
        first.close()
        proxy.wait_for("Client connections active", len(waiters))

    if when == "before the head":
        leave()
    exchange.start(200, FRESH, "length", len(body))
    exchange.write(body[:KB])
    if when == "in the body":
        assert stream.head().read(KB) == body[:KB]
        leave()
    exchange.write(body[KB:])
    exchange.end()

    assert all(stream.response().body == body for stream in waiters)
    assert len(origin.requests) == 1


@http1_only
def test_a_fetch_goes_on_with_no_client_left(proxy, connect, origin):
    url = unique()
    stream = connect().send("GET", url)
    exchange = origin.next()
    stream.cancel()
    proxy.wait_for("Client connections active", 0)

    exchange.respond(200, FRESH, pattern(20 * KB))
    assert (connect().get(url).body, len(origin.requests)) == (pattern(20 * KB), 1)


def test_a_cpu_keeps_256_fetches_that_nobody_waits_for(proxy, h2, origin):
    for sent in 90, 180, 270:
        streams = [h2.send("GET", unique()) for _ in range(90)]
        until(lambda sent=sent: len(origin.requests) == sent, "the origin has them")
        for stream in streams:
            stream.cancel()
    assert not is_fresh(h2, unique())
    proxy.wait_for("Server connections active", 256)


@http1_only
def test_each_validates_for_itself_what_came_stale(crowd, client, origin, publish):
    page = publish(cc("no-cache") | ETAG)
    body = client.get(page.url).body
    origin.serve(None)
    streams = crowd(3, page.url)
    for exchange in [origin.next() for _ in streams]:
        exchange.bare(304)
    assert [stream.response().body for stream in streams] == [body] * 3


@http1_only
def test_what_cannot_be_shared_sends_all_to_the_origin_at_once(crowd, client, origin):
    url, users = unique(), [{"X-User": n} for n in range(5)]

    def answer(exchanges, fields):
        for exchange in exchanges:
            user = exchange.request["X-User"]
            exchange.respond(200, fields | {"X-User": user}, user.encode())

    def check(streams):
        for n, stream in enumerate(streams):
            response = stream.response()
            assert (response["X-User"], response.body) == (str(n), b"%d" % n)

    streams = crowd(5, url, users)
    answer([origin.next()], FRESH | {"Set-Cookie": "a=1"})
    answer([origin.next() for _ in range(4)], cc("private"))
    check(streams)

    # Now nobody waits, until a response can be stored.
    streams = crowd(5, url, users)
    answer([origin.next() for _ in range(5)], FRESH | ETAG)
    check(streams)

    purge(client, url)
    streams = crowd(5, url)
    origin.next().bare(304, FRESH)
    assert len({stream.response().body for stream in streams}) == 1
    assert len(origin.requests) == 11


@http1_only
def test_waiters_get_only_what_is_theirs(crowd, connect, origin):
    url = unique("/del/{}")
    first = connect().send("GET", url, {"X-Theme": "dark"})
    exchange = origin.next()
    dark = {"X-Theme": "dark"}
    same, user, *light = crowd(
        4, url, [dark, dark | {"Authorization": "a"}, *[{"X-Theme": "light"}] * 2]
    )

    def answer(exchange):
        request = exchange.request
        body = " ".join([request["X-Theme"], *request.values("Authorization")])
        fields = FRESH | {"Vary": "X-Theme", "Set-Cookie": body}
        exchange.respond(200, fields, body.encode())

    origin.serve(answer)
    answer(exchange)
    assert first.response()["Set-Cookie"] == "dark"
    response = same.response()
    assert response.body == b"dark" and "Set-Cookie" not in response
    assert user.response().body == b"dark a"
    assert [stream.response().body for stream in light] == [b"light"] * 2
    assert len(origin.requests) == 3


@http1_only
@pytest.mark.parametrize("name", ["Authorization", "Cookie"])
@pytest.mark.parametrize("alone", [False, True], ids=["leading", "alone"])
def test_a_user_s_own_response_leaves_others_waiting_together(
    crowd, client, origin, name, alone
):
    url, user = unique(), {name: "a=1"}
    stream = client.send("GET", url, user | (cc("no-cache") if alone else {}))
    origin.next().respond(200, cc("private"), b"own")
    assert stream.response().body == b"own"

    streams = crowd(3, url, [user] * 3)
    for exchange in [origin.next() for _ in streams]:
        exchange.respond(200, cc("private"), b"own")
    assert [stream.response().body for stream in streams] == [b"own"] * 3

    streams = crowd(3, url)
    origin.next().respond(200, FRESH, b"common")
    assert [stream.response().body for stream in streams] == [b"common"] * 3
    assert len(origin.requests) == 5


@http1_only
def test_waiters_share_the_origin_s_failure(crowd, client, origin):
    streams = crowd(5, unique())
    origin.next().raw(b"nonsense\r\n")
    assert [stream.response().status for stream in streams] == [502] * 5
    assert len(origin.requests) == 1
    assert ask(client, "down.test", unique()).status == 502


@OTHER
def test_the_lock_timeout_sends_waiters_to_the_origin(proxy, connect, origin):
    url = unique()
    first = connect().send("GET", url)
    held = origin.next()
    waiters = [connect(), connect()]
    with lasts(1):
        streams = [waiter.send("GET", url) for waiter in waiters]
        exchanges = [origin.next()]
    exchanges.append(origin.next())
    for exchange, body in zip(exchanges, [b"one", b"two"], strict=True):
        exchange.respond(200, FRESH, body)
    assert {stream.response().body for stream in streams} == {b"one", b"two"}

    held.respond(200, FRESH, b"late")
    assert (first.response().body, len(origin.requests)) == (b"late", 3)


@OTHER
@http1_only
def test_the_lock_timeout_does_not_bound_a_body(connect, proxy, origin):
    url = unique()
    first = connect().send("GET", url)
    exchange = origin.next()
    exchange.start(200, FRESH)
    responses = [first.head(), connect().send("GET", url).head()]
    time.sleep(1.5)
    exchange.write(b"slow")
    exchange.end()
    assert [response.whole().body for response in responses] == [b"slow"] * 2
    assert (how(responses[1]), len(origin.requests)) == (COLLAPSED, 1)


def test_requests_for_an_event_stream_wait_for_nobody(crowd, origin):
    streams = crowd(3, unique(), [{"Accept": "text/event-stream"}] * 3)
    for n, exchange in enumerate([origin.next() for _ in streams]):
        exchange.respond(200, FRESH, b"%d" % n)
    assert {stream.response().body for stream in streams} == {b"0", b"1", b"2"}


def test_an_event_stream_is_neither_shared_nor_stored(crowd, client, origin):
    url, fields = unique(), FRESH | {"Content-Type": "Text/Event-Stream; charset=utf-8"}
    streams = crowd(3, url)
    for n in range(3):
        origin.next().respond(200, fields, b"%d" % n)
    assert {stream.response().body for stream in streams} == {b"0", b"1", b"2"}
    assert not is_fresh(client, url)


def test_every_reader_sees_that_a_body_is_cut_short(crowd, origin):
    streams = crowd(4, unique())
    exchange = origin.next()
    exchange.start(200, FRESH)
    exchange.write(pattern(10 * KB))
    responses = [stream.head() for stream in streams]
    exchange.close()
    for response in responses:
        with pytest.raises(Truncated):
            response.whole()


def test_a_body_that_outgrows_the_limit_reaches_all_its_readers(
    crowd, client, origin, background
):
    url, body = unique(), pattern(3 * MAX_OBJECT)
    streams = crowd(3, url)
    exchange = origin.next()
    exchange.start(200, FRESH)
    readers = [background(stream.response) for stream in streams]
    exchange.write(body)
    exchange.end()

    assert all(reader.result().body == body for reader in readers)
    assert len(origin.requests) == 1
    assert not is_fresh(client, url)


@http1_only
def test_a_body_past_the_limit_goes_at_the_pace_of_the_slowest(
    proxy, connect, origin, background
):
    stalled, fast = gather(proxy, [connect(window=4 * KB), connect()], unique())
    exchange = origin.next()
    exchange.start(200, FRESH)
    response, idle, taken = fast.head(), proxy.perfstat()["Memory used"], 0

    def write():
        for offset in range(0, 256 * MB, MB // 4):
            exchange.write(pattern(MB // 4, offset))

    def read():
        nonlocal taken
        while taken < 8 * MB:
            assert response.read(64 * KB) == pattern(64 * KB, taken)
            taken += 64 * KB

    background(write)
    reader = background(read)
    until(lambda: taken >= MAX_OBJECT, "the body has outgrown the limit")
    assert settled(lambda: taken) < 8 * MB
    assert proxy.perfstat()["Memory used"] - idle < 4 * MB

    stalled.cancel()
    reader.result()
    fast.cancel()
    proxy.wait_for("Server connections active", 0)
