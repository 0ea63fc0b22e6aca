"""The directives of inspection, against the loaded module."""

import gzip
import json
import re
from urllib.parse import quote

import pytest

from harness import HOST, KB, MB, config, echo, ok, pattern, until
from harness.guest import read

SQL = "1' or '1'='1' -- "
XSS = "<script>alert(1)</script>"
INJECTIONS = {
    "sql": SQL,
    "xss": XSS,
    "shell": "x; cat /etc/hostname",
    "path": "../../../../etc/passwd",
    "header": "x\r\nSet-Cookie: a=b",
    "jndi": "${jndi:ldap://example.com/a}",
    "template": "{{7*7}}",
}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}
XML = {"Content-Type": "text/xml"}
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}

pytestmark = config(
    "waf on; waf_except xss param=html; waf_except all cookie=_ga*;",
    servers=f"""server {HOST}:9000;
vhost quiet.test {{
    proxy_pass default;
    waf off;
    location prefix /guarded {{ waf on; }}
}}
vhost site.test {{
    proxy_pass default;
    waf_except sql jndi field=X-Query param=q;
    location prefix /trial {{ waf log; }}
    location prefix /console {{ waf_except sql; }}
    location prefix /small {{ waf_body_limit 1K; }}
    location prefix /strict {{
        waf_body_limit 1K;
        waf_body_oversize refuse;
        waf_body_malformed refuse;
    }}
    location prefix /packed {{ waf_body_encoded pass; }}
}}
http_chain account {{
    body role == admin -> block;
    body id ~ "/[^0-9]/" -> respond = 422;
    -> site.test;
}}
http_chain {{
    host == quiet.test -> quiet.test;
    uri == "*/account" -> account;
    -> site.test;
}}""",
)


def form(**values):
    return "&".join(f"{k}={quote(v, safe='')}" for k, v in values.items()).encode()


def part(parameters, content):
    head = f"--b\r\nContent-Disposition: form-data; {parameters}\r\n\r\n"
    return head.encode() + content + b"\r\n"


def multipart(*parts):
    return b"".join(parts) + b"--b--\r\n"


def refusals():
    lines = (line.split(":") for line in read("/proc/tempesta/refusals").splitlines())
    return {name.strip(): value.strip() for name, value in lines}


@pytest.fixture
def status(client, origin):
    """Sends a request. The origin must have seen it if, and only if, it passed."""
    origin.serve(ok)

    def status(target, fields=(), body=None):
        seen = len(origin.requests)
        method = "GET" if body is None else "POST"
        code = client.request(method, target, fields, body).status
        assert len(origin.requests) == seen + (code == 200)
        return code

    return status


def test_each_class_is_refused_and_counted(status):
    before = refusals()
    for value in INJECTIONS.values():
        assert status(f"/?v={quote(value, safe='')}") == 403, value
    after = refusals()
    for name in INJECTIONS:
        assert int(after[f"waf_{name}"]) == int(before[f"waf_{name}"]) + 1


def test_each_place_is_read(status):
    def places(value):
        raw, escaped = value.encode(), quote(value, safe="")
        return [
            (f"/item/{escaped}",),
            (f"/?{escaped}=1",),
            (f"/?v={quote(escaped)}",),
            ("/", {"Cookie": f"a=1; b={escaped}"}),
            ("/", {"User-Agent": value.strip()}),
            ("/", {"Referer": f"https://example.com/?q={escaped}"}),
            ("/", {"X-Api-Version": value.strip()}),
            ("/", FORM, form(a="1", b=value)),
            ("/", JSON, json.dumps({"a": [1, {"b": value}]}).encode()),
            ("/", XML, b"<a><b>" + raw + b"</b></a>"),
            ("/", MULTIPART, multipart(part('name="a"', raw))),
            ("/", MULTIPART, multipart(part(f'name=a; filename="{value}"', b""))),
        ]

    for request in places(SQL):
        assert status(*request) == 403, request
    for request in places("O'Brien's order, or one of them"):
        assert status(*request) == 200, request


