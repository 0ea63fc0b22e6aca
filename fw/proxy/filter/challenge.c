// SPDX-License-Identifier: GPL-2.0
#include "fw/field.h"
#include "fw/proxy/filter/challenge.h"
#include "fw/proxy/reply.h"

const struct tfw_str tfw_challenge_page = TFW_STR_INIT("<!DOCTYPE html>\n"
	"<html lang=\"en\">\n"
	"<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n"
	"<title>One moment</title>\n"
	"<p id=\"tfw-status\">Checking your browser. This takes a moment.</p>\n"
	"<noscript><p>This site needs JavaScript and cookies.</p></noscript>\n"
	"[% SCRIPT %]\n"
	"</html>\n");

/*
 * Both scripts stop short of the cookie. This one sets it only after the wait, so
 * that one tab never spoils the cookie that another is using. It counts its tries,
 * since a cookie may be kept and still not pass, as when each connection comes
 * from another address.
 */
static const char full_script[] =
	"<script>(function (min, range, cookie) {\n"
	"  var pair = cookie.split(';')[0];\n"
	"  var issued = parseInt(pair.substr(pair.indexOf('=') + 1, 16), 16);\n"
	"  var delay = min + issued % range + 100;\n"
	"  function mayReload() {\n"
	"    document.cookie = cookie;\n"
	"    var last = JSON.parse(sessionStorage.getItem('tfw-tries')) || [0, 0];\n"
	"    var tries = Date.now() - last[1] < delay + 30000 ? last[0] + 1 : 1;\n"
	"    if (tries > 5 || document.cookie.indexOf(pair) < 0) return false;\n"
	"    sessionStorage.setItem('tfw-tries', JSON.stringify([tries, Date.now()]));\n"
	"    return true;\n"
	"  }\n"
	"  setTimeout(function () {\n"
	"    try {\n"
	"      if (mayReload()) return location.reload();\n"
	"    } catch (refused) {}\n"
	"    var status = document.getElementById('tfw-status');\n"
	"    if (status) status.textContent = 'This site needs cookies. Allow them, and reload.';\n"
	"  }, delay);\n"
	"})(";
/* For a page in the dialect's manner, whose own script waits and reloads. */
static const char short_script[] = "<script>void (document.cookie = ";

/* With no data, it only measures. */
struct draft {
	char *data;
	u32 len;
	u32 cookie_at;		/* 0 until it has a script */
};

static void put(struct draft *page, struct tfw_str text)
{
	if (page->data)
		memcpy(page->data + page->len, text.data, text.len);
	page->len += text.len;
}

static void put_number(struct draft *page, u32 n)
{
	char digits[TFW_NUMBER_MAX];

	put(page, tfw_str_number(digits + sizeof(digits), n, 10));
}

static void end_script(struct draft *page)
{
	put(page, TFW_STR("'"));
	page->cookie_at = page->len;
	put(page, TFW_STR("');</script>"));
}

static void put_script(struct draft *page, const struct tfw_challenge *challenge)
{
	put(page, TFW_STR(full_script));
	put_number(page, challenge->delay_min);
	put(page, TFW_STR(", "));
	put_number(page, challenge->delay_range);
	put(page, TFW_STR(", "));
	end_script(page);
}

/* Returns where the two bytes of @pair start, or @end. */
static const char *find(const char *p, const char *end, const char *pair)
{
	for (; end - p >= 2; p++)
		if (p[0] == pair[0] && p[1] == pair[1])
			return p;
	return end;
}

static bool fill(struct draft *page, const struct tfw_challenge *challenge,
		 struct tfw_str name, const char *start, const char *end)
{
	struct tfw_str word;

	while (start < end && tfw_is_blank(*start))
		start++;
	while (start < end && tfw_is_blank(end[-1]))
		end--;
	word = tfw_str(start, end - start);

	if (tfw_str_eq(word, TFW_STR("STICKY_NAME")))
		put(page, name);
	else if (tfw_str_eq(word, TFW_STR("DELAY_MIN")))
		put_number(page, challenge->delay_min);
	else if (tfw_str_eq(word, TFW_STR("DELAY_RANGE")))
		put_number(page, challenge->delay_range);
	else if (tfw_str_eq(word, TFW_STR("SCRIPT")) && !page->cookie_at)
		put_script(page, challenge);
	else
		return false;
	return true;
}

static int expand(struct draft *page, struct tfw_challenge *challenge,
		  struct tfw_str template, struct tfw_str name, struct tfw_str *bad)
{
	const char *p = template.data, *end = p + template.len;

	for (;;) {
		const char *open = find(p, end, "[%"), *close;

		put(page, tfw_str(p, open - p));
		if (open == end)
			break;
		close = find(open + 2, end, "%]");
		p = close == end ? end : close + 2;
		*bad = tfw_str(open, p - open);
		if (close == end || !fill(page, challenge, name, open + 2, close))
			return -EINVAL;
	}
	challenge->reads_timestamp = !page->cookie_at;
	if (!page->cookie_at) {
		put(page, TFW_STR(short_script));
		end_script(page);
	}
	return 0;
}

int tfw_challenge_build(struct tfw_challenge *challenge, struct tfw_region *memory,
			struct tfw_str template, struct tfw_str name, struct tfw_str *bad)
{
	struct draft size = {}, page = {};

	if (expand(&size, challenge, template, name, bad))
		return -EINVAL;
	page.data = tfw_region_zalloc(memory, size.len);
	if (!page.data)
		return -ENOMEM;
	expand(&page, challenge, template, name, bad);
	challenge->before = tfw_str(page.data, page.cookie_at);
	challenge->after = tfw_str(page.data + page.cookie_at, page.len - page.cookie_at);
	return 0;
}

static bool is_zero(struct tfw_str weight)
{
	u32 i;

	for (i = 0; i < weight.len; i++)
		if (weight.data[i] != '0' && weight.data[i] != '.')
			return false;
	return true;
}

/* A wildcard won't do: that is how browsers ask for scripts, images and data. */
static bool is_html(struct tfw_str range)
{
	struct tfw_str name, value;

	if (!tfw_pair_next(&range, &name, &value) || !tfw_str_ieq(name, TFW_STR("text/html")))
		return false;
	while (tfw_pair_next(&range, &name, &value))
		if (tfw_str_ieq(name, TFW_STR("q")))
			return !is_zero(value);
	return true;
}

bool tfw_can_be_challenged(const struct tfw_msg *request)
{
	struct tfw_str list, range;
	const struct tfw_field *f;

	if (request->method != TFW_METHOD_GET)
		return false;
	tfw_for_each_field(f, request) {
		if (f->id != TFW_FIELD_ACCEPT)
			continue;
		for (list = tfw_field_value(f); tfw_list_next(&list, &range);)
			if (is_html(range))
				return true;
	}
	return false;
}

enum tfw_verdict tfw_send_challenge(struct tfw_request *request,
				    const struct tfw_sticky_conf *conf,
				    const struct tfw_cookie *cookie)
{
	const struct tfw_challenge *challenge = conf->challenge;
	u32 len = challenge->before.len + tfw_cookie_len(conf) + challenge->after.len;
	char *page = tfw_arena_alloc(&request->client->arena, len), *p;

	if (!page)
		return TFW_NO_MEMORY;
	p = tfw_cookie_put(tfw_str_put(page, challenge->before), conf, cookie);
	tfw_str_put(p, challenge->after);
	tfw_send_reply(request, &(struct tfw_reply){
		.status = challenge->status, .no_store = true, .body = tfw_str(page, len),
		.content_type = TFW_STR("text/html; charset=utf-8") });
	return TFW_ANSWERED;
}
