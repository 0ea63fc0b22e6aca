// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include "lib/addr.h"
#include "tests/unit/unit.h"

/* From a copy of the exact size, so that a read past the end is caught. */
static int parse(struct tfw_addr *addr, const char *text)
{
	size_t len = strlen(text);
	char *copy = memcpy(malloc(len), text, len);
	int err = tfw_addr_parse(addr, tfw_str(copy, len), 80);

	free(copy);
	return err;
}

TEST(canonical_forms)
{
	static const char *const cases[][2] = {
		{ "0.9.10.99", "0.9.10.99:80" },
		{ "100.101.200.255:65535", "100.101.200.255:65535" },
		{ "[::]", "[::]:80" },
		{ "[1::]:1", "[1::]:1" },
		{ "[2001:0DB8:0:0:1:0:0:1]", "[2001:db8::1:0:0:1]:80" },
		{ "[1:2:3::5:6:7:8]", "[1:2:3:0:5:6:7:8]:80" },
		{ "[::ffff:1.2.3.4]", "1.2.3.4:80" },
		{ "[ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255]:65535",
		  "[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff]:65535" },
	};
	char text[TFW_ADDR_TEXT_MAX];
	struct tfw_addr addr;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_MSG(!parse(&addr, cases[i][0]), "%s", cases[i][0]);
		CHECK_EQ(tfw_addr_format(&addr, text), strlen(cases[i][1]));
		CHECK_MSG(!strcmp(text, cases[i][1]), "%s", text);
	}
}

TEST(refusals)
{
	static const char *const cases[] = {
		"", "80", ":80", "1.2.3", "1.2.3.4.", "1.2.3.256", "01.2.3.4",
		"1.2.3.4:", "1.2.3.4:0", "1.2.3.4:65536", "1.2.3.4:4294967376",
		"1.2.3.4:+1", "1.2.3.4:80:", "1.2.3.4 ", "::1", "[", "[]", "[::1",
		"[::1]80", "[::1]:", "[1.2.3.4]", "[fe80::1%eth0]", "localhost",
	};
	struct tfw_addr addr;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_MSG(parse(&addr, cases[i]) == -EINVAL, "%s", cases[i]);
}

TEST(parsing_agrees_with_libc)
{
	static const char *const parts[] = {
		"1:", "0:", "abcd:", "00F:", "2:3:4:", ":", "::", "7", "fffff",
		"1.2.3.4", "255.", "0.", "256", "g",
	};
	u32 round, n, valid = 0;

	for (round = 0; round < 200000; round++) {
		char text[96] = "", bracketed[100];
		struct tfw_addr addr;
		u8 ip[16];
		bool ok;

		for (n = 1 + unit_random(9); n; n--)
			strcat(text, parts[unit_random(ARRAY_SIZE(parts))]);
		snprintf(bracketed, sizeof(bracketed), "[%s]", text);
		ok = inet_pton(AF_INET6, text, ip);
		CHECK_MSG(ok == !parse(&addr, bracketed), "%s", text);
		CHECK_MSG(!ok || !memcmp(ip, addr.ip, 16), "%s", text);
		valid += ok;
		if (strchr(text, ':'))
			continue;
		ok = inet_pton(AF_INET, text, ip);
		CHECK_MSG(ok == !parse(&addr, text), "%s", text);
		CHECK_MSG(!ok || !memcmp(ip, addr.ip + 12, 4), "%s", text);
	}
	CHECK(valid > 2000);
}

TEST(formatting_agrees_with_libc_and_reads_back)
{
	u32 round, i;

	for (round = 0; round < 50000; round++) {
		struct tfw_addr addr = tfw_addr_any_v4(1 + unit_random(U16_MAX));
		char text[TFW_ADDR_TEXT_MAX], libc[INET6_ADDRSTRLEN];
		struct tfw_addr again;
		bool v4;

		for (i = round % 2 ? 12 : 0; i < 16; i += 2)
			put_unaligned_be16(unit_random(SZ_64K) >> unit_random(28),
					   addr.ip + i);
		v4 = tfw_addr_is_v4(&addr);
		inet_ntop(v4 ? AF_INET : AF_INET6, addr.ip + 12 * v4, libc,
			  sizeof(libc));
		i = tfw_addr_format_ip(&addr, text);
		CHECK_EQ(i, strlen(text));
		/* libc keeps the deprecated form ::1.2.3.4. */
		CHECK_MSG(!strcmp(text, libc) || (!v4 && strchr(libc, '.')),
			  "%s, not %s", text, libc);
		tfw_addr_format(&addr, text);
		CHECK(!parse(&again, text) && tfw_addr_eq(&addr, &again));
	}
}
