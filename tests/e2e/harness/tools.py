"""Real programs around the proxy: curl, Chromium, nginx, PHP and busybox httpd."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager

from harness import guest, tls
from harness.client import AUTHORITY
from harness.guest import GUEST, HOST
from harness.waiting import DEADLINE, until

NGINX_PORT = 9080
PHP_PORT = 9081

_NGINX_CONF = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 1024; }}
http {{
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    client_max_body_size 0;
    keepalive_requests 20;
    gzip on; gzip_types text/plain; gzip_proxied any;
    sendfile on;
    server {{
        listen {address}:{port};
        root site;
        dav_methods PUT DELETE;
        {directives}
    }}
}}
"""


def url(path):
    """What curl() is to ask for. Over TLS that takes a name, to be verified."""
    return f"https://{AUTHORITY}{path}" if tls.on else f"http://{GUEST}{path}"


def curl(*arguments):
    """Return the finished process, whatever its status."""
    command = [
        "curl",
        "-qsS",
        "--noproxy",
        "*",
        "--max-time",
        str(DEADLINE * 4),
        *(["--cacert", tls.root, "--connect-to", f"::{GUEST}:"] if tls.on else []),
        *arguments,
    ]
    return subprocess.run(command, capture_output=True, check=False)


@contextmanager
def chromium(address, directory, *options):
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH: run `scripts/deps test`"
    (directory / "profile").mkdir()
    command = [
        program,
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        f"--user-data-dir={directory / 'profile'}",
        "--no-proxy-server",
        f"--host-resolver-rules=MAP *.test {GUEST}, MAP * ~NOTFOUND, EXCLUDE {HOST}",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        *options,
        address,
    ]
    environment = {"PATH": os.environ["PATH"], "HOME": directory, "TMPDIR": "/tmp"}
    with subprocess.Popen(command, env=environment, start_new_session=True) as browser:
        try:
            until((directory / "profile/Default").exists, "Chromium has started")
            yield
        finally:
            browser.terminate()
            try:
                browser.wait(5)
            except subprocess.TimeoutExpired:
                os.killpg(browser.pid, signal.SIGKILL)


@contextmanager
def nginx(directory, directives=""):
    """Yield the directory that nginx serves, and stores PUT bodies in."""
    site = directory / "site"
    site.mkdir(exist_ok=True)
    (directory / "nginx.conf").write_text(
        _NGINX_CONF.format(address=HOST, port=NGINX_PORT, directives=directives)
    )
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen(
        [program, "-p", directory, "-c", "nginx.conf", "-e", "stderr"]
    ) as server:
        try:
            until(lambda: _listens(NGINX_PORT), "nginx listens")
            yield site
        finally:
            server.terminate()


@contextmanager
def php(directory):
    """Serve FastCGI on PHP_PORT, and keep sessions and the log in `directory`."""
    program = shutil.which("php-cgi")
    assert program, "php-cgi is not on PATH: run `scripts/deps test`"
    command = [program, "-b", f"{HOST}:{PHP_PORT}", "-d", "allow_url_fopen=0"]
    command += ["-d", f"session.save_path={directory}"]
    command += ["-d", f"error_log={directory}/php.log"]
    with subprocess.Popen(command, env={"PHP_FCGI_MAX_REQUESTS": "0"}) as server:
        try:
            until(lambda: _listens(PHP_PORT), "PHP listens")
            yield
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as sock:
        return sock.connect_ex((HOST, port)) == 0


@contextmanager
def black_hole(port):
    """Leave SYNs to a port of the host unanswered, by filling its backlog."""
    with (
        socket.create_server((HOST, port), backlog=0),
        socket.create_connection((HOST, port)),
    ):
        yield


@contextmanager
def guest_server(port, command):
    """Run a program in the guest, from when it listens on `port`."""
    pid = int(guest.sh(f"{command} </dev/null >/dev/null 2>&1 & echo $!"))
    try:
        until(lambda: port in guest.listening_ports(), f"{command} listens")
        yield
    finally:
        guest.sh(f"kill {pid}")
        until(lambda: port not in guest.listening_ports(), f"{command} has gone")


def httpd(port, directory):
    """Serve a directory from inside the guest."""
    return guest_server(port, f"busybox httpd -f -p {port} -h {directory}")
