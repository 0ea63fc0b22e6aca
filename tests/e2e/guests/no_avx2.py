"""Runs in a guest whose CPU would fault on a vector instruction of AVX2."""

from harness import guest, ok


def test_the_cpu_lacks_avx2():
    assert "avx2" not in guest.sh("grep ^flags /proc/cpuinfo").split()


def test_the_scalar_routines_serve_even_if_simd_is_asked_for(proxy, client, origin):
    assert proxy.perfstat()["String routines"] == "scalar"
    proxy.accepts("simd", 1)
    assert proxy.perfstat()["String routines"] == "scalar"

    origin.serve(ok)
    assert client.get("/" + "t" * 500, {"Cookie": "c" * 500}).body == b"ok"
    assert origin.requests[0]["Cookie"] == "c" * 500
    assert client.get("/", {"Cookie": "c" * 500 + "\0"}).status == 400
