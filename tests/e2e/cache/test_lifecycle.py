"""Starting and stopping the cache."""

from contextlib import suppress

import pytest

from cache.configs import MAIN
from cache.kit import FRESH, STORED, aged, fill, gather, how, is_fresh, unique
from harness import HOST, KB, MB, Closed, Truncated, guest, http1_only, pattern
from harness.client import Http1Client
from harness.http2 import Http2Client
from harness.module import SYSCTL

MINIMAL = f"listen 80; server {HOST}:9000;\n"


@MAIN
@pytest.mark.parametrize("ending", ["stop", "rmmod"])
def test_ending_with_fetches_and_waiters_under_way(
    proxy, origin, publish, cleanup, ending
):
    def clients(**options):
        made = [protocol(**options) for protocol in (Http1Client, Http2Client) * 2]
        for client in made:
            cleanup.callback(client.close)
        return made

    stored = publish(body=pattern(MB))
    renewing = publish(aged(1100, "stale-while-revalidate=1000"))
    client = clients()[0]
    for page in stored, renewing:
        client.get(page.url)
    hits = [slow.send("GET", stored.url).head() for slow in clients(window=4 * KB)]

    origin.serve(None)
    client.get(renewing.url)
    origin.next()
    waiting = gather(proxy, clients(), unique())
    origin.next()
    reading = []
    for size in 10 * KB, MB + 200 * KB:
        streams = gather(proxy, clients(window=4 * KB), unique())
        exchange = origin.next()
        exchange.start(200, FRESH)
        exchange.write(pattern(size))
        reading += [stream.head() for stream in streams]

    if ending == "stop":
        proxy.set("state", "stop")
    else:
        proxy.unload()

    for response in hits:
        with suppress(Truncated):
            assert response.whole().body == stored.body
    for response in reading:
        with pytest.raises(Truncated):
            response.whole()
    for stream in waiting:
        with suppress(Closed):
            assert stream.response().status in (502, 503)

    if ending == "stop":
        proxy.set("state", "start")
        assert proxy.perfstat()["Cache objects"] == 0
        origin.serve(stored.answer)
        assert how(clients()[0].get(stored.url)) == STORED


@http1_only
def test_reading_the_file_again_keeps_the_contents(module, connect, origin, publish):
    path = module.write(f"{MINIMAL}cache_fulfill * *; cache_size 32M;")
    module.load_file(path)
    client, page = connect(), publish()

    def reload(size):
        module.rewrite(path, f"{MINIMAL}cache_fulfill * *; cache_size {size}M;")
        module.set("state", "start")

    for _ in range(2):
        client.get(page.url)
    fill(client, publish, 17)
    reload(16)
    assert module.perfstat()["Cache bytes"] <= 16 * MB
    assert how(client.get(page.url)) == "hit"

    # A fetch may outlive the cache that it was for.
    origin.serve(None)
    stream = connect().send("GET", unique())
    exchange = origin.next()
    reload(384)
    exchange.respond(200, FRESH, pattern(20 * KB))
    assert stream.response().body == pattern(20 * KB)
    assert not is_fresh(client, page.url)


@http1_only
def test_what_turns_the_cache_on_and_how_large_it_may_be(module, connect, publish):
    path = module.write(f"{MINIMAL}cache 0; cache_fulfill * *;")
    module.load_file(path)

    def restart(directives):
        module.set("state", "stop")
        module.rewrite(path, MINIMAL + directives)
        module.set("state", "start")

    def origin_requests():
        client, page = connect(), publish()
        for _ in range(2):
            assert client.get(page.url).status == 200
        assert client.request("PURGE", page.url).status == 403
        return len(page.requests)

    assert origin_requests() == 2
    restart("cache 2;")
    assert origin_requests() == 2

    module.set("memory_limit", 16 * MB)
    with module.log() as log:
        restart("cache_fulfill * *;")
    assert any("cache_size" in line for line in log), log
    assert origin_requests() == 1
    fill(connect(), publish, 14)
    assert 10 * MB < module.perfstat()["Cache bytes"] <= 12 * MB


# The second line of a file, and what the message must say.
BAD_LINES = {
    "cache 3;": "3",
    "cache_size 1M;": "1M",
    "cache_methods GET PUT;": "PUT",
    "cache_ttl long;": "long",
    "cache_fulfill infix a;": "infix",
    "cache_control_ignore max-stale;": "max-stale",
    "cache_resp_hdr_del a:b;": "a:b",
    "cache_use_stale 304;": "304",
    "cache_key_ignore_query *_id;": "*_id",
    "cache_purge;": "cache_purge_acl",
    "cache_purge; cache_purge_acl 192.0.2.0/33;": "33",
    "vhost a.test { }": "proxy_pass",
    "vhost a.test { proxy_pass absent; }": "absent",
    "location * * { cache_size 16M; }": "cache_size",
}


@pytest.mark.cleartext
def test_a_bad_directive_is_refused_with_its_place_and_cause(module):
    def write(line):
        return f"echo '{MINIMAL}{line}' >/run/cache.conf"

    guest.sh(write(""))
    module.load_file("/run/cache.conf")
    refused = f"! echo start >{SYSCTL}/state"
    with module.log() as log:
        guest.sh(" && ".join(f"{write(line)} && {refused}" for line in BAD_LINES))
    errors = [line for line in log if ".conf:2:" in line]
    for cause, error in zip(BAD_LINES.values(), errors, strict=True):
        assert cause in error.partition(".conf:2:")[2].partition(" ")[2]
