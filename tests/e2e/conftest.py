"""Fixtures. The suite runs as `scripts/vm run --cpus 2 -- python -m pytest tests/e2e`.

scenarios/  holds for every version of HTTP, and uses `client` or `connect`
http1/      the HTTP/1 wire and the TCP under it, through `wire` or `dial`
http2/      streams, through `h2`, and raw frames, through `peer` or `dial_h2`
module/     configuration, control, workers and memory
ctl/        tempestactl, the files in /proc that it uses, and tempesta-tune
guests/     boots guests of other shapes
tls/        HTTPS and tempestad
reliability/ overload, injected faults and the soak
application/ DokuWiki in Chromium, and the sites of docs/from-*.md

With OVER_TLS=1, the tests of scenarios/, http1/, http2/, cache/ and tunnels speak TLS.
"""

import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import client as clients
from harness import guest, selection, spread, tls, tools
from harness.certificates import Authority
from harness.farm import Site
from harness.frames import Peer
from harness.http2 import Http2Client
from harness.module import Module
from harness.origin import Origin
from harness.wire import Wire

ORIGIN_PORT = 9000
PROTOCOLS = {"h1": clients.Http1Client, "h2": Http2Client}
SELECTIONS = {
    mark: selection.read(Path(__file__).with_name(f"{mark}.txt"))
    for mark in ("older_kernel", "debug_kernel")
}


def _directives(item):
    def text(directives="", servers=None):
        return f"{directives}\n{servers or f'server {guest.HOST}:{ORIGIN_PORT};'}\n"

    mark = item.get_closest_marker("config")
    return text(*mark.args, **mark.kwargs) if mark else text()


def _is_over_tls(item):
    return tls.EVERYWHERE or item.get_closest_marker("over_tls") is not None


def _configuration(item):
    if "proxy" not in item.fixturenames:
        return "~"
    return "tls " * _is_over_tls(item) + _directives(item)


def _interrupt(_number, _frame):
    """Unwind, once, so that the programs that tests have started are ended."""
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


def pytest_addoption(parser):
    spread.add_options(parser)


def pytest_configure(config):
    signal.signal(signal.SIGTERM, _interrupt)
    spread.configure(config, lambda item: (_configuration(item), item.path))


def pytest_itemcollected(item):
    for mark, files in SELECTIONS.items():
        if selection.has(files, item):
            item.add_marker(mark)


def pytest_collection_modifyitems(config, items):
    """Put tests with the same configuration together, to load the module less."""
    if tls.EVERYWHERE:
        left_out = [item for item in items if item.get_closest_marker("cleartext")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]
    items.sort(key=_configuration)


def pytest_terminal_summary(terminalreporter):
    # A teardown's report repeats those of its test, and a fixture may have added some.
    figures = [
        pair
        for report in terminalreporter.getreports("")
        if report.when == "teardown"
        for pair in report.user_properties
    ]
    if figures:
        terminalreporter.section(f"figures from an emulated {guest.KERNEL} guest")
        for name, value in figures:
            terminalreporter.line(f"{name}: {value}")


@pytest.fixture(scope="session")
def session_module(tmp_path_factory):
    assert guest.CPUS >= 2, "these tests need `scripts/vm run --cpus 2`"
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    module = Module(tmp_path_factory.mktemp("configs"))
    yield module
    module.unload()
    module.daemon.stop()


@pytest.fixture(scope="session")
def authority(session_module):
    """Its files lie beside the configurations, and `site` is the usual one."""
    authority = Authority(session_module.directory)
    authority.issue("site", clients.AUTHORITY)
    return authority


@pytest.fixture(autouse=True)
def transport(request):
    tls.on = _is_over_tls(request.node)
    if tls.on:
        tls.root = request.getfixturevalue("authority").root
        module = request.getfixturevalue("session_module")
        if not module.daemon.pid:
            module.unload()
            module.daemon.start()


@pytest.fixture
def module(request, session_module):
    """The module in whatever state the last test left it, for a test to load."""
    yield session_module
    if guest.has_complained():
        request.session.shouldstop = "the guest's kernel can no longer be trusted"
        pytest.fail("the kernel reported a problem; its log follows the summary")
    session_module.drain()


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    """The Client class of each protocol in turn."""
    return PROTOCOLS[request.param]


@pytest.fixture
def proxy(request, module):
    """The module, running with the test's `config` mark in front of `origin`."""
    speaks = "protocol" in request.fixturenames
    client = request.getfixturevalue("protocol") if speaks else clients.Http1Client
    module.use(f"{client.listen}\n{_directives(request.node)}")
    return module


@pytest.fixture
def cleanup(module):
    """An ExitStack that unwinds before the module is checked for leftovers."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def run(module, cleanup):
    """Loads the module afresh, with a file that the test can change."""
    cleanup.callback(module.unload)
    return lambda text: Site(module, text)


@pytest.fixture
def start_origin(cleanup):
    def start(port, address=guest.HOST):
        origin = Origin(address, port)
        cleanup.callback(origin.check)
        cleanup.callback(origin.stop)
        return origin

    return start


@pytest.fixture
def origin(start_origin):
    return start_origin(ORIGIN_PORT)


@pytest.fixture
def nginx(cleanup, tmp_path):
    """The directory that nginx serves on tools.NGINX_PORT."""
    return cleanup.enter_context(tools.nginx(tmp_path))


@pytest.fixture
def connect(protocol, cleanup):
    """Makes clients, each with a connection of its own."""

    def connect(**options):
        client = protocol(**options)
        cleanup.callback(client.close)
        return client

    return connect


@pytest.fixture
def client(proxy, connect):
    return connect()


@pytest.fixture
def curl(proxy, protocol):
    def curl(path, *options):
        return tools.curl(*protocol.curl_options, *options, tools.url(path))

    return curl


@pytest.fixture
def dial(cleanup):
    """Makes raw HTTP/1 connections."""

    def dial(*arguments, **options):
        wire = Wire(clients.dial(*arguments, **options))
        cleanup.callback(wire.close)
        return wire

    return dial


@pytest.fixture
def wire(proxy, dial):
    return dial()


@pytest.fixture
def h2(proxy, cleanup):
    client = Http2Client()
    cleanup.callback(client.close)
    return client


@pytest.fixture
def dial_h2(cleanup):
    """Makes raw HTTP/2 connections."""

    def dial_h2(settings=(), **options):
        peer = Peer(clients.dial(alpn="h2", **options))
        cleanup.callback(peer.close)
        peer.greet(settings)
        return peer

    return dial_h2


@pytest.fixture
def peer(proxy, dial_h2):
    return dial_h2()


@pytest.fixture(scope="session")
def background():
    """Runs a call that may block in a thread, and returns its Future."""
    with ThreadPoolExecutor(max_workers=64) as pool:
        yield pool.submit
