// SPDX-License-Identifier: GPL-2.0
#include "fw/buf.h"
#include "lib/page.h"

#define MAX_SPARES		64
#define MIN_SPARE_ROOM		512
/* A piece below this is smaller than the fragment that would describe it. */
#define TINY			64
/* A queue may weigh this, and three times its length, before it copies. */
#define WEIGHT_ALLOWANCE	SZ_256K

struct tfw_slab tfw_frag_slab = TFW_SLAB("frag", struct tfw_frag, 2048);
struct tfw_slab tfw_pin_slab = TFW_SLAB("pin", struct tfw_pin, 1024);

/* The caller adds the page's reference. */
static struct tfw_pin *pin_new(struct page *page, bool own)
{
	struct tfw_pin *pin = tfw_slab_alloc(&tfw_pin_slab);

	if (!pin)
		return NULL;
	pin->size = page_size(page);
	if (!tfw_mem_charge(pin->size)) {
		tfw_slab_free(&tfw_pin_slab, pin);
		return NULL;
	}
	pin->page = page;
	pin->base = page_address(page);
	pin->users = 1;
	pin->filled = 0;
	pin->own = own;
	return pin;
}

static void pin_free(struct tfw_pin *pin)
{
	put_page(pin->page);
	tfw_mem_uncharge(pin->size);
	tfw_slab_free(&tfw_pin_slab, pin);
}

static void pin_release(struct tfw_pin *pin)
{
	struct tfw_core *core = tfw_core();

	if (!pin->own) {
		if (core->last_pin == pin)
			core->last_pin = NULL;
		pin_free(pin);
		return;
	}

	/* While TCP holds the page, only what lies behind its bytes is free. */
	if (page_ref_count(pin->page) == 1)
		pin->filled = 0;
	if (pin->size - pin->filled < MIN_SPARE_ROOM ||
	    core->nr_spares == MAX_SPARES) {
		pin_free(pin);
		return;
	}
	pin->next_spare = core->spares;
	core->spares = pin;
	core->nr_spares++;
}

static inline void pin_put(struct tfw_pin *pin)
{
	if (!--pin->users)
		pin_release(pin);
}

static struct tfw_pin *take_spare(struct tfw_core *core)
{
	struct tfw_pin *pin = core->spares;

	core->spares = pin->next_spare;
	core->nr_spares--;
	pin->users = 1;
	return pin;
}

static struct tfw_pin *scratch_new(u32 min)
{
	struct tfw_core *core = tfw_core();
	struct tfw_pin *pin;
	struct page *page;

	if (likely(core->spares)) {
		pin = take_spare(core);
		if (likely(pin->size - pin->filled >= min))
			return pin;
		pin_free(pin);
	}
	page = alloc_page(tfw_gfp());
	if (!page)
		return NULL;
	pin = pin_new(page, true);
	if (!pin)
		put_page(page);
	return pin;
}

void tfw_buf_trim(void)
{
	while (tfw_core()->spares)
		pin_free(take_spare(tfw_core()));
}

static void drop_scratch(struct tfw_buf *buf)
{
	if (buf->scratch) {
		pin_put(buf->scratch);
		buf->scratch = NULL;
	}
}

/* Neighbours in one page weigh it once. */
static inline void push(struct tfw_buf *buf, struct tfw_frag *frag)
{
	struct tfw_frag *tail = buf->tail;

	frag->next = NULL;
	if (tail)
		tail->next = frag;
	else
		buf->head = frag;
	buf->tail = frag;
	buf->len += frag->len;
	buf->weight += sizeof(*frag);
	if (!tail || tail->pin != frag->pin)
		buf->weight += frag->pin->size;
}

static inline struct tfw_frag *pop(struct tfw_buf *buf)
{
	struct tfw_frag *frag = buf->head, *next = frag->next;

	buf->head = next;
	buf->len -= frag->len;
	buf->weight -= sizeof(*frag);
	if (!next || next->pin != frag->pin)
		buf->weight -= frag->pin->size;
	if (!next) {
		buf->tail = NULL;
		drop_scratch(buf);
	}
	return frag;
}

int tfw_buf_add_ref(struct tfw_buf *buf, struct tfw_pin *pin, const char *data,
		    u32 len)
{
	struct tfw_frag *frag = buf->tail;

	if (frag && frag->pin == pin && frag->data + frag->len == data) {
		frag->len += len;
		buf->len += len;
		return 0;
	}
	if (unlikely(!len))
		return 0;
	frag = tfw_slab_alloc(&tfw_frag_slab);
	if (!frag)
		return -ENOMEM;
	pin->users++;
	frag->pin = pin;
	frag->data = data;
	frag->len = len;
	push(buf, frag);
	return 0;
}

