/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queues of bytes that stay in the pages where they arrived. Bytes in a queue
 * never change, so TCP may be given their pages. Queues, fragments and pins
 * belong to one core. Functions that return int give 0 or -ENOMEM; after a
 * failure a part of the bytes may have been added.
 */
#ifndef TFW_BUF_H
#define TFW_BUF_H

#include "fw/slab.h"
#include "lib/str.h"

/* Fewer bytes than this are cheaper to copy than to send by reference. */
#define TFW_REFERENCE_MIN	2048

/* From this length on, a string instruction has made up for its slow start. */
#define TFW_LONG_COPY		320

/*
 * Without FSRM the kernel's memcpy() is a plain loop, which takes nearly twice
 * as long over a small body. Sanitizers would not see into the other way.
 */
static __always_inline void tfw_copy(void *to, const void *from, size_t len)
{
#if defined(__KERNEL__) && !defined(CONFIG_KASAN)
	size_t words = len / 8;

	if (len >= TFW_LONG_COPY) {
		memcpy(to + len - 8, from + len - 8, 8);
		asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
		return;
	}
#endif
	memcpy(to, from, len);
}

/* One reference to a page, perhaps a compound one, charged at its full size. */
struct tfw_pin {
	struct tfw_pin *next_spare;
	struct page *page;
	char *base;
	u32 size;
	u32 users;
	u32 filled;		/* of a page of our own */
	bool own;
};

struct tfw_frag {
	struct tfw_frag *next;
	struct tfw_pin *pin;
	const char *data;
	u32 len;
};

/* All zeroes is empty. An empty queue holds nothing. */
struct tfw_buf {
	struct tfw_frag *head, *tail;
	struct tfw_pin *scratch;	/* the page that copies go to */
	u32 len;
	u32 weight;			/* the memory that it keeps alive */
};

extern struct tfw_slab tfw_frag_slab, tfw_pin_slab;

/* Appends bytes that lie in @page, a compound head, and will not change. */
int tfw_buf_add_page(struct tfw_buf *buf, struct page *page, const char *data,
		     u32 len);
/* Appends a part of another queue's fragment. */
int tfw_buf_add_ref(struct tfw_buf *buf, struct tfw_pin *pin, const char *data,
		    u32 len);
int tfw_buf_add_copy(struct tfw_buf *buf, const void *data, u32 len);

/*
 * Returns room for at least @min bytes, no more than a page, and sets @room to
 * all there is; or returns NULL. tfw_buf_commit() must follow.
 */
char *tfw_buf_reserve(struct tfw_buf *buf, u32 min, u32 *room);
int tfw_buf_commit(struct tfw_buf *buf, u32 len);

/* Moves the first @len bytes of @from, and leaves them at their address. */
int tfw_buf_move_in_place(struct tfw_buf *to, struct tfw_buf *from, u32 len);
/* The same, but copies what would pin too much memory for its size. */
int tfw_buf_move(struct tfw_buf *to, struct tfw_buf *from, u32 len);
int tfw_buf_clone(struct tfw_buf *to, const struct tfw_buf *from);

/* Copies the first @len bytes out, and leaves them in the queue. */
void tfw_buf_peek(const struct tfw_buf *buf, void *to, u32 len);
void tfw_buf_drop(struct tfw_buf *buf, u32 len);

static inline void tfw_buf_clear(struct tfw_buf *buf)
{
	if (buf->len)
		tfw_buf_drop(buf, buf->len);
}

void tfw_buf_trim(void);

#endif /* TFW_BUF_H */
