"""tempestactl explain, over site.conf."""

import json
import random
from pathlib import Path
from urllib.parse import quote

import pytest

SITE = Path(__file__).with_name("site.conf")
SQL = "1' or '1'='1' -- "
XSS = "<script>alert(1)</script>"


def line(place):
    return Path(place["file"]).read_text().splitlines()[place["line"] - 1].strip()


@pytest.fixture
def explain(ctl, tmp_path):
    def explain(*arguments, adding="", **options):
        config = tmp_path / "site.conf"
        config.write_text(f"{adding}\n{SITE.read_text()}")
        done = ctl("explain", "--json", "-c", config, *arguments, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return explain


def test_rules_are_told_in_order_through_chains(explain):
    def rules(*arguments):
        return [line(rule["at"]) for rule in explain(*arguments)["rules"]]

    assert rules("shop.test/news/live") == [
        'uri == "/news*" -> cache_ttl = 30;',
        'uri == "/news/live*" -> cache_disable;',
        'host == "shop.test" -> shop.test;',
    ]
    assert rules("shop.test/admin") == ['uri == "/admin*" -> admin;', "-> block;"]
    # The proxy walks twice where a rule reads the body.
    assert rules("shop.test/account", "-d", "role=root") == [
        'uri == "/account" -> account;',
        'body role == "root" -> block;',
    ]


@pytest.mark.parametrize(
    ("arguments", "outcome", "status", "reasons"),
    [
        (["shop.test"], "forwarded", 200, []),
        (["/", "-H", "Host: shop.test"], "forwarded", 200, []),
        (["shop.test/admin", "-H", "X-Role: admin"], "forwarded", 200, []),
        (["shop.test/admin"], "refused", 403, ["rule"]),
        (["other.test"], "refused", 403, ["no_rule"]),
        (["old.test/a"], "redirected", 301, []),
        (["shop.test/health"], "answered", 204, []),
        (["staff.test"], "challenged", 302, []),
        (["shop.test", "-X", "PUT"], "refused", 405, ["http_methods"]),
        (["shop.test/" + "a" * 200], "refused", 414, ["http_uri_len"]),
        (["shop.test/api/", "-d", "a" * 5000], "refused", 413, ["http_body_len"]),
        (["shop.test", "-H", "Host:"], "refused", 400, ["malformed"]),
        (["shop.test/trial?q=" + quote(SQL)], "forwarded", 200, ["waf_sql"]),
        (["shop.test", "-d", "a", "-H", "Expect: 100-continue"], "forwarded", 200, []),
    ],
)
def test_outcomes(explain, arguments, outcome, status, reasons):
    told = explain(*arguments)
    assert (told["outcome"], told["status"]) == (outcome, status)
    assert [refusal["reason"] for refusal in told["refusals"]] == reasons


def test_the_route(explain):
    told = explain("shop.test/api/v1")
    assert (told["vhost"], told["group"], told["backup"]) == ("shop.test", "api", "web")
    assert line(told["location"]) == 'location prefix "/api/" {'
    assert explain("shop.test/apis")["location"] is None


def test_a_drop_and_a_block(explain):
    adding = "block_action error drop; frang_limits { ip_block 1m; }"
    assert explain("other.test", adding=adding)["outcome"] == "dropped"
    assert explain("shop.test/admin", adding=adding)["refusals"][0]["blocks_client"]


def test_the_connection(explain, ctl):
    head = explain("https://shop.test", "--client", "2001:db8::7")["to_origin"]
    assert "X-Forwarded-For: 2001:db8::7\r\nX-Forwarded-Proto: https\r\n" in head
    marked = explain("staff.test", "--mark", "7", adding="whitelist_mark 7;")
    assert marked["outcome"] == "forwarded"
    assert ctl("explain", "-c", SITE, "shop.test:8081").stderr == ""
    assert "on port 81;" in ctl("explain", "-c", SITE, "--port=81", "shop.test").stderr


def test_the_cookie_that_it_was_given_passes(explain):
    answer = explain("staff.test")["to_client"]
    cookie = answer.split("Set-Cookie: ")[1].split(";")[0]
    assert explain("staff.test", "-b", cookie)["outcome"] == "forwarded"
    other = explain("staff.test", "-b", cookie, "--client", "192.0.2.9")
    assert other["cookie"]["fault"] == "the cookie is not this client's"


@pytest.mark.parametrize(
    ("arguments", "lifetime", "why_not"),
    [
        (["shop.test"], 60, None),
        (["shop.test", "-R", "A: b"], 600, None),
        (["shop.test/news", "-R", "A: b"], 30, None),
        (["shop.test/cart"], None, "cache_bypass"),
        (["shop.test/buy"], None, "nonidempotent"),
        (["shop.test/news/live"], None, "a rule disables"),
        (["shop.test", "-d", "a"], None, "cache_methods"),
        (["shop.test", "-X", "GET", "-d", "a"], None, "has a body"),
        (["shop.test", "-H", 'If-Match: "a"'], None, "If-Match"),
        (["shop.test", "-H", "Authorization: a"], None, "Authorization"),
        (["shop.test", "-H", "Cache-Control: no-store"], None, "request says"),
        (["shop.test", "-R", "Set-Cookie: a=b"], None, "sets a cookie"),
        (["shop.test", "-R", "Cache-Control: private"], None, "private"),
        (["shop.test", "-R", "Cache-Control: max-age=0"], None, "not fresh"),
        (["shop.test", "-R", "Vary: *"], None, "varies"),
        (["shop.test", "-R", "A: b", "--status", "500"], None, "its status"),
    ],
)
def test_the_cache_says_why(explain, arguments, lifetime, why_not):
    told = explain(*arguments)
    assert told["cache"]["lifetime"] == lifetime
    assert ("; stored" in told["to_client"]) == (lifetime is not None)
    assert why_not in told["cache"]["why_not"] if why_not else told["cache"]["stored"]


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ([f"shop.test/?a={quote(SQL)}&b={quote(XSS)}"], ["sql query", "xss query"]),
        ([f"shop.test/{quote(XSS, safe='')}"], ["xss path"]),
        (["shop.test", "-b", f"c={quote(SQL)}"], ["sql cookie"]),
        (["shop.test", "-A", "${jndi:ldap://a.test/a}"], ["jndi field"]),
        (["shop.test", "--data-urlencode", f"html={SQL}"], ["sql form"]),
        *(
            (["shop.test", "-d", f"{name}={quote(SQL)}"], ["sql form"])
            for name in ["a%22b%5C", "%C3%A9", "a%1Bb", "%FF", "", "n" * 300, "a+%23;"]
        ),
        (
            ["shop.test", "-H", "Content-Type: application/json"]
            + ["-d", json.dumps({"a": {"b": [XSS]}})],
            ["xss json"],
        ),
    ],
)
def test_the_suggested_exceptions_let_a_request_by(explain, arguments, found):
    told = explain(*arguments)
    findings = told["waf"]["findings"]
    assert told["outcome"] == "refused"
    assert set(found) <= {f"{f['class']} {f['place']}" for f in findings}
    adding = "\n".join(finding["waf_except"] for finding in findings)
    assert explain(*arguments, adding=adding)["outcome"] == "forwarded"


