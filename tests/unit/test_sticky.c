// SPDX-License-Identifier: GPL-2.0
/* Sticky cookies: the exact edges of their times, and their configuration. */
#include "tests/mock/net.h"
#include "tests/unit/cookie_model.h"
#include "tests/unit/test_config.h"

#define STICKY(lines)	SERVER "sticky { " lines " }"
#define CHALLENGE	"cookie; js_challenge delay_min=1000 delay_range=7"

static bool digest_is(struct tfw_str key, const char *text, const char *wanted)
{
	struct tfw_str parts[] = { tfw_str(text, 3), tfw_text(text + 3) };
	char hex[2 * TFW_HMAC_SIZE + 1] = "";
	u8 digest[TFW_HMAC_SIZE];
	struct tfw_hmac *hmac;

	CHECK(!tfw_hmac_new(&hmac, key) && !tfw_hmac_digest(hmac, parts, 2, digest));
	tfw_hmac_free(hmac);
	bin2hex(hex, digest, sizeof(digest));
	return !strcmp(hex, wanted);
}

/* RFC 2202, section 3, cases 2 and 6. */
TEST(the_hmac_gives_the_published_digests)
{
	char key[80];

	memset(key, 0xaa, sizeof(key));
	CHECK(digest_is(TFW_STR("Jefe"), "what do ya want for nothing?",
			"effcdf6ae5eb2fa2d27416d5f184df9c259a7c79"));
	CHECK(digest_is(tfw_str(key, sizeof(key)),
			"Test Using Larger Than Block-Size Key - Hash Key First",
			"aa4ae5e15272d00e95705637ce8a3b55ed402112"));
}

TEST(the_search_agrees_with_its_model)
{
	static const char *const pieces[] = {
		"id", "id=", "Id", "=", ";", ";", "; ", " ", "\t", "\n", "\"", ",", "0",
		MODEL_VALUE, ";id=" MODEL_VALUE, ";id=x;id;id=;",
	};
	u32 seen[TFW_COOKIE_EARLY + 1] = {}, i, n;

	for (i = 0; i < 5000; i++) {
		char text[1024] = "";

		for (n = unit_random(12); n; n--)
			strcat(text, pieces[unit_random(ARRAY_SIZE(pieces))]);
		seen[model_check(text)]++;
	}
	CHECK(seen[TFW_COOKIE_VALID] > 100 && seen[TFW_COOKIE_WRONG] > 100 &&
	      seen[TFW_COOKIE_ABSENT] > 100);
}

TEST(every_digit_counts)
{
	char text[] = "id=" MODEL_VALUE, *p;

	CHECK_EQ(model_check(text), TFW_COOKIE_VALID);
	for (p = text + 3; *p; p++) {
		char digit = *p;

		*p = digit == '0' ? '1' : '0';
		CHECK_EQ(model_check(text), TFW_COOKIE_WRONG);
		*p = digit;
	}
}

static enum tfw_cookie_state state_at(s64 age)
{
	const struct tfw_sticky_conf *conf = config->vhosts.fallback->sticky;
	struct tfw_token token = { .issued = cpu_to_be64(MODEL_NOW) };
	struct tfw_cookie cookie;
	char text[128];
	struct tfw_field field = { .id = TFW_FIELD_COOKIE, .value = text };
	struct tfw_msg request = { .fields = &field, .nr_fields = 1 };
	struct tfw_bearer bearer = { &(struct tfw_addr){}, &request, MODEL_NOW + age };

	CHECK(!tfw_cookie_sign(&cookie, conf, &bearer, &token));
	field.value_len = tfw_cookie_put(text, conf, &cookie) - text;
	return tfw_cookie_check(conf, &bearer, &token);
}

TEST(a_cookie_has_its_time)
{
	accept_text(STICKY("cookie; sess_lifetime 60;"));
	CHECK_EQ(state_at(-30001), TFW_COOKIE_EARLY);
	CHECK_EQ(state_at(-30000), TFW_COOKIE_VALID);
	CHECK_EQ(state_at(59999), TFW_COOKIE_VALID);
	CHECK_EQ(state_at(60000), TFW_COOKIE_EXPIRED);

	accept_text(STICKY(CHALLENGE ";"));
	CHECK_EQ(state_at(1000 + MODEL_NOW % 7 - 1), TFW_COOKIE_EARLY);
	CHECK_EQ(state_at(1000 + MODEL_NOW % 7), TFW_COOKIE_VALID);
	CHECK_EQ(state_at(MODEL_NOW), TFW_COOKIE_VALID);
}

