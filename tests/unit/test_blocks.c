// SPDX-License-Identifier: GPL-2.0
/* The table of blocked clients, and the commands that change it. */
#include "fw/proxy/filter/block_command.h"
#include "lib/text.h"
#include "tests/unit/unit.h"

#define OPERATOR	TFW_BLOCK_BY_OPERATOR
#define FOREVER		TFW_BLOCK_FOREVER

static struct tfw_block_table *table;

static void new_table(void)
{
	unsigned int i;

	tfw_block_table_free(table);
	CHECK_EQ(shim_live_allocations, 0);
	table = tfw_block_table_create();
	for (i = 0; i < ARRAY_SIZE(table->secret); i++)
		table->secret[i] = (u64)unit_random(U32_MAX) << 32 | unit_random(U32_MAX);
}

static int add(u64 key, u8 reason, u64 since, u64 until)
{
	return tfw_block_table_add(table, &(struct tfw_block){
		.key = key, .reason = reason, .since = since, .until = until });
}

static u64 until(u64 key)
{
	const struct tfw_block *block = tfw_block_table_find(table, key);

	return block ? block->until : 0;
}

TEST(the_table_agrees_with_an_array)
{
	enum { KEYS = 64 };
	u64 model[KEYS] = {}, now;
	u32 key, nr;

	new_table();
	/* All in one chain. */
	memset(table->secret, 0, sizeof(table->secret));
	for (now = 1; now < 5000; now++) {
		u64 end = now + 1 + unit_random(200);
		u32 what = unit_random(100);

		key = unit_random(KEYS);
		if (what < 50) {
			bool live = model[key] > now;

			CHECK_EQ(add(key, TFW_REASON_RULE, now, end), live ? -EEXIST : 0);
			model[key] = live ? model[key] : end;
		} else if (what < 75) {
			CHECK_EQ(add(key, OPERATOR, now, end), 0);
			model[key] = end;
		} else if (what < 99) {
			tfw_block_table_del(table, key);
			model[key] = 0;
		} else {
			tfw_block_table_expire(table, now);
			for (key = 0; key < KEYS; key++)
				model[key] = model[key] > now ? model[key] : 0;
		}
		for (key = nr = 0; key < KEYS; key++) {
			CHECK_EQ(until(key), model[key]);
			nr += !!model[key];
		}
		CHECK_EQ(table->nr, nr);
	}
}

TEST(a_full_table_gives_up_the_oldest_block_but_never_the_operators)
{
	const u64 a = TFW_BLOCKS_MAX, b = a + 1, c = a + 2, d = a + 3;
	u32 i, longest = 0;

	new_table();
	for (i = 0; i < TFW_BLOCKS_MAX - 2; i++)
		CHECK_EQ(add(i, OPERATOR, 1, FOREVER), 0);
	CHECK(!add(a, TFW_REASON_RULE, 1, 9) && !add(b, TFW_REASON_RULE, 2, 9));
	CHECK(!add(c, TFW_REASON_RULE, 3, 9) && !until(a) && until(b) && until(c));
	CHECK(!add(d, OPERATOR, 3, 9) && !until(b) && until(c));
	CHECK(!add(c, OPERATOR, 3, 20) && until(c) == 20);
	CHECK_EQ(add(a, TFW_REASON_RULE, 4, 9), -ENOSPC);
	CHECK_EQ(add(a, OPERATOR, 4, 9), -ENOSPC);
	CHECK(until(0) && table->nr == TFW_BLOCKS_MAX);

	for (i = 0; i < TFW_BLOCKS_MAX; i++) {
		const struct tfw_block *block;
		u32 len = 0;

		for (block = table->buckets[i]; block; block = block->next)
			longest = max(longest, ++len);
	}
	CHECK_MSG(longest < 16, "a run of addresses made a chain of %u", longest);
}

