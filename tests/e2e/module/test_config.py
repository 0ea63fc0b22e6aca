"""Reading the file. What each directive does is tested with the behaviour."""

import re

import pytest

from harness import GUEST6, HOST, guest, http1_only, ok
from harness.tools import httpd

SERVER = f"server {HOST}:9000;"
MINIMAL = f"listen 80;\n{SERVER}\n"


def serves(connect, origin, **where):
    origin.serve(ok)
    return connect(**where).get().body == b"ok"


def footprint():
    """Everything that a loaded module shows in the guest."""
    return {
        "files": guest.sh(
            "ls -d /proc/tempesta /proc/sys/net/tempesta /sys/module/tempesta 2>&- || :"
        ),
        # The daemon, which other tests may have started, outlives the module.
        "threads": re.findall(
            r"tfw.*|tempesta(?!d).*", guest.sh("cat /proc/[0-9]*/comm 2>&- || :")
        ),
        "caches": [
            name for name in guest.slab_caches() if re.search("tfw|tempesta", name)
        ],
        "ports": guest.listening_ports(),
    }


def test_unloading_leaves_nothing_behind(module):
    module.load(MINIMAL)
    assert all(footprint().values()), "footprint() overlooks a loaded module"
    module.unload()
    assert not any(footprint().values()), footprint()


VARIANTS = {
    "two lines": MINIMAL,
    "listen by default": SERVER,
    "windows": f"\ufeff# Größe ☃\r\n\tlisten\t80;\r\n\r\n{SERVER} # no newline",
    "free form": f'listen\n"0.0.0.0:80" proto = HTTP#comment\n;'
    f'server "{HOST}:9000" conns_n=0x10;',
    "every unit": MINIMAL
    + """keepalive_timeout 1d; client_header_timeout 1h; client_body_timeout 5m;
         client_send_timeout 60; server_connect_timeout 30s;
         server_read_timeout 30000ms; request_buffer 4096; response_buffer 2m;""",
    "named groups": f"srv_group spare {{ server {HOST}:9001; }}\n"
    f"srv_group default {{ {SERVER} }}",
}


@pytest.mark.parametrize("name", VARIANTS)
@http1_only
def test_a_good_file_serves(module, connect, origin, name):
    loaded, log = module.insmod(f"config={module.write(VARIANTS[name])}")
    assert loaded, log
    assert log.endswith("[tempesta] tempesta is ready")
    assert serves(connect, origin)


@http1_only
def test_listeners_bind_what_they_name_and_no_more(module, connect, origin):
    module.load(f"listen 8080; listen [{GUEST6}]:8081; listen 127.0.0.1:8082; {SERVER}")
    assert guest.listening_ports() == {8080, 8081, 8082}
    assert serves(connect, origin, port=8080)
    assert serves(connect, origin, port=8081, address=GUEST6)

    for where in {"port": 8080, "address": GUEST6}, {"port": 8081}, {"port": 8082}:
        with pytest.raises(ConnectionRefusedError):
            connect(**where)


@http1_only
def test_the_dialects_name_for_the_parameter(module, connect, origin):
    loaded, log = module.insmod(f"tfw_cfg_path={module.write(MINIMAL)}")
    assert loaded, log
    assert serves(connect, origin)


@http1_only
def test_a_relative_path_still_holds_at_the_next_start(module, connect, origin):
    path = module.write(MINIMAL)
    loaded, log = module.insmod(f"config={path.name}", directory=path.parent)
    assert loaded, log

    module.set("state", "stop")
    module.set("state", "start")
    assert serves(connect, origin)


