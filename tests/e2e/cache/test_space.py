"""The cache's memory, and its counters."""

from cache.configs import CACHE_SIZE, MAIN
from cache.kit import STALE, STORED, fill, flush, how, is_fresh, unique
from harness import DEBUG, KB, MB, guest, http1_only, pattern
from harness.client import Http1Client
from harness.http2 import Http2Client
from harness.tls import is_sent_by_copy

pytestmark = MAIN


@http1_only
def test_perfstat_counts_what_the_cache_does(proxy, client, publish):
    fresh, stale = publish(body=pattern(100 * KB)), publish(STALE)
    flush(client)
    with proxy.counting() as counted:
        for page in fresh, fresh, fresh, fresh, stale, stale, publish(at="/admin/{}"):
            client.get(page.url)

    expected = {
        "Cache hits": 3,
        "Cache misses": 3,
        "Cache objects": 2,
        "Cache evictions": 0,
        "Client messages served from cache": 4,
        "Client messages forwarded": 4,
    }
    assert {label: counted[label] for label in expected} == expected
    assert 100 * KB < counted["Cache bytes"] < 110 * KB


def test_hits_are_sent_by_reference_from_2_kib_on(proxy, client, publish):
    for size in 612, 2 * KB, 200 * KB:
        page = publish(body=pattern(size))
        client.get(page.url)
        with proxy.counting() as counted:
            assert all(client.get(page.url).body == page.body for _ in range(4))

        if size < 2 * KB or is_sent_by_copy():
            assert counted["Bytes sent by copy"] >= 4 * size
        else:
            assert counted["Bytes sent by reference"] >= 4 * size * 0.95, size
            assert counted["Bytes sent by copy"] < 4 * (KB + size * 0.05), size
        assert counted["Bytes copied into buffers"] < 4 * KB


def test_readers_of_one_body_hold_no_copies_of_it(proxy, connect, publish):
    page = publish(body=pattern(MB))
    clients = [connect(window=4 * KB) for _ in range(60)]
    connect().get(page.url)
    # KASAN keeps freed objects in a quarantine of up to 1/32 of RAM.
    quarantine = guest.meminfo("MemTotal") // 32 if DEBUG else 0
    idle = guest.memory_in_use()
    for client in clients:
        assert how(client.send("GET", page.url).head()) == "hit"

    # Each has at least 256 KiB queued.
    assert guest.memory_in_use() - idle < len(clients) * 128 * KB + quarantine


@http1_only
def test_a_scan_pushes_out_nothing_that_is_in_use(proxy, client, publish):
    flush(client)
    used = [publish(body=pattern(100 * KB, n)) for n in range(10)]
    for page in used * 2:
        client.get(page.url)

    with proxy.counting() as counted:
        scanned = fill(client, publish, 24)
    assert counted["Cache evictions"] >= 24 - CACHE_SIZE // MB
    assert CACHE_SIZE - 2 * MB < proxy.perfstat()["Cache bytes"] <= CACHE_SIZE
    assert not is_fresh(client, scanned[0].url)
    for page in used:
        assert (client.get(page.url).body, len(page.requests)) == (page.body, 1)


@http1_only
def test_slow_readers_keep_their_bytes_when_the_cache_lets_go(client, publish, cleanup):
    def start(protocol, page):
        slow = protocol(window=8 * KB)
        cleanup.callback(slow.close)
        return slow.send("GET", page.url).head()

    flush(client)
    evicted, purged, readers = [], [], []
    for protocol in Http1Client, Http2Client:
        # TCP alone holds the pages of the smaller one.
        for size in 24 * KB, 400 * KB:
            for pages in evicted, purged:
                pages.append(page := publish(body=pattern(size, len(readers))))
                if pages is purged:
                    client.get(page.url)
                readers.append((page, start(protocol, page)))

    # An unsafe method removes at once. The pages that are freed get used again.
    for page in purged:
        assert client.request("HEAD", page.url)["Age"]
        page.status = 204
        client.request("DELETE", page.url)
    fill(client, publish, 18)
    assert not any(is_fresh(client, page.url) for page in evicted + purged)
    flush(client)
    fill(client, publish, 2)

    for page, response in readers:
        assert response.whole().body == page.body


@http1_only
def test_the_kernel_takes_memory_back(proxy, client, publish):
    flush(client)
    pages = fill(client, publish, 8)
    with proxy.counting() as counted:
        guest.sh("echo 2 >/proc/sys/vm/drop_caches")
    assert counted["Cache bytes"] <= -4 * MB
    assert counted["Cache evictions"] == -counted["Cache objects"] >= 4

    response = client.get(pages[0].url)
    assert (how(response), response.body) == (STORED, pages[0].body)


@http1_only
def test_fetches_under_way_take_at_most_a_quarter(proxy, client, connect, origin):
    flush(client)
    responses = []
    for _ in range(6):
        stream = connect().send("GET", unique())
        origin.next().start(200, {"Cache-Control": "max-age=1000"}, "length", MB)
        responses.append(stream.head())

    stored = sum(how(response) == STORED for response in responses)
    assert stored == 3  # With their overhead, four are more than a quarter.
    assert stored * MB < proxy.perfstat()["Cache bytes"] <= CACHE_SIZE / 4