TEST(mistakes_are_named)
{
	static const char *const cases[][2] = {
		{ STICKY("cookie strict;"), "the only flag" },
		{ STICKY("cookie name=\"a b\";"), "a cookie's name" },
		{ STICKY("cookie name=a23456789012345678901234567890123;"), "a cookie's name" },
		{ STICKY("cookie max_misses=1;"), "needs \"enforce\"" },
		{ STICKY("cookie_options Secure;"), "needs a \"cookie\"" },
		{ STICKY("cookie; cookie_options Secur;"), "a cookie's flags" },
		{ STICKY("cookie; cookie_options Path=/</script>;"), "printable ASCII" },
		{ STICKY("cookie options=\"a\nb\";"), "printable ASCII" },
		{ STICKY("secret \"\";"), "is empty" },
		{ STICKY("js_challenge delay_min=1 delay_range=1;"), "in the same block" },
		{ STICKY("cookie; js_challenge delay_min=1;"), "needs delay_min= and" },
		{ STICKY(CHALLENGE " resp_code=204;"), "cannot carry" },
		{ STICKY(CHALLENGE "; cookie_options httponly;"), "HttpOnly" },
		{ STICKY(CHALLENGE "; sess_lifetime 1;"), "must be longer" },
		{ STICKY(CHALLENGE " none.html;"), "no such file" },
		{ STICKY(CHALLENGE " odd.html;"), "cannot fill in \"[% NAME %]\"" },
		{ STICKY(CHALLENGE " twice.html;"), "cannot fill in \"[%SCRIPT%]\"" },
		{ STICKY("learn;"), "needs name=" },
		{ STICKY("learn name=a; cookie;"), "not both" },
		{ STICKY("cookie; learn name=a;"), "not both" },
		{ STICKY("learn name=a; js_challenge delay_min=1 delay_range=1;"), "needs a" },
		{ STICKY("cookie; sticky_sessions always;"), "allow_failover" },
		{ SERVER "vhost a { sticky { } sticky { } }", "already set" },
	};
	u32 i;

	put("odd.html", "a [% NAME %] b");
	put("twice.html", "[% SCRIPT %][%SCRIPT%]");
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		refuse_text(cases[i][0], "2:");
		CHECK_MSG(strstr(error.text, cases[i][1]), "%s: %s", cases[i][0], error.text);
	}
}

TEST(options_have_a_limit)
{
	char text[512];

	snprintf(text, sizeof(text), STICKY("cookie; cookie_options Path=%0251d;"), 0);
	accept_text(text);
	snprintf(text, sizeof(text), STICKY("cookie; cookie_options Path=%0252d;"), 0);
	refuse_text(text, "2:33: the cookie's options are longer");
}

TEST(no_error_shows_the_secret)
{
	static const char *const slips[] = {
		STICKY("secret hunter2"), STICKY("secret my hunter2;"),
		STICKY("secret hunter2==;"), STICKY("secret hunter2=;"),
		STICKY("secret my;hunter2;"), STICKY("cookie secret hunter2;"),
		STICKY("cookie; cookie_options secret hunter2;"), SERVER "secret hunter2;",
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(slips); i++) {
		refuse_text(slips[i], "2:");
		CHECK_MSG(!strstr(error.text, "hunter2"), "%s", error.text);
	}
}

TEST(each_allocation_of_the_reader_may_fail)
{
	long n = 0;
	int err;

	put("t.conf", STICKY(CHALLENGE ";")
	    "vhost a { proxy_pass default; sticky { cookie name=a; secret b; } }");
	do {
		shim_fail_countdown = ++n;
		err = load("t.conf");
		CHECK_EQ(err, shim_fail_countdown ? 0 : -ENOMEM);
	} while (err);
	shim_fail_countdown = 0;
	CHECK(n > 10);
}

static int miss(struct mock_peer *client)
{
	u32 start = client->got_len;

	mock_say(client, "GET / HTTP/1.1\r\nHost: a\r\n\r\n");
	return atoi(client->got + start + strlen("HTTP/1.1 "));
}

TEST(misses_count_for_a_second_on_one_connection)
{
	struct mock_peer *client;

	mock_start(STICKY("cookie enforce max_misses=2;"));
	client = mock_client();
	CHECK_EQ(miss(client), 302);
	mock_sleep(999);
	CHECK_EQ(miss(client), 302);
	CHECK_EQ(miss(client), 403);
	CHECK_EQ(miss(mock_client()), 302);
	mock_sleep(1);
	CHECK_EQ(miss(client), 302);
	mock_stop();
}
