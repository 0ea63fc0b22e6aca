// SPDX-License-Identifier: GPL-2.0
/* HTTP/2 on a mock transport: ways of holding a server that take minutes. */
#include "fw/http2/internal.h"
#include "tests/mock/net.h"
#include "tests/unit/unit.h"

#define CONFIG		"listen 80; server 192.0.2.1:9000; request_buffer 0;"
#define GET		"\x82\x86\x84\x01\x01x"
#define POST		"\x83\x86\x84\x01\x01x"
#define WHOLE		(TFW_H2_END_HEADERS | TFW_H2_END_STREAM)
#define NO_WINDOW	"\0\0\6\4\0\0\0\0\0\0\4\0\0\0\0"
#define SOME_WINDOW	"\0\0\6\4\0\0\0\0\0\0\4\0\0\0\1"

#define send_bytes(text)	mock_send(client, text, sizeof(text) - 1)
#define send_frame(type, flags, id, text) \
	__send_frame(TFW_H2_##type, flags, id, text, sizeof(text) - 1)

static struct mock_peer *client;

static void __send_frame(u8 type, u8 flags, u32 id, const char *payload, u8 len)
{
	u8 frame[9 + U8_MAX] = { 0, 0, len, type, flags };

	put_unaligned_be32(id, frame + 5);
	memcpy(frame + 9, payload, len);
	mock_send(client, frame, 9 + len);
}

/* The payload of the last frame of @type that the client got, or NULL. */
static const u8 *frame_of(enum tfw_h2_type type)
{
	const u8 *p = (u8 *)client->got, *end = p + client->got_len, *last = NULL;

	for (; p < end; p += 9 + (get_unaligned_be32(p) >> 8))
		if (p[3] == type)
			last = p + 9;
	return last;
}

static void start(void)
{
	mock_start(CONFIG);
	client = mock_client();
	send_bytes(TFW_HTTP2_PREFACE NO_WINDOW);
}

/* Returns how much of an endless response the proxy takes. */
static u32 respond_endlessly(void)
{
	struct mock_peer *origin = &mock_peers[mock_nr_peers - 1];
	static const char piece[SZ_16K];
	u32 taken = 0;

	mock_connect(origin);
	mock_say(origin, "HTTP/1.1 200 OK\r\n\r\n");
	for (; !origin->first && taken < SZ_16M; taken += sizeof(piece))
		mock_send(origin, piece, sizeof(piece));
	return taken;
}

TEST(a_window_that_flickers_or_trickles_does_not_hold_a_stream)
{
	u32 trickle, seconds;

	for (trickle = 0; trickle < 2; trickle++) {
		start();
		send_frame(HEADERS, WHOLE, 1, GET);
		respond_endlessly();
		for (seconds = 0; !frame_of(TFW_H2_RST_STREAM) && seconds < 600; seconds += 20) {
			if (trickle)
				send_frame(WINDOW_UPDATE, 0, 1, "\0\0\0\x40");
			else
				send_bytes(SOME_WINDOW NO_WINDOW);
			mock_sleep(20100);
		}
		CHECK_EQ(seconds, 60);
		mock_stop();
	}
}

TEST(streams_share_what_a_connection_may_buffer)
{
	u32 id, taken = 0;

	start();
	for (id = 1; id < 60; id += 2) {
		send_frame(HEADERS, WHOLE, id, GET);
		taken += respond_endlessly();
	}
	CHECK(taken > 4 * SZ_1M && taken < 6 * SZ_1M);
	mock_stop();
}

TEST(a_stream_without_window_ends_with_the_input)
{
	start();
	send_frame(HEADERS, WHOLE, 1, GET);
	respond_endlessly();
	mock_fin(client);
	CHECK(frame_of(TFW_H2_RST_STREAM) && !client->conn && !mock_peers[1].conn);
	mock_stop();
}

TEST(refused_trailers_count_as_resets)
{
	u32 id;

	start();
	for (id = 1; !frame_of(TFW_H2_GOAWAY) && id < 2000; id += 2) {
		send_frame(HEADERS, TFW_H2_END_HEADERS, id, POST);
		send_frame(HEADERS, WHOLE, id, "\0\1x\1\1");
		/* The mock has room for few origins. */
		if (mock_nr_peers > 1)
			free(mock_peers[--mock_nr_peers].got);
	}
	CHECK(frame_of(TFW_H2_GOAWAY) && frame_of(TFW_H2_GOAWAY)[7] == TFW_H2_ENHANCE_YOUR_CALM);
	mock_stop();
}

TEST(tiny_frames_for_a_forgotten_stream_are_not_free)
{
	u32 n;

	start();
	send_frame(HEADERS, WHOLE, 1001, GET);
	for (n = 0; n < 1000; n++)
		send_frame(DATA, 0, 1, "x");
	CHECK(frame_of(TFW_H2_GOAWAY) && frame_of(TFW_H2_GOAWAY)[7] == TFW_H2_ENHANCE_YOUR_CALM);
	mock_stop();
}

TEST(a_larger_table_is_not_used_before_its_acknowledgement)
{
	start();
	send_frame(SETTINGS, 0, 0, "\0\1\0\0\0\0");
	send_frame(HEADERS, WHOLE, 1, GET);
	send_bytes("\0\0\x0c\4\0\0\0\0\0\0\1\0\0\x10\0");
	respond_endlessly();
	CHECK_EQ(frame_of(TFW_H2_HEADERS)[0], 0x20);
	CHECK_EQ(frame_of(TFW_H2_HEADERS)[1], 0x88);
	mock_stop();
}
