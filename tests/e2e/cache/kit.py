"""Pages for the origin to serve, and ways to ask the cache about them."""

import itertools
import re
import time
from email.utils import formatdate
from unittest import mock

from harness import MB, pattern, until
from harness.client import AUTHORITY
from harness.wire import pairs

DAY = 24 * 60 * 60
ETAG = {"ETag": '"1"'}
STORED = "fwd=uri-miss; stored"
COLLAPSED = "fwd=uri-miss; collapsed"
VALIDATED = "fwd=stale; fwd-status=304; stored"
REPLACED = "fwd=stale; fwd-status=200; stored"

_numbers = itertools.count()


def cc(directives):
    return {"Cache-Control": directives}


def aged(seconds, directives=""):
    """The fields of a response that lives for 1000 seconds, and has used these."""
    return cc(f"max-age=1000, {directives}".rstrip(", ")) | {"Age": seconds}


FRESH = cc("max-age=1000")
STALE = aged(1100) | ETAG


def date(seconds_from_now=0):
    return formatdate(time.time() + seconds_from_now, usegmt=True)


def unique(at="/{}"):
    return at.format(f"page{next(_numbers)}_")


class Page:
    """A resource. A test may change any attribute between two requests.

    Without a `body`, each answer has a new one. The `status` None is an answer
    that is not HTTP. `renewal` holds the fields of a 304.
    """

    def __init__(self, url, fields, status=200, body=None, framing="length"):
        self.url = url
        self.fields = fields
        self.status = status
        self.body = body
        self.framing = framing
        self.renewal = FRESH
        self.requests = []

    def answer(self, exchange):
        self.requests.append(exchange.request)
        etag = dict(pairs(self.fields)).get("ETag")
        body = self.body
        if body is None:
            body = f"{unique('{}')}, answer {len(self.requests)}".encode()

        if self.status is None:
            exchange.raw(b"nonsense\r\n")
        elif self.status == 200 and exchange.request.values("If-None-Match") == [etag]:
            exchange.bare(304, self.renewal)
        elif self.status in (204, 304) or exchange.request.method == "HEAD":
            exchange.bare(self.status, self.fields)
        else:
            exchange.respond(self.status, self.fields, body, self.framing)


class Site:
    def __init__(self):
        self._pages = {}

    def publish(self, fields=FRESH, at="/{}", **options):
        """The Page answers for every target that has the name put in `at`."""
        name = unique("{}")
        self._pages[name] = Page(at.format(name), fields, **options)
        return self._pages[name]

    def answer(self, exchange):
        name = re.search(r"page\d+_", exchange.request.target)[0]
        self._pages[name].answer(exchange)


def ask(client, host, target, fields=(), method="GET"):
    """Make a request for another host than the clients' usual one."""
    with mock.patch(f"{type(client).__module__}.AUTHORITY", host):
        return client.request(method, target, fields)


def how(response):
    """Return the parameters of Cache-Status."""
    name, _, parameters = response["Cache-Status"].partition("; ")
    assert name == "tempesta"
    return parameters


def reuse(client, page, first=(), second=(), host=AUTHORITY):
    """Ask twice, and say whether the second was "hit", "validated" or "fetched".

    The origin is the judge, and the response must agree with it.
    """
    one = ask(client, host, page.url, first)
    asked = len(page.requests)
    two = ask(client, host, page.url, second)
    assert one.status == two.status == page.status

    if len(page.requests) == asked:
        assert (how(two), two.body) == ("hit", one.body)
        return "hit"
    assert how(two).startswith("fwd=")
    if "If-None-Match" in page.requests[-1]:
        assert "fwd-status=304" in how(two) and two.body == one.body
        return "validated"
    assert two.body != one.body or page.body is not None or page.status == 204
    return "fetched"


def is_fresh(client, url, fields=(), host=AUTHORITY):
    """Whether the cache would answer by itself. Asking stores nothing."""
    fields = [*pairs(fields), ("Cache-Control", "only-if-cached")]
    status = ask(client, host, url, fields).status
    assert status in (200, 504)
    return status == 200


def purge(client, url, fields=(), host=AUTHORITY):
    assert ask(client, host, url, fields, "PURGE").status == 200


def flush(client):
    purge(client, "/", {"X-Tempesta-Cache": "flush"})


def fill(client, publish, megabytes):
    """Store pages of 1 MB, each used once, and return them."""
    pages = []
    for n in range(megabytes):
        pages.append(page := publish(body=pattern(MB, 1000 + n)))
        response = client.get(page.url, {"Range": "bytes=-1"})
        assert (how(response), response.body) == (STORED, page.body[-1:])
    return pages


def gather(proxy, clients, url, fields=None):
    """Send a GET from each client; return the Streams once all have missed.

    `fields` has an item for each client.
    """
    fields = fields or [()] * len(clients)
    goal = proxy.perfstat()["Cache misses"] + len(clients)
    streams = [
        client.send("GET", url, own)
        for client, own in zip(clients, fields, strict=True)
    ]
    until(lambda: proxy.perfstat()["Cache misses"] >= goal, "all have missed")
    # A miss is counted just before it joins the others; this look outlasts that.
    assert proxy.perfstat()["Cache misses"] == goal
    return streams
