/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fields of a response, encoded once for every codec, so that sending them
 * again is a copy. A message carries them in tfw_msg.frozen, ahead of its own
 * fields. The holder owns the bytes, and needs to know nothing of their form.
 */
#ifndef TFW_FROZEN_H
#define TFW_FROZEN_H

#include "fw/buf.h"
#include "fw/syntax.h"

struct tfw_frozen {
	const char *data;	/* HTTP/1 lines, and then an HPACK block */
	u32 lines_len, block_len;
};

/*
 * Encodes the fields of @msg, but for its framing, into the empty @bytes. The
 * caller copies those to where they stay, and sets data. Returns 0 or -ENOMEM.
 */
int tfw_freeze(struct tfw_frozen *frozen, struct tfw_buf *bytes,
	       const struct tfw_msg *msg);

/* Appends the fields to @msg, pointing into @frozen. Returns 0 or -ENOMEM. */
int tfw_thaw(const struct tfw_frozen *frozen, struct tfw_msg *msg,
	     struct tfw_arena *arena);

#endif /* TFW_FROZEN_H */
