"""A certificate authority for one session, on the openssl program."""

import base64
import hashlib
import itertools
import subprocess

ECDSA = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")
RSA = ("rsa:2048",)


def pair(name, key=None):
    """The directives for a certificate that lies beside the configuration."""
    return f"tls_certificate {name}.crt; tls_certificate_key {key or name}.key;"


class Authority:
    """Keeps NAME.crt and NAME.key in `folder`. NAME is also the common name."""

    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "root.crt"
        self._serials = itertools.count(1)
        self._make("root", ECDSA, "basicConstraints=critical,CA:true")

    def openssl(self, *arguments):
        done = subprocess.run(
            ["openssl", *arguments], cwd=self.folder, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def issue(self, name, *hosts, kind=ECDSA, by="root"):
        """A host is a DNS name, or an address after "IP:"."""
        names = ",".join(h if h.startswith("IP:") else f"DNS:{h}" for h in hosts)
        self._make(name, kind, f"subjectAltName={names}", by)

    def delegate(self, name):
        self._make(name, ECDSA, "basicConstraints=critical,CA:true", "root")

    def chromium_option(self, *names):
        """What makes Chromium trust these certificates."""

        def digest(name):
            key = self.openssl("pkey", "-in", f"{name}.key", "-pubout", "-outform=DER")
            return base64.b64encode(hashlib.sha256(key).digest()).decode()

        return f"--ignore-certificate-errors-spki-list={','.join(map(digest, names))}"

    def _make(self, name, kind, extension, by=None):
        self.openssl(
            *("req", "-x509", "-config", "/dev/null", "-noenc", "-newkey", *kind),
            *("-subj", f"/CN={name}", "-addext", extension, "-days", "2"),
            *("-set_serial", str(next(self._serials))),
            *("-out", f"{name}.crt", "-keyout", f"{name}.key"),
            *(("-CA", f"{by}.crt", "-CAkey", f"{by}.key") if by else ()),
        )
