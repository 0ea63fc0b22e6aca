"""Memory, as the guest's kernel sees it and as the module counts it."""

from collections import Counter
from contextlib import suppress

from harness import (
    DEBUG,
    KB,
    MB,
    Closed,
    Truncated,
    config,
    echo,
    guest,
    http1_only,
    ok,
    pattern,
    settled,
    site,
    until,
    volume,
)

LIMIT = 16 * MB

# A crowd can take longer than a default timeout to gather in a slow guest.
NO_HURRY = config("keepalive_timeout 1h; client_body_timeout 1h;")


def test_memory_stays_flat_through_a_huge_download(
    proxy, protocol, client, origin, background, record_property
):
    size = 32 * MB if DEBUG or protocol.version == "2" else 1024 * MB
    # KASAN keeps freed objects in a quarantine of up to 1/32 of RAM.
    quarantine = guest.meminfo("MemTotal") // 32 if DEBUG else 0
    idle = guest.memory_in_use()

    stream = client.send("GET", "/")
    exchange = origin.next()
    background(exchange.stream, size + 64 * MB)
    response = stream.head()

    # The reader is the slower end: at each sample it stops until all is full.
    kernel, sockets, counted = [], [], []
    for offset in range(0, size, MB // 2):
        if offset % (size // 8) == size // 16:
            assert settled(lambda: exchange.sent, quiet=0.15) < offset + 64 * MB
            kernel.append(guest.memory_in_use() - idle)
            sockets.append(guest.sockstat()["mem"])
            counted.append(proxy.perfstat()["Memory used"])
        assert response.read(MB // 2) == pattern(MB // 2, offset), f"at {offset}"

    for name, samples in (
        ("meminfo", kernel),
        ("sockstat", sockets),
        ("perfstat", counted),
    ):
        megabytes = " ".join(f"{sample / MB:.1f}" for sample in samples)
        record_property(
            f"MB held through {size // MB} MB of HTTP/{protocol.version}, by {name}",
            megabytes,
        )

    # TCP alone may hold tcp_rmem and tcp_wmem, 6 and 4 MB.
    assert max(sockets) < 12 * MB
    assert max(kernel) < 24 * MB + quarantine
    assert min(kernel[-3:]) - max(kernel[:3]) < 4 * MB + quarantine
    assert max(counted) < 8 * MB


@http1_only
@NO_HURRY
def test_an_idle_connection_costs_little_more_than_its_socket(
    proxy, connect, origin, record_property
):
    count = volume(2000)
    origin.serve(site)

    def open_idle(connections, requests=1):
        for _ in range(connections):
            client = connect()
            for _ in range(requests):
                assert client.get("/612", {"Cookie": "c" * KB}).status == 200

    def measure():
        return (
            guest.memory_in_use(),
            guest.sockstat()["mem"],
            proxy.perfstat()["Memory used"],
        )

    # Fills the pools and partly used slabs. It also turns over the NIC's rings,
    # whose buffers follow the size of recent packets by megabytes in all.
    open_idle(count // 4, requests=5)
    before = measure()
    open_idle(count)
    kernel, buffers, counted = [
        (b - a) / count for a, b in zip(before, measure(), strict=True)
    ]

    caches = guest.slab_caches()
    bare = caches["TCP"] + caches["sock_inode_cache"]
    record_property(
        "bytes for an idle connection",
        f"{kernel:.0f} by meminfo, of which {bare} are the bare socket; "
        f"{counted:.0f} by perfstat",
    )
    assert proxy.perfstat()["Client connections active"] == count + count // 4
    assert buffers < KB
    assert 0 < counted < bare + KB
    # What KASAN and kmemleak keep for each object is several times that.
    assert DEBUG or bare - KB / 2 < kernel < bare + KB


def test_memory_comes_back_after_traffic(proxy, connect, origin):
    origin.serve(site)
    idle = proxy.perfstat()["Memory used"]
    clients = [connect(window=4 * KB) for _ in range(20)]
    for client in clients:
        client.open("POST", "/").write(pattern(500 * KB))
    until(
        lambda: proxy.perfstat()["Memory used"] > idle + 9 * MB, "the uploads are held"
    )

    for client in clients:
        client.close()
    until(
        lambda: proxy.perfstat()["Memory used"] < idle + MB, "the memory is given back"
    )


def recovers(proxy, connect, origin):
    until(
        lambda: proxy.perfstat()["Memory used"] < LIMIT / 4, "the memory is given back"
    )
    origin.serve(ok)
    return all(
        connect().request("POST", "/", body=pattern(500 * KB)).status == 200
        for _ in range(4)
    )


@NO_HURRY
def test_uploads_meet_the_memory_limit(proxy, connect, origin):
    proxy.set("memory_limit", LIMIT)
    assert proxy.perfstat()["Memory limit"] == LIMIT
    origin.serve(echo)

    # Bodies this small are buffered even when memory is short.
    size, clients, streams = 16 * KB, [], []
    for n in range(LIMIT // size + 20):
        streams.append(None)
        with suppress(ConnectionError):
            clients.append(connect())
            streams[n] = clients[-1].open("POST", "/", length=size)
            streams[n].write(pattern(size - 1, n))
    # It may end well below the limit: a refused upload frees what it held.
    assert LIMIT / 2 < settled(lambda: proxy.perfstat()["Memory used"]) < LIMIT * 1.05

    def outcome(n):
        with suppress(Closed, Truncated, ConnectionError):
            if streams[n]:
                streams[n].write(pattern(1, n + size - 1))
                streams[n].end()
                response = streams[n].response()
                assert response.status == 503 or response.body == pattern(size, n)
                return response.status
        return "closed"

    outcomes = Counter(outcome(n) for n in range(0, len(streams), 10))
    assert outcomes[200] > 10, outcomes
    assert outcomes[503] + outcomes["closed"] > 10, outcomes

    for client in clients:
        client.close()
    assert recovers(proxy, connect, origin)


@config("response_buffer 24M;")
def test_downloads_meet_the_memory_limit(proxy, connect, origin):
    proxy.set("memory_limit", LIMIT)
    origin.serve(lambda exchange: exchange.stream(20 * MB))
    clients = [connect(window=4 * KB) for _ in range(4)]
    streams = [client.send("GET", "/") for client in clients]

    until(lambda: len(origin.requests) > 0, "the downloads begin")
    settled(lambda: proxy.perfstat()["Server RX bytes"])
    assert proxy.perfstat()["Memory used"] > LIMIT / 4
    assert proxy.perfstat()["Memory used"] < LIMIT * 1.1

    # Each is refused, visibly cut or right.
    for stream in streams:
        with suppress(Closed, Truncated):
            response = stream.head()
            assert response.status == 503 or response.read(200 * KB) == pattern(
                200 * KB
            )
    for client in clients:
        client.close()
    assert recovers(proxy, connect, origin)