def test_what_inspection_lets_by_is_told(explain):
    waf = explain("shop.test", "--data-urlencode", f"html={XSS}")["waf"]
    assert [(f["name"], f["excepted"]) for f in waf["findings"]] == [("html", True)]
    assert (
        explain("shop.test/api/", "-d", "a" * 2000)["waf"]["body_fault"] == "oversize"
    )


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \t\n"])
@pytest.mark.parametrize("length", ["", "Content-Length: 9\n"])
@pytest.mark.parametrize("before", ["", "\ufeff", "\n"])
def test_a_raw_request_as_an_editor_saves_it(explain, end, length, before):
    text = (
        f"{before}POST /account HTTP/1.1\nHost: shop.test\n{length}"
        "Content-Type: application/x-www-form-urlencoded\n\nrole=root\n"
    )
    told = explain("-f", "-", stdin=text.replace("\n", end).encode())
    assert told["refusals"][0]["value"] == "root"


def test_a_body_that_streams(explain, tmp_path):
    (tmp_path / "body").write_bytes(b"a\n" * 2_000_000)
    plain = "Content-Type: application/octet-stream"
    for option, length in ("--data-binary", 4_000_000), ("-d", 2_000_000):
        told = explain("shop.test", "-H", plain, option, f"@{tmp_path}/body")
        assert told["status"] == 200
        assert f"Content-Length: {length}\r\n" in told["to_origin"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"\n", "is empty"),
        ("GET / HTTP/1.1".encode("utf-16"), "UTF-16"),
        (b"POST / HTTP/1.1\nHost: shop.test\nContent-Length: 9\n\na", "cut short"),
        (b"POST / HTTP/1.1\nHost: shop.test\nContent-Length: 1\n\nabc", "is longer"),
    ],
)
def test_a_raw_request_that_cannot_be_judged(ctl, text, cause):
    done = ctl("explain", "-c", SITE, "-f", "-", stdin=text)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_any_bytes_come_out_as_text(ctl, explain):
    rng = random.Random(1)
    for _ in range(15):
        noise = quote(rng.randbytes(12))
        target = f"shop.test/?{noise}={quote(XSS)}{noise}"
        assert explain(target)["outcome"] == "refused"
        text = ctl("explain", "-v", "-c", SITE, target).stdout
        assert not any(c != "\n" and (c < " " or "\x7f" <= c < "\xa0") for c in text)


