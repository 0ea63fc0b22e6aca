"""Certificates' files and the directives that name them."""

import re
import shutil
from functools import partial

import pytest

from harness import guest, http1_only, ok
from harness.certificates import RSA, pair
from harness.load import Load, answer
from harness.wire import Wire
from tls.kit import BASE, SITE, alert, get, shown, vhost, visit

pytestmark = pytest.mark.over_tls


def install(authority, name, to):
    for suffix in ".crt", ".key":
        shutil.copy(
            authority.folder / (name + suffix), authority.folder / (to + suffix)
        )


@http1_only
def test_a_reload_renews_a_certificate_and_drops_nothing(
    run, authority, origin, protocol, connect
):
    origin.serve(answer)
    authority.issue("renewed", "site.test")
    install(authority, "site", "live")
    module = run(BASE + pair("live")).module
    idle = connect(name="site.test")

    client = partial(protocol, name="site.test")
    with Load(client, clients=3, requests_per_connection=2, sizes=[612]) as load:
        for name in "renewed", "site", "renewed":
            load.advance(2)
            install(authority, name, "live")
            module.set("state", "start")
            assert shown(visit(target="/0/0")) == name
        load.advance(2)
    assert load.failures == []
    assert idle.get("/0/0").status == 200


def test_a_handshake_under_way_outlasts_a_reload(run, origin, begin):
    origin.serve(ok)
    site = run(SITE)
    sock = begin()
    finished = sock.finish()
    site.reload(BASE + pair("other") + pair("site"))
    sock.tcp.sendall(finished + sock.seal(get()))
    assert Wire(sock).response().status == 200


@http1_only
def test_a_bad_file_is_named_and_changes_nothing(run, authority, origin, connect):
    origin.serve(ok)
    folder, certificate = authority.folder, (authority.folder / "other.crt").read_text()
    locking = "pkey", "-in", "other.key", "-aes128", "-passout", "pass:secret"
    (folder / "locked.key").write_bytes(authority.openssl(*locking))
    (folder / "folder.key").mkdir(exist_ok=True)
    (folder / "empty.crt").write_text("")
    (folder / "cut.crt").write_text(certificate[:300])
    (folder / "chain.crt").write_text(certificate + certificate[:300])
    (folder / "keyless.key").write_text(certificate)
    cases = [
        ("absent", "other", "absent.crt", "no such|not exist"),
        ("other", "absent", "absent.key", "no such|not exist"),
        ("other", "folder", "folder.key", "directory|regular"),
        ("other", "wild", "wild.key", "match|belong|not the key"),
        ("other", "site-rsa", "site-rsa.key", "match|belong|not the key"),
        ("other", "locked", "locked.key", "encrypted|passphrase"),
        ("other", "keyless", "keyless.key", "no .*key"),
        ("empty", "other", "empty.crt", "no .*certificate|empty"),
        ("cut", "other", "cut.crt", "certificate|PEM"),
        ("chain", "other", "chain.crt", "certificate|PEM"),
    ]

    site = run(SITE)
    client = connect(name="site.test")
    with site.module.log() as log:
        for name, key, _, _ in cases:
            assert not site.accepts(f"{SITE}{pair(name, key)}"), (name, key)
    errors = [line for line in log if re.search(r"\.conf:4:\d+: ", line)]
    for (_, _, file, cause), error in zip(cases, errors, strict=True):
        assert file in error
        assert re.search(cause, error.partition(".conf:4:")[2], re.I), error

    assert site.module.state() == "started (failed reconfig)"
    assert client.get().body == b"ok"
    assert shown(visit()) == "site"
    assert "unrecognized name" in alert(name="other.test")


