"""Every example and link of the manual, and the files in etc/ and demo/."""

import ast
import functools
import json
import os
import re
import shutil
import subprocess
from glob import glob
from pathlib import Path

import pytest
from pages import ROOT, Page, every_page, side

TEMPESTACTL = ROOT / "build/tempestactl"
PAGES = every_page()
BLOCKS = [block for page in PAGES for block in page.blocks]
DEFAULTS = "etc/tempesta.conf", "dist/tempesta.conf"
SHIPPED = sorted(
    {*DEFAULTS, *glob("etc/*", root_dir=ROOT), *glob("demo/*.conf", root_dir=ROOT)}
)
OF_THE_KERNEL = {"scripts/sign-file"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def attempt(*command, **options):
    environment = os.environ | {"PATH": os.environ["PATH"] + ":/usr/sbin"}
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, env=environment, **options
    )
    return done.returncode, done.stdout + done.stderr


def run(*command, **options):
    status, output = attempt(*command, **options)
    assert status == 0, output
    return output


@functools.cache
def key_and_certificate():
    return run(
        *("openssl", "req", "-x509", "-config", "/dev/null", "-noenc", "-days", "2"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-subj", "/CN=example.org", "-keyout", "-", "-out", "-"),
    )


def settle(text, folder):
    """Write an example into `folder`, with the files that it names."""

    def provide(pattern, content):
        for name in re.findall(pattern, text, re.MULTILINE):
            path = Path(os.path.normpath(folder / name))
            assert path.is_relative_to(folder.parent), f"{name} is a file of the host"
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is not None and not path.exists():
                path.write_text(content)

    text = re.sub(r"(?<=[\s=:])/(?=(etc|run|srv|var)/)", f"{folder}/", text)
    for beside in folder, folder / "etc/tempesta":
        shutil.copytree(ROOT / "etc", beside, dirs_exist_ok=True)
    (folder / "conf.d").mkdir(exist_ok=True)
    provide(r"^[^#\n]*?\b(?:\w+_certificate\w*|crt) ([^\s;]+)", key_and_certificate())
    provide(r"^[^#\n]*?\b(?:access_log|proxy_cache_path) (/[^\s;]+)", None)
    (folder / "example").write_text(text)
    return folder / "example"


def load(text, folder):
    """A fragment that names no origin is given one."""
    if not re.search(r"^[^#\n]*\bserver |^!include tempesta.conf", text, re.MULTILINE):
        text += "server 192.0.2.1:9000;\n"
    return attempt(TEMPESTACTL, "check", settle(text, folder))


def check_conf(text, folder):
    status, output = load(text, folder)
    assert status == 0, output


def check_diff(text, folder):
    assert load(side(text, "-"), folder)[0] == 1, "the old side needs no change"
    check_conf(side(text, "+"), folder)


def check_nginx(text, folder):
    if not re.search(r"^http \{", text, re.MULTILINE):
        text = f"http {{\n{text}}}\n"
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    own = "access_log off;" + "".join(f"{kind}_temp_path tmp;" for kind in kinds)
    text = text.replace("http {", f"http {{ {own}")
    main = "load_module /usr/lib/nginx/modules/ngx_stream_module.so;"
    path = settle(f"{main} user root; pid nginx.pid; events {{}}\n{text}", folder)
    shutil.copy("/etc/nginx/fastcgi.conf", folder)
    # nginx binds its ports even to test a file, so it gets a network of its own.
    run("unshare", "-rn", "nginx", "-t", "-e", "stderr", "-p", folder, "-c", path)


def check_vcl(text, folder):
    run("varnishd", "-j", "none", "-C", "-n", folder, "-f", settle(text, folder))


def check_haproxy(text, folder):
    run("haproxy", "-c", "-f", settle(text, folder))


def check_yaml(text, folder):
    run("promtool", "check", "config", settle(text, folder))


@functools.cache
def make_targets(folder):
    _, database = attempt("make", "-C", ROOT / folder, "-pq", "no-such-target")
    rules = re.findall(r"^(?<!Not a target:\n)([\w-]+):(?!=)", database, re.MULTILINE)
    tests = (ROOT / folder).glob("test_*.c")
    return {*rules, *(f"check-{test.stem[5:]}" for test in tests)}


@functools.cache
def usage(*command):
    return run(TEMPESTACTL, *command, "--help")


@functools.cache
def sysctls():
    source = (ROOT / "fw/kernel/sysctl.c").read_text()
    return re.findall(r'(?:procname\s*= |^\t\w+\()"(\w+)"', source, re.MULTILINE)


def check_names(text):
    """What a command line names of this project must exist."""
    text = re.sub(r"(^|\s)#.*", "", text.replace("\\\n", " "))
    start = r"(?:^|[;&|('] *|sudo |build/)"
    for words in re.findall(rf"{start}make\b([^;&|)\n]*)", text, re.MULTILINE):
        words = re.sub(r"""\w+=('.*?'|".*?"|\$\(.*|\S*)| -j\S*""", "", words).split()
        folder, targets = (words[1], words[2:]) if "-C" in words else (".", words)
        assert set(targets) <= make_targets(folder), text
    for command, rest in re.findall(
        rf"{start}tempestactl +([a-z]+)([^;&|\n]*)", text, re.MULTILINE
    ):
        assert re.search(rf"^ +{command}\b", usage(), re.MULTILINE), text
        for option in re.findall(r" (--?[a-zA-Z][\w-]*)", rest):
            assert option in re.findall(r"--?[\w-]+", usage(command)), text
    for name in re.findall(r"\bnet[./]tempesta[./](\w+)", text):
        assert name in sysctls(), text
    ours = r"(?<![\w/.-])(?:\.ci|bench|demo|etc|fw|scripts|tests|tools)/[\w/.*-]*"
    for path in re.findall(ours, text):
        assert path in OF_THE_KERNEL or list(ROOT.glob(path)), f"there is no {path}"


def check_sh(text, _folder):
    run("bash", "-n", input=text)
    check_names(text)


def check_console(text, folder):
    commands = re.findall(r"^[$#] ((?:.*\\\n)*.*\n)", text, re.MULTILINE)
    assert commands, "no line starts with a prompt"
    check_sh("".join(commands), folder)


def check_text(text, _folder):
    directive = re.search(r"^\s*[a-z_]+( .*)?[;{]( *#.*)?$", text, re.MULTILINE)
    assert not directive, "this is a configuration: mark it as one"


CHECKS = {
    "conf": check_conf,
    "diff": check_diff,
    "nginx": check_nginx,
    "vcl": check_vcl,
    "haproxy": check_haproxy,
    "yaml": check_yaml,
    "sh": check_sh,
    "console": check_console,
    "python": lambda text, _: ast.parse(text),
    "json": lambda text, _: json.loads(text),
    "text": check_text,
}


def check_link(page, link):
    name, _, anchor = link.partition("#")
    target = page.path.parent / name if name else page.path
    assert target.exists(), link
    assert not anchor or anchor in Page(target).anchors(), link


@pytest.fixture
def folder(tmp_path):
    """One level down, for the examples that name `../build`."""
    (tmp_path / "site").mkdir()
    return tmp_path / "site"


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.place)
def test_example(block, folder):
    assert block.language in CHECKS, f"give the block one of {', '.join(CHECKS)}"
    CHECKS[block.language](block.text, folder)


