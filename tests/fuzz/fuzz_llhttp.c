// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever the proxy forwards, llhttp must read as the same messages. The input
 * is a byte that picks the buffering and the size of the pieces, a client's bytes,
 * "\xff", and what an origin answers to each request.
 *
 * The proxy's own counts say how many messages it meant. A request that it sends
 * must end where llhttp ends one, with nothing behind it.
 */
#include <llhttp.h>

#include "fw/accept.h"
#include "tests/mock/net.h"

#define MAX_REQUESTS	12

struct reading {
	llhttp_t parser;
	u32 pos, nr_heads, nr_ends;
	bool open;		/* a message has begun */
	bool lost;		/* it can't follow, for a reason that is no fault */
};

static struct reading readings[MOCK_MAX_PEERS];

static int on_begin(llhttp_t *parser)
{
	container_of(parser, struct reading, parser)->open = true;
	return 0;
}

static int on_head(llhttp_t *parser)
{
	container_of(parser, struct reading, parser)->nr_heads += parser->status_code / 100 != 1;
	return 0;
}

static int on_end(llhttp_t *parser)
{
	struct reading *reading = container_of(parser, struct reading, parser);

	reading->nr_ends = reading->nr_heads;
	reading->open = false;
	return 0;
}

static const llhttp_settings_t settings = {
	.on_message_begin = on_begin,
	.on_headers_complete = on_head,
	.on_message_complete = on_end,
};

/*
 * llhttp knows a fixed list of methods, where HTTP has any token, and takes no byte
 * above 127 in a target. It then refuses the message, and reads no other.
 */
static bool is_stricter(llhttp_errno_t err, const char *at)
{
	return err == HPE_INVALID_METHOD || err == HPE_INVALID_CONSTANT ||
	       (err == HPE_INVALID_URL && *at > 0x7f);
}

static void read_on(struct mock_peer *peer)
{
	struct reading *reading = &readings[peer - mock_peers];
	llhttp_t *parser = &reading->parser;
	llhttp_errno_t err;

	if (reading->lost || reading->pos == peer->got_len)
		return;
	if (!reading->pos)
		llhttp_init(parser, peer->origin ? HTTP_REQUEST : HTTP_RESPONSE, &settings);
	err = llhttp_execute(parser, peer->got + reading->pos, peer->got_len - reading->pos);
	reading->pos = peer->got_len;
	reading->lost = err == HPE_PAUSED_UPGRADE ||
			(peer->origin && err &&
			 is_stricter(err, llhttp_get_error_pos(parser)));
	if (err && !reading->lost) {
		fprintf(stderr, "%s in:\n%s\n", llhttp_get_error_reason(parser), peer->got);
		abort();
	}
}

static void send_in_pieces(struct mock_peer *peer, struct tfw_str bytes, u32 piece)
{
	for (; bytes.len > piece; bytes = tfw_str_from(bytes, piece))
		mock_send(peer, bytes.data, piece);
	mock_send(peer, bytes.data, bytes.len);
}

/* Returns the origin that has a whole request to answer, or NULL. */
static struct mock_peer *next_asked(u32 *answered)
{
	unsigned int i;

	for (i = 1; i < mock_nr_peers; i++) {
		if (!mock_peers[i].connected)
			mock_connect(&mock_peers[i]);
		read_on(&mock_peers[i]);
		if (readings[i].lost || readings[i].nr_ends == answered[i])
			continue;
		/* The proxy never pipelines, so more than one is smuggled. */
		assert(readings[i].nr_ends == ++answered[i] && !readings[i].open);
		return &mock_peers[i];
	}
	return NULL;
}

static void compare_counts(const u64 *before)
{
	const u64 *now = tfw_core()->stats;
	u32 i, heads = 0;

	for (i = 1; i < mock_nr_peers; i++) {
		if (readings[i].lost || readings[i].pos != mock_peers[i].got_len)
			return;
		heads += readings[i].nr_heads;
		/* On a connection that is kept, both agree that no message is under way. */
		assert(!readings[i].open || !now[TFW_STAT_SERVER_IDLE] || mock_nr_peers > 2);
	}
	assert(heads == now[TFW_STAT_CLIENT_FORWARDED] - before[TFW_STAT_CLIENT_FORWARDED]);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u32 answered[MOCK_MAX_PEERS] = {}, piece, i;
	struct tfw_str requests, response;
	struct mock_peer *client, *origin;
	u64 before[TFW_NR_STATS];
	const u8 *divide;

	divide = size ? memchr(data + 1, 0xff, size - 1) : NULL;
	if (!divide)
		return 0;
	requests = tfw_str(data + 1, divide - data - 1);
	response = tfw_str(divide + 1, data + size - divide - 1);
	piece = data[0] / 2 ?: U32_MAX;
	memset(readings, 0, sizeof(readings));
	mock_protocols = TFW_PROTO_HTTP1;
	mock_start(data[0] & 1 ? "server 192.0.2.1:1; request_buffer 0;" : "server 192.0.2.1:1;");
	memcpy(before, tfw_core()->stats, sizeof(before));

	client = mock_client();
	send_in_pieces(client, requests, piece);
	for (i = 0; i < MAX_REQUESTS && (origin = next_asked(answered)); i++)
		send_in_pieces(origin, response, piece);
	if (i < MAX_REQUESTS)
		compare_counts(before);

	/* A response to HEAD is framed by its request, which llhttp is not told. */
	if (!memmem(requests.data, requests.len, "HEAD", 4)) {
		read_on(client);
		/* Its own refusals answer heads that it does not count as received. */
		assert(readings[0].nr_heads <= tfw_core()->stats[TFW_STAT_CLIENT_RECEIVED] -
					       before[TFW_STAT_CLIENT_RECEIVED] + 1);
	}
	mock_stop();
	return 0;
}
