// SPDX-License-Identifier: GPL-2.0
#include "lib/addr_set.h"
#include "lib/text.h"
#include "tests/unit/unit.h"

static struct tfw_region region;
static struct tfw_addr_set set;

static void clear(void)
{
	tfw_region_free(&region);
	memset(&set, 0, sizeof(set));
}

static struct tfw_cidr cidr_of(const char *text)
{
	struct tfw_cidr cidr;

	CHECK_MSG(!tfw_cidr_parse(&cidr, tfw_text(text)), "%s is refused", text);
	return cidr;
}

static void add(struct tfw_cidr cidr)
{
	CHECK_EQ(tfw_addr_set_add(&set, &region, &cidr), 0);
}

static bool has(const char *text)
{
	struct tfw_cidr cidr = cidr_of(text);

	cidr.addr.port = 4321;
	return tfw_addr_set_has(&set, &cidr.addr);
}

static void make(const char *text)
{
	clear();
	add(cidr_of(text));
	tfw_addr_set_finish(&set);
}

TEST(a_zeroed_set_is_empty)
{
	clear();
	CHECK(!has("0.0.0.0") && !has("::"));
}

TEST(bad_networks)
{
	static const char *const bad[] = {
		"", "/8", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/8/8", "10.0.0/8",
		"10.0.0.1:80", "[::1]:80", "::/129", "::/-1", "::/4294967296",
		"localhost", "1:2:3:4:5:6:7:8:1:2:3:4:5:6:7:8:1:2:3:4:5:6:7:8",
	};
	struct tfw_cidr cidr;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK_MSG(tfw_cidr_parse(&cidr, tfw_text(bad[i])), "%s", bad[i]);
}

TEST(a_network_ends_where_it_says)
{
	make("10.1.2.3/23");
	CHECK(has("10.1.2.0") && has("10.1.3.255"));
	CHECK(!has("10.1.1.255") && !has("10.1.4.0") && !has("::10.1.2.3"));
	make("[fd00::]/64");
	CHECK(has("fd00::ffff:ffff:ffff:ffff") && !has("fd00:0:0:1::"));
	make("::1");
	CHECK(has("::1") && !has("::") && !has("::2"));
}

TEST(the_families_stand_apart)
{
	make("::/0");
	CHECK(has("::") && has("ffff::1") && !has("192.0.2.1"));
	make("0.0.0.0/0");
	CHECK(has("0.0.0.0") && has("255.255.255.255") && !has("::1"));
	make("::ffff:10.0.0.0/104");
	CHECK(has("10.9.9.9") && !has("11.0.0.0"));
}

static bool covers(const struct tfw_cidr *cidr, const struct tfw_addr *addr)
{
	u32 i;

	if (tfw_addr_is_v4(addr) != (tfw_addr_is_v4(&cidr->addr) && cidr->len >= 96))
		return false;
	for (i = 0; i < cidr->len; i++)
		if ((cidr->addr.ip[i / 8] ^ addr->ip[i / 8]) & 0x80 >> i % 8)
			return false;
	return true;
}

/* Few bits vary, so that networks often nest and touch. */
static struct tfw_cidr random_cidr(void)
{
	struct tfw_cidr cidr = {};

	if (unit_random(2)) {
		cidr.addr = tfw_addr_any_v4(0);
		cidr.len = 122 + unit_random(7);
	} else {
		cidr.addr.ip[7] = unit_random(16);
		cidr.addr.ip[8] = unit_random(256);
		cidr.len = 61 + unit_random(68);
	}
	cidr.addr.ip[15] = unit_random(256);
	return cidr;
}

TEST(random_sets_agree_with_a_list)
{
	struct tfw_cidr list[40];
	u32 round, nr, i, n;

	for (round = 0; round < 300; round++) {
		clear();
		nr = unit_random(ARRAY_SIZE(list));
		for (i = 0; i < nr; i++)
			add(list[i] = random_cidr());
		tfw_addr_set_finish(&set);
		for (n = 0; n < 200; n++) {
			struct tfw_addr addr = (n < nr ? list[n] : random_cidr()).addr;

			for (i = 0; i < nr && !covers(&list[i], &addr); i++)
				;
			CHECK_EQ(tfw_addr_set_has(&set, &addr), i < nr);
		}
	}
}

TEST(a_hundred_thousand_addresses)
{
	struct tfw_cidr cidr = cidr_of("0.0.0.0");
	u32 i;

	clear();
	for (i = 0; i < 100000; i++) {
		put_unaligned_be32(i * 7919 % 100000 * 2, cidr.addr.ip + 12);
		add(cidr);
	}
	tfw_addr_set_finish(&set);
	for (i = 0; i < 200010; i++) {
		put_unaligned_be32(i, cidr.addr.ip + 12);
		CHECK_EQ(tfw_addr_set_has(&set, &cidr.addr), i < 200000 && !(i % 2));
	}
}
