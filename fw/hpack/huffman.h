/* SPDX-License-Identifier: GPL-2.0 */
/* HPACK's Huffman code. The caller owns all buffers. Any context. */
#ifndef TFW_HPACK_HUFFMAN_H
#define TFW_HPACK_HUFFMAN_H

#include "fw/hpack.h"

/* The bits that one step of decoding looks at. */
#define TFW_HUFFMAN_WINDOW	12

/* The room that decoding @len bytes needs, with the bits left from before. */
#define TFW_HUFFMAN_ROOM(len)	((len) * 13 / 8 + 12)

/* The codes of one length that is beyond the window. */
struct tfw_huffman_group {
	u32 last;		/* the last of them, with ones after it */
	u16 length;
	u16 last_at;		/* in tfw_huffman_long_symbols */
};

extern const u32 tfw_huffman_codes[256];
extern const u8 tfw_huffman_lengths[256];
extern const struct tfw_huffman_group tfw_huffman_groups[];
extern const u16 tfw_huffman_long_symbols[];
/*
 * By a window of inverted bits, from the low byte up: the bits used, the number
 * of symbols, and two symbols. All zero if the first code is longer.
 */
extern const u32 tfw_huffman_steps[1 << TFW_HUFFMAN_WINDOW];

/*
 * Decode a whole string, or its pieces and then its end, which leaves @state
 * zero for the next. They return the end of the output, or NULL for EOS or
 * wrong padding.
 */
char *tfw_huffman_decode(char *to, const u8 *from, size_t len);
char *tfw_huffman_feed(struct tfw_huffman *state, char *to, const u8 *from,
		       size_t len);
char *tfw_huffman_finish(struct tfw_huffman *state, char *to);

#endif /* TFW_HPACK_HUFFMAN_H */