@http1_only
def test_includes(module, connect, origin, tmp_path):
    files = {
        "main.conf": "!include one.conf\n!include tree\n"
        f"!include {tmp_path}/glob/a*.conf\n"
        "srv_group default {\n  !include servers.conf\n}\n",
        "one.conf": "listen 81;",
        "tree/a.conf": "listen 82;",
        "tree/deeper/b.conf": "listen 83;",
        "tree/notes.txt": "not a configuration",
        "glob/a1.conf": "listen 84;",
        "glob/b1.conf": "listen 85;",
        "servers.conf": SERVER,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    module.load_file(tmp_path / "main.conf")
    assert guest.listening_ports() == {81, 82, 83, 84}
    assert serves(connect, origin, port=83)


def refusal(module, path):
    """Return the kernel's words about a file that must not load."""
    loaded, log = module.insmod(f"config={path}")
    assert not loaded
    assert "is ready" not in log
    return log


# The third line of a file, the word that is at fault, and what the message must say.
BAD_LINES = {
    "misspelling": ("  keepalive_timout 5;", "keepalive_timout", "keepalive_timeout"),
    "port": ("listen 65536;", "65536", "65536"),
    "host name": ("server example.org:80;", "example", "example.org"),
    "time": ("client_body_timeout soon;", "soon", "soon"),
    "size": ("request_buffer 1X;", "1X", "1X"),
    "attribute": (f"server {HOST}:1 cons_n=4;", "cons_n", "cons_n"),
    "scope": ("srv_group g { listen 81; }", "listen", "listen"),
    "open quote": ('listen "81;', '"', "quot|string"),
    "stray brace": ("listen 81; }", "}", "}"),
    "missing include": ("!include absent.conf", None, "absent.conf"),
    "repeated": ("request_buffer 1; request_buffer 2;", None, "request_buffer"),
    "same server twice": (SERVER, None, f"{HOST}:9000"),
    "own listener": ("server 127.0.0.1:80;", None, "listen"),
    "no semicolon": ("listen 81", None, ";"),
}


def test_a_bad_file_fails_insmod_with_its_place_and_cause(module):
    wrong = {}
    for name, (line, word, cause) in BAD_LINES.items():
        path = module.write(MINIMAL + line)
        column = line.index(word) + 1 if word else r"\d+"
        log = refusal(module, path)
        if not re.search(rf"{path}:3:{column}: .*({cause})", log):
            wrong[name] = log

    assert wrong == {}
    assert not any(footprint().values()), footprint()


def test_an_error_in_an_included_file_names_that_file(module):
    inner = module.write("\r\n\r\n\r\n listen nowhere;\r\n")
    log = refusal(module, module.write(f"{MINIMAL}!include {inner.name}\n"))
    assert f"{inner}:4:9: " in log


def test_a_file_that_includes_itself_is_refused(module, tmp_path):
    path = tmp_path / "loop.conf"
    path.write_text("!include loop.conf\n")
    assert re.search(rf"{path}:1:\d+: .*includ", refusal(module, path))


def test_bytes_from_a_file_stay_text_in_the_log(module):
    log = refusal(
        module, module.write(MINIMAL.encode() + b'listen "\x1b[2J\nforged\xff";')
    )
    assert "forged" in log
    assert log.isascii() and "\x1b" not in log


def test_a_file_that_is_no_configuration_is_named(module, tmp_path):
    no_server = module.write("listen 80;")
    for path in tmp_path / "absent.conf", tmp_path, module.write(b""), no_server:
        assert str(path) in refusal(module, path)


def test_a_port_in_use_fails_insmod(module, tmp_path):
    module.unload()
    path = module.write(f"{MINIMAL}listen 8000;\n")
    with httpd(8000, tmp_path):
        loaded, log = module.insmod(f"config={path}")

    assert not loaded
    assert re.search(rf"{path}:3:\d+: .*8000.*in use", log), log
    assert not any(footprint().values()), footprint()


def test_an_address_of_another_host_fails_insmod(module):
    path = module.write(f"{MINIMAL}listen 192.0.2.99:81;\n")
    assert re.search(rf"{path}:3:\d+: .*192.0.2.99", refusal(module, path))
    assert not any(footprint().values()), footprint()
