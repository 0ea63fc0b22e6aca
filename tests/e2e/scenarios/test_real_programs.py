"""curl through the module to nginx, and to busybox httpd inside the guest."""

import gzip
import hashlib
from pathlib import Path

import pytest

from harness import HOST, KB, MB, config, guest, http1_only, pattern, volume
from harness.tools import NGINX_PORT, httpd

NGINX = f"server {HOST}:{NGINX_PORT};"
pytestmark = config(servers=NGINX)


def test_curl_downloads_from_nginx(curl, nginx):
    (nginx / "file").write_bytes(pattern(volume(10 * MB)))
    done = curl("/file", "--fail")
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout == pattern(volume(10 * MB))


@pytest.fixture
def roomy_sockets():
    """Over HTTP/2, curl 7.88 repeats a block of a body when its socket is full."""
    sizes = Path("/proc/sys/net/ipv4/tcp_wmem")  # the tests have their own namespace
    before = sizes.read_text()
    sizes.write_text(f"4096 {8 * MB} {8 * MB}")
    yield
    sizes.write_text(before)


def test_curl_uploads_to_nginx(curl, nginx, roomy_sockets, tmp_path):
    source = tmp_path / "source"
    source.write_bytes(pattern(3 * MB))

    for name, options in (
        ("length", []),
        ("chunked", ["-H", "Transfer-Encoding: chunked"]),
    ):
        done = curl(f"/{name}", "-T", source, "-w", "%{http_code}", *options)
        assert (done.stdout, done.stderr) == (b"201", b"")
        assert (nginx / name).read_bytes() == pattern(3 * MB)


# curl 7.88 cannot reuse a connection of prior knowledge, with any server.
@http1_only
def test_curl_keeps_its_connection_while_nginx_renews_its_own(curl, nginx):
    (nginx / "page").write_bytes(b"page ")
    done = curl("/page?[1-50]", "-w", "%{num_connects}\n")
    assert done.stdout.splitlines() == [b"page 1"] + [b"page 0"] * 49


def test_a_connection_outlasts_several_of_nginxs(client, nginx):
    (nginx / "page").write_bytes(b"page")
    assert [client.get("/page").body for _ in range(50)] == [b"page"] * 50


def test_what_nginx_does_for_a_browser(client, nginx):
    text = pattern(100 * KB).hex().encode()
    (nginx / "a.txt").write_bytes(text)

    head = client.request("HEAD", "/a.txt")
    assert head["Content-Length"] == str(len(text))
    assert head["Server"].startswith("nginx")

    assert client.get("/a.txt", {"If-None-Match": head["ETag"]}).status == 304
    part = client.get("/a.txt", {"Range": "bytes=5000-5999"})
    assert (part.status, part.body) == (206, text[5000:6000])
    assert (
        gzip.decompress(client.get("/a.txt", {"Accept-Encoding": "gzip"}).body) == text
    )
    assert client.request("DELETE", "/a.txt").status == 204
    assert client.get("/a.txt").status == 404


@config(servers="server 127.0.0.1:8000;")
@http1_only
def test_an_origin_on_the_guests_loopback(client, cleanup, tmp_path):
    """httpd uses sendfile(), so these fragments are pages shared with it."""
    sizes = [0, 612, 70 * KB, 2 * MB]
    for size in sizes:
        (tmp_path / str(size)).write_bytes(pattern(size, size))
    cleanup.enter_context(httpd(8000, tmp_path))

    for size in sizes:
        assert client.get(f"/{size}").body == pattern(size, size)


@pytest.mark.cleartext
def test_a_client_on_the_guests_loopback(proxy, nginx):
    (nginx / "file").write_bytes(pattern(2 * MB))
    digest = guest.sh(
        "busybox wget -Y off -qO- http://127.0.0.1/file | md5sum"
    ).split()[0]
    assert digest == hashlib.md5(pattern(2 * MB)).hexdigest()
