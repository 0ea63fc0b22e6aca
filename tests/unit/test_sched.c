// SPDX-License-Identifier: GPL-2.0
/* Who is chosen, over many requests. */
#include "fw/proxy/generation.h"
#include "fw/proxy/upstream/sched.h"
#include "tests/mock/net.h"
#include "tests/unit/unit.h"

#define NR_KEYS		100000

/* Servers on the ports from 1 up. A weight of 0 leaves one out. */
static void start(const char *sched, const u32 *weights, u32 nr)
{
	char text[2048], *p = text + sprintf(text, "sched %s;", sched);
	u32 i;

	for (i = 0; i < nr; i++)
		if (weights[i])
			p += sprintf(p, "server 192.0.2.1:%u weight=%u;", i + 1, weights[i]);
	mock_start(text);
}

static u32 choose(u32 key)
{
	struct tfw_choice choice = {
		.groups = { tfw_core()->generation->config->default_group->group },
		.target_key = tfw_common_hash(&key, sizeof(key)),
	};

	return tfw_choose(&choice)->server->addr.port - 1;
}

TEST(every_round_has_exactly_the_weights)
{
	u32 round, i;

	for (round = 0; round < 200; round++) {
		u32 nr = 1 + unit_random(20), weights[20], got[20] = {}, total = 0;

		for (i = 0; i < nr; i++) {
			weights[i] = 1 + unit_random(round % 2 ? 100 : 3);
			total += weights[i];
		}
		start("ratio", weights, nr);
		for (i = 0; i < total; i++)
			got[choose(0)]++;
		CHECK(!memcmp(got, weights, nr * sizeof(*got)));
		mock_stop();
	}
}

TEST(turns_are_interleaved)
{
	u32 i, run = 0;

	start("ratio", (u32[]){ 71, 29 }, 2);
	for (i = 0; i < 200; i++) {
		run = choose(0) ? 0 : run + 1;
		CHECK(run <= 4);
	}
	mock_stop();
}

static void check_hash(u32 *weights, u32 nr, u32 total)
{
	static u8 homes[NR_KEYS];
	u32 got[16] = {}, i;

	start("hash", weights, nr);
	for (i = 0; i < NR_KEYS; i++) {
		homes[i] = choose(i);
		got[homes[i]]++;
	}
	mock_stop();
	for (i = 0; i < nr; i++)
		CHECK_MSG(abs((int)(got[i] - NR_KEYS / total * weights[i])) < NR_KEYS / 100,
			  "server %u has %u keys", i, got[i]);

	weights[1] = 0;
	start("hash", weights, nr);
	for (i = 0; i < NR_KEYS; i++)
		CHECK(homes[i] == 1 || choose(i) == homes[i]);
	mock_stop();
}

TEST(a_hash_keeps_the_weights_and_moves_only_a_removed_servers_keys)
{
	check_hash((u32[]){ 5, 5, 5, 5, 5, 5, 5, 5, 5, 5 }, 10, 50);
	check_hash((u32[]){ 60, 30, 9, 1 }, 4, 100);
	check_hash((u32[]){ 20, 60, 20 }, 3, 100);
}
