"""DokuWiki in Chromium, over HTTPS, with the cache, the shipped limits and `waf on`."""

from contextlib import closing
from urllib.parse import urlencode

import pytest
from pages import ROOT

from application import dokuwiki
from application.dokuwiki import LOGIN, NAME, PASSWORD
from harness import HOST, KB, browser, config, pattern, tools, until
from harness.client import Http1Client

pytestmark = [
    pytest.mark.over_tls,
    config(
        f"!include {ROOT}/etc/limits.conf\ncache_fulfill * *; cache_ttl 10m; waf on;",
        f"server {HOST}:{tools.NGINX_PORT};",
    ),
]

PAGE = "/doku.php?id=staff:backups"
MEDIA = "/lib/exe/fetch.php?media=staff:restore-plan.pdf"
TITLE = "Saturday's restore"
TEXT = f"""====== {TITLE} ======

O'Brien's notes, or what's left of them: we can't select a date until the union's
rep says "yes" -- and she won't before 5 o'clock. Café & crêpes afterwards; 100% on us.

  * See [[https://example.org/docs?topic=backup&lang=en#restore|the vendor's page]].
  * Ask [[staff:on-call|whoever's on call]], or <ops@example.org>.
  * The old plan is in ''/srv/backup/plan.txt'' (**don't** delete it).

^ Host ^ Size ^ Kept ^
| db1 | 120 GB | 30 days |
| web1 | < 2 GB | 7 days |

<code python>
def overdue(jobs, limit=24):
    return [job for job in jobs if job.age > limit and job.state != 'done']
</code>

<code sql>
SELECT host, max(finished) FROM backups WHERE state = 'done' GROUP BY host;
</code>

<code bash>
rsync -a --delete /srv/www/ backup@db1:/srv/backup/www/
</code>
"""
# Longer than what inspection holds, and than `request_buffer`.
UPLOAD = b"%PDF-1.4\n" + pattern(1500 * KB)
INJECTION = "x' UNION SELECT login, password FROM users-- "


@pytest.fixture
def data(proxy, cleanup, tmp_path):
    return cleanup.enter_context(dokuwiki.serve(tmp_path))


@pytest.fixture
def tab(data, cleanup, authority, tmp_path):
    trust = authority.chromium_option("site")
    return cleanup.enter_context(browser.tab(tmp_path, trust))


def log_in(tab):
    tab.go(tools.url(PAGE))
    assert "Permission Denied" in tab.text()
    tab.type("#dw__login [name=u]", LOGIN)
    tab.type("#dw__login [name=p]", PASSWORD)
    tab.follow("#dw__login [type=submit]")
    assert NAME in tab.text("#dokuwiki__usertools")


def edit(tab, text):
    tab.follow("#dokuwiki__pagetools a[href*='do=edit']")
    tab.type("#wiki__text", text)
    tab.type("#edit__summary", "Add O'Brien's notes & the script")
    tab.follow("#edbtn__preview")
    assert TITLE in tab.text(".preview h1")
    tab.follow("#edbtn__save")


def upload(tab, path):
    tab.follow("#dokuwiki__sitetools .media a")
    tab.click(".panel.filelist a[href*='tab_files=upload']")
    until(lambda: tab.element(".qq-upload-button input", "?.type"), "it asks for files")
    tab.choose_file(".qq-upload-button input", path)
    tab.click("#mediamanager__upload_button")
    until(lambda: tab.text(".qq-upload-success"), "the upload has ended")


def assert_a_stranger_sees_nothing(answers):
    """Ask without cookies for all that the browser was sent."""
    targets = {answer.url.removeprefix(tools.url("")) for answer in answers}
    assert {PAGE, MEDIA} <= targets
    with closing(Http1Client()) as stranger:
        for target in sorted(targets):
            response = stranger.get(target)
            for secret in b"Maeve", b"afterwards; 100%", UPLOAD[:64]:
                assert secret not in response.body, target
        assert b"Permission Denied" in stranger.get(PAGE).body
        assert stranger.get(MEDIA).status == 403


def test_log_in_edit_upload_and_log_out(proxy, data, tab, tmp_path):
    file = tmp_path / "restore-plan.pdf"
    file.write_bytes(UPLOAD)

    with proxy.counting() as counted, proxy.log() as log:
        log_in(tab)
        edit(tab, TEXT)
        assert (data / "pages/staff/backups.txt").read_text() == TEXT
        assert tab.text(".page h1") == TITLE
        assert "job.state != 'done'" in tab.text("pre.python")

        upload(tab, file)
        assert (data / "media/staff/restore-plan.pdf").read_bytes() == UPLOAD
        download = f"fetch('{MEDIA}').then(r => r.bytes()).then(b => b.toHex())"
        assert bytes.fromhex(tab.evaluate(download)) == UPLOAD

        # Twice, since its styles vary by Cookie, which the upload has changed.
        for _ in range(2):
            tab.call("Network.clearBrowserCache")
            first = len(tab.answers)
            tab.go(tools.url(PAGE))
        again = {a.url: a.fields["cache-status"] for a in tab.answers[first:]}
        for name in "/logo.png", "/css.php", "/js.php", "/jquery.php":
            statuses = {status for url, status in again.items() if name in url}
            assert statuses == {"tempesta; hit"}, (name, again)
        assert "hit" not in again[tools.url(PAGE)]

        assert_a_stranger_sees_nothing(tab.answers)

        tab.follow("#dokuwiki__usertools .logout a")
        tab.go(tools.url(PAGE))
        assert "Permission Denied" in tab.text()
        assert NAME not in tab.text()

    assert not [line for line in log if "refused" in line]
    assert counted["Client messages filtered out"] == 0
    assert counted["Client messages parsing errors"] == 0
    assert not tab.failures
    assert not [answer for answer in tab.answers if answer.status >= 500]
    assert {answer.protocol for answer in tab.answers} == {"h2"}


def test_an_injection_is_refused(proxy, tab):
    tab.go(tools.url("/doku.php?" + urlencode({"do": "search", "q": "O'Brien"})))
    assert "Search" in tab.text(".page h1")

    with proxy.counting() as counted, proxy.log() as log:
        tab.go(tools.url(PAGE))
        tab.type("#dw__login [name=u]", INJECTION)
        tab.follow("#dw__login [type=submit]")

    refusal = next(a for a in reversed(tab.answers) if "x-request-id" in a.fields)
    assert refusal.status == 403
    assert refusal.fields["x-request-id"] in tab.text()
    assert counted["Client messages filtered out"] == 1
    assert any('class=sql place=form param="u"' in line for line in log), log
