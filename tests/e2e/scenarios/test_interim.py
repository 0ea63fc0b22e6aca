"""1xx responses, Expect, and answers that come before the request has ended."""

from harness import KB, MB, UNBUFFERED, both_bufferings, config, ok, pattern, until

EXPECT = {"Expect": "100-continue"}


def test_interim_responses_arrive_at_once_and_in_order(client, origin):
    stream = client.send("GET", "/")
    exchange = origin.next()

    exchange.interim(102)
    assert stream.head().status == 102
    exchange.interim(103, {"Link": "</a.css>; rel=preload"})
    hints = stream.head()
    assert (hints.status, hints["Link"]) == (103, "</a.css>; rel=preload")

    exchange.respond(body=b"final")
    response = stream.response()
    assert (response.status, response.body) == (200, b"final")
    assert "Link" not in response


def test_interim_and_final_responses_in_one_segment(client, origin):
    stream = client.send("GET", "/")
    origin.next().raw(
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
        b"HTTP/1.1 103 Early Hints\r\nLink: </b>\r\n\r\n"
        b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nfinal"
    )
    assert [stream.head()["Link"], stream.head()["Link"]] == ["</a>", "</b>"]
    assert stream.response().body == b"final"


def test_a_buffering_proxy_says_continue_itself(client, origin):
    stream = client.open("POST", "/", {"Expect": "100-Continue"}, length=4)
    assert stream.head().status == 100
    assert origin.received == b""
    stream.write(b"body")
    stream.end()

    exchange = origin.next()
    assert exchange.request.body == b"body"
    assert "Expect" not in exchange.request
    exchange.respond(201)
    assert stream.response().status == 201


@config(UNBUFFERED)
def test_without_a_buffer_the_origin_says_continue(client, origin):
    stream = client.open("POST", "/", EXPECT, length=4)
    exchange = origin.next_head()
    assert exchange.request["Expect"] == "100-continue"
    exchange.interim(100, {"X-From": "origin"})
    go_on = stream.head()
    assert (go_on.status, go_on["X-From"]) == (100, "origin")

    stream.write(b"body")
    stream.end()
    assert exchange.request.whole().body == b"body"
    exchange.respond(201)
    assert stream.response().status == 201


@config(UNBUFFERED)
def test_without_a_buffer_the_origin_can_refuse_a_body(client, origin):
    stream = client.open("POST", "/", EXPECT, length=MB)
    origin.next_head().respond(401, body=b"log in")
    response = stream.response()
    assert (response.status, response.body) == (401, b"log in")


@both_bufferings
def test_an_unknown_expectation_is_refused(client, origin):
    response = client.request("POST", "/", {"Expect": "miracles"}, b"body")
    assert (response.status, response.body) == (417, b"")
    assert origin.received == b""


@both_bufferings
def test_an_early_answer_reaches_a_client_that_is_still_sending(
    client, origin, background
):
    stream = client.open("POST", "/", length=64 * MB)
    background(lambda: [stream.write(pattern(MB)) for _ in range(64)])
    exchange = origin.next_head()
    exchange.start(413, framing="length", length=20 * KB)
    exchange.write(pattern(20 * KB))

    response = stream.response()
    assert (response.status, response.body) == (413, pattern(20 * KB))


@config(UNBUFFERED)
def test_an_origin_connection_with_half_a_request_is_not_used_again(
    proxy, connect, origin
):
    stream = connect().open("POST", "/", length=100)
    stream.write(b"half")
    exchange = origin.next_head()
    exchange.respond(403)
    assert stream.response().status == 403

    origin.serve(ok)
    assert [connect().get().body for _ in range(8)] == [b"ok"] * 8
    assert exchange.connection.received.endswith(b"\r\n\r\nhalf")


@both_bufferings
def test_an_early_answer_survives_the_reset_that_follows_it(client, origin, background):
    """An origin that closes on an unread upload resets the connection."""
    stream = client.open("POST", "/", length=64 * MB)
    background(lambda: [stream.write(pattern(MB)) for _ in range(64)])
    exchange = origin.next_head()
    exchange.start(413, framing="length", length=9)
    exchange.write(b"too large")
    # On a NIC with several queues the reset could overtake the answer.
    until(lambda: not exchange.connection.in_flight(), "the answer arrives")
    exchange.reset()

    response = stream.response()
    assert (response.status, response.body) == (413, b"too large")
