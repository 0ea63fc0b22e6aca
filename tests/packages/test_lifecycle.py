"""A host's life with the packages, and then with `make install`, in order."""

import http.client
import itertools
import ssl
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import pytest

from harness.waiting import until

GUEST = "192.0.2.2"
OLD = (Path(__file__).parents[2] / "VERSION").read_text().strip()
NEW = f"{OLD}.1"
CONFIG = "/etc/tempesta/tempesta.conf"
SKIPPED = "/etc/tempesta/skip-kernels"
LOG = "/var/log/tempesta/access.log"
SITE = f"""\
listen 80;
listen 443 proto=h2,https;
tls_certificate /etc/tempesta/site.crt;
tls_certificate_key /etc/tempesta/site.key;
server 192.0.2.1:9000;
access_log {LOG};
access_log journal;"""
APT = "apt-get -y -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold"
DAEMON = "systemctl show --value -p MainPID tempestad"
# All that has the project's name, but for the test's own and systemd's records.
LEFTOVERS = (
    "find /etc /usr /var/lib/dkms /var/log -name '*tempesta*' -prune -print | sort"
)


class Site:
    def __init__(self, debian, authority):
        self._debian = debian
        self._authority = authority
        self._context = ssl.create_default_context(cafile=authority.root)

    def configure(self):
        for name in "site.crt", "site.key":
            text = (self._authority.folder / name).read_text()
            self._debian.write(f"/etc/tempesta/{name}", text)
        self._debian.run("chmod 600 /etc/tempesta/site.key")
        self._debian.write(CONFIG, SITE)

    def connect(self, port):
        """A connection that, once lost, stays lost."""
        if port == 443:
            client = http.client.HTTPSConnection(
                GUEST, timeout=60, context=self._context
            )
        else:
            client = http.client.HTTPConnection(GUEST, port, timeout=60)
        client.auto_open = 0
        client.connect()
        return closing(client)

    def check(self, target="/", ports=(80, 443)):
        for port in ports:
            with self.connect(port) as client:
                get(client, target)

    def check_closed(self):
        for port in 80, 443:
            with pytest.raises(ConnectionRefusedError):
                self.connect(port)

    def serves_during(self, script):
        """Keep old connections busy, and make new ones, while the script runs."""
        with (
            self.connect(80) as clear,
            self.connect(443) as secret,
            ThreadPoolExecutor() as pool,
        ):
            job = pool.submit(self._debian.run, script)
            for rounds in itertools.count(1):
                finished = wait([job], 1).done
                get(clear)
                get(secret)
                self.check()
                if finished:
                    print(f"{4 * rounds} requests were answered meanwhile")
                    return job.result()


def get(client, target="/"):
    client.request("GET", target)
    response = client.getresponse()
    assert (response.status, response.read()) == (200, b"ok")


def release(debian, series):
    return debian.run(f"cd /lib/modules; echo {series}.*")


def kernel_hooks(release):
    """What the package of a kernel runs when it is installed."""
    return (
        f"INITRD=No run-parts --report --exit-on-error --arg={release} "
        f"--arg=/boot/vmlinuz-{release} /etc/kernel/postinst.d"
    )


def logged(debian, command, text):
    until(lambda: text in debian.attempt(command)[1], f"{text} is logged", 120)


@pytest.fixture(scope="module")
def site(debian, authority, origin):
    return Site(debian, authority)


def test_installing_without_headers_fails_and_names_them(debian):
    assert debian.run(LEFTOVERS) == ""
    debian.run("for k in /lib/modules/*; do mv $k/build $k/hidden; done")
    output = debian.fails(f"{APT} install /srv/old/*.deb")
    for series in "6.1", "6.12":
        assert f"apt install linux-headers-{release(debian, series)}" in output


def test_installing_fails_if_the_build_does(debian):
    build = f"/lib/modules/{release(debian, '6.1')}/build"
    debian.run(f"mkdir -p {build}/include; echo '$(error unfit)' >{build}/Makefile")
    assert "make.log" in debian.fails("dpkg --configure -a")
    debian.run(f"grep unfit /var/lib/dkms/tempesta/{OLD}/build/make.log")
    debian.run(f"rm -r {build}")


