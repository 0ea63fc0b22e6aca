"""tempestactl check."""

import ctypes
import os
import subprocess

import pytest

GOOD = "listen 80;\nserver 127.0.0.1:8080;\n"
TLS = "listen 443 proto=https;\ntls_certificate a.crt;\ntls_certificate_key {};\n"


@pytest.fixture
def check(ctl, tmp_path):
    def check(text, *arguments, **options):
        data = text.encode() if isinstance(text, str) else text
        (tmp_path / "t.conf").write_bytes(data)
        return ctl("check", *arguments, "t.conf", cwd=tmp_path, **options)

    return check


@pytest.fixture
def keys(tmp_path):
    for name in "ab":
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
            f" -subj /CN=a.test -keyout {name}.key -out {name}.crt"
        )
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)


def test_a_good_file_passes_with_its_notices(check):
    done = check(GOOD + "frang_limits { connection_rate 5; }")
    assert (done.returncode, done.stdout) == (0, "t.conf: the configuration is good\n")
    assert done.stderr.startswith('t.conf:3:16: "connection_rate" is an older spelling')
    assert check(GOOD, "-q").stdout == ""


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize(
    ("line", "shown", "cells"),
    [
        ("\tcache 1;\twrong;", "        cache 1;        wrong;", 24),
        ('cache_bypass eq "/é日本"; wrong;', None, 26),
        ('cache_bypass eq "/e\u0301"; wrong;', None, 22),
        ("wrong; # \x1b[2J\x9b", "wrong; # ?[2J?", 0),
    ],
)
def test_the_caret_is_under_the_fault(check, end, mark, line, shown, cells):
    done = check(mark + (GOOD + line + "\n").replace("\n", end))
    assert done.returncode == 1
    assert done.stderr.splitlines()[1:] == [
        f"    3 | {shown or line}",
        f"      | {' ' * cells}^",
    ]


def test_a_long_line_is_cut_around_the_fault(check):
    filler = "cache_bypass eq /a; " * 50
    _, line, caret = check(f"{filler}wrong; {filler}").stderr.splitlines()
    assert len(line) < 220
    assert line[caret.index("^") :].startswith("wrong;")


def test_the_line_is_that_of_the_included_file(check, tmp_path):
    (tmp_path / "more.conf").write_text("\ncache 1")
    assert check(GOOD + "!include more.conf\n").stderr.splitlines() == [
        "more.conf:2:8: missing ';' after \"1\"",
        "    2 | cache 1",
        "      |        ^",
    ]


@pytest.mark.parametrize(
    "text",
    [
        'sticky { cookie; secret "hunter2" }',
        "sticky { cookie; secret my hunter2; }",
        "sticky { cookie; secrte hunter2; }",
        "sticky { cookie; hunter2; }",
        'sticky { cookie; secret\n"a;\nhunter2"; } wrong;',
        'sticky { cookie;\nsecret "hunter2;\n}',
        'secret "hunter2";',
        "sticky_secret hunter2;",
        "tls_tickets secret=hunter2 lifetime=never;",
        "tls_tickets secret=\nhunter2; wrong;",
        "tls_tickets secret hunter2;",
        "tls_tickets on secret=my hunter2;",
        "tls_tickets secret=my hunter2;",
        "tls_tickets secret=hunter2\ncache 1;",
        "tls_tickets secret=my;hunter2;",
        "tls_tickets secret=hunter2==;",
        "wrong; # secret hunter2",
    ],
)
def test_a_secret_is_not_echoed(check, text):
    done = check(GOOD + text)
    assert done.returncode == 1
    assert "hunter2" not in done.stderr


def test_the_line_after_a_secret_is_shown(check):
    assert "| wrong;" in check(GOOD + "tls_tickets secret=x;\nwrong;").stderr


def test_certificates_are_loaded(check, keys):
    done = check(GOOD + TLS.format("a.key"))
    assert (done.returncode, done.stderr) == (0, "")
    done = check(GOOD + TLS.format("b.key"))
    assert done.returncode == 1
    assert done.stderr.splitlines() == [
        "t.conf:5:21: the key b.key does not match the certificate a.crt",
        "    5 | tls_certificate_key b.key;",
        "      |                     ^",
    ]


def heed_file_modes():
    """Root's programs then lack CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH."""
    capbset_drop = 24
    if not os.geteuid():
        for capability in 1, 2:
            assert not ctypes.CDLL(None).prctl(capbset_drop, capability, 0, 0, 0)


@pytest.mark.parametrize("closed", ["private", "private/b.key"])
def test_a_key_that_the_caller_may_not_read_is_named(check, keys, tmp_path, closed):
    (tmp_path / "private").mkdir()
    (tmp_path / "b.key").rename(tmp_path / "private/b.key")
    (tmp_path / closed).chmod(0)
    done = check(GOOD + TLS.format("private/b.key"), preexec_fn=heed_file_modes)
    (tmp_path / closed).chmod(0o700)
    assert done.returncode == 0
    assert "you may not read private/b.key" in done.stderr


def test_usage(ctl):
    assert ctl("check", "--help").stdout.startswith("Usage: tempestactl check")
    assert ctl("check", "a", "b").returncode == 2
    assert ctl("check", "--wrong").returncode == 2
    done = ctl("check", "/none/such")
    assert done.returncode == 1
    assert done.stderr == "/none/such: cannot read it: no such file or directory\n"
