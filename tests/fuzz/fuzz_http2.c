// SPDX-License-Identifier: GPL-2.0
/*
 * The frame layer. The input is what a client sends after its preface, in frames
 * with a short header: length, type, flags and stream, a byte each. Frames of
 * type 0xf0 and up are not sent, but make something happen. Origins answer
 * whatever they are asked, and the output must be whole frames.
 */
#include "fw/http2.h"
#include "tests/mock/net.h"

#define CONFIG	"listen 80; server 192.0.2.1:1; max_concurrent_streams 4;"

static const char *const configs[] = {
	CONFIG,
	CONFIG "request_buffer 0;",
	CONFIG "waf on; waf_body_limit 1K; access_log journal; cache_size 16M; cache_fulfill * *;",
};

static const char *const responses[] = {
	"HTTP/1.1 200 OK\r\nContent-Length: 40\r\n\r\n"
	"0123456789012345678901234567890123456789",
	"HTTP/1.1 103 \r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
	"3\r\nabc\r\n0\r\nX-Sum: 1\r\n\r\n",
	"HTTP/1.1 200 OK\r\n\r\nso far",
};

static void happen(u8 what, u8 how, struct mock_peer *client, u32 *step)
{
	unsigned int i;

	switch (what % 8) {
	case 0:
	case 1:
		for (i = 1; i < mock_nr_peers; i++) {
			mock_connect(&mock_peers[i]);
			mock_say(&mock_peers[i],
				 responses[how % ARRAY_SIZE(responses)]);
		}
		break;
	case 2:
		(how & 1 ? mock_fin : mock_rst)(&mock_peers[how / 2 % mock_nr_peers]);
		break;
	case 3:
		mock_sleep(how * 500);
		break;
	case 4:
		mock_set_room(client, how ? how - 1 : U32_MAX);
		break;
	case 5:
		shim_fail_countdown = how % 32;
		break;
	default:
		*step = how ?: U32_MAX;
	}
}

static void send_in_steps(struct mock_peer *client, const u8 *data, u32 len,
			  u32 step)
{
	for (; len; data += step, len -= step) {
		step = min(step, len);
		mock_send(client, data, step);
	}
}

static void check_frames(const struct mock_peer *client)
{
	u32 at = 0;

	while (at + 9 <= client->got_len) {
		u32 header = get_unaligned_be32(client->got + at);

		assert(header >> 8 <= 16384 && (u8)header <= 9);
		at += 9 + (header >> 8);
	}
	assert(at == client->got_len || client->got_rst);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct mock_peer *client;
	u32 step = U32_MAX;

	shim_fail_countdown = 0;
	mock_start(configs[size % ARRAY_SIZE(configs)]);
	client = mock_client();
	mock_send(client, TFW_HTTP2_PREFACE "\0\0\0\4\0\0\0\0\0",
		  TFW_HTTP2_PREFACE_LEN + 9);

	while (size >= 4) {
		u32 len = min_t(size_t, data[0], size - 4);
		u8 frame[9 + U8_MAX] = {
			0, 0, data[0], data[1], data[2], 0, 0, 0, data[3]
		};

		memcpy(frame + 9, data + 4, len);
		if (data[1] >= 0xf0)
			happen(data[1], data[2], client, &step);
		else
			send_in_steps(client, frame, 9 + len, step);
		data += 4 + len;
		size -= 4 + len;
	}

	mock_sleep(60 * 60 * 1000);
	assert(!client->conn);
	check_frames(client);
	mock_stop();
	return 0;
}