int tfw_buf_add_page(struct tfw_buf *buf, struct page *page, const char *data,
		     u32 len)
{
	struct tfw_core *core = tfw_core();
	struct tfw_pin *pin = core->last_pin;
	int err;

	/* A driver puts many packets in one page, which then counts once. */
	if (pin && pin->page == page)
		return tfw_buf_add_ref(buf, pin, data, len);

	pin = pin_new(page, false);
	if (!pin)
		return -ENOMEM;
	get_page(page);
	core->last_pin = pin;
	err = tfw_buf_add_ref(buf, pin, data, len);
	pin_put(pin);
	return err;
}

char *tfw_buf_reserve(struct tfw_buf *buf, u32 min, u32 *room)
{
	struct tfw_pin *pin = buf->scratch;

	if (!pin || pin->size - pin->filled < min) {
		drop_scratch(buf);
		pin = scratch_new(min);
		if (!pin)
			return NULL;
		buf->scratch = pin;
	}
	*room = pin->size - pin->filled;
	return pin->base + pin->filled;
}

int tfw_buf_commit(struct tfw_buf *buf, u32 len)
{
	struct tfw_pin *pin = buf->scratch;
	int err = tfw_buf_add_ref(buf, pin, pin->base + pin->filled, len);

	pin->filled += len;
	if (unlikely(!buf->len))
		drop_scratch(buf);
	return err;
}

int tfw_buf_add_copy(struct tfw_buf *buf, const void *data, u32 len)
{
	while (len) {
		u32 n;
		char *to = tfw_buf_reserve(buf, 1, &n);

		if (!to)
			return -ENOMEM;
		n = min(n, len);
		tfw_copy(to, data, n);
		if (tfw_buf_commit(buf, n))
			return -ENOMEM;
		data += n;
		len -= n;
	}
	return 0;
}

void tfw_buf_drop(struct tfw_buf *buf, u32 len)
{
	while (len) {
		struct tfw_frag *frag = buf->head;

		if (len < frag->len) {
			frag->data += len;
			frag->len -= len;
			buf->len -= len;
			return;
		}
		len -= frag->len;
		pop(buf);
		pin_put(frag->pin);
		tfw_slab_free(&tfw_frag_slab, frag);
	}
}

static inline int move_piece(struct tfw_buf *to, struct tfw_buf *from, u32 len)
{
	struct tfw_frag *frag = from->head;

	if (len == frag->len) {
		push(to, pop(from));
		return 0;
	}
	if (tfw_buf_add_ref(to, frag->pin, frag->data, len))
		return -ENOMEM;
	tfw_buf_drop(from, len);
	return 0;
}

int tfw_buf_move_in_place(struct tfw_buf *to, struct tfw_buf *from, u32 len)
{
	while (len) {
		u32 n = min(len, from->head->len);

		if (move_piece(to, from, n))
			return -ENOMEM;
		len -= n;
	}
	return 0;
}

static bool too_costly(const struct tfw_buf *to, const struct tfw_frag *frag,
		       u32 len)
{
	if (!to->len)
		return false;
	if (len < TINY)
		return true;
	return to->tail->pin != frag->pin &&
	       to->weight + frag->pin->size >
	       WEIGHT_ALLOWANCE + 3ULL * (to->len + len);
}

int tfw_buf_move(struct tfw_buf *to, struct tfw_buf *from, u32 len)
{
	while (len) {
		const struct tfw_frag *frag = from->head;
		u32 n = min(len, frag->len);

		if (unlikely(too_costly(to, frag, n))) {
			if (tfw_buf_add_copy(to, frag->data, n))
				return -ENOMEM;
			tfw_stat_add(BYTES_BUFFERED, n);
			tfw_buf_drop(from, n);
		} else if (move_piece(to, from, n)) {
			return -ENOMEM;
		}
		len -= n;
	}
	return 0;
}

int tfw_buf_clone(struct tfw_buf *to, const struct tfw_buf *from)
{
	const struct tfw_frag *frag;

	for (frag = from->head; frag; frag = frag->next)
		if (tfw_buf_add_ref(to, frag->pin, frag->data, frag->len))
			return -ENOMEM;
	return 0;
}

void tfw_buf_peek(const struct tfw_buf *buf, void *to, u32 len)
{
	const struct tfw_frag *frag;

	for (frag = buf->head; len; frag = frag->next) {
		u32 n = min(len, frag->len);

		memcpy(to, frag->data, n);
		to += n;
		len -= n;
	}
}