@config("waf on; waf_body_limit 64K;")
def test_the_line_of_a_refusal_names_the_exception(proxy, client):
    with proxy.log() as log:
        response = client.request("POST", "/a?k=secret", FORM, form(note=f"\n{XSS}"))
    request_id = response["X-Request-Id"]
    assert response.status == 403
    assert re.fullmatch("[0-9a-f]{32}", request_id)
    assert request_id.encode() in response.body
    assert log[0].endswith(
        f':2: id={request_id} host="site.test" path="/a" class=xss place=form'
        f' param="note": "\\x0a{XSS}"'
    )
    assert "refused with 403: waf_xss at " in log[0]


def test_log_reports_every_finding_and_lets_it_pass(proxy, client, origin):
    origin.serve(echo)
    body = form(a=INJECTIONS["jndi"], b=INJECTIONS["template"])
    with proxy.log() as log:
        assert client.request("POST", "/trial", FORM, body).body == body
    found = [re.search('would be refused: (\\w+).* param="(.)"', line) for line in log]
    assert [m.groups() for m in found] == [("waf_jndi", "a"), ("waf_template", "b")]


def test_the_nearest_block_decides(proxy, dial, origin):
    origin.serve(ok)
    for path, expected in [("/", 200), ("/guarded", 403)]:
        wire = dial()
        request = f"GET {path}?v={quote(XSS)} HTTP/1.1\r\nHost: quiet.test\r\n\r\n"
        wire.send(request.encode())
        assert wire.response_head("GET").status == expected


def test_an_exception_covers_just_what_it_names(status):
    for request in [
        ("/", FORM, form(html=XSS)),
        ("/", JSON, json.dumps({"page": {"html": [XSS]}}).encode()),
        (f"/?q={quote(SQL)}",),
        ("/", {"x-query": SQL.strip()}),
        ("/", {"Cookie": f"_ga_1={quote(XSS)}"}),
        ("/console", FORM, form(v=SQL, html=XSS)),
    ]:
        assert status(*request) == 200, request
    for request in [
        ("/", FORM, form(html=SQL)),
        ("/", FORM, form(html=XSS + INJECTIONS["jndi"])),
        ("/", FORM, form(html=XSS, html2=XSS)),
        ("/", JSON, json.dumps({"v": [{"html": 1}, XSS]}).encode()),
        ("/", {"Cookie": f"html={quote(XSS)}"}),
        (f"/?_ga={quote(XSS)}",),
        ("/console", FORM, form(v=XSS)),
    ]:
        assert status(*request) == 403, request


@pytest.mark.parametrize(
    (), [pytest.param(), pytest.param(marks=config("waf on; request_buffer 0;"))]
)
def test_a_body_is_held_until_its_last_byte_is_judged(proxy, client, origin):
    with proxy.counting() as growth:
        stream = client.open("POST", "/", FORM)
        before = proxy.perfstat()["Client RX bytes"]
        stream.write(form(a="x" * 100 * KB) + b"&b=%3Cscr")
        until(
            lambda: proxy.perfstat()["Client RX bytes"] > before + 100 * KB,
            "the proxy has most of the body",
        )
    assert not growth["Client messages forwarded"]
    stream.write(b"ipt%3Ealert(1)%3C/script%3E")
    stream.end()
    assert stream.response().status == 403
    assert not origin.received


@pytest.mark.parametrize(
    (), [pytest.param(), pytest.param(marks=config("waf on; request_buffer 0;"))]
)
def test_a_client_that_waits_is_asked_for_its_body_once(client, origin):
    origin.serve(echo)
    for body, expected in [(form(a="b"), 200), (form(a=XSS), 403)]:
        stream = client.open("POST", "/", {**FORM, "Expect": "100-continue"}, len(body))
        assert stream.head().status == 100
        stream.write(body)
        stream.end()
        assert stream.response().status == expected
    assert "Expect" not in origin.requests[0]


@pytest.mark.parametrize("target", ["/", "/account"])
def test_an_unknown_expectation_is_refused_before_the_body(client, target):
    stream = client.open("POST", target, {**FORM, "Expect": "100-continue, other"}, 3)
    assert stream.head().status == 417


def test_a_large_upload_arrives_whole(client, origin):
    origin.serve(ok)
    content = XSS.encode() + pattern(3 * MB)
    body = multipart(part('name="f"; filename="a.html"', content))
    assert client.request("POST", "/", MULTIPART, body).status == 200
    assert origin.requests[0].body == body


