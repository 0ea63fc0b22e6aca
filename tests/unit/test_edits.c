// SPDX-License-Identifier: GPL-2.0
/* Edits: their parsers, their errors, and the whole on a mock transport. */
#include "tests/mock/net.h"
#include "tests/unit/edits_model.h"
#include "tests/unit/test_config.h"

#define VHOST(text)	"srv_group g { server 192.0.2.1:1; }\n" \
			"vhost a { proxy_pass g;\n" text "}"

static void try_words(const char *(*check)(struct tfw_str, bool *),
		      const char *start, const char *const *words, u32 nr_words)
{
	u32 round, nr_changed = 0;

	for (round = 0; round < 20000; round++) {
		char text[EDITS_TEXT_MAX], *p = stpcpy(text, start);
		const char *wrong;
		bool changed;
		u32 n;

		for (n = unit_random(9); n; n--)
			p = stpcpy(p, words[unit_random(nr_words)]);
		wrong = check(tfw_text(text), &changed);
		CHECK_MSG(!wrong, "%s: %s", text, wrong);
		nr_changed += changed;
	}
	CHECK_MSG(nr_changed > 200 && nr_changed < 19800, "%u changed", nr_changed);
}

TEST(no_spelling_gets_out_of_a_prefix)
{
	static const char *const words[] = {
		"/", "/", "/a", "a", "A", ".", "..", "%2e", "%2F", "%5c", "\\", ";",
		"%", "%32", "%65", "%61", "?", "#", "/..",
	};

	try_words(check_prefix, "/", words, ARRAY_SIZE(words));
	try_words(check_prefix, "/a", words, ARRAY_SIZE(words));
}

TEST(a_path_is_never_mapped_to_a_host)
{
	static const char *const words[] = {
		"/", "/a", "/a", "\\", "\t", "b", "?", "#", "//b", "http:",
	};

	try_words(check_location, "", words, ARRAY_SIZE(words));
}

TEST(only_a_boundary_is_left)
{
	static const char *const words[] = {
		";", " ", "; boundary=b", ";Boundary=", "\"", "\\", "x", "=", "; c=\"",
		",",
	};

	try_words(check_multipart, "multipart/x", words, ARRAY_SIZE(words));
}

TEST(bad_edits_are_explained)
{
	refuse_text(SERVER "req_hdr_set \"a b\" c;", "2:13: \"a b\" can't name a field");
	refuse_text(SERVER "resp_hdr_add a \"b\nc: d\";", "2:16: \"b\\x0ac: d\" can't be");
	refuse_text(SERVER "resp_hdr_add a \"b \";", "2:16: \"b \" can't be");
	refuse_text(SERVER "resp_hdr_set content-length;", "2:14: \"content-length\" can't");
	refuse_text(SERVER "req_hdr_add Upgrade x;", "2:13: \"Upgrade\" can't be edited");
	refuse_text(SERVER "req_hdr_set Host;", "2:13: a request has just one Host");
	refuse_text(SERVER "req_hdr_add Host a;", "2:13: a request has just one Host");
	refuse_text(SERVER "req_hdr_set Host a/b;", "2:18: \"a/b\" is no host");
	refuse_text(SERVER "req_hdr_set Host $client_ip;", "2:18: Host may use only");
	refuse_text(SERVER "req_hdr_set a $host$host$host$host$host$host$host$host$host;",
		    "2:15: more than 8 variables");
	refuse_text(SERVER "hdr_via \"\";", "2:9: Via needs a name");
	refuse_text(VHOST("replace_prefix a /b;"), "3:16: \"a\" is no path");
	refuse_text(VHOST("replace_prefix /a /b/..;"), "3:19: \"/b/..\" is no plain path");
	refuse_text(VHOST("replace_prefix /a?b /;"), "3:16: \"/a?b\" is no plain path");
	accept_text(SERVER);
}

TEST(the_filter_of_names_spares_most_heads_a_thaw)
{
	static const char *const usual[] = {
		"Server", "Date", "Content-Type", "Last-Modified", "ETag", "Via",
		"Cache-Control", "Accept-Ranges", "Vary", "Content-Encoding",
	};
	struct tfw_name_filter stored = {}, name = {};
	u32 i, nr_thaws = 0;
	char text[32];

	for (i = 0; i < ARRAY_SIZE(usual); i++)
		tfw_name_filter_add(&stored, tfw_text(usual[i]));
	tfw_name_filter_add(&name, TFW_STR("cache-CONTROL"));
	CHECK(tfw_name_filter_covers(&stored, &name));
	for (i = 0; i < 2000; i++) {
		name = (struct tfw_name_filter){};
		tfw_name_filter_add(&name, tfw_str(text, sprintf(text, "X-Field-%u", i)));
		nr_thaws += tfw_name_filter_covers(&stored, &name);
	}
	CHECK_MSG(nr_thaws < 40, "%u", nr_thaws);
}

static const char every_edit[] = VHOST(
	"cache_fulfill * *; replace_prefix /a /b; req_hdr_set Host $host.in;"
	"req_hdr_set X-Id $request_id; resp_hdr_set Server $scheme;");

static struct mock_peer *miss_and_hit(void)
{
	static const char request[] = "GET /a//x HTTP/1.1\r\nHost: a\r\n\r\n";
	struct mock_peer *client = mock_client();

	mock_say(client, request);
	if (mock_nr_peers > 1) {
		mock_connect(&mock_peers[1]);
		mock_say(&mock_peers[1],
			 "HTTP/1.1 200 OK\r\nServer: secret\r\nContent-Location: /b/y\r\n"
			 "Cache-Control: max-age=9\r\nContent-Length: 0\r\n\r\n");
	}
	mock_say(client, request);
	return client;
}

TEST(no_failed_allocation_lets_an_unedited_message_out)
{
	bool failed = true;
	long n;

	for (n = 1; failed; n++) {
		const struct mock_peer *client, *origin = &mock_peers[1];

		mock_start(every_edit);
		shim_fail_countdown = n;
		client = miss_and_hit();
		failed = !shim_fail_countdown;
		shim_fail_countdown = 0;

		CHECK(!strstr(client->got, "secret") && !strstr(client->got, "/b/y"));
		CHECK(mock_nr_peers < 2 || !origin->got_len ||
		      strstr(origin->got, "GET /b/x HTTP/1.1\r\nHost: a.in\r\n"));
		CHECK(failed || (strstr(client->got, "tempesta; hit\r\nServer: http\r\n") &&
				 strstr(client->got, "Content-Location: /a/y\r\n")));
		mock_stop();
	}
	CHECK(n > 10);
}
