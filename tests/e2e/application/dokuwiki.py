"""A scratch copy of Debian's DokuWiki, under nginx and PHP on the host."""

import hashlib
import re
import shutil
import subprocess
from contextlib import contextmanager

from pages import ROOT

from harness import HOST, tools

LOGIN, NAME, PASSWORD = "maeve", "Maeve O'Connor", "it's a <long> & odd; pass--word"

_SETTINGS = """<?php
$conf['useacl'] = 1;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
$conf['jquerycdn'] = 0;
"""
_ACL = "* @ALL 1\n* @user 8\nstaff:* @ALL 0\nstaff:* @user 8\n"
_NGINX = f"""
include /etc/nginx/mime.types;
location ~ \\.php$ {{
    include /etc/nginx/fastcgi.conf;
    fastcgi_param HTTPS on;
    fastcgi_pass {HOST}:{tools.PHP_PORT};
}}
location ~ \\.(png|gif|svg|ico)$ {{ expires 1d; }}
"""
_DEBIAN_PATH = re.compile(rb"(?<=')(?=/usr/share/|/etc/dokuwiki|/var/lib/dokuwiki)")


def _copy(root):
    """The packages name their files by absolute paths, which must lead here."""
    unpacked = subprocess.check_output([ROOT / "scripts/cache", "dokuwiki"], text=True)
    shutil.copytree(unpacked.strip(), root, symlinks=True)
    for path in list(root.rglob("*")):
        if path.is_symlink():
            if (target := path.readlink()).is_absolute():
                path.unlink()
                path.symlink_to(f"{root}{target}")
        elif path.suffix == ".php":
            path.write_bytes(_DEBIAN_PATH.sub(bytes(root), path.read_bytes()))


@contextmanager
def serve(directory):
    """Yield the wiki's folder of data. It answers on tools.NGINX_PORT."""
    root = directory / "root"
    _copy(root)
    digest = hashlib.sha1(PASSWORD.encode()).hexdigest()
    acl = root / "var/lib/dokuwiki/acl"
    (acl / "users.auth.php").write_text(f"{LOGIN}:{digest}:{NAME}:m@site.test:user\n")
    (acl / "acl.auth.php").write_text(_ACL)
    (root / "etc/dokuwiki/local.php").write_text(_SETTINGS)
    (directory / "site").symlink_to(root / "usr/share/dokuwiki")

    with tools.php(directory), tools.nginx(directory, _NGINX):
        yield root / "var/lib/dokuwiki/data"
