"""A working set ten times cache_size, with purges running.

The suite takes a part of one round through it. ./stress takes whole rounds, on a
debug guest with four CPUs.
"""

import os
import random
import threading
from collections import Counter
from concurrent.futures import wait
from dataclasses import dataclass

import pytest

from cache.configs import CACHE_SIZE, MAIN, MAX_OBJECT
from cache.kit import flush, how, unique
from harness import DEBUG, KB, MB, guest, pattern, until
from harness.client import Http1Client
from harness.http2 import Http2Client
from harness.origin import FRAMINGS

ROUNDS = float(os.environ.get("STRESS_ROUNDS", "0.3"))
WORKING_SET = 10 * CACHE_SIZE
CLIENTS = 8
SIZES = (40, 612, 2 * KB, 5 * KB, 16 * KB, 70 * KB, 300 * KB, MAX_OBJECT)
PURGES = ("url", "get", "prefix", "tag", "delete")
POPULAR = 24


@dataclass
class Object:
    number: int
    size: int
    framing: str
    url: str
    folder: str
    tag: str
    version: int = 0  # at the origin
    oldest: int = 0  # that a request may get, now that a purge is done

    def body(self, version):
        return pattern(self.size, self.number * 7919 + version * 104729)


class Stress:
    def __init__(self):
        self.objects = []
        self.seen = Counter()
        self._lock = threading.Lock()
        self._random = random.Random(0)
        self._failed = False

        root, storable = unique(), 0
        while storable < WORKING_SET:
            n = len(self.objects)
            size = int(SIZES[n % len(SIZES)] * self._random.uniform(0.8, 1.05))
            folder, framing = f"{root}/{n % 37}/", FRAMINGS[n % 3]
            self.objects.append(
                Object(n, size, framing, f"{folder}{n}", folder, f"tag{n % 41}")
            )
            storable += size if size <= MAX_OBJECT else 0
        self._jobs = iter(list(self._plan()))

    def answer(self, exchange):
        request = exchange.request
        thing = self.objects[int(request.target.rpartition("/")[2])]
        version = thing.version
        etag = f'"{thing.number}.{version}"'
        fields = {
            "Cache-Control": "max-age=100000",
            "ETag": etag,
            "Surrogate-Key": thing.tag,
        }
        if request.method == "DELETE":
            exchange.bare(204)
        elif request.values("If-None-Match") == [etag]:
            exchange.bare(304, fields)
        else:
            exchange.respond(200, fields, thing.body(version), thing.framing)

    def work(self, protocol):
        client = protocol()
        try:
            while not self._failed and (job := next(self._jobs, None)):
                kind, thing = job
                if kind in ("whole", "range"):
                    self._read(client, kind, thing)
                elif kind == "leave":
                    client.send("GET", thing.url).head()
                    client.close()
                    client = protocol()
                else:
                    self._purge(client, kind, thing)
                self._count(kind)
        except Exception:
            self._failed = True
            raise
        finally:
            client.close()

    def _plan(self):
        steps = int(ROUNDS * len(self.objects))
        for step in range(steps):
            thing = self.objects[step % len(self.objects)]
            popular = self._random.choice(self.objects[:POPULAR])
            if step % 13 == 0:
                yield "leave", thing
            yield "whole", thing
            if step % 5 == 0:
                yield "whole", thing
            yield self._random.choice(["whole", "range"]), popular
            if step % 7 == 0:
                kind = PURGES[step // 7 % len(PURGES)]
                yield kind, self._random.choice([thing, popular])
            # Seldom, so that the cache is full for most of the time.
            if step % len(self.objects) == len(self.objects) // 20:
                yield "flush", thing

    def _read(self, client, kind, thing):
        oldest, start = thing.oldest, thing.size // 3
        fields = {"Range": f"bytes={start}-{2 * start}"} if kind == "range" else {}
        response = client.get(thing.url, fields)
        assert response.status in ((200, 206) if fields else (200,)), response

        number, version = map(int, response["ETag"].strip('"').split("."))
        wanted = thing.body(version)
        if response.status == 206:
            wanted = wanted[start : 2 * start + 1]
        intact = number == thing.number and response.body == wanted
        assert intact, f"{thing} is damaged in {response}"
        assert version >= oldest, f"{thing} has outlived a purge in {response}"
        self._count("bytes", len(wanted))
        self._count(how(response).rpartition(" ")[2])

    def _purge(self, client, kind, thing):
        target, fields, concerns = {
            "get": (thing.url, {"X-Tempesta-Cache": kind}, None),
            "prefix": (
                thing.folder,
                {"X-Tempesta-Cache": kind},
                lambda other: other.folder == thing.folder,
            ),
            "tag": (
                "/",
                {"Surrogate-Key": thing.tag},
                lambda other: other.tag == thing.tag,
            ),
            "flush": ("/", {"X-Tempesta-Cache": kind}, lambda other: True),
        }.get(kind, (thing.url, {}, None))
        purged = list(filter(concerns, self.objects)) if concerns else [thing]

        # Those that stay as they are get a 304.
        with self._lock:
            for other in purged:
                other.version += self._random.randrange(2)
            versions = [other.version for other in purged]
        method, status = ("DELETE", 204) if kind == "delete" else ("PURGE", 200)
        assert client.request(method, target, fields).status == status
        with self._lock:
            for other, version in zip(purged, versions, strict=True):
                other.oldest = max(other.oldest, version)

    def _count(self, name, amount=1):
        with self._lock:
            self.seen[name] += amount


@MAIN
@pytest.mark.timeout(600 + 1000 * ROUNDS)
def test_stress(proxy, origin, background, cleanup, record_property):
    stress, admin = Stress(), Http1Client()
    origin.serve(stress.answer)
    flush(admin)
    admin.close()
    empty, idle = proxy.perfstat(), guest.memory_in_use()

    workers = [
        background(stress.work, protocol)
        for protocol in (Http1Client, Http2Client) * (CLIENTS // 2)
    ]
    stats, kernel = [], []
    while not all(worker.done() for worker in workers):
        wait(workers, timeout=2 if DEBUG else 0.5)
        stats.append(proxy.perfstat())
        kernel.append(guest.memory_in_use() - idle)
    for worker in workers:
        worker.result()

    origin.stop()
    proxy.drain()
    full, at_rest = proxy.perfstat(), guest.memory_in_use() - idle
    admin = Http1Client()
    cleanup.callback(admin.close)
    flush(admin)
    until(
        lambda: proxy.perfstat()["Cache bytes"] == empty["Cache bytes"],
        "the cache has given back every byte",
    )

    seen = stress.seen
    cache, used = (max(s[key] for s in stats) for key in ("Cache bytes", "Memory used"))
    hits, misses, evictions = (
        full[f"Cache {name}"] - empty[f"Cache {name}"]
        for name in ("hits", "misses", "evictions")
    )
    figures = {
        "checked": f"{seen['whole'] + seen['range']} bodies, {seen['bytes'] // MB} MB, "
        f"from a set of {len(stress.objects)} objects, on {guest.CPUS} CPUs",
        "cache": f"{hits} hits, {misses} misses, {seen['collapsed']} collapsed, "
        f"{evictions} evictions",
        "purges": ", ".join(f"{seen[kind]} {kind}" for kind in (*PURGES, "flush")),
        f"MB at most, in {len(stats)} samples": f"Cache bytes {cache / MB:.2f}, "
        f"Memory used {used / MB:.1f}, meminfo {max(kernel) / MB:.1f} "
        f"({at_rest / MB:.1f} at rest)",
    }
    for name, value in figures.items():
        record_property(f"cache stress, {name}", value)

    assert hits and evictions and all(seen[kind] for kind in (*PURGES, "flush"))
    assert CACHE_SIZE / 2 < cache <= CACHE_SIZE
    # A client's share covers its sockets and a body that streams through.
    in_flight = CLIENTS * 2 * MB
    # KASAN keeps freed objects in a quarantine of up to 1/32 of RAM.
    quarantine = guest.meminfo("MemTotal") // 32 if DEBUG else 0
    assert used < CACHE_SIZE + in_flight
    assert max(kernel) < CACHE_SIZE + in_flight + quarantine
    assert at_rest < CACHE_SIZE + 6 * MB + quarantine
