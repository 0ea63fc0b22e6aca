// SPDX-License-Identifier: GPL-2.0
/* RFC 2104 over RFC 3174, for tests and explanations: neither fast nor careful of its timing. */
#include "lib/hmac.h"

#define BLOCK	64

struct sha1 {
	u32 h[5];
	u8 block[BLOCK];
	u64 len;
};

struct tfw_hmac {
	u8 key[BLOCK];
};

static const struct sha1 fresh = {
	{ 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0 }
};

static u32 rotate(u32 word, int by)
{
	return word << by | word >> (32 - by);
}

static u32 mix(int round, u32 b, u32 c, u32 d)
{
	switch (round / 20) {
	case 0:
		return ((b & c) | (~b & d)) + 0x5a827999;
	case 1:
		return (b ^ c ^ d) + 0x6ed9eba1;
	case 2:
		return ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc;
	default:
		return (b ^ c ^ d) + 0xca62c1d6;
	}
}

static void compress(struct sha1 *s)
{
	u32 w[80] = {}, v[5];
	int i;

	for (i = 0; i < BLOCK; i++)
		w[i / 4] = w[i / 4] << 8 | s->block[i];
	for (i = 16; i < 80; i++)
		w[i] = rotate(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
	memcpy(v, s->h, sizeof(v));
	for (i = 0; i < 80; i++) {
		u32 next = rotate(v[0], 5) + mix(i, v[1], v[2], v[3]) + v[4] + w[i];

		memmove(v + 1, v, 4 * sizeof(*v));
		v[2] = rotate(v[2], 30);
		v[0] = next;
	}
	for (i = 0; i < 5; i++)
		s->h[i] += v[i];
}

static void add_byte(struct sha1 *s, u8 byte)
{
	s->block[s->len++ % BLOCK] = byte;
	if (!(s->len % BLOCK))
		compress(s);
}

static void add(struct sha1 *s, const void *data, u32 len, u8 mask)
{
	u32 i;

	for (i = 0; i < len; i++)
		add_byte(s, ((const u8 *)data)[i] ^ mask);
}

static void finish(struct sha1 *s, u8 *digest)
{
	u64 bits = 8 * s->len;
	int i;

	add_byte(s, 0x80);
	while (s->len % BLOCK != BLOCK - sizeof(bits))
		add_byte(s, 0);
	for (i = 56; i >= 0; i -= 8)
		add_byte(s, bits >> i);
	for (i = 0; i < TFW_HMAC_SIZE; i++)
		digest[i] = s->h[i / 4] >> (24 - i % 4 * 8);
}

int tfw_hmac_new(struct tfw_hmac **hmac, struct tfw_str secret)
{
	struct sha1 s = fresh;

	*hmac = kzalloc(sizeof(**hmac), GFP_KERNEL);
	if (!*hmac)
		return -ENOMEM;
	if (secret.len > BLOCK) {
		add(&s, secret.data, secret.len, 0);
		finish(&s, (*hmac)->key);
	} else {
		memcpy((*hmac)->key, secret.data, secret.len);
	}
	return 0;
}

int tfw_hmac_digest(struct tfw_hmac *hmac, const struct tfw_str *parts, u32 nr_parts,
		    u8 digest[TFW_HMAC_SIZE])
{
	struct sha1 inner = fresh, outer = fresh;
	u32 i;

	add(&inner, hmac->key, BLOCK, 0x36);
	for (i = 0; i < nr_parts; i++)
		add(&inner, parts[i].data, parts[i].len, 0);
	finish(&inner, digest);
	add(&outer, hmac->key, BLOCK, 0x5c);
	add(&outer, digest, TFW_HMAC_SIZE, 0);
	finish(&outer, digest);
	return 0;
}

bool tfw_hmac_equal(const u8 a[TFW_HMAC_SIZE], const u8 b[TFW_HMAC_SIZE])
{
	return !memcmp(a, b, TFW_HMAC_SIZE);
}

void tfw_hmac_free(struct tfw_hmac *hmac)
{
	kfree(hmac);
}
