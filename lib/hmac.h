/* SPDX-License-Identifier: GPL-2.0 */
/*
 * HMAC-SHA1, from fw/kernel/hmac.c or tools/shim/hmac.c. Whoever makes a key owns
 * it. Making and freeing may sleep; any number of CPUs may use a key at once,
 * outside FPU sections.
 */
#ifndef TFW_HMAC_H
#define TFW_HMAC_H

#include "lib/str.h"

#define TFW_HMAC_SIZE	20

struct tfw_hmac;

/* These two return 0 or a negative errno. */
int tfw_hmac_new(struct tfw_hmac **hmac, struct tfw_str secret);
int tfw_hmac_digest(struct tfw_hmac *hmac, const struct tfw_str *parts, u32 nr_parts,
		    u8 digest[TFW_HMAC_SIZE]);
/* Takes the same time wherever they differ. */
bool tfw_hmac_equal(const u8 a[TFW_HMAC_SIZE], const u8 b[TFW_HMAC_SIZE]);
/* @hmac may be NULL. */
void tfw_hmac_free(struct tfw_hmac *hmac);

#endif /* TFW_HMAC_H */
