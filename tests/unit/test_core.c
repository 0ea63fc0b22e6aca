// SPDX-License-Identifier: GPL-2.0
/* What a core is made of: page queues, free lists, timers and histograms. */
#include "fw/buf.h"
#include "fw/task.h"
#include "tests/unit/unit.h"
#include "tools/shim/core.h"

static void check_nothing_is_held(void)
{
	tfw_core_trim();
	CHECK_EQ(atomic_long_read(&tfw_mem_used), 0);
}

/* Appends the next @len bytes of an endless pattern, from a large page. */
static void add_pattern(struct tfw_buf *buf, u32 *next, u32 len, bool copy)
{
	struct page *page = shim_alloc_page(SZ_32K);
	char *data = page_address(page);
	u32 i;

	for (i = 0; i < len; i++)
		data[i] = (*next)++ % 251;
	CHECK_EQ(copy ? tfw_buf_add_copy(buf, data, len) :
			tfw_buf_add_page(buf, page, data, len), 0);
	put_page(page);
}

TEST(queues_keep_bytes_in_order)
{
	struct tfw_buf a = {}, b = {}, copy = {};
	u32 written = 0, read = 0, round, len, i;
	static char out[SZ_16K];

	shim_core_start();
	for (round = 0; round < 5000 || a.len || b.len; round++) {
		if (round < 5000)
			add_pattern(&a, &written, unit_random(unit_random(9000) + 1),
				    unit_random(2));
		len = unit_random(a.len + 1);
		CHECK_EQ(unit_random(2) ? tfw_buf_move(&b, &a, len) :
					  tfw_buf_move_in_place(&b, &a, len), 0);

		len = unit_random(min(b.len, SZ_16K) + 1);
		CHECK_EQ(tfw_buf_clone(&copy, &b), 0);
		tfw_buf_drop(&b, len);
		tfw_buf_peek(&copy, out, len);
		tfw_buf_clear(&copy);
		for (i = 0; i < len; i++)
			CHECK_EQ(out[i], read++ % 251);
	}
	CHECK_EQ(read, written);
	CHECK_EQ(a.weight + b.weight, 0);
	check_nothing_is_held();
}

TEST(small_pieces_do_not_pin_large_pages)
{
	struct tfw_buf in = {}, held = {};
	u32 next = 0, i;

	shim_core_start();
	for (i = 0; i < 5000; i++) {
		add_pattern(&in, &next, 100, false);
		CHECK_EQ(tfw_buf_move(&held, &in, in.len), 0);
	}
	CHECK(atomic_long_read(&tfw_mem_used) < 3 * held.len + SZ_1M);
	tfw_buf_clear(&held);
	check_nothing_is_held();
}

TEST(bytes_that_tcp_holds_are_not_overwritten)
{
	struct tfw_buf buf = {};
	struct page *page;
	const char *sent;

	shim_core_start();
	CHECK_EQ(tfw_buf_add_copy(&buf, "first", 5), 0);
	page = buf.head->pin->page;
	sent = buf.head->data;
	get_page(page);
	tfw_buf_clear(&buf);
	CHECK_EQ(tfw_buf_add_copy(&buf, "later", 5), 0);
	CHECK(!memcmp(sent, "first", 5));
	put_page(page);
	tfw_buf_clear(&buf);
	check_nothing_is_held();
}

TEST(lists_keep_their_quota_and_the_limit_holds)
{
	static struct tfw_slab slab = TFW_SLAB("test", char[SZ_64K], 3);
	static struct tfw_slab *const slabs[] = { &slab, NULL };
	unsigned long limit = tfw_mem_limit;
	void *objects[64];
	long before;
	u32 n = 0;

	shim_core_start();
	tfw_slab_recycle = true;
	CHECK_EQ(tfw_slabs_create(slabs), 0);
	before = shim_live_allocations;

	tfw_mem_limit = SZ_1M;
	while (n < ARRAY_SIZE(objects) && (objects[n] = tfw_slab_alloc(&slab)))
		n++;
	tfw_mem_limit = limit;
	CHECK(n >= 12 && n <= 16);
	while (n)
		tfw_slab_free(&slab, objects[--n]);
	CHECK_EQ(shim_live_allocations - before, 3);
	check_nothing_is_held();
}

TEST(an_allocation_is_charged_at_its_real_size)
{
	void *p;

	shim_core_start();
	p = tfw_mem_alloc(SZ_4K + 1);
	tfw_core_trim();
	CHECK_EQ(atomic_long_read(&tfw_mem_used), SZ_8K);
	tfw_mem_free(p, SZ_4K + 1);
	check_nothing_is_held();
}

static struct sleeper {
	struct tfw_task task;
	u64 ran_at;
} sleepers[200];

static void note_time(struct tfw_task *task)
{
	container_of(task, struct sleeper, task)->ran_at = tfw_core()->now;
}

TEST(timers_fire_within_a_tick_of_their_deadline)
{
	struct tfw_core *core;
	u32 i, moves;

	shim_core_start();
	core = tfw_core();
	for (i = 0; i < ARRAY_SIZE(sleepers); i++) {
		tfw_task_init(&sleepers[i].task, core, note_time);
		for (moves = 0; moves < 3; moves++)
			tfw_task_set_deadline(&sleepers[i].task,
					      core->now + unit_random(100000));
	}
	while (core->next_tick != TFW_NEVER)
		tfw_tasks_run(core, core->next_tick * TFW_TICK_MS, U32_MAX);
	for (i = 0; i < ARRAY_SIZE(sleepers); i++)
		CHECK(sleepers[i].ran_at - sleepers[i].task.deadline < TFW_TICK_MS);
}

TEST(percentiles_are_within_an_eighth)
{
	static struct tfw_histogram h;
	u32 i;

	for (i = 1; i <= 100000; i++)
		tfw_histogram_add(&h, i);
	for (i = 1; i <= 100; i++)
		CHECK(tfw_histogram_percentile(&h, i) - i * 1000 <= i * 125);
	tfw_histogram_add(&h, U32_MAX);
	CHECK_EQ(tfw_histogram_percentile(&h, 100), U32_MAX);
}
