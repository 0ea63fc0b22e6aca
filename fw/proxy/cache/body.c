// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache/body.h"
#include "lib/page.h"

/* Larger pages make for fewer references, where the kernel has them at hand. */
#define MAX_ORDER_USED	3

struct tfw_chunk {
	struct tfw_chunk *next;
	struct page *page;
	u32 size;
	bool borrowed;
};

/* With a chunk for each page, which is the most there can be. */
static u64 cost_of(u64 bytes)
{
	return DIV_ROUND_UP(bytes, PAGE_SIZE) * (PAGE_SIZE + 32);
}

/* Bodies in transit evict others before they have earned it, so few may. */
static bool charge(struct tfw_store *store, u64 bytes)
{
	return tfw_store_in_transit(store) + (s64)bytes <= (s64)READ_ONCE(store->budget) / 4 &&
	       tfw_store_charge(store, bytes);
}

struct tfw_body *tfw_body_new(struct tfw_store *store, u64 expected, u64 limit)
{
	u64 cost = kmalloc_size_roundup(sizeof(struct tfw_body)) +
		   (expected == U64_MAX ? 0 : cost_of(expected));
	struct tfw_body *body;

	if (!charge(store, cost))
		return NULL;
	body = kzalloc(sizeof(*body), TFW_STORE_GFP);
	if (!body) {
		tfw_store_uncharge(store, cost);
		return NULL;
	}
	refcount_set(&body->refs, 1);
	body->store = store;
	body->cost = cost;
	body->expected = expected;
	body->limit = limit;
	return body;
}

/* A body with borrowed chunks is in no table, so only cores free it. */
static void free_first(struct tfw_body *body)
{
	struct tfw_chunk *chunk = body->first;

	body->first = chunk->next;
	body->first_at += chunk->size;
	if (chunk->borrowed) {
		body->borrowed -= chunk->size;
		tfw_mem_uncharge(chunk->size);
	} else {
		body->cost -= cost_of(chunk->size);
		tfw_store_uncharge(body->store, cost_of(chunk->size));
	}
	put_page(chunk->page);
	kfree(chunk);
}

void tfw_body_put(struct tfw_body *body)
{
	if (!body || !refcount_dec_and_test(&body->refs))
		return;
	while (body->first)
		free_first(body);
	tfw_store_uncharge(body->store, body->cost);
	kfree(body);
}

void tfw_body_forget(struct tfw_body *body, u64 offset)
{
	while (body->first && body->first_at + body->first->size <= offset)
		free_first(body);
}

/* A known length is met to the page; any other wastes under a quarter. */
static struct page *next_page(const struct tfw_body *body)
{
	u64 want = body->expected == U64_MAX ? body->end_at / 4 :
		   ALIGN(body->expected - body->end_at, PAGE_SIZE);
	unsigned int order = MAX_ORDER_USED;
	struct page *page = NULL;

	while (order && PAGE_SIZE << order > want)
		order--;
	if (order)
		page = alloc_pages(GFP_NOWAIT | __GFP_COMP | __GFP_NOWARN, order);
	return page ?: alloc_page(TFW_STORE_GFP);
}

static bool pay(struct tfw_body *body, struct tfw_chunk *chunk)
{
	if (body->expected != U64_MAX)
		return true;
	if (!body->overflown && charge(body->store, cost_of(chunk->size))) {
		body->cost += cost_of(chunk->size);
		return true;
	}
	body->overflown = true;
	if (!tfw_mem_charge(chunk->size))
		return false;
	chunk->borrowed = true;
	body->borrowed += chunk->size;
	return true;
}

static int grow(struct tfw_body *body)
{
	struct tfw_chunk *chunk = kzalloc(sizeof(*chunk), TFW_STORE_GFP);

	if (!chunk)
		return -ENOMEM;
	chunk->page = next_page(body);
	if (!chunk->page)
		goto err_chunk;
	chunk->size = page_size(chunk->page);
	if (!pay(body, chunk))
		goto err_page;
	*(body->last ? &body->last->next : &body->first) = chunk;
	body->last = chunk;
	body->end_at += chunk->size;
	return 0;

err_page:
	put_page(chunk->page);
err_chunk:
	kfree(chunk);
	return -ENOMEM;
}

int tfw_body_append(struct tfw_body *body, struct tfw_buf *data)
{
	while (data->len) {
		u32 room, len;

		if (body->len == body->end_at && grow(body))
			return -ENOMEM;
		room = body->end_at - body->len;
		len = min(room, data->len);
		tfw_buf_peek(data, page_address(body->last->page) +
				   body->last->size - room, len);
		tfw_buf_drop(data, len);
		/* Pairs with tfw_body_len(). */
		smp_store_release(&body->len, body->len + len);
		if (body->len > body->limit)
			body->overflown = true;
	}
	return 0;
}

struct tfw_str tfw_body_flat(const struct tfw_body *body)
{
	return tfw_str(body->first ? page_address(body->first->page) : "", body->len);
}

int tfw_body_read(const struct tfw_body *body, struct tfw_cursor *cursor, u64 end,
		  struct tfw_buf *to)
{
	u64 at = cursor->chunk_at;
	int err = 0;

	while (cursor->pos < end && !err) {
		const struct tfw_chunk *chunk = cursor->chunk ?: body->first;
		u32 len;

		for (; cursor->pos >= at + chunk->size; chunk = chunk->next)
			at += chunk->size;
		cursor->chunk = chunk;
		len = min(end, at + chunk->size) - cursor->pos;
		err = tfw_buf_add_page(to, chunk->page,
				       page_address(chunk->page) + (cursor->pos - at), len);
		cursor->pos += len;
	}
	/* Pairs with the writer, which then frees the chunks before it. */
	smp_store_release(&cursor->chunk_at, at);
	return err;
}
