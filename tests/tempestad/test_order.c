// SPDX-License-Identifier: GPL-2.0
#include "tests/tempestad/kit.h"
#include "tests/tempestad/readers_model.h"

static const char sample[] = "any=1\0novel=x\0site=a\0tickets=60\0secret=s=t\0place=f:1:2\0"
			     "cert=/c\0place=f:2:2\0key=/k\0site=\0cert=/d\0key=/l";

TEST(an_order_is_taken_apart)
{
	struct tfw_order order;

	CHECK_EQ(tfw_order_parse(&order, sample, sizeof(sample), &kit_fault), 0);
	CHECK(order.any && order.nr_sites == 2 && order.nr_pairs == 2);
	CHECK(order.sites[0].lifetime == 60 && !strcmp(order.sites[0].secret, "s=t"));
	CHECK(!order.sites[1].lifetime && !order.sites[1].secret);
	CHECK(!strcmp(order.pairs[0].cert.place, "f:1:2"));
	CHECK(!strcmp(order.pairs[0].key.place, "f:2:2"));
	CHECK(order.pairs[1].site == 1 && !strcmp(order.pairs[1].key.path, "/l"));
	tfw_order_free(&order);

	CHECK_EQ(tfw_order_parse(&order, sample, sizeof(sample) - 1, &kit_fault), -1);
	tfw_order_free(&order);
}

TEST(an_order_that_makes_no_sense_is_refused)
{
	static const char *const cases[][2] = {
		{ "site", "without a value" },
		{ "cert=a key=b", "outside a site" },
		{ "tickets=1", "outside a site" },
		{ "secret=1", "outside a site" },
		{ "site=a key=b", "without a certificate" },
		{ "site=a +b key=b", "without a certificate" },
		{ "site=a cert=b", "without a key" },
		{ "site=a cert=b +c", "without a key" },
		{ "site=a cert=b site=c key=d", "without a key" },
		{ "site=a tickets=0", "lifetime" },
		{ "site=a tickets=-1", "lifetime" },
		{ "site=a tickets=1h", "lifetime" },
		{ "site=a tickets=4294967296", "lifetime" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_MSG(!kit_load(cases[i][0]) && strstr(kit_fault.text, cases[i][1]), "%s: %s",
			  cases[i][0], kit_fault.text);
}

TEST(any_items_in_any_order_are_safe)
{
	static const char *const items[] = {
		"site=a", "site=", "cert=c", "key=k", "place=p", "tickets=1", "secret=", "any=1", "="
	};

	for (int round = 0; round < 20000; round++) {
		char text[128], *at = text;

		for (int n = unit_random(10); n; n--)
			at = stpcpy(at, items[unit_random(ARRAY_SIZE(items))]) + 1;
		model_check_order(text, at - text);
	}
}
