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

/* A Bloom filter of field names, blind to case. Zeroed, it is empty. */
struct tfw_name_filter {
	u64 bits[2];
};

void tfw_name_filter_add(struct tfw_name_filter *filter, struct tfw_str name);

/* False only if @filter lacks one of @names. */
static inline bool tfw_name_filter_covers(const struct tfw_name_filter *filter,
					  const struct tfw_name_filter *names)
{
	return !(names->bits[0] & ~filter->bits[0]) &&
	       !(names->bits[1] & ~filter->bits[1]);
}

struct tfw_frozen {
	const char *data;	/* HTTP/1 lines, and then an HPACK block */
	u32 lines_len, block_len;
	struct tfw_name_filter names;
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

/* Makes the frozen fields of @msg the first of its own. Returns as above. */
int tfw_thaw_in_place(struct tfw_msg *msg, struct tfw_arena *arena);

#endif /* TFW_FROZEN_H */
