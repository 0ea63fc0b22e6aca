import pytest

from harness import GUEST, GUEST6
from harness.certificates import RSA
from harness.client import AUTHORITY, dial_tcp
from harness.tls import TlsSocket


@pytest.fixture(scope="session", autouse=True)
def certificates(authority):
    authority.issue("site-rsa", AUTHORITY, kind=RSA)
    authority.issue("wild", "*.wild.test")
    authority.issue("exact", "exact.wild.test")
    authority.issue("other", "other.test", "Alias.Test")
    authority.issue("second", "other.test", "second.test")
    authority.issue("address", f"IP:{GUEST6}")
    authority.issue("off", "off.test")
    authority.issue("brief", "brief.test")


@pytest.fixture
def begin(cleanup):
    """Makes TlsSockets that have sent nothing yet."""

    def begin(address=GUEST, port=443, window=None, name=AUTHORITY, **options):
        tcp = cleanup.enter_context(dial_tcp(address, port, window))
        return TlsSocket(tcp, name, **options)

    return begin