def test_the_text(ctl):
    arguments = "explain", "-c", SITE.name, "shop.test/api/?q=" + quote(SQL)
    assert ctl(*arguments, cwd=SITE.parent).stdout.splitlines() == [
        'rule      site.conf:58: host == "shop.test" -> shop.test;',
        "vhost     shop.test",
        'location  site.conf:24: location prefix "/api/" {',
        "group     api: 192.0.2.1:9001",
        "backup    web: 192.0.2.1:9000",
        "counts in site.conf:14: request_rate 10000 10s;",
        "waf       on: 1 found",
        f'finding   sql in query "q": {SQL}',
        '          to let it by: waf_except sql param="q";',
        "cache     not reached",
        f'stopped   by waf_sql: "{SQL}"',
        "          site.conf:10: waf on;",
        "outcome   refused with 403",
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["a", "b"],
        ["ftp://a/"],
        ["http:///"],
        ["a", "-f", "-"],
        ["-f", "-", "-X", "PUT"],
        ["a", "-H", "no colon"],
        ["a", "-H", "A: b\nC: d"],
        ["a", "--client", "a.test"],
        ["a", "--port", "65536"],
    ],
)
def test_bad_usage(ctl, arguments):
    done = ctl("explain", "-c", SITE, *arguments)
    assert (done.returncode, done.stdout) == (2, "")


def test_it_logs_nothing_and_asks_no_server_for_its_health(ctl, tmp_path):
    config = tmp_path / "t.conf"
    servers = "".join(f"server 192.0.2.1:{9000 + n};" for n in range(100))
    logs = f"access_log dmesg; access_log {tmp_path}/log;"
    config.write_text(f"{servers} health auto; {logs} metrics_listen 127.0.0.1:9100;")
    done = ctl("explain", "-v", "-c", config, "a.test/page")
    assert (done.returncode, done.stderr) == (0, "")
    assert "to origin GET /page HTTP/1.1\n" in done.stdout
    assert list(tmp_path.iterdir()) == [config]