TEST(each_allocation_may_fail)
{
	new_table();
	shim_fail_countdown = 1;
	CHECK_EQ(add(1, OPERATOR, 1, 2), -ENOMEM);
	CHECK_EQ(table->nr, 0);
	tfw_block_table_free(table);
	table = NULL;
	shim_fail_countdown = 1;
	CHECK(!tfw_block_table_create());
	shim_fail_countdown = 2;
	CHECK(!tfw_block_table_create());
	CHECK_EQ(shim_live_allocations, 0);
}

/* What @input says, fed in pieces of up to @most bytes. */
static const char *transcript(const char *input, u32 most)
{
	static const char *const verbs[] = { "add", "del", "flush" };
	struct tfw_str text = tfw_text(input);
	struct tfw_block_reader reader = {};
	char client[TFW_BLOCK_TEXT_MAX];
	struct tfw_block_command c;
	static char out[512];
	char *p = out;

	*p = '\0';
	while (text.len) {
		u32 len = 1 + unit_random(min(most, text.len));
		struct tfw_str piece = tfw_str(text.data, len);

		text = tfw_str(text.data + len, text.len - len);
		while (tfw_block_read(&reader, &piece, &c) > 0) {
			tfw_block_format(tfw_block_key(&c.addr), client);
			p += sprintf(p, "%s", verbs[c.verb]);
			if (c.verb != TFW_BLOCK_FLUSH)
				p += sprintf(p, " %s", client);
			if (c.verb == TFW_BLOCK_ADD && c.ms != FOREVER)
				p += sprintf(p, " %llu", c.ms);
			p += sprintf(p, ";");
		}
	}
	if (reader.error)
		sprintf(p, "%llu: %s", reader.number, reader.error);
	return out;
}

static void check_reads(const char *input, const char *expected)
{
	u32 most;

	for (most = 1; most < 300; most += 7) {
		const char *got = transcript(input, most);

		CHECK_MSG(!strcmp(got, expected), "%s gave %s", input, got);
	}
}

TEST(commands_read_alike_however_they_are_split)
{
	check_reads("add 192.0.2.1\n\n \tadd\t192.0.2.2/32  60 \r\n# no\nflush#x\n",
		    "add 192.0.2.1;add 192.0.2.2 60000;flush;");
	check_reads("add 2001:db8:0:1:2::3 forever\ndel [::1]\ndel 2001:db8::/64\n",
		    "add 2001:db8:0:1::/64;del ::/64;del 2001:db8::/64;");
	check_reads("add ::ffff:10.0.0.1 315360000\n", "add 10.0.0.1 315360000000;");
	check_reads("add 10.0.0.1", "");
}

TEST(a_bad_line_is_named_and_ends_the_reading)
{
	static const char *const times[] = { "0", "-1", "1s", "315360001",
					     "18446744073709551617" };
	char line[64];
	u32 i;

	check_reads("flush\n\nban 10.0.0.1\nflush\n",
		    "flush;3: expected add ADDRESS [SECONDS], del ADDRESS or flush");
	check_reads("add\n", "1: the address is missing");
	check_reads("del 10.0.0.1:80\n", "1: that is not an IP address");
	check_reads("add 10.0.0.0/8\n",
		    "1: only an IPv4 address or an IPv6 /64 can be blocked");
	check_reads("add fd00::/48\n",
		    "1: only an IPv4 address or an IPv6 /64 can be blocked");
	check_reads("add ffff:ffff:a00:1::\n",
		    "1: an IPv6 multicast address is never a client");
	check_reads("del 10.0.0.1 5\n", "1: there are too many words");
	check_reads("flush 10.0.0.1\n", "1: there are too many words");
	for (i = 0; i < ARRAY_SIZE(times); i++) {
		sprintf(line, "add 10.0.0.1 %s\n", times[i]);
		check_reads(line,
			    "1: the time must be from 1 to 315360000 seconds, or forever");
	}
}

TEST(a_line_has_a_limit_and_a_comment_has_none)
{
	char line[512];

	sprintf(line, "%128s#%300s\n", "flush", "");
	check_reads(line, "flush;");
	sprintf(line, "%129s\n", "flush");
	check_reads(line, "1: the line is longer than 128 bytes");
}
