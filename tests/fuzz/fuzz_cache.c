// SPDX-License-Identifier: GPL-2.0
/*
 * The fields that the cache reads. The input is the fields of requests and of
 * responses, by turns, with "\xff" between them. A response starts with a byte
 * that picks its status; a request with one that picks its method, its target
 * and how long to wait first. One from 0x80 on overtakes a pending response.
 */
#include "tests/mock/net.h"

#define CONFIG								\
	"listen 80; server 192.0.2.1:1; cache_size 16M; cache_fulfill * *;"	\
	"cache_methods GET HEAD POST; cache_max_object_size 5000;"	\
	"cache_key_ignore_query utm_* x; cache_use_stale 503;"		\
	"cache_resp_hdr_del set-cookie; cache_purge; cache_purge_acl 198.51.100.7;"

static const char *const requests[] = {
	"GET /a", "GET /a", "GET /a?utm_b=1&&x&y=;", "HEAD /a", "POST /a",
	"PURGE /a", "PURGE /", "PUT /b/c?d",
};

static const char *const responses[] = {
	"200 OK", "200 OK", "304 ", "503 ", "404 ", "204 ", "206 ", "301 ",
};

static void say_head(struct mock_peer *peer, const char *start, const char *middle,
		     const char *end, const u8 *fields, u32 len)
{
	mock_say(peer, start);
	mock_say(peer, middle);
	mock_say(peer, end);
	mock_send(peer, fields, len);
	mock_say(peer, "\r\n");
}

/* The body is whatever the fields announce, and then ends or is cut. */
static void respond(struct mock_peer *origin, u8 how, const u8 *fields, u32 len)
{
	static const char body[3000];
	u32 i;

	mock_connect(origin);
	say_head(origin, "HTTP/1.1 ", responses[how % 8], "\r\n", fields, len);
	for (i = 0; i < how / 8 % 4; i++)
		mock_send(origin, body, i ? sizeof(body) : 10);
	if (how / 32 % 4)
		mock_fin(origin);
	else
		mock_rst(origin);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const u8 *end = data + size, *next;
	unsigned int i;

	mock_start(CONFIG);
	for (; data < end; data = next + 1) {
		struct mock_peer *last = &mock_peers[mock_nr_peers - !!mock_nr_peers];

		next = memchr(data + 1, 0xff, end - data - 1) ?: end;
		while (last > mock_peers && !(last->origin && last->conn))
			last--;
		if (mock_nr_peers && last->origin && last->conn && data[0] < 0x80) {
			respond(last, data[0], data + 1, next - data - 1);
			continue;
		}
		last = mock_client();
		if (!last)
			break;
		mock_sleep(data[0] / 8 % 4 * 2000);
		say_head(last, "", requests[data[0] % 8], " HTTP/1.1\r\nHost: a\r\n",
			 data + 1, next - data - 1);
	}

	mock_sleep(60 * 60 * 1000);
	for (i = 0; i < mock_nr_peers; i++)
		assert(!mock_peers[i].conn);
	mock_stop();
	return 0;
}