def test_pem_as_various_programs_write_it(run, authority, origin):
    def windows(pem):
        return pem.replace(b"\n", b"\r\n")

    def read(file):
        return (authority.folder / file).read_bytes()

    def files(name, **options):
        authority.issue(name, f"{name}.test", **options)
        return read(f"{name}.crt"), read(f"{name}.key")

    def changed(name, change):
        return tuple(map(change, files(name)))

    def traditional(name, before=b"", **options):
        certificate, _ = files(name, **options)
        key = authority.openssl("pkey", "-in", f"{name}.key", "-traditional")
        return certificate, before + key

    def exported(name):
        files(name)
        store = f"{name}.pfx"
        parts = "-in", f"{name}.crt", "-inkey", f"{name}.key", "-out", store
        authority.openssl("pkcs12", "-export", *parts, "-passout", "pass:")
        both = authority.openssl("pkcs12", "-in", store, "-noenc", "-passin", "pass:")
        return both, both

    authority.delegate("middle")
    leaf, key = files("chained", by="middle")
    curve = authority.openssl("ecparam", "-name", "prime256v1")
    variants = {
        "chained": (leaf + b"\n" + read("middle.crt"), key),
        "crlf": changed("crlf", windows),
        "bom": changed("bom", lambda pem: b"\xef\xbb\xbf" + windows(pem)),
        "utf16": changed("utf16", lambda pem: windows(pem).decode().encode("utf-16")),
        "unended": changed("unended", bytes.rstrip),
        "sec1": traditional("sec1", curve),
        "pkcs1": traditional("pkcs1", kind=RSA),
        "exported": exported("exported"),
        "together": (b"".join(files("together")[::-1]),) * 2,
    }
    for name, contents in variants.items():
        for suffix, content in zip([".crt", ".key"], contents, strict=True):
            (authority.folder / (name + suffix)).write_bytes(content)

    origin.serve(ok)
    run(BASE + "".join(vhost(name, pair(name)) for name in variants))
    assert [shown(visit(f"{name}.test")) for name in variants] == list(variants)


def test_a_relative_path_starts_at_the_file_that_names_it(run, authority, origin):
    (authority.folder / "inner").mkdir()
    install(authority, "other", "inner/site")
    (authority.folder / "inner/tls.conf").write_text(pair("site"))
    origin.serve(ok)
    run(f"{SITE}!include {authority.folder}/inner/tls.conf\n")
    assert [shown(visit(name)) for name in ("site.test", "other.test")] == [
        "site",
        "other",
    ]


def test_directives_just_inside_and_outside_their_bounds(run, authority, origin):
    origin.serve(ok)
    for n in range(8):
        authority.issue(f"n{n}", f"n{n}.test")
    eight = "".join(pair(f"n{n}") for n in range(8))
    bounds = f"tls_tickets lifetime=7d secret={'s' * 1024}; tls_handshake_timeout 10m;"
    site = run(BASE + eight + bounds)
    assert visit("n1.test").tls.session.ticket_lifetime_hint == 7 * 24 * 3600
    assert [shown(visit(f"n{n}.test")) for n in (0, 7)] == ["n0", "n7"]

    cases = {
        eight + pair("site"): "8",
        vhost("a", eight + pair("site")): "8",
        "tls_certificate site.crt;": "tls_certificate_key",
        "tls_certificate_key site.key;": "tls_certificate",
        f"tls_certificate other.crt; {pair('site')}": "tls_certificate_key",
        "listen 444 proto=https,h2c;": "https,h2c",
        "tls_tickets lifetime=999ms;": "999ms",
        "tls_tickets lifetime=604801;": "604801",
        f"tls_tickets secret={'s' * 1025};": "1024",
        "tls_tickets colour=red;": "colour",
        "tls_handshake_timeout 99ms;": "99ms",
        "tls_handshake_timeout 601s;": "601s",
        "tls_match_any_server_name maybe;": "maybe",
        vhost("a", "tls_handshake_timeout 1s;"): "tls_handshake_timeout",
        vhost("a", "frang_limits { tls_connection_rate 1; }"): "tls_connection_rate",
        "location * * { tls_tickets; }": "tls_tickets",
    }
    with site.module.log() as log:
        for line in cases:
            assert not site.accepts(BASE + line), line
    errors = [line.partition(".conf:3:")[2] for line in log if ".conf:" in line]
    for cause, error in zip(cases.values(), errors, strict=True):
        assert cause in error.partition(" ")[2], log

    with site.module.log() as log:
        assert not site.accepts(BASE)
    assert "tls_certificate" in "\n".join(log)
    site.reload(f"{SITE} tls_tickets lifetime=1s; tls_handshake_timeout 100ms;")


def test_a_key_that_the_daemon_may_not_read(run, authority, origin, cleanup):
    origin.serve(ok)
    guest.sh(f"install -m 600 -o 1234 {authority.folder}/other.key /run/foreign.key")
    site = run(SITE)
    daemon = site.module.daemon
    daemon.stop()
    cleanup.callback(daemon.stop)
    daemon.start(under="setpriv --bounding-set -dac_override,-dac_read_search")
    with site.module.log() as log:
        assert not site.accepts(SITE + pair("other", "/run/foreign"))
    assert re.search("/run/foreign.key.*Permission denied", "\n".join(log), re.I)
    assert shown(visit()) == "site"