def test_past_the_limit(status):
    padding = "x" * KB
    assert status("/small", FORM, form(a=XSS, b=padding)) == 403
    assert status("/small", FORM, form(b=padding, a=XSS)) == 200
    assert status("/", FORM, form(b=padding, a=XSS)) == 403
    assert status("/strict", FORM, form(b=padding[2:])) == 200
    assert status("/strict", FORM, form(b=padding[1:])) == 413
    assert status("/strict", {"Content-Type": "image/png"}, pattern(2 * KB)) == 200


def test_a_body_of_unknown_length_past_the_limit(client):
    stream = client.open("POST", "/strict", FORM)
    stream.write(form(a="x" * KB))
    assert stream.response().status == 413


def test_an_encoded_body(status):
    packed, fields = gzip.compress(form(a=XSS)), {"Content-Encoding": "gzip"}
    assert status("/", {**FORM, **fields}, packed) == 415
    assert status("/packed", {**FORM, **fields}, packed) == 200
    assert status("/", {"Content-Type": "application/x-tar", **fields}, packed) == 200


def test_a_claim_of_encoding_hides_no_plain_body(status):
    body, text = json.dumps({"a": XSS}).encode(), {"Content-Type": "text/plain"}
    for fields in [
        {"Content-Encoding": "gzip"},
        {**text, "Content-Encoding": "gzip"},
        {"Content-Type": "text/plain; charset=utf-16"},
    ]:
        assert status("/", fields, body) == 403, fields
        assert status("/account", fields, b'{"role": "admin"}') == 403, fields
        assert status("/", fields, gzip.compress(body, compresslevel=0)) == 200, fields


def test_a_malformed_body(status):
    assert status("/", JSON, b'{"a":1,}') == 200
    assert status("/", JSON, b'{,"a":"' + XSS.encode()) == 403
    assert status("/strict", JSON, b'{"a":1,}') == 400
    assert status("/strict", JSON, b'{"a":1}') == 200
    assert status("/", [*JSON.items(), ("Content-Type", "image/png")], b"{}") == 400


def test_rules_test_decoded_parameters(status):
    for fields, body in [
        (FORM, b"role=user&r%6fle=%61dmin"),
        (JSON, b'{"user": {"role": "\\u0061dmin"}}'),
        (XML, b"<user role='&#97;dmin'/>"),
        (MULTIPART, multipart(part('name="role"', b"admin"))),
    ]:
        assert status("/account", fields, body) == 403, body
        assert status("/other", fields, body) == 200, body
    assert status("/account", JSON, b'{"role": "user", "id": 7}') == 200
    assert status("/account", JSON, b'{"id": -7}') == 422
    assert status("/account?role=admin") == 200
    assert status("/account", FORM, form(a=XSS)) == 403
    assert status("/strict/account", FORM, form(a="x" * KB, role="admin")) == 413


def test_log_does_not_open_a_way_round_rules(status):
    body = form(role="admin")
    assert status("/trial/account", FORM, body) == 403
    assert status("/trial/account", {**FORM, "Content-Encoding": "gzip"}, body) == 415
    assert status("/trial/account", [*FORM.items(), *JSON.items()], body) == 400
    assert status("/trial", {**FORM, "Content-Encoding": "gzip"}, body) == 200


def test_a_client_may_leave_while_its_body_is_held(proxy, connect, origin):
    for target in ("/", "/account"):
        client = connect()
        stream = client.open("POST", target, JSON)
        stream.write(b'{"role": "' + b"\\n" * 8 * KB)
        stream.cancel()
        client.close()
    proxy.drain()
    assert not origin.received


def test_the_scalar_routines_judge_alike(proxy, status):
    proxy.set("simd", 0)
    assert status("/", JSON, json.dumps({"a": "b" * 100 + SQL}).encode()) == 403
    assert status("/", JSON, json.dumps({"a": "it's " * 100}).encode()) == 200


@config(
    "frang_limits { http_body_chunk_cnt 3; }",
    servers=f"""server {HOST}:9000;
vhost site.test {{ proxy_pass default; }}
http_chain {{ body role == admin -> block; -> site.test; }}""",
)
def test_a_trickle_is_stopped_while_rules_wait_for_the_body(proxy, wire):
    head = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\n"
    proxy.trickle(wire.send, [head, *[b"x"] * 4])
    assert wire.response().status == 403
