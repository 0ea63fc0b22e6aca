// SPDX-License-Identifier: GPL-2.0
/*
 * Whole connections, with both sides' bytes, their splits and their mishaps
 * chosen by the input. Its first byte picks a configuration; the rest is steps,
 * each "\xff", an action, a peer's number, and any bytes up to the next "\xff".
 */
#include "fw/accept.h"
#include "tests/mock/net.h"

#define BASE	"listen 80; server 192.0.2.1:1; server 192.0.2.1:2;"
#define WATCHED	"access_log journal; metrics_listen 81;"
#define CACHED	"cache_size 16M; cache_fulfill prefix /c;"

static const char *const configs[] = {
	BASE,
	BASE "request_buffer 0; response_buffer 0;",
	BASE "request_buffer 16; keepalive_timeout 0;",
	BASE "request_buffer 0; frang_limits { request_rate 4; http_body_len 40;"
	     "concurrent_tcp_connections 3; http_header_chunk_cnt 3; http_hdr_len 60;"
	     "http_strict_host_checking; http_methods get post; http_ct_vals a;"
	     "http_resp_code_block 2* 2 1; }",
	"server 192.0.2.1:1 max_conns=1; server 192.0.2.1:2 max_conns=1; server_queue_size 1;"
	"server_connect_retries 2; grace_shutdown_time 1; server_failover_http 5* 1 9;"
	"sticky { learn name=s; sticky_sessions allow_failover; }" CACHED,
	"server 192.0.2.1:1; server 192.0.2.1:3; sched ratio dynamic; grace_shutdown_time 1;"
	"server_forward_retries 2; sticky { cookie; sticky_sessions; }",
	BASE WATCHED "waf on; waf_body_limit 1K; waf_except sql param=q* cookie=c field=referer;"
	     "waf_body_oversize refuse; waf_body_malformed refuse;" CACHED,
	BASE WATCHED "waf log; waf_body_limit 1K; request_buffer 16;"
	     "http_chain { body role == admin -> block; -> default; }",
};

static bool is_any(const struct tfw_conn *conn)
{
	return true;
}

static void scraper(void)
{
	u32 usual = mock_protocols;

	mock_protocols = TFW_PROTO_HTTP1 | TFW_PROTO_METRICS;
	mock_client();
	mock_protocols = usual;
}

static void step(u8 action, struct mock_peer *peer, const u8 *data, u32 len)
{
	switch (action) {
	case 'c':
		mock_client();
		break;
	case 'p':
		scraper();
		break;
	case 'o':
		mock_connect(peer);
		mock_send(peer, data, len);
		break;
	case 'b':
		while (len--)
			mock_send(peer, data++, 1);
		break;
	case 'f':
		mock_fin(peer);
		break;
	case 'r':
		mock_rst(peer);
		break;
	case 'w':
		mock_set_room(peer, len ? data[0] : U32_MAX);
		break;
	case 't':
		mock_sleep(len ? data[0] * 500 : 100);
		break;
	case 'l':
		shim_fail_countdown = 0;
		mock_reload(configs[len ? data[0] % ARRAY_SIZE(configs) : 0]);
		break;
	case 'd':
		tfw_conn_dismiss_clients(is_any);
		mock_sleep(1);
		break;
	case 'm':
		shim_fail_countdown = len ? data[0] % 32 : 1;
		break;
	default:
		mock_send(peer, data, len);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const u8 *end = data + size, *p;
	unsigned int i;

	if (!size)
		return 0;
	shim_fail_countdown = 0;
	mock_start(configs[data[0] % ARRAY_SIZE(configs)]);
	mock_client();

	for (p = memchr(data, 0xff, size); p && end - p >= 3; p = data) {
		data = memchr(p + 3, 0xff, end - p - 3);
		step(p[1], &mock_peers[p[2] % 16 % mock_nr_peers], p + 3,
		     (data ?: end) - p - 3);
	}

	/* Left alone, every connection meets some timer. */
	mock_sleep(4 * 60 * 60 * 1000);
	for (i = 0; i < mock_nr_peers; i++)
		assert(!mock_peers[i].conn);
	mock_stop();
	return 0;
}
