"""/proc/tempesta/control itself."""

import shlex

import pytest

from ctl.kit import SITE, STRANGER, is_loaded
from harness import guest

pytestmark = pytest.mark.cleartext
FILE = "/proc/tempesta/control"


def tell(command):
    """Return whether it was obeyed, and the answer."""
    write = f"printf '%s\\n' {shlex.quote(command)} >&3 2>/dev/null"
    status, answer = guest.attempt(f"exec 3<>{FILE}; {write}; s=$?; cat <&3; exit $s")
    return status == 0, answer


def test_a_bad_command_is_answered_and_changes_nothing(proxy):
    for command, cause in {
        "restart": "expected start, reload",
        "": "expected start, reload",
        "stop now": "takes nothing more",
        "stop\tnow": "no control characters",
        "start site.conf": "must be absolute",
        "start /" + "x" * 511: "longer than 511",
        "purge": "expected url URL",
        "purge url /x": "must start with http",
        "blocked add nobody": "not an IP address",
        "start /nowhere.conf": "/nowhere.conf",
    }.items():
        obeyed, answer = tell(command)
        assert not obeyed and answer.startswith("error: ") and cause in answer
        assert answer.count("\n") == 1
    assert tell("reload") == (True, "notice: tempesta is ready\n")


def test_an_answer_is_of_the_last_command_on_its_descriptor(proxy):
    script = f"""exec 3<>{FILE} 4<>{FILE}
        echo nonsense >&3 2>/dev/null; echo 'purge all' >&3; echo reload >&4
        cat <&3; cat <&3; echo then; cat <&4"""
    assert guest.sh(script) == "purged: 0\nthen\nnotice: tempesta is ready\n"


def test_notices_do_not_crowd_the_error_out(proxy):
    body = "proxy_pass default; cache_resp_hdr_del A; cache_resp_hdr_del B;"
    vhosts = "".join(f"vhost v{n} {{ {body} }}\n" for n in range(200))
    obeyed, answer = tell(
        f"reload {proxy.write(f'{SITE}{vhosts}listen 192.0.2.9:81;')}"
    )
    assert not obeyed
    assert "this host has no such address" in answer.splitlines()[-2]
    assert "more are only in the kernel's log" in answer.splitlines()[-1]
    assert tell("reload")[0]


def test_only_the_administrator_opens_it(proxy):
    for under in STRANGER, "unshare -Urn", "setpriv --bounding-set -net_admin":
        guest.sh(f"{under} sh -c 'true </proc/tempesta/config'")
        assert guest.attempt(f"{under} sh -c 'echo stop >{FILE}'")[0]
    assert proxy.state() == "started"


def test_nothing_starts_it_while_it_is_unloaded(unloaded):
    for _ in range(3):
        unloaded.load(SITE)
        guest.sh(f"""
            exec 3<>{FILE} 4<>{FILE} 2>/dev/null
            n=0
            while [ $((n += 1)) -le 500 ] && echo start >&3; do :; done &
            echo start >&4 && rmmod tempesta && wait && ! echo start >&4""")
        assert not is_loaded()
        assert 80 not in guest.listening_ports()