def test_dkms_builds_and_signs_the_module(debian):
    debian.run("cd /lib/modules/$(uname -r); mv hidden build")
    debian.run("mkdir -p /etc/tempesta")
    debian.write(SKIPPED, release(debian, "6.12"))
    debian.run("dpkg --configure -a")
    status = f"tempesta/{OLD}, {release(debian, '6.1')}, x86_64: installed"
    assert debian.run("dkms status") == status
    assert "DKMS" in debian.run("modinfo -F signer tempesta")
    assert debian.run("systemd-analyze verify tempesta.service") == ""
    debian.run("man -w tempestactl tempestad tempesta-tune && tempesta-tune --help")


def test_installing_starts_nothing(debian):
    assert debian.fails("systemctl is-enabled tempesta") == "disabled"
    debian.run("test ! -e /sys/module/tempesta")


def test_the_default_configuration_listens_on_loopback_alone(debian, site):
    debian.run("tempestactl check && systemctl start tempesta")
    assert debian.run("ss -Hltn | awk '{ print $4 }' | sort -u") == "127.0.0.1:80"
    site.check_closed()
    debian.run("systemctl stop tempesta")
    debian.run("test ! -e /sys/module/tempesta")


def test_a_missing_key_fails_the_start(debian, site):
    site.configure()
    debian.run("rm /etc/tempesta/site.key")
    debian.fails("systemctl start tempesta")
    logged(debian, "journalctl -u tempesta", "/etc/tempesta/site.key")
    site.check_closed()
    debian.run("test ! -e /sys/module/tempesta")


def test_it_serves_http_and_https(debian, site):
    site.configure()
    debian.run("systemctl enable --now tempesta")
    site.check()
    workers = debian.run(f"ps -o user:20= --ppid $({DAEMON})").split()
    assert set(workers) == {"_tempesta"}


def test_a_reload_takes_effect_and_drops_nothing(debian, site):
    debian.write(CONFIG, f"{SITE}\nlisten 81;")
    site.serves_during("systemctl reload tempesta")
    site.check(ports=[81])


def test_a_bad_reload_fails_and_changes_nothing(debian, site):
    debian.write(CONFIG, f"{SITE}\nlisen 82;")
    site.serves_during("! systemctl reload tempesta")
    logged(debian, "journalctl -u tempesta", f"{CONFIG}:{len(SITE.splitlines()) + 1}:")
    assert debian.run("systemctl is-active tempesta") == "active"
    site.check(ports=[81])
    debian.write(CONFIG, SITE)
    debian.run("systemctl reload tempesta")


def test_the_log_is_written_and_rotated(debian, site):
    site.check("/before")
    logged(debian, f"cat {LOG}", "/before")
    logged(debian, "journalctl -b -n 20", "GET /before")
    debian.run("logrotate --force /etc/logrotate.d/tempesta")
    site.check("/after")
    logged(debian, f"cat {LOG}", "/after")
    assert "/before" not in debian.run(f"cat {LOG}")
    assert "/before" in debian.run(f"cat {LOG}.1")


def test_a_dead_daemon_is_replaced(debian, site):
    dead = debian.run(DAEMON)
    debian.run(f"kill -KILL {dead}")
    until(lambda: debian.run(DAEMON) not in (dead, "0"), "there is a new daemon", 120)
    site.check()


def test_an_upgrade_drops_nothing(debian, site):
    daemon = debian.run(DAEMON)
    output = site.serves_during(f"{APT} install /srv/new/*.deb")
    assert "systemctl restart tempesta" in output
    status = f"tempesta/{NEW}, {release(debian, '6.1')}, x86_64: installed"
    assert debian.run("dkms status") == status
    assert NEW in debian.run("tempestactl --version")
    assert debian.run(DAEMON) == daemon
    assert debian.run(f"cat {CONFIG}") == SITE
    assert debian.run("systemctl is-enabled tempesta") == "enabled"
    site.serves_during("systemctl reload tempesta")


