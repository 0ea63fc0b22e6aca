// SPDX-License-Identifier: GPL-2.0
#include "tests/tempestad/kit.h"

/* The number of the certificate of that kind, or -1. */
static long number(const struct tfw_sites *sites, const struct tfw_offer *offer, int kind)
{
	return offer && offer->certs[kind] ? offer->certs[kind] - sites->certs : -1;
}

TEST(the_answer_has_the_names)
{
	static const char names[] = "cert=0\0name=a.test\0name=192.0.2.2\0name=[2001:db8::2]\0"
				    "cert=1\0name=common.test";
	struct tfw_sites *sites;
	char text[256];
	FILE *out = fmemopen(text, sizeof(text), "w");

	kit_pair("0", kit_ecdsa(), "DNS:A.Test.,DNS:b c,email:a@b,IP:192.0.2.2,IP:2001:DB8:0::2");
	kit_pair("1", kit_ecdsa(), "email:a@b");
	sites = kit_load("site=a +0 site=b +1");
	CHECK(sites && !sites->fallback);
	tfw_sites_answer(sites, out);
	CHECK_EQ(ftell(out), sizeof(names));
	fclose(out);
	CHECK(!memcmp(text, names, sizeof(names)));
	tfw_sites_free(sites);
}

TEST(a_name_gets_the_first_site_that_has_it_before_any_wildcard)
{
	static const struct {
		const char *name;
		long ecdsa, rsa;
	} cases[] = {
		{ "x.a.test", 0, 2 }, { "www.a.test", 4, -1 }, { "b.test", -1, 1 },
		{ "a.test", -1, -1 }, { ".a.test", -1, -1 }, { "x.y.a.test", -1, -1 },
		{ "test", -1, -1 },
	};
	struct tfw_sites *sites;

	kit_pair("0", kit_ecdsa(), "DNS:*.a.test");
	kit_pair("1", kit_rsa(), "DNS:b.test");
	kit_pair("2", kit_rsa(), "DNS:*.a.test");
	kit_pair("3", kit_ecdsa(), "DNS:www.a.test,DNS:b.test");
	sites = kit_load("any=1 site=a +0 +1 +2 +0 site=b +3");
	CHECK(sites);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct tfw_offer *offer = tfw_sites_match(sites, cases[i].name);

		CHECK_MSG(number(sites, offer, TFW_KEY_ECDSA) == cases[i].ecdsa &&
			  number(sites, offer, TFW_KEY_RSA) == cases[i].rsa, "%s", cases[i].name);
	}
	CHECK_EQ(number(sites, sites->fallback, TFW_KEY_ECDSA), 0);
	CHECK_EQ(number(sites, sites->fallback, TFW_KEY_RSA), 2);
	tfw_sites_free(sites);
}

static bool opens(struct tfw_order_site site, time_t now, const struct tfw_ticket_key *key)
{
	struct tfw_tickets tickets = {};
	const struct tfw_ticket_key *found = tfw_tickets_find(&tickets, &site, now, key->name);

	return found && !memcmp(found, key, sizeof(*key));
}

TEST(ticket_keys_follow_the_clock_the_secret_and_the_site)
{
	struct tfw_order_site site = { "a", "secret", 100 };
	struct tfw_tickets tickets = {};
	struct tfw_ticket_key key;

	kit_ctx();
	key = *tfw_tickets_current(&tickets, &site, 1050);
	CHECK(opens(site, 900, &key) && opens(site, 1000, &key) && opens(site, 1199, &key));
	CHECK(!opens(site, 899, &key) && !opens(site, 1200, &key));
	CHECK(!opens((struct tfw_order_site){ "b", "secret", 100 }, 1050, &key));
	CHECK(!opens((struct tfw_order_site){ "a", "other", 100 }, 1050, &key));
	CHECK(!opens((struct tfw_order_site){ "a", NULL, 100 }, 1050, &key));
	CHECK(!opens((struct tfw_order_site){ "a", "secret", 0 }, 1050, &key));
	/* This period has the same slot. */
	CHECK(memcmp(tfw_tickets_current(&tickets, &site, 1350), &key, sizeof(key)));
}
