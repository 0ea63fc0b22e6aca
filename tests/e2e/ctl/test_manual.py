"""--help, man pages, completion and docs/operating.md, held against the programs."""

import re
import shlex

import pytest

from ctl.kit import ROOT, VERSION, ctl, fails
from harness import guest

OPERATING = (ROOT / "docs/operating.md").read_text()


def options_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text.replace("\\-", "-"))) - {"--help"}


def commands():
    return re.findall(r"^  ([a-z]+) ", ctl("--help"), re.M)


def section(title):
    return re.split(r"\n#+ ", OPERATING.partition(f"# {title}\n")[2])[0]


def test_the_version():
    assert ctl("--version") == f"tempestactl {VERSION}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "Usage: "),
        ("relaod", 'did you mean "reload"'),
        ("--json", "no option"),
        ("start --module", "--module needs a value"),
        ("start a b", '"b" is one argument too many'),
        ("stop --force", "no option --force"),
        ("stop -xu", "no option -x"),
        ("status --interval nan", "takes seconds"),
        ("top --count 0", "takes a number"),
        ("block", "needs an address"),
        ("block --for 1y 203.0.113.9", "takes a time"),
        ("block 203.0.113.0/24", "only an IPv4 address"),
        ("unblock --all 203.0.113.9", "too many"),
        ("purge", "needs a URL"),
        ("purge --all --tag a", "only one of"),
    ],
)
def test_bad_usage_gives_2(arguments, cause):
    assert cause in fails(*arguments.split(), status=2)


def test_output_that_cannot_be_written_is_a_failure():
    status, said = guest.attempt("tempestactl --version >/dev/full")
    assert status == 1 and "No space left" in said


def test_the_man_pages_have_every_command_and_option():
    page = (ROOT / "man/tempestactl.8").read_text().partition(".SH EXIT")[0]
    parts = {part.split()[0]: part for part in page.split("\n.SS ")[1:]}
    assert list(parts) == commands()
    for command, part in parts.items():
        assert options_in(ctl("help", command)) == options_in(part), command
        assert f"`{command}" in OPERATING
    page = (ROOT / "man/tempestad.8").read_text()
    assert options_in(guest.sh("tempestad --help")) == options_in(page)


def test_completion(proxy, cleanup):
    def complete(*words):
        quoted = " ".join(f"'{word}'" for word in ("tempestactl", *words))
        script = f"""source {ROOT}/dist/tempestactl.bash
            COMP_WORDS=({quoted}) COMP_CWORD={len(words)}
            _tempestactl tempestactl "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo "${{COMPREPLY[*]}}" """
        return guest.sh(shlex.join(["bash", "-c", script])).split()

    cleanup.callback(ctl, "unblock", "--all")
    ctl("block", "203.0.113.9")
    assert complete("st") == ["start", "stop", "status"]
    assert complete("purge", "--") == ["--all", "--help", "--prefix", "--tag"]
    assert complete("unblock", "") == ["203.0.113.9"]


def test_the_page_has_every_sysctl_with_its_default(module):
    module.unload()
    assert module.insmod("")[0]
    rows = dict(re.findall(r"^\| `(\w+)` \| `?(.*?)`? \|", section("Sysctls"), re.M))
    assert set(rows) == set(guest.sh("ls /proc/sys/net/tempesta").split())
    assert rows.pop("memory_limit") == "A quarter of RAM"
    share = int(module.get("memory_limit")) / guest.meminfo("MemTotal")
    assert share == pytest.approx(1 / 4, rel=0.01)
    assert rows.pop("simd").startswith("1 if the CPU has AVX2")
    assert rows == {name: module.get(name) for name in rows}


def test_the_page_names_every_file_in_proc(proxy):
    for name in guest.sh("ls /proc/tempesta").split():
        assert f"/proc/tempesta/{name}" in OPERATING


def test_the_page_explains_every_line_of_perfstat(proxy):
    """A row may name several labels, so each word is looked for."""
    words = set(re.findall(r"[\w/]+", section("/proc/tempesta/perfstat")))
    for label in proxy.perfstat():
        if not re.fullmatch(r"Cache .*|Client .* exceeded|\d+%", label):
            assert set(re.findall(r"[\w/]+", label)) <= words, label
