"""What tempestactl explain says, held against what the loaded module does."""

import json
import subprocess
from pathlib import Path
from urllib.parse import quote

from harness import HOST
from harness.guest import read
from harness.wire import head

ROOT = Path(__file__).parents[3]
SQL = quote("1' or '1'='1' -- ")
XSS = quote("<script>alert(1)</script>")
REQUESTS = [
    ("GET", "shop.test", "/", {}, ""),
    ("GET", "shop.test", "/private", {"Authorization": "a"}, ""),
    ("GET", "shop.test", "/cart", {}, ""),
    ("GET", "shop.test", "/news/live", {}, ""),
    ("GET", "shop.test", "/api/a", {}, ""),
    ("GET", "shop.test", "/admin", {}, ""),
    ("GET", "shop.test", "/admin", {"X-Role": "admin"}, ""),
    ("GET", "shop.test", "/a/%2e%2e/admin", {}, ""),
    ("GET", "shop.test", "/health", {}, ""),
    ("GET", "shop.test", "/" + "a" * 200, {}, ""),
    ("GET", "shop.test", f"/?q={SQL}", {}, ""),
    ("GET", "shop.test", f"/trial?q={SQL}", {}, ""),
    ("GET", "old.test", "/a?b", {}, ""),
    ("GET", "staff.test", "/", {}, ""),
    ("GET", "other.test", "/", {}, ""),
    ("PUT", "shop.test", "/", {}, ""),
    ("POST", "shop.test", "/account", {}, "role=root"),
    ("POST", "shop.test", "/account", {}, "role=user"),
    ("POST", "shop.test", "/post", {}, f"html={XSS}"),
    ("POST", "shop.test", "/post", {}, f"text={XSS}"),
    ("POST", "shop.test", "/api/", {}, "a" * 5000),
]


def refusals():
    lines = (line.split(":") for line in read("/proc/tempesta/refusals").splitlines())
    return {name.strip(): value.strip() for name, value in lines}


def raw(method, host, target, fields, body):
    fields = {"Host": host, **fields}
    if body:
        fields["Content-Type"] = "application/x-www-form-urlencoded"
        fields["Content-Length"] = str(len(body))
    return head(f"{method} {target} HTTP/1.1", fields) + body.encode()


def field(text, name):
    pairs = (line.split(": ", 1) for line in text.splitlines()[1:])
    return dict(pairs).get(name)


def test_explain_agrees_with_the_module(module, start_origin, dial):
    config = ROOT / "tests/tempestactl/site.conf"
    module.load_file(config)
    origins = {"web": start_origin(9000), "api": start_origin(9001)}
    for origin in origins.values():
        origin.serve(lambda e: e.respond(fields={"Cache-Control": "max-age=60"}))
    command = [ROOT / "build/tempestactl", "explain", "--json", "-c", config]
    command += ["--client", HOST, "-f", "-"]
    outcomes = set()

    for request in REQUESTS:
        data = raw(*request)
        told = json.loads(subprocess.check_output(command, input=data))
        outcomes.add(told["outcome"])
        before = refusals()
        seen = {group: len(origin.requests) for group, origin in origins.items()}
        wire = dial()
        wire.send(data)
        response = wire.response()
        wire.close()

        assert response.status == told["status"], request
        for name in "Cache-Status", "Location":
            assert dict(response.fields).get(name) == field(told["to_client"], name)
        counted = {name for name, count in refusals().items() if count != before[name]}
        assert counted == {refusal["reason"] for refusal in told["refusals"]}, request
        asked = [g for g, origin in origins.items() if len(origin.requests) > seen[g]]
        assert asked == [told["group"]] * (told["outcome"] == "forwarded"), request
    assert outcomes == {"forwarded", "refused", "redirected", "answered", "challenged"}