@pytest.mark.parametrize("path", SHIPPED)
def test_shipped_file(path, folder):
    check_conf((ROOT / path).read_text(), folder)


@pytest.mark.parametrize("path", DEFAULTS)
def test_a_default_file_loads_with_every_line_switched_on(path, folder):
    text = (ROOT / path).read_text()
    check_conf(re.sub(r"^#(?=[a-z!])", "", text, flags=re.MULTILINE), folder)


@each_page
def test_no_block_escapes(page):
    assert not re.search(r"```|~~~|\n\n(    |\t)", page.prose)


@each_page
def test_inline_code(page):
    for code in page.inline_code():
        check_names(code.replace("\n", " "))


@each_page
def test_links(page):
    for link in page.links():
        if "://" not in link:
            check_link(page, link)


def test_the_readme_leads_to_every_page():
    assert {page.name for page in PAGES} <= {"README.md", *Page("README.md").links()}


def test_every_sysctl_is_described():
    assert set(sysctls()) <= set(Page("docs/operating.md").inline_code())


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("conf", "lsiten 80;\n"),
        ("conf", "!include absent.conf\n"),
        ("diff", "-listen 80;\n+listen 81;\n"),
        ("nginx", "server { lsiten 80; }\n"),
        ("vcl", "vcl 4.1; backend b none; sub vcl_recv { return (home); }\n"),
        ("haproxy", "listen a\n    bnid :80\n"),
        ("yaml", "scrape_confgs: []\n"),
        ("sh", "if true\n"),
        ("sh", "sudo make KERNEL=6.1 tset\n"),
        ("sh", "make -C tests/unit check-nothing\n"),
        ("sh", "sudo tempestactl relaod\n"),
        ("sh", "tempestactl status --jsno\n"),
        ("sh", "scripts/absent\n"),
        ("console", "# sysctl -w net.tempesta.staet=start\n"),
        ("text", "listen 80;\n"),
    ],
)
def test_a_wrong_example_is_caught(language, text, folder):
    with pytest.raises(AssertionError):
        CHECKS[language](text, folder)


@pytest.mark.parametrize("link", ["absent.md", "#absent", "docs/tls.md#absent"])
def test_a_wrong_link_is_caught(link):
    with pytest.raises(AssertionError):
        check_link(Page("README.md"), link)