def test_a_restart_takes_up_the_upgrade(debian, site):
    loaded = "stat -c %i /sys/module/tempesta"
    module = debian.run(loaded)
    debian.run("systemctl restart tempesta")
    assert debian.run(loaded) != module
    assert debian.run(f"readlink /proc/$({DAEMON})/exe") == "/usr/sbin/tempestad"
    site.check()


def test_a_new_kernel_fails_to_install_until_it_has_a_module(debian, site):
    newer = release(debian, "6.12")
    debian.run(f"rm {SKIPPED}")
    assert f"apt install linux-headers-{newer}" in debian.fails(kernel_hooks(newer))
    debian.run(f"cd /lib/modules/{newer}; mv hidden build")
    site.serves_during(kernel_hooks(newer))
    assert f"tempesta/{NEW}, {newer}, x86_64: installed" in debian.run("dkms status")


def test_it_serves_after_a_reboot_into_the_new_kernel(debian, site):
    debian.reboot("6.12")
    assert debian.run("uname -r") == release(debian, "6.12")
    assert debian.run("systemctl is-system-running --wait") == "running"
    site.check()
    last_boot = debian.run("journalctl -b -1 -n 8 -u tempesta -u tempestad")
    assert "tempesta.service: Deactivated successfully" in last_boot
    assert "tempestad.service: Deactivated successfully" in last_boot


def test_make_install_leaves_the_packages_alone(debian):
    debian.run("git clone -q file:///srv/tempesta.git")
    assert "apt remove" in debian.fails("make -C tempesta uninstall")


def test_removal_stops_it_and_keeps_the_configuration(debian, site):
    debian.run(f"{APT} remove tempesta tempesta-dkms")
    site.check_closed()
    debian.run("test ! -e /sys/module/tempesta && ! pgrep -x tempestad")
    assert debian.run("dkms status") == ""
    assert debian.run(f"cat {CONFIG}") == SITE
    debian.run(kernel_hooks(release(debian, "6.12")))


def test_a_purge_leaves_nothing(debian):
    debian.run("rm /etc/tempesta/site.{crt,key}")
    debian.run(f"{APT} purge tempesta tempesta-dkms")
    assert debian.run(LEFTOVERS) == ""


def test_make_install_serves_from_a_fresh_clone(debian, site):
    debian.run("make -s -j2 -C tempesta install")
    assert ": installed" in debian.run("dkms status")
    site.configure()
    debian.run("systemctl enable --now tempesta")
    site.check()


def test_make_uninstall_leaves_the_configuration_and_the_logs(debian, site):
    debian.run("make -C tempesta uninstall")
    site.check_closed()
    debian.run("test ! -e /sys/module/tempesta && ! pgrep -x tempestad")
    assert debian.run(LEFTOVERS).split() == ["/etc/tempesta", "/var/log/tempesta"]


def test_make_install_serves_without_dkms(debian, site):
    debian.run(
        "make -s -j2 -C tempesta install DKMS=no PREFIX=/opt/tempesta KCFLAGS=-g0"
    )
    assert debian.run("dkms status") == ""
    assert debian.run(f"cat {CONFIG}") == SITE
    debian.run("systemctl start tempesta")
    site.check()
    debian.run("make -C tempesta uninstall PREFIX=/opt/tempesta")
    site.check_closed()
    assert debian.run("find /opt -type f") == ""
    assert debian.run(LEFTOVERS).split() == ["/etc/tempesta", "/var/log/tempesta"]


@pytest.mark.parametrize(
    ("dkms", "module"), [("yes", "dkms.conf"), ("no", "updates/tempesta.ko")]
)
def test_destdir_takes_every_file(debian, dkms, module):
    before = debian.run(LEFTOVERS)
    make = f"make -s -C tempesta DESTDIR='/root/a stage' DKMS={dkms} KCFLAGS=-g0"
    staged = "cd 'a stage'; find . -type f | sort"
    debian.run(f"{make} install")
    assert debian.run(LEFTOVERS) == before
    assert module in debian.run(staged)
    debian.run("! grep -rI 'a stage' 'a stage'")
    debian.run(f"{make} uninstall")
    assert debian.run(staged).split() == ["./etc/tempesta/limits.conf", f".{CONFIG}"]
