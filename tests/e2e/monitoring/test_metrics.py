"""metrics_listen and the tracepoints, against the loaded module."""

import json
import re
import subprocess
import urllib.parse
import urllib.request
from contextlib import suppress

from harness import GUEST, HOST, config, http1_only, until
from harness.guest import listening_ports, sh
from harness.tools import curl

PAGE = f"http://{GUEST}:9113/metrics"
SITES = f"""srv_group app {{ server {HOST}:9000; }}
vhost site.test {{ proxy_pass app; cache_fulfill prefix /cached; waf on; }}
vhost "odd\\"\\\\é" {{ proxy_pass app; }}"""
PROMETHEUS = f"""

scrape_configs:
  - job_name: tempesta
    scrape_interval: 1s
    scrape_timeout: 1s
    static_configs: [{{targets: ["{GUEST}:9113"]}}]
"""

pytestmark = config("metrics_listen 9113;", servers=SITES)


def page():
    done = curl("-f", PAGE)
    assert done.returncode == 0, done.stderr
    return done.stdout


def samples():
    rows = (line.rpartition(" ") for line in page().decode().splitlines())
    return {
        name.removeprefix("tempesta_"): float(value)
        for name, _, value in rows
        if name[0] != "#"
    }


def answer(exchange):
    status = 404 if exchange.request.target == "/missing" else 200
    exchange.respond(status, {"Cache-Control": "max-age=600"}, b"0123456789")


def test_the_counts_are_those_of_the_requests(client, origin, protocol):
    origin.serve(answer)
    before = samples()
    for target in [f"/cached/{protocol.__name__}"] * 5 + [
        "/",
        "/missing",
        "/?a=;cat+/etc/passwd",
    ]:
        client.get(target)
    assert (
        curl(f"http://{GUEST}/", *protocol.curl_options, "-w%{http_code}").stdout
        == b"404"
    )

    growth = {name: value - before[name] for name, value in samples().items()}
    server = f'{{group="app",server="{HOST}:9000"}}'
    expected = {
        'requests_total{vhost="site.test",code="2xx"}': 6,
        'requests_total{vhost="site.test",code="4xx"}': 2,
        'requests_total{vhost="",code="4xx"}': 1,
        'cache_requests_total{result="hit"}': 4,
        'cache_requests_total{result="miss"}': 1,
        'cache_requests_total{result="bypass"}': 2,
        'refusals_total{reason="waf_shell"}': 1,
        'refusals_total{reason="no_vhost"}': 1,
        'request_duration_seconds_bucket{le="60"}': 9,
        "request_duration_seconds_count": 9,
        "origin_duration_seconds_count": 3,
        f"origin_responses_total{server}": 3,
        "cache_objects": 1,
    }
    assert {name: growth[name] for name in expected} == expected
    assert sum(n for name, n in growth.items() if name.startswith("requests_")) == 9
    assert (
        0
        < growth["origin_duration_seconds_sum"]
        < growth["request_duration_seconds_sum"]
    )


@http1_only
def test_prometheus_accepts_and_scrapes_the_page(client, origin, cleanup, tmp_path):
    subprocess.run(["promtool", "check", "metrics"], input=page(), check=True)
    (tmp_path / "prometheus.yml").write_text(PROMETHEUS)
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command += ["--web.listen-address=127.0.0.1:9090", "--log.level=error"]
    server = cleanup.enter_context(subprocess.Popen(command, cwd=tmp_path))
    cleanup.callback(server.terminate)
    origin.serve(answer)
    total = samples()['requests_total{vhost="site.test",code="2xx"}'] + 50
    for _ in range(50):
        assert client.get("/cached/scraped").status == 200

    def has_counted():
        query = urllib.parse.quote(
            'tempesta_requests_total{vhost="site.test",code="2xx"}'
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with (
            suppress(OSError),
            opener.open(f"http://127.0.0.1:9090/api/v1/query?query={query}") as reply,
        ):
            found = json.load(reply)["data"]["result"]
            return [float(series["value"][1]) for series in found] == [total]

    until(has_counted, "Prometheus has the count", 60)


def test_the_listener_serves_nothing_else(proxy):
    def status(url, *options):
        return curl(
            url, "-o/dev/null", "-w%{http_code}", "-HHost: site.test", *options
        ).stdout

    assert status(f"http://{GUEST}:9113/") == b"404"
    assert status(PAGE, "-da") == b"405"
    assert status(PAGE + "?a", "-I") == status(PAGE, "--http1.0") == b"200"
    assert status(f"http://{GUEST}/metrics") == b"502"


def test_counts_outlast_a_reload_and_the_listener_ends_with_its_line(module, origin):
    def sites(count):
        return "".join(f"vhost v{n} {{ proxy_pass default; }}" for n in range(count))

    origin.serve(answer)
    path = module.write(f"server {HOST}:9000; metrics_listen 9113; {sites(1)}")
    module.load_file(path)
    assert curl("-f", "-HHost: v0", f"http://{GUEST}/").returncode == 0
    module.rewrite(path, f"server {HOST}:9000; metrics_listen 9113; {sites(1000)}")
    module.set("state", "start")
    requests = {k: n for k, n in samples().items() if k.startswith("requests_")}
    assert len(requests) == 5 * 1002
    assert {k for k, n in requests.items() if n} == {
        'requests_total{vhost="v0",code="2xx"}'
    }
    module.rewrite(path, f"server {HOST}:9000;")
    module.set("state", "start")
    assert 9113 not in listening_ports()


@http1_only
def test_tracepoints_follow_a_request(client, origin, cleanup):
    origin.serve(answer)
    sh("mkdir -p /run/tracing; mount -t tracefs none /run/tracing")
    cleanup.callback(sh, "echo 0 >/run/tracing/events/enable; umount /run/tracing")
    sh("echo >/run/tracing/trace; echo 1 >/run/tracing/events/tempesta/enable")
    client.get("/traced")
    trace = until(
        lambda: "tempesta_done" in (text := sh("cat /run/tracing/trace")) and text,
        "the request is done",
    )
    steps = list(dict.fromkeys(re.findall(r"step=(\w+)", trace)))
    assert steps == [
        "ADMIT",
        "INSPECT",
        "HOLD_BODY",
        "ASK_CACHE",
        "FETCH",
        "AWAIT_RESPONSE",
        "RELAY",
        "DELIVER",
        "FINISH",
    ]
    assert re.search(
        f'client={HOST}:\\d+ method=GET host="site.test" target="/traced"', trace
    )
    assert "status=200 bytes=10" in trace
